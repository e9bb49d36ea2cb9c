#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/model/checkpoint/row.h"

struct saving {
    struct gt_model *model;
    gt_record_sink *sink;
    void *context;
    struct gt_row row;
    uint8_t numbers[GT_MAX_ROW_BYTES];
};

/* Passes on the numbers that have been put in saving->row, and starts the next row. */
static void end_row(struct saving *saving, enum gt_row_kind kind)
{
    saving->sink(saving->context,
                 &(struct gt_record){ .type = GT_REC_STATE,
                                      .field_count = 1,
                                      .field = { kind },
                                      .text = (const char *)saving->numbers,
                                      .text_bytes = (size_t)(saving->row.out - saving->numbers) });
    saving->row.out = saving->numbers;
}

static uint64_t number_of(const struct gt_group *group)
{
    return group ? group->index + 1ULL : 0;
}

static void save_text(struct saving *saving, enum gt_text_role role, size_t device,
                      const char *text)
{
    if (text)
        saving->sink(saving->context, &(struct gt_record){ .type = GT_REC_STATE,
                                                           .field_count = GT_STATE_FIELDS,
                                                           .field = { GT_ROW_TEXT, role, device },
                                                           .text = text,
                                                           .text_bytes = strlen(text) });
}

static void save_texts(struct saving *saving)
{
    const struct gt_process *const process = &saving->model->process;
    save_text(saving, GT_TEXT_HOST, 0, process->host);
    save_text(saving, GT_TEXT_PROGRAM, 0, process->program);
    GT_EACH(word, &process->command)
        save_text(saving, GT_TEXT_ARGUMENT, 0, *word);
    GT_EACH(note, &process->notes)
        save_text(saving, GT_TEXT_NOTE, 0, *note);
    GT_EACH(what, &process->blind_spots)
        save_text(saving, GT_TEXT_BLIND_SPOT, 0, *what);
    save_text(saving, GT_TEXT_CUPTI_ABSENCE, 0, process->cupti_absence);
    save_text(saving, GT_TEXT_RANGES_ABSENCE, 0, process->ranges_absence);
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        const struct gt_device *const device = saving->model->devices[i];
        save_text(saving, GT_TEXT_DEVICE_NAME, i, device ? device->name : NULL);
        save_text(saving, GT_TEXT_DEVICE_UUID, i, device ? device->uuid : NULL);
    }
}

static void save_kernels(struct saving *saving)
{
    GT_EACH_ENTRY(entry, &saving->model->catalog.strings) {
        struct gt_string *const name = entry->value;
        if (!name->launches && !name->runs)
            continue;
        gt_row_kernel(&saving->row, &entry->key, name);
        end_row(saving, GT_ROW_KERNEL);
    }
}

static void save_groups(struct saving *saving)
{
    GT_EACH(group, &saving->model->groups) {
        struct gt_event first = gt_group_first_event(*group);
        gt_row_event(&saving->row, &first);
        end_row(saving, GT_ROW_GROUP);
    }
}

static uint32_t traits_of(struct gt_model *model, const struct gt_block *block)
{
    const struct gt_extents *const index = gt_index_for(model, block);
    const struct gt_extent *const extent = index ? gt_extents_any(index, block->address, 0) : NULL;
    return (block->dies_with_context ? GT_DIES_WITH_CONTEXT : 0) |
           (block->was_swept_at_exit ? GT_SWEPT_AT_EXIT : 0) |
           (block->is_segment ? GT_SEGMENT : 0) | (block->is_asleep ? GT_ASLEEP : 0) |
           (block->is_explained ? GT_EXPLAINED : 0) |
           (extent && extent->block == block ? GT_INDEXED : 0);
}

static void save_blocks(struct saving *saving)
{
    struct gt_model *const model = saving->model;
    struct gt_block_row previous = { 0 };
    /* A nameless block is restored first, since another may have its address. */
    for (int is_named = 0; is_named < 2; is_named++) {
        const struct gt_block *block;
        for (size_t cursor = 0; (block = gt_block_next(model, &cursor));) {
            if (block->state != GT_LIVE ||
                is_named != (block->space != GT_VMM ||
                             gt_block_live(model, GT_VMM, block->address) == block))
                continue;
            struct gt_block_row values = {
                .group = number_of(block->group),
                .address = block->address,
                .bytes = block->bytes,
                .seq = block->seq,
                .time_ns = block->time_ns,
                .reserved_bytes = gt_reserved_bytes(block),
                .context = block->context,
                .tid = block->tid,
                .references = block->references,
                .traits = traits_of(model, block) | (is_named ? 0 : GT_NAMELESS),
            };
            gt_row_block(&saving->row, &values, &previous);
            end_row(saving, GT_ROW_BLOCK);
        }
    }
}

