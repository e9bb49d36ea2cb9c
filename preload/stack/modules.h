/* modules: the program's code files. Each gets an id and a record when a stack first meets it. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct gt_module {
    uint32_t id; /* a file loaded a second time gets a new one */
    uintptr_t bias, low, high;
    const uint8_t *eh_frame_hdr;
    const ElfW(Dyn) * dynamic;
    const char *name; /* the loader's, which for the program is empty */
    bool is_ours;
};

/* Describes an object during a walk of the loader's list. The result has no id and no name. */
struct gt_module gt_module_extent(const struct dl_phdr_info *object);

/* Returns false for an address that is in no module. It does not disturb dlerror. */
bool gt_modules_find(uintptr_t address, struct gt_module *module);

/* Calls `forget` with each known module that is no longer loaded. */
void gt_modules_sweep(void (*forget)(const struct gt_module *module));
