#include "decoder/model/census.h"

#include "decoder/model/internal.h"

static uint64_t key_of(const struct gt_group *group, const char *path)
{
    return gt_mix(gt_hash_text(path), group->index);
}

static struct gt_retainer *ensure(struct gt_census *census, const struct gt_group *group,
                                  const char *path, struct gt_retainer *first)
{
    struct gt_retainer *const entry =
        gt_table_ensure(&census->index, key_of(group, path), sizeof *entry);
    if (entry->group)
        return entry;
    entry->group = group;
    entry->path = gt_checked(strdup(path));
    entry->form = gt_checked(strdup(""));
    GT_PUSH(&census->retainers, entry);
    if (first) {
        entry->next_of_group = first->next_of_group;
        first->next_of_group = entry;
    }
    return entry;
}

/* A group's list starts with its unexplained blocks. */
struct gt_retainer *gt_census_entry(struct gt_census *census, const struct gt_group *group,
                                    const char *path)
{
    return ensure(census, group, path, ensure(census, group, "", NULL));
}

const struct gt_retainer *gt_census_first_of(const struct gt_census *census,
                                             const struct gt_group *group)
{
    return gt_table_get(&census->index, key_of(group, ""));
}

void gt_census_assign(struct gt_census *census, const struct gt_block *block, const char *path,
                      const char *form)
{
    const struct gt_amount amount = gt_amount_take(
        &gt_census_entry(census, block->group, "")->amount, (struct gt_amount){ block->bytes, 1 });
    struct gt_retainer *const entry = gt_census_entry(census, block->group, path);
    entry->has_other_forms |= entry->amount.blocks && strcmp(entry->form, form);
    if (!entry->amount.blocks || block->bytes > entry->largest_bytes) {
        free(entry->form);
        entry->form = gt_checked(strdup(form));
        entry->largest_bytes = block->bytes;
    }
    gt_amount_add(&entry->amount, amount);
}

void gt_census_release(struct gt_census *census)
{
    GT_EACH(entry, &census->retainers) {
        free((*entry)->path);
        free((*entry)->form);
    }
    free(census->retainers.items);
    gt_table_clear(&census->index, free);
    gt_sightings_release(&census->sightings);
    *census = (struct gt_census){ 0 };
}

/* An array whose allocator we cannot see into may still be the whole of one of CUDA's blocks. */
static struct gt_block *block_at(const struct gt_model *model, uint64_t kind, uint64_t address)
{
    if (kind != GT_TENSOR)
        return kind < GT_KIND_COUNT ? gt_block_live(model, (unsigned)kind, address) : NULL;
    const struct gt_extent *const tensor = gt_extents_any(&model->tensors, address, 1);
    if (tensor)
        return tensor->block;
    struct gt_block *const block = gt_block_live(model, GT_DEVICE, address);
    return block && !block->is_segment ? block : NULL;
}

/* Returns NULL if the text has no end within its limit. */
static const char *take_text(struct gt_span *in, size_t max_bytes)
{
    const uint8_t *const start = in->at;
    const uint8_t *const end = memchr(start, 0, GT_MIN((size_t)(in->end - start), max_bytes + 1));
    if (end)
        in->at = end + 1;
    return end ? (const char *)start : NULL;
}

void gt_retainer_visit(const struct gt_model *model, const struct gt_record *record,
                       gt_retained_visitor *visit, void *context)
{
    if (!record->text_bytes)
        return;
    struct gt_span in = { .at = (const uint8_t *)record->text,
                          .end = (const uint8_t *)record->text + record->text_bytes };
    const char *const path = take_text(&in, GT_MAX_PATH_BYTES);
    const char *const form = take_text(&in, GT_MAX_FORM_BYTES);
    for (uint64_t address = 0; path && *path && form && in.at < in.end;) {
        address += gt_unzigzag(gt_get_varint(&in));
        struct gt_block *const block = block_at(model, record->field[GT_RETAINER_KIND], address);
        if (block && !block->is_asleep && !in.overrun)
            visit(context, block, path, form);
    }
}

