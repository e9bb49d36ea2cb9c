#include "tests/fuzz/same_model.h"

#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/model/checkpoint/row.h"
#include "decoder/model/floors.h"
#include "tests/fuzz/checked_model.h"
#include "tests/fuzz/kept_items.h"

/* A checkpoint's rows come in the order of hash tables, so their hashes are added up by kind. */
struct digest {
    uint64_t of_kind[GT_ROW_KINDS]; /* 0 is for the records that are not rows */
    struct gt_block_row previous_block;
    uint64_t previous_address;
};

#define HASH_OF(...) \
    gt_mix_words(1, (uint64_t[]){ __VA_ARGS__ }, GT_COUNT_OF(((uint64_t[]){ __VA_ARGS__ })))

static void add_to_digest(void *context, const struct gt_record *record)
{
    struct digest *const digest = context;
    const uint64_t kind = record->type == GT_REC_STATE ? record->field[GT_STATE_KIND] : 0;
    const uint8_t *const text = (const uint8_t *)record->text;
    struct gt_row row = { .in = { .at = text, .end = text + record->text_bytes } };
    /* Two kinds of row hold differences from the row before. */
    if (kind == GT_ROW_BLOCK) {
        struct gt_block_row block = { 0 };
        gt_row_block(&row, &block, &digest->previous_block);
        digest->of_kind[kind] += gt_hash_bytes(&block, sizeof block);
    } else if (kind == GT_ROW_REMAINS) {
        struct gt_remains_row ended = { 0 };
        gt_row_remains(&row, &ended, &digest->previous_address);
        const struct gt_remains *const was = &ended.remains;
        digest->of_kind[kind] +=
            HASH_OF(ended.group, was->address, was->bytes, was->end_stack, was->state);
    } else {
        digest->of_kind[kind] += gt_mix_words(gt_hash_bytes(text, record->text_bytes),
                                              record->field, record->field_count);
    }
}

#define INSIST_SAME(a, b, member) INSIST(!memcmp(&(a)->member, &(b)->member, sizeof(a)->member))

/* Comparing two checkpoints cannot show what both leave out, so these are compared directly. */
static void compare_unsaved(const struct gt_model *whole, const struct gt_model *restored)
{
    INSIST(whole->device_bytes == restored->device_bytes);
    INSIST_SAME(whole, restored, host);
    INSIST_SAME(whole, restored, unknown_device);
    INSIST(gt_period_count(whole) == gt_period_count(restored));
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        const struct gt_device *const a = whole->devices[i], *const b = restored->devices[i];
        INSIST(!a == !b);
        if (!a)
            continue;
        INSIST(a->is_used == b->is_used && a->live_bytes == b->live_bytes &&
               a->managed_bytes == b->managed_bytes);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): its padding stays zero */
        INSIST_SAME(a, b, tensors);
    }
    INSIST(whole->groups.count == restored->groups.count);
    for (size_t i = 0; i < whole->groups.count; i++) {
        const struct gt_group *const a = whole->groups.items[i], *const b =
                                                                     restored->groups.items[i];
        INSIST(gt_key_of_group(a) == gt_key_of_group(b) && a->tier == b->tier && a->api == b->api &&
               a->first_tid == b->first_tid && a->is_unhooked == b->is_unhooked);
        INSIST_SAME(a, b, live);
    }
}

void insist_on_same_state(struct gt_model *whole, struct gt_model *restored)
{
    compare_unsaved(whole, restored);
    struct digest expected = { 0 }, found = { 0 };
    gt_model_save(whole, add_to_digest, &expected);
    gt_model_save(restored, add_to_digest, &found);
    for (size_t kind = 0; kind < GT_ROW_KINDS; kind++) {
        if (expected.of_kind[kind] != found.of_kind[kind])
            fprintf(stderr, "the rows of kind %zu differ\n", kind);
    }
    INSIST_SAME(&expected, &found, of_kind);
}

static void replace_by_restoring(struct gt_model **model)
{
    kept_items records = keep_checkpoint(*model);
    gt_model_destroy(*model);
    *model = gt_model_create();
    GT_EACH(record, &records)
        gt_model_apply(*model, &(*record)->item);
    release_items(&records);
}

static uint64_t hash_of_effect(const struct gt_effect *effect)
{
    const struct gt_range range = effect->range ? *effect->range : (struct gt_range){ 0 };
    return HASH_OF(effect->bytes, (uint16_t)effect->device, effect->kind, range.start_ns, range.id,
                   range.name, range.domain, range.tid, range.depth);
}

void check_round_trips(struct gt_span in)
{
    const uint64_t first_cut = gt_get_varint(&in), second_cut = first_cut + gt_get_varint(&in);
    kept_items items = keep_generated_items(in);
    struct gt_model *const whole = gt_model_create();
    struct checked_model restored = { .model = gt_model_create() };
    for (size_t i = 0; i < items.count; i++) {
        const struct gt_item *const item = &items.items[i]->item;
        gt_model_apply(whole, item);
        checked_model_apply(&restored, item);
        INSIST(!item->event ||
               hash_of_effect(&whole->effect) == hash_of_effect(&restored.model->effect));
        if (i == first_cut % items.count || i == second_cut % items.count)
            replace_by_restoring(&restored.model);
    }
    insist_on_same_state(whole, restored.model);
    gt_model_destroy(whole);
    checked_model_finish(&restored);
    release_items(&items);
}
