#include "preload/sample/sampler.h"

#include <stdio.h>
#include <unistd.h>

#include "cupti/client.h"
#include "preload/intercept/driver.h"
#include "preload/sample/nvml.h"
#include "preload/sample/pools.h"
#include "trace/write/fork.h"
#include "trace/write/guest.h"
#include "trace/write/intern.h"

#define INTERVAL_MS 500
/*
 * The least time between samples. Programs load hundreds of modules at start-up, and some retry a
 * failed allocation in a loop.
 */
#define MIN_GAP_NS 20000000U
/*
 * Up to 16 failures in quick succession each get a sample. An allocator that fails frees its cache
 * and tries again, and its last failure matters most.
 */
#define BURST_NS (16ULL * MIN_GAP_NS)

atomic_bool gt_sample_is_due, gt_pools_are_used;

/* Held while sampling. The program's threads wait for it one second at most. */
GT_DEFINE_MUTEX(busy);
static struct {
    int device_count;
    void *nvml_device[GT_MAX_DEVICES];
    atomic_bool is_in_use[GT_MAX_DEVICES], has_had_context[GT_MAX_DEVICES];
    bool is_listed[GT_MAX_DEVICES];
    enum gt_sharing sharing[GT_MAX_DEVICES];
    atomic_bool is_on, is_hinted;
    _Atomic unsigned wakeups;
    _Atomic uint64_t next_failure_sample_ns;
} self;

static enum gt_sharing sharing_of(int device)
{
    int value;
    if (!GT_ASK(cuDeviceGetAttribute, &value, CU_DEVICE_ATTRIBUTE_INTEGRATED, device) && value)
        return GT_SHARED_INTEGRATED;
    return !GT_ASK(cuDeviceGetAttribute, &value, CU_DEVICE_ATTRIBUTE_NUMA_CONFIG, device) &&
                   value == CU_DEVICE_NUMA_CONFIG_NUMA_NODE
               ? GT_SHARED_NUMA_NODE
               : GT_NOT_SHARED;
}

static void describe_device(int device, bool has_nvml)
{
    char name[256] = "", uuid[48] = "";
    size_t total_bytes = 0;
    CUuuid id;
    if (GT_ASK(cuDeviceGetName, name, sizeof name - 1, device) ||
        GT_ASK(cuDeviceTotalMem_v2, &total_bytes, device))
        total_bytes = 0;
    if (!GT_ASK(cuDeviceGetUuid_v2, &id, device)) {
        char *at = stpcpy(uuid, "GPU");
        for (int i = 0; i < 16; i++)
            at += sprintf(at, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                          (unsigned char)id.bytes[i]);
        self.nvml_device[device] = has_nvml ? gt_nvml_device(uuid + strlen("GPU-")) : NULL;
    }
    self.sharing[device] = sharing_of(device);
    const uint64_t fields[GT_DEVICE_FIELDS] = { (uint64_t)device, total_bytes,
                                                gt_intern_string(uuid), self.sharing[device] };
    gt_writer_put_record(GT_REC_DEVICE, fields, GT_DEVICE_FIELDS, name, strlen(name));
}

static bool read_through_context(int device, struct gt_device_usage *usage)
{
    CUdevice current;
    size_t free_bytes, total_bytes;
    if (GT_ASK(cuCtxGetDevice, &current) || current != device ||
        GT_ASK(cuMemGetInfo_v2, &free_bytes, &total_bytes))
        return false;
    *usage = (struct gt_device_usage){ .device_bytes = total_bytes - free_bytes };
    return true;
}

static bool read_through_nvml(int device, struct gt_device_usage *usage)
{
    if (!self.nvml_device[device] || !gt_nvml_read(self.nvml_device[device], usage))
        return false;
    /* If NVML has listed us on this device before, a list without us means we hold nothing. */
    self.is_listed[device] |= usage->is_per_process;
    usage->is_per_process |= self.is_listed[device] && usage->is_list_whole;
    return true;
}

static void sample_device(int device, bool may_use_context)
{
    const uint32_t since = gt_writer_put_bookmark();
    struct gt_device_usage usage;
    if (!read_through_nvml(device, &usage) &&
        !(may_use_context && read_through_context(device, &usage))) {
        atomic_store(&gt_sample_is_due, !may_use_context);
        return;
    }
    if (atomic_load(&gt_pools_are_used) && atomic_load(&self.has_had_context[device]))
        gt_pools_sample(device);
    const uint64_t fields[GT_SAMPLE_FIELDS] = {
        gt_clock_now_ns(),    since,           (uint64_t)device,  usage.device_bytes,
        usage.is_per_process, usage.own_bytes, usage.other_bytes, usage.other_processes,
    };
    gt_writer_put_record(GT_REC_SAMPLE, fields, GT_SAMPLE_FIELDS, NULL, 0);
}

