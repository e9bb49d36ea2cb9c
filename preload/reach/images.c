/* Lists the program and its libraries, and says which of them are CUDA's. */
#include <string.h>
#include <unistd.h>

#include "preload/python/exports.h"
#include "preload/reach/scan.h"
#include "trace/write/loaded.h"

struct listing {
    struct gt_scan *scan;
    bool has_seen_malloc;
};

static enum gt_side side_of(const struct gt_module *module, const char *path)
{
    static const char *const cudas[] = { "libcuda.so",  "libcudart.so",    "libcudart-",
                                         "libcupti.so", "libcupti-",       "libnvidia-",
                                         "libnvperf_",  "libcudadebugger", "libdxcore.so" };
    const char *const name = basename(path);
    for (size_t i = 0; i < sizeof cudas / sizeof *cudas; i++) {
        if (!strncmp(name, cudas[i], strlen(cudas[i])))
            return GT_SIDE_CUDA;
    }
    if (gt_export_find(module, "gnu_get_libc_version").address ||
        gt_export_find(module, "_rtld_global").address || !strcmp(name, "libpthread.so.0"))
        return GT_SIDE_LIBC;
    return module->is_ours ? GT_SIDE_CUDA : GT_SIDE_PROGRAM;
}

static int add_image(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct listing *const listing = context;
    struct gt_scan *const scan = listing->scan;
    const struct gt_module module = gt_module_extent(object);
    if (scan->images.count == GT_MAX_IMAGES) {
        scan->is_cut_short = true;
        return 1;
    }
    /* An image is filled in where it lies, since a signal handler's stack may be small. */
    struct gt_image *const image = &scan->images.items[scan->images.count++];
    const uintptr_t page_mask = (uintptr_t)getpagesize() - 1;
    image->bounds =
        (struct gt_bounds){ module.low & ~page_mask, (module.high + page_mask) & ~page_mask };
    image->bias = module.bias;
    image->thread_locals = (uintptr_t)object->dlpi_tls_data;
    image->jump_table = (uintptr_t)gt_export_table(&module, DT_PLTGOT);
    image->side = side_of(&module, object->dlpi_name);
    for (const ElfW(Phdr) *each = object->dlpi_phdr; each < object->dlpi_phdr + object->dlpi_phnum;
         each++) {
        if (each->p_type == PT_LOAD || each->p_type == PT_TLS || each->p_type == PT_GNU_RELRO)
            GT_APPEND(scan, &image->segments, *each);
    }
    scan->has_python |= gt_export_find(&module, "Py_GetVersion").address != 0;

    /* The objects come in the order in which the loader searches them. */
    if (!listing->has_seen_malloc && gt_export_find(&module, "malloc").address) {
        listing->has_seen_malloc = true;
        scan->has_other_malloc = image->side != GT_SIDE_LIBC;
        /* An allocator's own variables point at memory that has been freed. */
        if (scan->has_other_malloc && scan->images.count > 1)
            image->side = GT_SIDE_LIBC;
    }
    return 0;
}

void gt_scan_list_images(struct gt_scan *scan)
{
    gt_loaded_walk(add_image, &(struct listing){ scan, false });
}

bool gt_scan_is_in_image(const struct gt_scan *scan, uintptr_t address)
{
    GT_FOR(image, &scan->images) {
        if (address >= image->bounds.low && address < image->bounds.high)
            return true;
    }
    return false;
}
