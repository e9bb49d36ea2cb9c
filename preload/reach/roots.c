/*
 * Divides each image's variables into roots. A static CUDA runtime keeps its variables among the
 * program's, and only the symbols in the file tell them apart.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/reach/scan.h"
#include "trace/format/system.h"

#define MAX_SEARCHED_BYTES (64U << 20)
#define HEAD_BYTES 1024
#define LOADER_WORDS 3

/* Every static runtime has the name of the driver that it loads. A larger file is assumed to. */
static bool may_have_runtime(struct gt_scan *scan, const struct gt_image *image)
{
    static const char driver[] = "libcuda.so";
    uint64_t searched_bytes = 0;
    GT_FOR(segment, &image->segments) {
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
            continue;
        if ((searched_bytes += segment->p_filesz) > MAX_SEARCHED_BYTES)
            return true;
        for (uint64_t at = 0; at < segment->p_filesz; at += GT_BULK_BYTES - sizeof driver) {
            const uint64_t left_bytes = segment->p_filesz - at;
            const size_t size_bytes = left_bytes < GT_BULK_BYTES ? left_bytes : GT_BULK_BYTES;
            if (!gt_read_at(scan->memory_fd, scan->bulk, size_bytes,
                            image->bias + segment->p_vaddr + at) ||
                memmem(scan->bulk, size_bytes, driver, sizeof driver - 1))
                return true;
        }
    }
    return false;
}

/* Returns -1 if the file has been replaced. Its head has the sizes of its parts, and its build id.
 */
static int open_file(const struct gt_scan *scan, const struct gt_image *image)
{
    const int fd = open(image->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char on_disk[HEAD_BYTES], loaded[HEAD_BYTES];
    if (fd < 0 || (gt_read_at(fd, on_disk, HEAD_BYTES, 0) &&
                   gt_read_at(scan->memory_fd, loaded, HEAD_BYTES, image->bounds.low) &&
                   !memcmp(on_disk, loaded, HEAD_BYTES)))
        return fd;
    close(fd);
    return -1;
}

static void read_name(int fd, uint64_t offset, char *name, size_t size_bytes)
{
    const ssize_t length = pread(fd, name, size_bytes - 1, (off_t)offset);
    name[length > 0 ? length : 0] = '\0';
}

/* These are the runtime's own, now and in older releases, and those that nvcc generates. */
static bool is_cudas(const char *symbol)
{
    static const char *const patterns[] = {
        "libcudart_static_*",
        "__cudart*",
        "_ZN6cudart*",
        "_ZZN6cudart*",
        "*__cudaFatCubinHandle*",
        "*__nv_fatbinhandle*",
        "_ZZ*__device_stub_*E8__handle*",
        "_ZZ*__nv_*E5__ref*",
    };
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (!fnmatch(patterns[i], symbol, 0))
            return true;
    }
    return false;
}

/* Finds the full table of symbols, or else the table of those that are exported. */
static bool find_symbols(int fd, ElfW(Shdr) * symbols, ElfW(Shdr) * names)
{
    ElfW(Ehdr) header;
    if (!gt_read_at(fd, &header, sizeof header, 0))
        return false;
    *symbols = (ElfW(Shdr)){ 0 };
    ElfW(Shdr) section;
    for (size_t i = 0;
         i < header.e_shnum && symbols->sh_type != SHT_SYMTAB &&
         gt_read_at(fd, &section, sizeof section, header.e_shoff + i * sizeof section);
         i++) {
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            *symbols = section;
    }
    return symbols->sh_type &&
           gt_read_at(fd, names, sizeof *names, header.e_shoff + symbols->sh_link * sizeof *names);
}

static bool is_writable(const struct gt_image *image, uint64_t offset)
{
    bool is_data = false;
    GT_FOR(segment, &image->segments) {
        if (offset - segment->p_vaddr >= segment->p_memsz)
            continue;
        if (segment->p_type == PT_GNU_RELRO)
            return false;
        is_data |= segment->p_type == PT_LOAD && segment->p_flags & PF_W;
    }
    return is_data;
}

/* Returns where the variable is, or 0 if the symbol is no variable. */
static uintptr_t address_of(const struct gt_image *image, const ElfW(Sym) * symbol)
{
    const int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_size < GT_WORD_BYTES)
        return 0;
    if (type == STT_TLS)
        return image->thread_locals ? image->thread_locals + symbol->st_value : 0;
    return type == STT_OBJECT && is_writable(image, symbol->st_value)
               ? image->bias + symbol->st_value
               : 0;
}

static void add_variables(struct gt_scan *scan, struct gt_image *image, int fd, bool has_runtime)
{
    ElfW(Shdr) symbols, names;
    if (!find_symbols(fd, &symbols, &names))
        return;
    image->names_offset = names.sh_offset;
    ElfW(Sym) batch[512];
    const size_t count = symbols.sh_size / sizeof *batch, max_count = sizeof batch / sizeof *batch;
    for (size_t first = 0; first < count && gt_scan_has_time(scan); first += max_count) {
        const size_t taken = count - first < max_count ? count - first : max_count;
        if (!gt_read_at(fd, batch, taken * sizeof *batch,
                        symbols.sh_offset + first * sizeof *batch))
            return;
        for (const ElfW(Sym) *symbol = batch; symbol < batch + taken; symbol++) {
            const uintptr_t address = address_of(image, symbol);
            char name[GT_MAX_PATH_BYTES + 1];
            if (!address)
                continue;
            if (has_runtime)
                read_name(fd, names.sh_offset + symbol->st_name, name, sizeof name);
            GT_APPEND(scan, &scan->roots,
                      ((struct gt_root){ { address, address + symbol->st_size },
                                         symbol->st_name,
                                         (uint16_t)(image - scan->images.items),
                                         has_runtime && is_cudas(name) ? GT_SIDE_CUDA
                                                                       : GT_SIDE_PROGRAM }));
        }
    }
}

