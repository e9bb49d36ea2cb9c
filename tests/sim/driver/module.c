/* Modules, libraries and their kernels. Images are not read, and every kernel name exists. */
#include "driver.h"

#include <search.h>

struct function {
    struct object object;
    struct code *code;
    struct function *sibling;
    char *name; /* dies at unload, as the real one does */
    const char *lasting_name;
    struct function *kernel; /* the CUkernel that it came from, or itself */
    unsigned loaded_devices; /* a bit for each */
};

struct code { /* a module or a library */
    struct object object;
    struct function *functions;
    struct code *view;    /* a library's module */
    struct code *library; /* and the way back */
    uint64_t overhead_bytes[SIM_MAX_DEVICES];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static char *copy(const char *name)
{
    return memcpy(must_alloc(strlen(name) + 1), name, strlen(name) + 1);
}

static const char *intern(const char *name)
{
    static void *names;
    char **found = tfind(name, &names, compare_names);
    if (!found)
        found = tsearch(copy(name), &names, compare_names);
    if (!found)
        die("out of host memory");
    return *found;
}

static CUresult charge(struct code *code, int device, uint64_t bytes)
{
    const CUresult result = device_charge(device, bytes);
    if (!result)
        code->overhead_bytes[device] += bytes;
    return result;
}

static void evict(struct code *code, int device)
{
    device_refund(device, code->overhead_bytes[device]);
    code->overhead_bytes[device] = 0;
    for (struct function *function = code->functions; function; function = function->sibling)
        function->loaded_devices &= ~(1U << device);
}

static void unload(void *pointer)
{
    struct code *const code = pointer;
    for (int device = 0; device < settings.devices; device++)
        evict(code, device);
    for (struct function *function = code->functions; function; function = function->sibling) {
        explicit_bzero(function->name, strlen(function->name));
        free(function->name);
        object_free(function);
    }
    if (code->view)
        object_free(code->view);
    object_free(code);
}

void modules_sweep(const struct context *owner)
{
    objects_sweep(MODULE, owner, unload);
    if (context_count(owner->device) == 0)
        for (struct code *library = object_first(LIBRARY); library; library = object_next(library))
            evict(library, owner->device);
}

/* A library needs no context. Without one, its overhead waits for its first launch. */
static CUresult load(enum type type, void *out, const void *image)
{
    if (!out || !image)
        return CUDA_ERROR_INVALID_VALUE;
    struct context *const context = context_current();
    struct code *const code =
        object_new(type, type == MODULE ? context_owner(context) : NULL, sizeof *code);
    if (context && charge(code, context->device, SIM_MODULE_BYTES)) {
        object_free(code);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memcpy(out, &code, sizeof code);
    return CUDA_SUCCESS;
}

static struct function *function_named(struct code *code, enum type type, const char *name)
{
    const char *const lasting_name = intern(name);
    for (struct function *function = code->functions; function; function = function->sibling)
        if (function->object.type == type && function->lasting_name == lasting_name)
            return function;

    struct function *const function = object_new(type, NULL, sizeof *function);
    function->code = code;
    function->name = copy(name);
    function->lasting_name = lasting_name;
    function->kernel = function;
    function->sibling = code->functions;
    code->functions = function;
    return function;
}

static CUfunction library_function(struct code *library, const char *name)
{
    struct function *const function = function_named(library, FUNCTION, name);
    function->kernel = function_named(library, KERNEL, name);
    return (CUfunction)function;
}

static struct function *launchable(const void *handle)
{
    struct function *const function = object_find(FUNCTION, handle);
    return function ? function->kernel : object_find(KERNEL, handle);
}

const char *kernel_name(const void *handle)
{
    const struct function *const function = launchable(handle);
    return function ? function->lasting_name : NULL;
}

CUresult kernel_load(const void *handle, int device)
{
    struct function *const function = launchable(handle);
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    if (function->loaded_devices & 1U << device)
        return CUDA_SUCCESS;

    const uint64_t code_bytes = function->code->overhead_bytes[device] ? 0 : SIM_MODULE_BYTES;
    const CUresult result = charge(function->code, device, code_bytes + SIM_FIRST_LAUNCH_BYTES);
    if (!result)
        function->loaded_devices |= 1U << device;
    return result;
}

ENTRY(cuModuleLoad, 2000, IN_CONTEXT, module, fname)
{
    return load(MODULE, module, fname);
}

ENTRY(cuModuleLoadData, 2000, IN_CONTEXT, module, image)
{
    return load(MODULE, module, image);
}
ALIAS(cuModuleLoadFatBinary, cuModuleLoadData, 2000, IN_CONTEXT, module, image);

ENTRY(cuModuleLoadDataEx, 2010, IN_CONTEXT, module, image, numOptions, options, optionValues)
{
    return load(MODULE, module, image);
}

ENTRY(cuModuleUnload, 2000, PLAIN, hmod)
{
    struct code *const module = object_find(MODULE, hmod);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    if (module->library)
        return CUDA_ERROR_NOT_PERMITTED;
    unload(module);
    return CUDA_SUCCESS;
}

ENTRY(cuModuleGetFunction, 2000, PLAIN, hfunc, hmod, name)
{
    struct code *const module = object_find(MODULE, hmod);
    if (!module)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!hfunc || !name)
        return CUDA_ERROR_INVALID_VALUE;
    *hfunc = module->library ? library_function(module->library, name)
                             : (CUfunction)function_named(module, FUNCTION, name);
    return CUDA_SUCCESS;
}

ENTRY(cuLibraryLoadData, 12000, PLAIN, library, code, jitOptions, jitOptionsValues, numJitOptions,
      libraryOptions, libraryOptionValues, numLibraryOptions)
{
    return load(LIBRARY, library, code);
}

ENTRY(cuLibraryLoadFromFile, 12000, PLAIN, library, fileName, jitOptions, jitOptionsValues,
      numJitOptions, libraryOptions, libraryOptionValues, numLibraryOptions)
{
    return load(LIBRARY, library, fileName);
}

ENTRY(cuLibraryUnload, 12000, PLAIN, library)
{
    struct code *const found = object_find(LIBRARY, library);
    if (!found)
        return CUDA_ERROR_INVALID_VALUE;
    unload(found);
    return CUDA_SUCCESS;
}

ENTRY(cuLibraryGetKernel, 12000, PLAIN, pKernel, library, name)
{
    struct code *const found = object_find(LIBRARY, library);
    if (!found)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!pKernel || !name)
        return CUDA_ERROR_INVALID_VALUE;
    *pKernel = (CUkernel)function_named(found, KERNEL, name);
    return CUDA_SUCCESS;
}

