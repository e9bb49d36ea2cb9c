/* Many processes as one: by GPU, by site, and the one that differs. */
#include "decoder/base/text.h"
#include "decoder/summary/summary.h"

static json_t *member(json_t *object, const char *key, json_t *fresh)
{
    if (json_object_get(object, key))
        json_decref(fresh);
    else
        json_object_set_new(object, key, fresh);
    return json_object_get(object, key);
}

static void add_process(json_t *merged, json_t *process)
{
    json_t *const names = member(merged, "processes", json_array()), *const label = json_object_get(
                                                                         process, "label");
    if (json_array_get(names, json_array_size(names) - 1) != label)
        json_array_append(names, label);
}

/* Every rank calls its own GPU device 0, so only the UUID tells them apart. */
static void add_device(json_t *gpus, json_t *process, json_t *device)
{
    const char *const uuid = gt_text_in(device, "uuid");
    json_t *const gpu = member(
        gpus,
        *uuid ? uuid
              : gt_keepf("%s %d", gt_text_in(process, "host"), (int)gt_number_in(device, "device")),
        json_pack("{sO sO sO sO}", "uuid", json_object_get(device, "uuid"), "name",
                  json_object_get(device, "name"), "host", json_object_get(process, "host"),
                  "total_bytes", json_object_get(device, "total_bytes")));
    gt_add_number(gpu, "sum_of_peaks_bytes", gt_number_in(device, "peak_bytes"));
    add_process(gpu, process);
}

/* Of a device, or of its tensors. */
static void add_holders(json_t *sites, json_t *process, json_t *level)
{
    json_t *holder;
    size_t i;
    json_array_foreach(json_object_get(level, "peak_holders"), i, holder) {
        json_t *const stack = json_object_get(holder, "stack"); /* one array for equal stacks */
        json_t *const site =
            member(sites, gt_keepf("%p %s", (void *)stack, gt_text_in(holder, "kind")),
                   json_pack("{sO sO sO sO}", "kind", json_object_get(holder, "kind"), "site",
                             json_object_get(holder, "site"), "callers",
                             json_object_get(holder, "callers"), "stack", stack));
        gt_add_number(site, "bytes", gt_number_in(holder, "bytes"));
        gt_add_number(site, "blocks", gt_number_in(holder, "blocks"));
        add_process(site, process);
    }
}

static json_t *ranges_of(json_t *processes)
{
    static const char *const figures[] = { "at_peak_bytes", "held_bytes", "held_blocks",
                                           "allocated_bytes", "allocations" };
    json_t *const sums = json_object(), *process, *row;
    size_t i, j;
    json_array_foreach(processes, i, process) {
        json_array_foreach(json_object_get(process, "ranges"), j, row) {
            json_t *const range = json_object_get(row, "range");
            json_t *const sum = member(
                sums,
                gt_keepf("%s %d %s", gt_text_in(row, "memory"), json_is_null(range),
                         gt_text_in(row, "range")),
                json_pack("{sO sO}", "range", range, "memory", json_object_get(row, "memory")));
            for (size_t k = 0; k < GT_COUNT_OF(figures); k++)
                gt_add_number(sum, figures[k], gt_number_in(row, figures[k]));
        }
    }
    return gt_largest_first(sums, "at_peak_bytes", SIZE_MAX);
}

static json_t *odd_one(json_t *processes)
{
    json_t *const ranking = gt_largest_first(json_incref(processes), "peak_bytes", 2);
    const json_t *const first = json_array_get(ranking, 0);
    const uint64_t most = gt_number_in(first, "peak_bytes"),
                   next = gt_number_in(json_array_get(ranking, 1), "peak_bytes");
    const char *const text =
        json_array_size(processes) >= 3 && most > next + next / 10
            ? gt_keepf("%s stands out: its peak is %s, and no other is above %s",
                       gt_text_in(first, "label"), gt_size_text(most), gt_size_text(next))
            : NULL;
    json_decref(ranking);
    return gt_json_text(text);
}

json_t *gt_summary_of_job(json_t *processes)
{
    json_t *const gpus = json_object(), *const sites = json_object(),
                  *const tensor_sites = json_object(), *process, *device;
    size_t i, j;
    json_array_foreach(processes, i, process) {
        json_array_foreach(json_object_get(process, "devices"), j, device) {
            add_device(gpus, process, device);
            add_holders(sites, process, device);
            add_holders(tensor_sites, process, json_object_get(device, "tensors"));
        }
    }
    return json_pack(
        "{so so so so so*}", "gpus", gt_largest_first(gpus, "sum_of_peaks_bytes", SIZE_MAX),
        "peak_sites", gt_largest_first(sites, "bytes", SIZE_MAX), "peak_tensor_sites",
        gt_largest_first(tensor_sites, "bytes", SIZE_MAX), "odd_one", odd_one(processes), "ranges",
        json_object_get(json_array_get(processes, 0), "ranges") ? ranges_of(processes) : NULL);
}
