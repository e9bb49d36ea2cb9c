#include "preload/python/exports.h"

#include <string.h>

struct symbols {
    const ElfW(Sym) * entries;
    const char *names;
};

const void *gt_export_table(const struct gt_module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the bias in place, unless the section is read-only. */
        const uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < module->low ? address + module->bias : address);
    }
    return NULL;
}

static bool defines(struct symbols symbols, uint32_t index, const char *name)
{
    const ElfW(Sym) *const entry = &symbols.entries[index];
    return entry->st_shndx != SHN_UNDEF && !strcmp(symbols.names + entry->st_name, name);
}

static uint32_t search_gnu_table(const uint32_t *table, struct symbols symbols, const char *name)
{
    const uint32_t bucket_count = table[0], first_index = table[1], filter_words = table[2];
    const uint32_t *const buckets = table + 4 + 2UL * filter_words;
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (uint8_t)*c;
    for (uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0; i; i++) {
        if (defines(symbols, i, name))
            return i;
        if (buckets[bucket_count + i - first_index] & 1) /* the end of the chain */
            break;
    }
    return 0;
}

static uint32_t search_old_table(const uint32_t *table, struct symbols symbols, const char *name)
{
    const uint32_t bucket_count = table[0], *const buckets = table + 2;
    uint32_t hash = 0;
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (uint8_t)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t i = bucket_count ? buckets[hash % bucket_count] : 0;
    while (i && !defines(symbols, i, name))
        i = buckets[bucket_count + i];
    return i;
}

struct gt_export gt_export_find(const struct gt_module *module, const char *name)
{
    const struct symbols symbols = { gt_export_table(module, DT_SYMTAB),
                                     gt_export_table(module, DT_STRTAB) };
    const uint32_t *const gnu = gt_export_table(module, DT_GNU_HASH);
    const uint32_t *const old = gt_export_table(module, DT_HASH);
    if (!symbols.entries || !symbols.names || (!gnu && !old))
        return (struct gt_export){ 0 };
    const uint32_t index =
        gnu ? search_gnu_table(gnu, symbols, name) : search_old_table(old, symbols, name);
    const ElfW(Sym) *const entry = &symbols.entries[index];
    return (struct gt_export){ index ? module->bias + entry->st_value : 0, entry->st_size };
}
