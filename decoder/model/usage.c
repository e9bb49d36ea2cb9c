/* The driver's figure for used memory, split into what the trace explains and what it does not. */
#include "decoder/model/internal.h"

#define SMALLEST_JUMP_BYTES (4U << 20)
#define LONGEST_CALL_NS 2000000000U /* how long after a jump its cause may still appear */

static uint64_t minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* A device's pools are sampled just before the device. */
void gt_on_pool_sample(struct gt_model *model, const struct gt_record *record)
{
    struct gt_device *const device = gt_model_device(model, (int64_t)record->field[GT_POOL_DEVICE]);
    if (device)
        device->cached_bytes +=
            minus(record->field[GT_POOL_RESERVED_BYTES], record->field[GT_POOL_USED_BYTES]);
}

static bool has_cause(const struct gt_jump *jump)
{
    const struct gt_suspects *const suspects = &jump->suspects;
    return suspects->contexts || suspects->modules || suspects->graphs || suspects->first_launches;
}

/*
 * A call that is under way during a sample may show in the driver's figure and not yet in the
 * trace, or the other way round. That looks like a jump until the next sample. Then we take the
 * jump back if it was an allocation or a free. If a new context or module has appeared, we name it
 * as the cause.
 */
static void revise_latest_jump(struct gt_device *device, const struct gt_usage *usage)
{
    struct gt_jump *jump = device->jumps;
    for (size_t i = 1; i < GT_MAX_JUMPS; i++) {
        if (device->jumps[i].time_ns > jump->time_ns)
            jump = &device->jumps[i];
    }
    const struct gt_usage *const last = &device->last_usage;
    const uint64_t fall = minus(device->settled_unattributed_bytes, usage->unattributed_bytes);
    const uint64_t rest = minus(jump->bytes, fall);
    const bool was_allocation = minus(usage->traced_bytes, last->traced_bytes) >= fall;
    const bool was_free = !has_cause(jump) && last->traced_bytes + fall <= device->peak_bytes &&
                          rest + minus(fall, jump->bytes) < SMALLEST_JUMP_BYTES;
    if (was_allocation || was_free) {
        struct gt_usage *const highest = &device->highest_usage;
        const uint64_t mistaken = GT_MIN(jump->bytes - rest, highest->unattributed_bytes);
        if (highest->time_ns >= jump->time_ns) {
            highest->unattributed_bytes -= mistaken;
            highest->traced_bytes += mistaken;
        }
        jump->bytes = rest < SMALLEST_JUMP_BYTES ? 0 : rest;
    }
    if (!has_cause(jump) && minus(usage->time_ns, jump->time_ns) < LONGEST_CALL_NS)
        jump->suspects = device->suspects;
}

static void note_jump(struct gt_device *device, const struct gt_usage *usage)
{
    revise_latest_jump(device, usage);
    const uint64_t bytes = minus(usage->unattributed_bytes, device->settled_unattributed_bytes);
    struct gt_jump *smallest = device->jumps;
    for (size_t i = 1; i < GT_MAX_JUMPS; i++) {
        if (device->jumps[i].bytes < smallest->bytes)
            smallest = &device->jumps[i];
    }
    if (bytes >= SMALLEST_JUMP_BYTES && bytes > smallest->bytes)
        *smallest = (struct gt_jump){ usage->time_ns, bytes, device->suspects };
    device->settled_unattributed_bytes = usage->unattributed_bytes;
    device->suspects = (struct gt_suspects){ 0 };
}

void gt_on_sample(struct gt_model *model, const struct gt_record *record)
{
    const uint64_t *const field = record->field;
    struct gt_device *const device = gt_model_device(model, (int64_t)field[GT_SAMPLE_DEVICE]);
    if (!device)
        return;
    const bool is_per_process = field[GT_SAMPLE_PER_PROCESS];
    struct gt_usage usage = {
        .time_ns = field[GT_SAMPLE_NS],
        .is_per_process = is_per_process,
        .used_bytes = field[is_per_process ? GT_SAMPLE_OWN_BYTES : GT_SAMPLE_DEVICE_BYTES],
        .other_bytes = is_per_process ? field[GT_SAMPLE_OTHER_BYTES] : 0,
        .traced_bytes =
            device->live_bytes - device->managed_bytes, /* managed may not be resident */
        .cached_bytes = device->cached_bytes,
    };
    usage.unattributed_bytes = minus(usage.used_bytes, usage.traced_bytes + usage.cached_bytes);
    device->cached_bytes = 0;

    /* A large call made while the sample was being taken may be in one figure and not the other. */
    const bool is_steady = device->last_large_change_seq < field[GT_SAMPLE_SINCE_SEQ];
    if (!is_steady && device->has_usage)
        return;
    /*
     * A process that has ended its contexts drops off NVML's list. The whole device's figure must
     * not then be taken for its own.
     */
    if (device->has_usage && device->last_usage.is_per_process && !is_per_process)
        return;
    if (is_steady)
        note_jump(device, &usage);
    if (!device->has_usage || usage.used_bytes >= device->highest_usage.used_bytes ||
        is_per_process > device->highest_usage.is_per_process)
        device->highest_usage = usage;
    device->last_usage = usage;
    device->has_usage = true;

    struct gt_failure *const failure = &model->failure;
    if (failure->awaits_usage && (uint64_t)failure->event.device == field[GT_SAMPLE_DEVICE] &&
        failure->held_bytes == device->live_bytes) {
        failure->usage = usage;
        failure->has_usage = true;
        failure->awaits_usage = false;
    }
}

const char *gt_sharing_word(enum gt_sharing sharing)
{
    return (const char *[]){ NULL, "integrated", "numa_node" }[sharing];
}

const char *gt_sharing_text(enum gt_sharing sharing)
{
    static const char *const texts[] = {
        [GT_SHARED_INTEGRATED] =
            "this GPU shares the host's memory, so the driver has no figure for "
            "it, and what the host uses leaves less room",
        [GT_SHARED_NUMA_NODE] = "this GPU's memory is a NUMA node, so the driver's figure is not "
                                "reliable, and what the host keeps there leaves less room",
    };
    return texts[sharing];
}