static void save_extent(struct saving *saving, enum gt_row_kind kind, struct gt_extent_row extent)
{
    gt_row_extent(&saving->row, &extent);
    end_row(saving, kind);
}

static void save_mapping(void *saving, const struct gt_extent *mapping)
{
    save_extent(saving, GT_ROW_MAPPING,
                (struct gt_extent_row){ mapping->address, mapping->bytes,
                                        mapping->block ? mapping->block->seq + 1 : 0 });
}

static void save_vacancy(void *saving, const struct gt_extent *vacancy)
{
    save_extent(
        saving, GT_ROW_VACANCY,
        (struct gt_extent_row){ vacancy->address, vacancy->bytes, number_of(vacancy->group) });
}

static void save_mappings(struct saving *saving)
{
    const struct gt_model *const model = saving->model;
    gt_extents_visit(&model->mappings, 0, UINT64_MAX, save_mapping, saving);
    GT_EACH_ENTRY(entry, &model->spaces[GT_ARRAY]) {
        const struct gt_block *const array = entry->value;
        const struct gt_array_mappings *const list = array->detail;
        for (size_t i = 0; list && i < list->count; i++)
            save_extent(saving, GT_ROW_ARRAY_MAPPING,
                        (struct gt_extent_row){ array->address, list->items[i].region,
                                                list->items[i].block->seq + 1 });
    }
    gt_extents_visit(&model->vacancies, 0, UINT64_MAX, save_vacancy, saving);
}

static void save_event(void *context, const struct gt_event *event)
{
    struct saving *const saving = context;
    struct gt_event copy = *event;
    gt_row_event(&saving->row, &copy);
    end_row(saving, GT_ROW_EVENT);
}

/* Pools, graphs' plans and open ranges are saved as events that would make them again. */
static void save_events(struct saving *saving)
{
    const struct gt_model *const model = saving->model;
    GT_EACH_ENTRY(entry, &model->pools) {
        const struct gt_pool *const pool = entry->value;
        save_event(saving, &(struct gt_event){ .type = GT_FIND,
                                               .address = entry->key,
                                               .device = pool->device,
                                               .flags = pool->flags });
    }
    gt_plans_describe(model, save_event, saving);
    gt_ranges_describe(model, save_event, saving);
}

/*
 * Only the last block to end at an address is ever looked for, and only by a release that names no
 * live block. A live block of virtual memory hides nothing for good, because a retain can move it
 * to another handle.
 */
static bool can_be_asked_for(const struct gt_model *model, const struct gt_remains *remains,
                             struct gt_table seen[GT_KIND_COUNT])
{
    if (!remains->group || !gt_kind_is_memory(remains->space) ||
        (remains->space != GT_VMM && gt_block_live(model, remains->space, remains->address)))
        return false;
    void **const slot = gt_table_slot(&seen[remains->space], remains->address);
    const bool is_last = !*slot;
    *slot = seen;
    return is_last && gt_remains_matter(remains);
}

static void save_remains(struct saving *saving)
{
    const struct gt_model *const model = saving->model;
    struct gt_table seen[GT_KIND_COUNT] = { 0 };
    GT_LIST(uint64_t) ages = { 0 };
    for (uint64_t age = 1; age <= model->ended.count; age++) {
        if (can_be_asked_for(model, gt_remains_aged(model, age), seen))
            GT_PUSH(&ages, age);
    }
    for (size_t i = 0; i < GT_KIND_COUNT; i++)
        gt_table_clear(&seen[i], NULL);

    /* The oldest comes first. A last row with no group counts those that ended after the newest. */
    uint64_t previous_address = 0;
    for (size_t i = ages.count + 1; ages.count && i--;) {
        const uint64_t age = i ? ages.items[i - 1] : 0;
        struct gt_remains_row ended = { .passed_over =
                                            i < ages.count ? ages.items[i] - age - 1 : 0 };
        if (age)
            ended.remains = *gt_remains_aged(model, age);
        ended.group = number_of(ended.remains.group);
        gt_row_remains(&saving->row, &ended, &previous_address);
        end_row(saving, GT_ROW_REMAINS);
    }
    free(ages.items);
}

