/* Loading the driver, binding threads to primary contexts, and letting them go at exit. */
#include "../sim.h"
#include "runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct driver driver;

static cudaError_t start_result = cudaErrorInitializationError;
static atomic_bool unloading;
static _Atomic(CUcontext) retained[SIM_MAX_DEVICES];
static __thread int thread_device;

static void unload(void)
{
    unloading = true;
    for (int device = 0; device < SIM_MAX_DEVICES; device++)
        if (atomic_exchange(&retained[device], NULL))
            driver.cuDevicePrimaryCtxRelease(device);
}

static void *look_up(const char *name, int version, enum stream_mode mode)
{
    void *function = NULL;
    if (mode == PER_THREAD)
        driver.cuGetProcAddress(name, &function, version > 7000 ? version : 7000,
                                CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL);
    else
        driver.cuGetProcAddress(name, &function, version, CU_GET_PROC_ADDRESS_DEFAULT, NULL);
    return function;
}

/* The same steps, in the same order, as NVIDIA's runtime 13.0. */
static cudaError_t connect(void *library)
{
    driver.cuGetProcAddress = dlsym(library, "cuGetProcAddress_v2");
    if (!driver.cuGetProcAddress)
        return cudaErrorInsufficientDriver;

    look_up("", 0, LEGACY);
    __typeof__(cuInit) *const init = look_up("cuInit", 2000, LEGACY);
    look_up("cuGetProcAddress", 11030, LEGACY);
    driver.cuGetProcAddress = look_up("cuGetProcAddress", 12000, LEGACY);
    if (!init || !driver.cuGetProcAddress)
        return cudaErrorInsufficientDriver;

#define LOOK_UP(name, version, suffix) driver.name = look_up(#name, version, LEGACY);
#define LOOK_UP_PAIR(name, version, suffix) \
    driver.name[LEGACY] = look_up(#name, version, LEGACY); \
    driver.name[PER_THREAD] = look_up(#name, version, PER_THREAD);
    DRIVER_CALLS(LOOK_UP)
    DRIVER_STREAM_CALLS(LOOK_UP_PAIR)
    return (cudaError_t)init(0);
}

static void start_once(void)
{
    void *const library = dlopen("libcuda.so.1", RTLD_NOW);
    start_result = library ? connect(library) : cudaErrorInsufficientDriver;
    if (start_result == cudaSuccess)
        atexit(unload);
    else if (library)
        dlclose(library);
}

cudaError_t runtime_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return unloading ? cudaErrorCudartUnloading : start_result;
}

bool runtime_is_running(void)
{
    return start_result == cudaSuccess && !unloading;
}

/* Retaining again revives a context that was reset. The runtime keeps only one reference. */
static cudaError_t bind(int device)
{
    CUcontext context;
    const CUresult result = driver.cuDevicePrimaryCtxRetain(&context, device);
    if (result)
        return (cudaError_t)result;
    if (atomic_exchange(&retained[device], context))
        driver.cuDevicePrimaryCtxRelease(device);
    thread_device = device;
    return (cudaError_t)driver.cuCtxSetCurrent(context);
}

/* A context that the program made current through the driver is used as it is. */
static CUresult follow_current_context(void)
{
    CUcontext context;
    const CUresult result = driver.cuCtxGetCurrent(&context);
    if (result)
        return result;
    return context ? driver.cuCtxGetDevice(&thread_device) : CUDA_ERROR_INVALID_CONTEXT;
}

cudaError_t runtime_enter(void)
{
    const cudaError_t error = runtime_start();
    if (error)
        return error;
    return follow_current_context() ? bind(thread_device) : cudaSuccess;
}

static bool is_active(int device)
{
    unsigned flags;
    int active;
    return !driver.cuDevicePrimaryCtxGetState(device, &flags, &active) && active;
}

static bool is_primary(CUcontext context, int device)
{
    if (retained[device] || !is_active(device))
        return context == retained[device];

    CUcontext primary = NULL;
    if (driver.cuDevicePrimaryCtxRetain(&primary, device) == CUDA_SUCCESS)
        driver.cuDevicePrimaryCtxRelease(device);
    return context == primary;
}

cudaError_t cudaSetDevice(int device)
{
    const cudaError_t error = runtime_start();
    if (error)
        return runtime_leave(error);
    if (!is_active(device) || !retained[device])
        return runtime_leave(bind(device));
    thread_device = device;
    return runtime_leave(driver.cuCtxSetCurrent(retained[device]));
}

cudaError_t cudaGetDevice(int *device)
{
    const cudaError_t error = device ? runtime_start() : cudaErrorInvalidValue;
    if (!error) {
        follow_current_context();
        *device = thread_device;
    }
    return runtime_leave(error);
}

/* With a context of the program's own current, a reset leaves the driver alone. */
cudaError_t cudaDeviceReset(void)
{
    const cudaError_t error = runtime_start();
    if (error)
        return runtime_leave(error);

    CUcontext current = NULL;
    if (follow_current_context() == CUDA_SUCCESS)
        driver.cuCtxGetCurrent(&current);
    if (current && !is_primary(current, thread_device))
        return cudaSuccess;
    return runtime_leave(driver.cuDevicePrimaryCtxReset(thread_device));
}