static void add_sightings(struct gt_census *census, const struct gt_record *record)
{
    const uint64_t kind = record->field[GT_RETAINER_KIND];
    if (!record->text_bytes || kind >= GT_KIND_COUNT)
        return;
    struct gt_span in = { .at = (const uint8_t *)record->text,
                          .end = (const uint8_t *)record->text + record->text_bytes };
    struct gt_sighting sighting = {
        .root = take_text(&in, GT_MAX_PATH_BYTES),
        .space = (uint8_t)gt_space_of((unsigned)kind),
        .reach = (uint8_t)GT_MIN(record->field[GT_RETAINER_REACH], UINT8_MAX),
    };
    if (!sighting.root || !take_text(&in, GT_MAX_FORM_BYTES))
        return;
    while (in.at < in.end) {
        sighting.address += gt_unzigzag(gt_get_varint(&in));
        if (!in.overrun)
            gt_sightings_add(&census->sightings, sighting);
    }
}

static void begin(struct gt_model *model, const struct gt_record *record)
{
    const uint64_t occasion = record->field[GT_CENSUS_OCCASION];
    struct gt_census *const census = &model->censuses[GT_CENSUS_UNDER_WAY];
    gt_census_release(census);
    *census = (struct gt_census){ .occasion = GT_MAX(occasion, 1),
                                  .time_ns = record->field[GT_CENSUS_NS],
                                  .seq = model->seq,
                                  .failed_calls = model->failure.calls };
    GT_EACH(group, &model->groups) {
        if ((*group)->live.blocks && gt_kind_is_memory((*group)->kind))
            gt_census_entry(census, *group, "")->amount = (*group)->live;
    }
    struct gt_block *block;
    for (size_t cursor = 0; (block = gt_block_next(model, &cursor));)
        block->is_explained = false;
}

/* Only now does it replace the one before, since the process may be killed during a census. */
static void end(struct gt_model *model, struct gt_census *census, bool is_partial)
{
    struct gt_census *const slot =
        &model->censuses[census->occasion == GT_ON_FAILURE  ? GT_CENSUS_AT_FAILURE
                         : census->occasion == GT_ON_C_EXIT ? GT_CENSUS_OF_C
                                                            : GT_CENSUS_OF_PYTHON];
    gt_census_release(slot);
    *slot = *census;
    slot->has_ended = true;
    slot->is_partial = is_partial;
    *census = (struct gt_census){ 0 };
}

/* A block that is newer than the census has only taken over the address of one that it saw. */
static void explain(void *context, struct gt_block *block, const char *path, const char *form)
{
    struct gt_census *const census = context;
    if (block->is_explained || block->seq > census->seq)
        return;
    block->is_explained = true;
    gt_census_assign(census, block, path, form);
}

void gt_on_census(struct gt_model *model, const struct gt_record *record)
{
    struct gt_census *const census = &model->censuses[GT_CENSUS_UNDER_WAY];
    if (record->type == GT_REC_CENSUS)
        begin(model, record);
    else if (census->occasion == GT_ON_C_EXIT && record->type == GT_REC_RETAINER)
        add_sightings(census, record);
    else if (census->occasion && record->type == GT_REC_RETAINER)
        gt_retainer_visit(model, record, explain, census);
    else if (census->occasion)
        end(model, census, record->field[GT_CENSUS_END_IS_PARTIAL]);
}

const struct gt_census *gt_census_newest(const struct gt_model *model)
{
    const struct gt_census *const failure = &model->censuses[GT_CENSUS_AT_FAILURE];
    const struct gt_census *const other = &model->censuses[GT_CENSUS_OF_PYTHON];
    if (failure->has_ended && (!other->has_ended || failure->seq > other->seq))
        return failure;
    return other->has_ended ? other : NULL;
}

static uint64_t bytes_in(const struct gt_census *census)
{
    uint64_t bytes = 0;
    GT_EACH(entry, &census->retainers)
        bytes += (*entry)->group->kind == GT_TENSOR ? (*entry)->amount.bytes : 0;
    return bytes;
}

/*
 * During a backward pass the recorder cannot search autograd's graphs. A later census then says
 * more, unless the program had let go of most of the memory by then.
 */
const struct gt_census *gt_census_of_failure(const struct gt_model *model)
{
    const struct gt_census *const at = &model->censuses[GT_CENSUS_AT_FAILURE];
    const struct gt_census *const later = &model->censuses[GT_CENSUS_OF_PYTHON];
    const bool has_later = later->has_ended && later->failed_calls == model->failure.calls;
    if (!at->has_ended || at->failed_calls != model->failure.calls)
        return has_later ? later : NULL;
    return has_later && at->is_partial && !later->is_partial && bytes_in(later) > bytes_in(at) / 2
               ? later
               : at;
}
