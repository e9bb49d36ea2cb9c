/* A CUPTI client of its own, for questions about CUPTI that gputrace's use of it cannot answer. */
#include "replay.h"

#include <cupti.h>

#include <atomic>

static const char module_with_a_static[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .b8 table[98304];
.visible .entry touch()
{
    st.global.u8 [table], 1;
    ret;
})";

static std::atomic<long> timed_kernels, untimed_kernels;
static bool is_recording;

static void CUPTIAPI on_call(void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *data)
{
    const auto *const call = static_cast<const CUpti_CallbackData *>(data);
    if (call->callbackSite == CUPTI_API_ENTER)
        printf("driver_call %s %s\n", current_scenario, call->functionName);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size_bytes, size_t *max_records)
{
    *buffer = static_cast<uint8_t *>(malloc(MIB));
    *size_bytes = MIB;
    *max_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t valid_bytes)
{
    CUpti_Activity *record = nullptr;
    while (valid_bytes && !cuptiActivityGetNextRecord(buffer, valid_bytes, &record)) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
            const auto *const kernel = reinterpret_cast<CUpti_ActivityKernel8 *>(record);
            ++(kernel->start && kernel->end ? timed_kernels : untimed_kernels);
        } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMORY2) {
            const auto *const memory = reinterpret_cast<CUpti_ActivityMemory3 *>(record);
            const bool is_release =
                memory->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
            printf("memory_record %s %s %d %llu\n", current_scenario,
                   is_release ? "release" : "allocation", memory->memoryKind,
                   static_cast<unsigned long long>(memory->bytes));
        }
    }
    free(buffer);
}

static void record(CUpti_ActivityKind kind)
{
    if (!is_recording)
        CHECK(cuptiActivityRegisterCallbacks(give_buffer, take_buffer));
    is_recording = true;
    CHECK(cuptiActivityEnable(kind));
}

static void watch_calls()
{
    CUpti_SubscriberHandle subscriber;
    CHECK(cuptiSubscribe(&subscriber, on_call, nullptr));
    CHECK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API));
}

static void limit_buffers()
{
    size_t limit = 8, size = sizeof limit;
    CHECK(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &size, &limit));
}

static void record_transfers()
{
    record(CUPTI_ACTIVITY_KIND_MEMCPY);
    record(CUPTI_ACTIVITY_KIND_MEMSET);
}

/* Flushes at once, so that the records are printed under the scenario that caused them. */
template <void (*scenario)()> static void flushed()
{
    scenario();
    if (is_recording)
        CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    printf("kernel_records %ld %ld\n", timed_kernels.load(), untimed_kernels.load());
}

static void start()
{
    CHECK(cudaFree(nullptr));
}

static void malloc_zero()
{
    void *block;
    cudaMalloc(&block, 0);
}

static void plain()
{
    void *block;
    CHECK(cudaMalloc(&block, MIB));
    CHECK(cudaFree(block));
}

static void vmm()
{
    const CUmemAllocationProp where = on_first_device();
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    CHECK(DRIVER(cuMemCreate)(&handle, 4 * MIB, &where, 0));
    CHECK(DRIVER(cuMemAddressReserve)(&address, 4 * MIB, 0, 0, 0));
    CHECK(DRIVER(cuMemMap)(address, 4 * MIB, 0, handle, 0));
    CHECK(DRIVER(cuMemUnmap)(address, 4 * MIB));
    CHECK(DRIVER(cuMemRelease)(handle));
}

static void graph()
{
    const cudaStream_t stream = new_stream();
    void *block;
    begin_capture(stream);
    CHECK(cudaMallocAsync(&block, 3 * MIB, stream));
    CHECK(cudaFreeAsync(block, stream));
    CHECK(DRIVER(cuGraphLaunch)(end_capture(stream), stream));
    CHECK(cudaStreamSynchronize(stream));
}

static void statics()
{
    CUmodule module;
    CUfunction touch;
    CHECK(DRIVER(cuModuleLoadData)(&module, module_with_a_static));
    CHECK(DRIVER(cuModuleGetFunction)(&touch, module, "touch"));
    CHECK(DRIVER(cuLaunchKernel)(touch, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    CHECK(cudaDeviceSynchronize());
    CHECK(DRIVER(cuModuleUnload)(module));
}

static void reset()
{
    void *block;
    CHECK(cudaMalloc(&block, 5 * MIB));
    CHECK(cudaDeviceReset());
}

int main(int argc, char **argv)
{
    return run_scenarios(
        { { "watch_calls", watch_calls },
          { "limit_buffers", limit_buffers },
          { "record_memory", [] { record(CUPTI_ACTIVITY_KIND_MEMORY2); } },
          { "record_kernels", [] { record(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL); } },
          { "record_transfers", record_transfers },
          { "start", flushed<start> },
          { "free_zero", start },
          { "malloc_zero", malloc_zero },
          { "plain", flushed<plain> },
          { "vmm", flushed<vmm> },
          { "graph", flushed<graph> },
          { "statics", flushed<statics> },
          { "reset", flushed<reset> },
          { "replay", flushed<replay_graph> } },
        argc, argv);
}