ENTRY(cuLibraryGetModule, 12000, IN_CONTEXT, pMod, library)
{
    struct code *const found = object_find(LIBRARY, library);
    if (!found || !pMod)
        return CUDA_ERROR_INVALID_VALUE;
    if (!found->view) {
        found->view = object_new(MODULE, NULL, sizeof *found);
        found->view->library = found;
    }
    *pMod = (CUmodule)found->view;
    return CUDA_SUCCESS;
}

ENTRY(cuKernelGetFunction, 12000, IN_CONTEXT, pFunc, kernel)
{
    const struct function *const found = object_find(KERNEL, kernel);
    if (!found || !pFunc)
        return CUDA_ERROR_INVALID_HANDLE;
    *pFunc = library_function(found->code, found->name);
    return CUDA_SUCCESS;
}

static CUresult get_name(enum type type, const void *handle, const char **name)
{
    const struct function *const function = object_find(type, handle);
    if (!name)
        return CUDA_ERROR_INVALID_VALUE;
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    *name = function->name;
    return CUDA_SUCCESS;
}

ENTRY(cuFuncGetName, 12030, PLAIN, name, hfunc)
{
    return get_name(FUNCTION, hfunc, name);
}

ENTRY(cuKernelGetName, 12030, PLAIN, name, hfunc)
{
    return get_name(KERNEL, hfunc, name);
}