static void save_faults_and_threads(struct saving *saving)
{
    struct gt_model *const model = saving->model;
    GT_EACH_ENTRY(entry, &model->swept) {
        const struct gt_swept *const swept = entry->value;
        gt_row_swept(&saving->row, &(struct gt_swept_row){ number_of(swept->block.group), *swept });
        end_row(saving, GT_ROW_SWEPT);
    }
    GT_EACH_ENTRY(entry, &model->bad_frees) {
        gt_row_bad_free(&saving->row, entry->value);
        end_row(saving, GT_ROW_BAD_FREE);
    }
    GT_EACH_ENTRY(entry, &model->ended_threads) {
        gt_row_number(&saving->row, entry->key);
        gt_row_number(&saving->row, *(const uint64_t *)entry->value);
        end_row(saving, GT_ROW_THREAD_END);
    }
}

static void save_totals(struct saving *saving)
{
    struct gt_model *const model = saving->model;
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        if (!model->devices[i])
            continue;
        gt_row_number(&saving->row, i);
        gt_row_device(&saving->row, model->devices[i]);
        end_row(saving, GT_ROW_DEVICE);
    }
    gt_row_totals(&saving->row, model);
    end_row(saving, GT_ROW_TOTALS);
    gt_row_failure(&saving->row, &model->failure, &model->fault);
    end_row(saving, GT_ROW_FAILURE);
}

static void save_history(struct saving *saving, const struct gt_group *group)
{
    const struct gt_context_history *const contexts = gt_context_history_of(saving->model, group);
    struct gt_history_row history;
    history.group = number_of(group);
    history.stands_in_for = number_of(group->stands_in_for);
    history.values = *group;
    history.contexts = contexts ? *contexts : (struct gt_context_history){ 0 };
    history.change_count = GT_MIN(group->floors.changes.count, GT_MAX_FLOOR_CHANGES);
    for (size_t i = 0; i < history.change_count; i++)
        history.changes[i] = group->floors.changes.items[i];
    history.has_lifetimes = group->lifetimes;
    if (group->lifetimes)
        history.lifetimes = *group->lifetimes;
    gt_row_history(&saving->row, &history);
    end_row(saving, GT_ROW_HISTORY);
}

static void save_censuses(struct saving *saving)
{
    struct gt_census *const censuses = saving->model->censuses;
    for (size_t slot = 0; slot < GT_CENSUS_SLOTS; slot++) {
        if (!censuses[slot].occasion)
            continue;
        gt_row_number(&saving->row, slot);
        gt_row_census(&saving->row, &censuses[slot]);
        end_row(saving, GT_ROW_CENSUS);
    }
    for (size_t slot = 0; slot < GT_CENSUS_SLOTS; slot++) {
        GT_EACH(each, &censuses[slot].retainers) {
            struct gt_retainer_row retainer = { .slot = slot,
                                                .group = number_of((*each)->group),
                                                .values = **each };
            snprintf(retainer.path, sizeof retainer.path, "%s", (*each)->path);
            snprintf(retainer.form, sizeof retainer.form, "%s", (*each)->form);
            gt_row_retainer(&saving->row, &retainer);
            end_row(saving, GT_ROW_RETAINER);
        }
    }
    for (size_t slot = 0; slot < GT_CENSUS_SLOTS; slot++) {
        GT_EACH(each, &censuses[slot].sightings.all) {
            struct gt_sighting_row sighting = { .slot = slot, .values = **each };
            snprintf(sighting.root, sizeof sighting.root, "%s", (*each)->root);
            gt_row_sighting(&saving->row, &sighting);
            end_row(saving, GT_ROW_SIGHTING);
        }
    }
}

void gt_model_save(struct gt_model *model, gt_record_sink *sink, void *context)
{
    struct saving saving = { .model = model, .sink = sink, .context = context };
    saving.row.out = saving.numbers;
    sink(context, &(struct gt_record){ .type = GT_REC_CHECKPOINT_BEGIN,
                                       .field_count = GT_CHECKPOINT_FIELDS,
                                       .field = { model->time_ns },
                                       .text = "" });
    gt_catalog_describe(&model->catalog, sink, context);
    save_texts(&saving);
    save_kernels(&saving);
    save_groups(&saving);
    save_blocks(&saving);
    save_mappings(&saving);
    save_events(&saving);
    save_remains(&saving);
    save_faults_and_threads(&saving);
    save_totals(&saving);
    GT_EACH(group, &model->groups)
        save_history(&saving, *group);
    save_censuses(&saving);
    sink(context, &(struct gt_record){ .type = GT_REC_CHECKPOINT_END, .text = "" });
}