static void sample_devices(bool may_use_context)
{
    /* In any other mode, a query from this thread could invalidate another thread's capture. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (GT_ASK(cuThreadExchangeStreamCaptureMode, &mode))
        return;
    for (int device = 0; device < self.device_count; device++) {
        /* The figures for shared memory count what the host uses, and even its cache of files. */
        if (atomic_load(&self.is_in_use[device]) && !self.sharing[device])
            sample_device(device, may_use_context);
    }
    GT_ASK(cuThreadExchangeStreamCaptureMode, &mode);
}

static bool sample_here(bool must_wait)
{
    if (!atomic_load(&self.is_on) ||
        (must_wait ? !gt_lock_briefly(&busy) : pthread_mutex_trylock(&busy)))
        return false;
    struct gt_call *const previous = gt_own_calls_begin();
    sample_devices(true);
    gt_own_calls_end(previous);
    pthread_mutex_unlock(&busy);
    return true;
}

static void run(void)
{
    struct gt_call *const previous = gt_own_calls_begin();
    for (unsigned seen = 0; !gt_guest_is_alone(); seen = atomic_load(&self.wakeups)) {
        if (!atomic_load(&self.is_hinted))
            gt_wait_on(&self.wakeups, seen, INTERVAL_MS);
        atomic_store(&self.is_hinted, false);
        pthread_mutex_lock(&busy);
        const bool is_on = atomic_load(&self.is_on);
        if (is_on && gt_writer_is_on() && gt_writer_takes_detail()) {
            sample_devices(false);
            gt_cupti_flush(false);
        } else if (is_on) {
            gt_cupti_stop("the trace has no room for more GPU records");
        }
        pthread_mutex_unlock(&busy);
        if (!is_on)
            break;
        usleep(MIN_GAP_NS / 1000);
    }
    /* If this thread is the last, the program's exit handlers run on it. */
    gt_own_calls_end(previous);
}

void gt_sampler_start(void)
{
    int count = 0;
    if (GT_ASK(cuDeviceGetCount, &count))
        count = 0;
    self.device_count = count < GT_MAX_DEVICES ? count : GT_MAX_DEVICES;
    const bool has_nvml = count && gt_nvml_load();
    for (int device = 0; device < self.device_count; device++)
        describe_device(device, has_nvml);
    atomic_store(&self.is_on, true);
    gt_guest_start_thread("gputrace-watch", run);
}

void gt_sampler_stop(void)
{
    sample_here(true);
    if (atomic_exchange(&self.is_on, false) && gt_lock_briefly(&busy))
        pthread_mutex_unlock(&busy);
}

static void reset_in_child(void)
{
    atomic_store(&self.is_on, false);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);

static void wake_thread(void)
{
    if (!atomic_exchange(&self.is_hinted, true))
        gt_wake(&self.wakeups);
}

void gt_sampler_hint(const struct gt_call *call)
{
    if (!call->result)
        wake_thread();
}

void gt_sampler_watch(int device)
{
    if (device >= 0 && device < GT_MAX_DEVICES && !atomic_load(&self.is_in_use[device]))
        atomic_store(&self.is_in_use[device], true);
}

void gt_sampler_after_context(const struct gt_call *call, int device)
{
    if (device < 0 || device >= GT_MAX_DEVICES)
        return;
    /* Libraries retain the primary context over and over, and only the first time makes one. */
    const bool is_first = !atomic_exchange(&self.has_had_context[device], true);
    const bool is_new = is_first || call->hook != GT_HOOK_cuDevicePrimaryCtxRetain;
    gt_sampler_watch(device);
    if (call->is_unhooked || !is_new || !sample_here(false))
        gt_sampler_hint(call);
    /* A primary context is not current yet, so without NVML the figure must wait for a call. */
    if (is_first && !self.nvml_device[device])
        atomic_store(&gt_sample_is_due, true);
}

void gt_sampler_sample_now(const struct gt_call *call)
{
    if (call->is_unhooked)
        return;
    atomic_store(&gt_sample_is_due, false);
    sample_here(false);
}

void gt_sampler_after_no_memory(const struct gt_call *call)
{
    const uint64_t now_ns = gt_clock_now_ns(), due_ns = atomic_load(&self.next_failure_sample_ns);
    if (call->is_unhooked || due_ns > now_ns + BURST_NS) {
        wake_thread();
        return;
    }
    atomic_store(&self.next_failure_sample_ns, (due_ns > now_ns ? due_ns : now_ns) + MIN_GAP_NS);
    sample_here(true);
}