static int by_address_and_name(const void *left, const void *right)
{
    const struct gt_root *const a = left, *const b = right;
    const int order = gt_bounds_compare(a, b);
    return order ? order : (a->name > b->name) - (a->name < b->name);
}

/* Of two symbols for the same bytes, the first is kept. */
static void sort_roots_from(struct gt_scan *scan, size_t first)
{
    struct gt_root *const roots = scan->roots.items;
    qsort(roots + first, scan->roots.count - first, sizeof *roots, by_address_and_name);
    size_t count = first;
    for (size_t i = first; i < scan->roots.count; i++) {
        if (count > first && roots[i].bounds.low < roots[count - 1].bounds.high)
            roots[i].bounds.low = roots[count - 1].bounds.high;
        if (roots[i].bounds.low < roots[i].bounds.high)
            roots[count++] = roots[i];
    }
    scan->roots.count = count;
}

static struct gt_bounds data_of(const struct gt_image *image, const ElfW(Phdr) * segment)
{
    if (segment->p_type == PT_TLS && image->thread_locals)
        return (struct gt_bounds){ image->thread_locals, image->thread_locals + segment->p_memsz };
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
        return (struct gt_bounds){ 0 };
    uint64_t low = segment->p_vaddr;
    GT_FOR(other, &image->segments) {
        if (other->p_type == PT_GNU_RELRO && low - other->p_vaddr < other->p_memsz)
            low = other->p_vaddr + other->p_memsz;
    }
    return (struct gt_bounds){ image->bias + low,
                               image->bias + segment->p_vaddr + segment->p_memsz };
}

/* Adds a root like `unnamed` for each part of its bounds that the variables leave out. */
static void fill_gaps(struct gt_scan *scan, struct gt_root unnamed, size_t first, size_t end)
{
    const uintptr_t high = unnamed.bounds.high;
    for (size_t i = first; i <= end && unnamed.bounds.low < high; i++) {
        const struct gt_bounds next =
            i < end ? scan->roots.items[i].bounds : (struct gt_bounds){ high, high };
        unnamed.bounds.high = next.low < high ? next.low : high;
        if (unnamed.bounds.low + GT_WORD_BYTES <= unnamed.bounds.high)
            GT_APPEND(scan, &scan->roots, unnamed);
        if (next.high > unnamed.bounds.low)
            unnamed.bounds.low = next.high;
    }
}

static void add_image_roots(struct gt_scan *scan, struct gt_image *image)
{
    struct gt_root unnamed = { .image = (uint16_t)(image - scan->images.items),
                               .side = image->side };
    const size_t first = scan->roots.count;
    if (image->side == GT_SIDE_PROGRAM) {
        const bool has_runtime = may_have_runtime(scan, image);
        unnamed.side = has_runtime ? GT_SIDE_UNKNOWN : GT_SIDE_PROGRAM;
        const int fd = open_file(scan, image);
        if (fd >= 0) {
            add_variables(scan, image, fd, has_runtime);
            close(fd);
        }
    }
    if (image->jump_table)
        GT_APPEND(scan, &scan->roots,
                  ((struct gt_root){
                      { image->jump_table, image->jump_table + LOADER_WORDS * GT_WORD_BYTES },
                      .side = GT_SIDE_LIBC }));
    sort_roots_from(scan, first);
    const size_t end = scan->roots.count;
    GT_FOR(segment, &image->segments) {
        unnamed.bounds = data_of(image, segment);
        fill_gaps(scan, unnamed, first, end);
    }
}

void gt_scan_list_roots(struct gt_scan *scan)
{
    GT_FOR(image, &scan->images) {
        if (gt_scan_has_time(scan))
            add_image_roots(scan, image);
    }
    sort_roots_from(scan, 0);
}

void gt_scan_name_origin(struct gt_scan *scan, uintptr_t origin, char *name, size_t size_bytes)
{
    *name = '\0';
    const struct gt_root *const root = GT_FIND_IN(&scan->roots, origin);
    if (!root)
        return;
    const struct gt_image *const image = &scan->images.items[root->image];
    const int fd = root->name ? open_file(scan, image) : -1;
    if (fd >= 0) {
        read_name(fd, image->names_offset + root->name, name, size_bytes);
        close(fd);
    }
    if (*name)
        return;
    const bool is_global = origin >= image->bounds.low && origin < image->bounds.high;
    snprintf(name, size_bytes, "%.200s%s+0x%" PRIxPTR, basename(image->path),
             is_global ? "" : ":tls", origin - (is_global ? image->bias : image->thread_locals));
}
