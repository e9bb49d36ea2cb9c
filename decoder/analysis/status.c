#include "decoder/analysis/status.h"

#include "decoder/analysis/by_purpose.h"
#include "decoder/analysis/exhaustion.h"
#include "decoder/analysis/growth.h"
#include "decoder/base/ranking.h"
#include "decoder/base/text.h"

struct survey {
    struct gt_status *status;
    struct gt_model *model;
    struct gt_categoriser categoriser;
    struct gt_table positions; /* of the rows, by place, breakdown and name */
    struct gt_table growths;   /* by group */
    bool wants_purposes;
};

static struct gt_place_status *place_at(struct gt_status *status, int device)
{
    GT_EACH(place, &status->places) {
        if (place->device == device)
            return place;
    }
    GT_PUSH(&status->places,
            (struct gt_place_status){ .device = device, .seconds_until_full = -1 });
    return &status->places.items[status->places.count - 1];
}

static struct gt_place_status *place_of(struct gt_status *status, const struct gt_group *group)
{
    return place_at(status, gt_group_occupies_device(group) ? group->device : GT_NO_DEVICE);
}

static void add_to_row(struct survey *survey, struct gt_place_status *place, enum gt_by by,
                       struct gt_status_row part)
{
    gt_status_rows *const rows = &place->rows[by];
    const uint64_t key =
        gt_mix(gt_mix(gt_mix(by, (uint64_t)place->device), part.kind), (uintptr_t)part.name);
    size_t *const position = gt_table_ensure(&survey->positions, key, sizeof *position);
    if (!*position) {
        GT_PUSH(rows, (struct gt_status_row){ part.name, part.stack, .kind = part.kind });
        *position = rows->count;
    }
    struct gt_status_row *const row = &rows->items[*position - 1];
    gt_amount_add(&row->held, part.held);
    row->per_second += part.per_second;
    const int order = GT_COMPARE(part.per_second, row->part_per_second);
    if (order > 0 || (!order && part.held.bytes > row->part_bytes)) {
        row->stack = part.stack;
        row->part_bytes = part.held.bytes;
        row->part_per_second = part.per_second;
    }
}

static void add_purposes(struct survey *survey, struct gt_place_status *place,
                         const struct gt_group *group, struct gt_status_row part)
{
    part.kind = 0;
    if (!gt_group_is_device_tensors(group)) {
        part.name = gt_keepf(group->kind == GT_TENSOR ? "(pinned tensors)" : "(not tensors)");
        add_to_row(survey, place, GT_BY_CATEGORY, part);
        add_to_row(survey, place, GT_BY_MODULE, part);
        return;
    }
    const char *const layer = gt_layer_of_group(survey->model, group);
    part.name = layer ? layer : gt_keepf("(outside any module)");
    add_to_row(survey, place, GT_BY_MODULE, part);

    /* The growth goes with the first span, which has the tensors that last. */
    const struct gt_spans spans = gt_spans_live(&survey->categoriser, group);
    for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++, part.per_second = 0) {
        part.held = spans.of[span];
        part.name =
            gt_keep(gt_category_text(gt_category_of(&survey->categoriser, group, span)), SIZE_MAX);
        if (part.held.blocks || part.per_second > 0)
            add_to_row(survey, place, GT_BY_CATEGORY, part);
    }
}

static void add_group(struct survey *survey, const struct gt_group *group)
{
    const struct gt_growth *const growth = gt_table_get(&survey->growths, (uintptr_t)group);
    struct gt_place_status *const place = place_of(survey->status, group);
    *(group->kind == GT_TENSOR ? &place->tensor_bytes : &place->live_bytes[group->kind]) +=
        group->live.bytes;
    struct gt_status_row part = { .kind = group->kind,
                                  .per_second = growth ? growth->per_second : 0 };
    /* Segments have a row only if they grow for a reason of their own, and then it holds nothing.
     */
    if (!group->has_segments)
        part.held = group->live;
    if (!part.held.blocks && !growth)
        return;
    place->held_bytes += part.held.bytes;
    place->per_second += part.per_second;
    part.stack = gt_stack_resolve(&survey->model->catalog, group->stack);
    part.name = *part.stack->site ? part.stack->site : gt_keepf("(no stack)");
    add_to_row(survey, place, GT_BY_SITE, part);
    if (survey->wants_purposes)
        add_purposes(survey, place, group, part);
}

static void note_growth(struct survey *survey, const gt_growths *growths)
{
    struct gt_table asked = { 0 }; /* the answer depends only on the device and the kind */
    GT_EACH(growth, growths) {
        const struct gt_group *const group = growth->group;
        if (group->tier == GT_NO_TIER)
            continue;
        *gt_table_slot(&survey->growths, (uintptr_t)group) = growth;
        void **const slot =
            gt_table_slot(&asked, gt_group_key(0, group->flags, group->device, group->kind));
        if (*slot)
            continue;
        *slot = growth;
        double *const least = &place_of(survey->status, group)->seconds_until_full;
        *least = gt_sooner(*least, gt_seconds_until_full(survey->model, growths, group));
    }
    gt_table_clear(&asked, NULL);
}

