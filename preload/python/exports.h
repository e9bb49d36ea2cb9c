/*
 * exports: finds a symbol in one module by reading the module's own dynamic symbol table.
 *
 * dlsym would not see a library that was loaded with RTLD_LOCAL, and it would clear the program's
 * dlerror. It would also wait for the loader's lock while the caller holds the GIL or an
 * allocator's lock.
 */
#pragma once

#include "preload/stack/modules.h"

struct gt_export {
    uintptr_t address; /* 0 if the module does not define it */
    size_t size_bytes;
};

struct gt_export gt_export_find(const struct gt_module *module, const char *name);

/* Returns the table that this tag of the dynamic section gives, such as DT_SYMTAB, or NULL. */
const void *gt_export_table(const struct gt_module *module, ElfW(Sxword) tag);
