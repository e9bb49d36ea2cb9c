#include "preload/stack/modules.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "trace/write/fork.h"
#include "trace/write/intern.h"
#include "trace/write/loaded.h"
#include "trace/write/writer.h"

#define MAX_BUILD_ID_BYTES 64

struct known {
    struct gt_module module;
    uint64_t identity;
    struct known *next;
};

/* The lock is never held while walking the loader's list, whose own lock comes first. */
GT_DEFINE_MUTEX(lock);
static struct {
    struct known *list;
    _Atomic uint32_t count;
    _Atomic unsigned long long swept_unloads;
} self;

struct description {
    uintptr_t address;
    struct gt_module module;
    const char *name;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1];
    uint64_t identity;
};

static void read_build_id(const uint8_t *notes, size_t size_bytes, size_t align, char *hex)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size_bytes;) {
        const ElfW(Nhdr) *const note = (const void *)(notes + at);
        const size_t data = (at + sizeof *note + note->n_namesz + align - 1) & ~(align - 1);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= MAX_BUILD_ID_BYTES &&
            data + note->n_descsz <= size_bytes && !memcmp(note + 1, "GNU", 4)) {
            for (size_t i = 0; i < note->n_descsz; i++)
                sprintf(hex + 2 * i, "%02x", notes[data + i]);
        }
        at = (data + note->n_descsz + align - 1) & ~(align - 1);
    }
}

struct gt_module gt_module_extent(const struct dl_phdr_info *object)
{
    struct gt_module module = { .bias = object->dlpi_addr, .low = UINTPTR_MAX };
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &object->dlpi_phdr[i];
        const uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME)
            module.eh_frame_hdr = (const uint8_t *)start;
        if (segment->p_type == PT_DYNAMIC)
            module.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_LOAD && start < module.low)
            module.low = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > module.high)
            module.high = start + segment->p_memsz;
    }
    module.is_ours = (uintptr_t)&self >= module.low && (uintptr_t)&self < module.high;
    return module;
}

static int describe(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct description *const found = context;
    const struct gt_module module = gt_module_extent(object);
    if (found->address < module.low || found->address >= module.high)
        return 0;
    found->module = module;
    found->name = object->dlpi_name;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            read_build_id((const uint8_t *)(module.bias + segment->p_vaddr), segment->p_memsz,
                          segment->p_align == 8 ? 8 : 4, found->build_id);
    }
    found->identity =
        gt_mix(gt_mix(module.low, gt_hash_text(found->name)), gt_hash_text(found->build_id));
    return 1;
}

/* The loader has no path for the program itself, and only a relative one for "./plugin.so". */
static char *mapped_path(uintptr_t address)
{
    FILE *const maps = fopen("/proc/thread-self/maps", "rce");
    char *line = NULL, *path = NULL;
    size_t capacity = 0;
    while (maps && !path && getline(&line, &capacity, maps) > 0) {
        char *rest;
        const uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, &rest, 16);
        if (address >= low && address < high && (rest = strchr(rest, '/')))
            path = strndup(rest, strcspn(rest, "\n"));
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

static void put_module(const struct description *found, uint32_t id)
{
    char *const mapped = *found->name == '/' ? NULL : mapped_path(found->module.low);
    const char *const path = mapped ? mapped : found->name;
    /* Size and time stand in for a missing build id. */
    struct stat file = { 0 };
    if (!*found->build_id)
        stat(path, &file);
    const uint64_t fields[GT_MODULE_FIELDS] = {
        id,
        gt_clock_now_ns(),
        found->module.bias,
        *found->build_id ? gt_intern_string(found->build_id) : 0,
        (uint64_t)file.st_size,
        (uint64_t)file.st_mtim.tv_sec * 1000000000U + (uint64_t)file.st_mtim.tv_nsec,
    };
    gt_writer_put_record(GT_REC_MODULE, fields, GT_MODULE_FIELDS, path, strlen(path));
    free(mapped);
}

bool gt_modules_find(uintptr_t address, struct gt_module *module)
{
    struct description found = { .address = address };
    gt_loaded_walk(describe, &found);
    if (!found.name)
        return false;

    gt_lock(&lock);
    struct known *known = self.list;
    while (known && known->identity != found.identity)
        known = known->next;
    if (!known && (known = malloc(sizeof *known))) {
        *known = (struct known){ found.module, found.identity, self.list };
        known->module.id = ++self.count;
        self.list = known;
        if (!known->module.is_ours)
            put_module(&found, known->module.id);
    }
    if (known) {
        *module = known->module;
        module->name = found.name;
    }
    gt_unlock(&lock);
    return known;
}

static int read_unload_count(struct dl_phdr_info *object, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = object->dlpi_subs;
    return 1;
}

/* The list runs from the newest id to the oldest. */
static bool next_known_below(uint32_t id, struct known *copy)
{
    gt_lock(&lock);
    const struct known *known = self.list;
    while (known && known->module.id >= id)
        known = known->next;
    if (known)
        *copy = *known;
    gt_unlock(&lock);
    return known;
}

static void remove_known(uint32_t id)
{
    gt_lock(&lock);
    struct known **link = &self.list;
    while (*link && (*link)->module.id != id)
        link = &(*link)->next;
    struct known *const gone = *link;
    if (gone) {
        *link = gone->next;
        gt_writer_put_record(GT_REC_UNLOAD, (uint64_t[]){ id, gt_clock_now_ns() }, GT_UNLOAD_FIELDS,
                             NULL, 0);
        free(gone);
    }
    gt_unlock(&lock);
}

void gt_modules_sweep(void (*forget)(const struct gt_module *module))
{
    if (!atomic_load(&self.count))
        return;
    unsigned long long unloads = 0;
    gt_loaded_walk(read_unload_count, &unloads);
    if (unloads == atomic_load(&self.swept_unloads))
        return;

    for (struct known known = { .module.id = UINT32_MAX };
         next_known_below(known.module.id, &known);) {
        struct description now = { .address = known.module.low };
        gt_loaded_walk(describe, &now);
        if (now.identity != known.identity) {
            forget(&known.module);
            remove_known(known.module.id);
        }
    }
    atomic_store(&self.swept_unloads, unloads);
}

static void reset_in_child(void)
{
    self.list = NULL;
    self.count = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