static void find_rows(struct gt_status *status, struct gt_model *model, bool wants_purposes)
{
    gt_status_release(status);
    struct survey survey = { status, model, .wants_purposes = wants_purposes };
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i] && model->devices[i]->is_used)
            place_at(status, i);
    }
    if (wants_purposes)
        survey.categoriser = gt_categoriser_begin(model);
    const gt_growths growths = gt_growth_find(model, GT_DEFAULT_MIN_GROWTH_BYTES);
    note_growth(&survey, &growths);
    GT_EACH(group, &model->groups) {
        if ((*group)->tier != GT_NO_TIER)
            add_group(&survey, *group);
    }
    GT_EACH(place, &status->places) {
        for (size_t by = 0; by < GT_COUNT_OF(place->rows); by++)
            GT_RANK(&place->rows[by], held.bytes);
    }
    free(growths.items);
    gt_categoriser_end(&survey.categoriser);
    gt_table_clear(&survey.growths, NULL);
    gt_table_clear(&survey.positions, free);
}

static const char *kept_or_null(const char *text)
{
    return text ? gt_keep(text, SIZE_MAX) : NULL;
}

static void describe_place(struct gt_place_status *place, const struct gt_device *device)
{
    uint64_t live_bytes = 0;
    for (size_t kind = 0; kind < GT_KIND_COUNT; kind++)
        live_bytes += place->live_bytes[kind];
    place->cached_bytes = live_bytes - GT_MIN(live_bytes, place->held_bytes);
    if (!device)
        return;
    place->name = kept_or_null(device->name);
    place->uuid = kept_or_null(device->uuid);
    place->total_bytes = device->total_bytes;
    place->sharing = device->sharing;
    place->peak_bytes = device->peak_bytes;
    place->has_usage = device->has_usage;
    place->usage = device->last_usage;
    place->cached_bytes += device->last_usage.cached_bytes;
}

static const char *name_of(const struct gt_process *process)
{
    const char *const program = process->program ? process->program : "";
    for (size_t i = 1; i < process->command.count; i++) {
        const char *const word = process->command.items[i];
        if (gt_wildcard_matches("python*", program) &&
            (gt_wildcard_matches("*.py", word) || !strcmp(process->command.items[i - 1], "-m")))
            return gt_keepf("%s %s", program, basename(word));
    }
    return gt_keep(program, SIZE_MAX);
}

/* An idle process still records samples, and they change none of the rows. */
static uint64_t stamp_of(const struct gt_model *model)
{
    uint64_t stamp = gt_mix(gt_mix(model->periods.work, model->ended_count), model->failure.calls);
    stamp = gt_mix(gt_mix(stamp, model->device_bytes), model->host.live_bytes);
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        const struct gt_device *const device = model->devices[i];
        if (device)
            stamp = gt_mix(gt_mix(stamp, device->tensors.allocated_bytes + device->is_used),
                           device->highest_usage.used_bytes + device->highest_usage.other_bytes);
    }
    return stamp | 1;
}

void gt_status_update(struct gt_status *status, const struct gt_replay *replay, bool wants_purposes)
{
    struct gt_model *const model = replay->model;
    const struct gt_process *const process = &model->process;
    const struct gt_reader_status *const reading = gt_reader_status(replay->reader);
    const uint64_t stamp = stamp_of(model);
    if (status->stamp != stamp)
        find_rows(status, model, wants_purposes);
    *status = (struct gt_status){
        .host = gt_keep(process->host ? process->host : "", SIZE_MAX),
        .program = gt_keep(process->program ? process->program : "", SIZE_MAX),
        .label = gt_replay_label(replay),
        .name = name_of(process),
        .rank = process->rank,
        .pid = process->pid,
        .run_id = reading->run_id,
        .trace_id = reading->trace_id,
        .ending = gt_replay_ending(replay),
        .allocations = model->allocations,
        .launches = model->launches,
        .failures = model->failure.count,
        .lost_events = reading->lost_events + process->dropped_memory_events,
        .has_holes = gt_replay_has_holes(replay) || reading->stop_errno,
        .has_died_of_failure = gt_died_for_lack_of_memory(replay),
        .failure_site = model->failure.count
                            ? gt_stack_resolve(&model->catalog, model->failure.event.stack)->site
                            : NULL,
        .places = status->places,
        .stamp = stamp,
    };
    GT_EACH(place, &status->places)
        describe_place(place, place->device >= 0 ? model->devices[place->device] : NULL);
}

void gt_status_release(struct gt_status *status)
{
    GT_EACH(place, &status->places) {
        for (size_t by = 0; by < GT_COUNT_OF(place->rows); by++)
            free(place->rows[by].items);
    }
    free(status->places.items);
    memset(&status->places, 0, sizeof status->places);
    status->stamp = 0;
}

int gt_status_rows_by_growth(const void *left, const void *right)
{
    const struct gt_status_row *const a = left, *const b = right;
    int order = GT_COMPARE(b->per_second, a->per_second);
    order = order ? order : GT_COMPARE(b->held.bytes, a->held.bytes);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : GT_COMPARE(a->kind, b->kind);
}

const struct gt_status_row *gt_fastest_line(const struct gt_place_status *place)
{
    const struct gt_status_row *fastest = NULL;
    GT_EACH(row, &place->rows[GT_BY_SITE]) {
        if (row->per_second > (fastest ? fastest->per_second : 0))
            fastest = row;
    }
    return fastest;
}
