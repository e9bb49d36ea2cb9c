/* cuGetProcAddress: a base name and a version select one of a function's forms. */
#include "driver.h"

/* The linker's bounds of the section that ROW fills. */
extern const struct entry_point *const __start_sim_entries[] __attribute__((visibility("hidden")));
extern const struct entry_point *const __stop_sim_entries[] __attribute__((visibility("hidden")));

bool symbol_has_base(const char *symbol, const char *base)
{
    const size_t length = strcspn(symbol, "_");
    return !strncmp(symbol, base, length) && base[length] == '\0';
}

static const struct entry_point *newest(const char *base, int version, unsigned per_thread)
{
    const struct entry_point *best = NULL;
    for (const struct entry_point *const *row = __start_sim_entries; row < __stop_sim_entries;
         row++) {
        const struct entry_point *const entry = *row;
        if ((entry->flags & PER_THREAD) == per_thread && entry->version <= version &&
            symbol_has_base(entry->symbol, base) && (!best || entry->version > best->version))
            best = entry;
    }
    return best;
}

static void *address_of(const struct entry_point *entry)
{
    const bool thunk = settings.thunks > 1 || (settings.thunks == 1 && entry->flags & COMMON);
    return thunk ? entry->thunk : entry->exported;
}

ENTRY(cuGetProcAddress_v2, 12000, BEFORE_INIT, symbol, pfn, cudaVersion, flags, symbolStatus)
{
    if (!symbol || !pfn || cudaVersion > settings.version ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;

    const struct entry_point *entry = NULL;
    if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        entry = newest(symbol, cudaVersion, PER_THREAD);
    if (!entry)
        entry = newest(symbol, cudaVersion, 0);
    *pfn = entry ? address_of(entry) : NULL;

    if (symbolStatus && entry)
        *symbolStatus = CU_GET_PROC_ADDRESS_SUCCESS;
    else if (symbolStatus && newest(symbol, settings.version, 0))
        *symbolStatus = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    else if (symbolStatus)
        *symbolStatus = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

/* With no status argument, this form reports a missing function through its result. */
ENTRY(cuGetProcAddress, 11030, BEFORE_INIT, symbol, pfn, cudaVersion, flags)
{
    const CUresult result = cuGetProcAddress_v2_body(symbol, pfn, cudaVersion, flags, NULL);
    return result || *pfn ? result : CUDA_ERROR_NOT_FOUND;
}

ENTRY(cuGetExportTable, 3000, BEFORE_INIT, ppExportTable, pExportTableId)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}
