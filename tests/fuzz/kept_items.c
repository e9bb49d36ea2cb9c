#include "tests/fuzz/kept_items.h"

#include "decoder/model/checkpoint/checkpoint.h"
#include "tests/fuzz/items.h"

/*
 * Once a total wraps past 2^64, its peak depends on the order in which a sweep ends the blocks, and
 * a checkpoint does not keep that order. No run can hold so much, so two models need not agree on
 * it. Forged rows and the other modes still try such sizes.
 */
#define MAX_EVENT_BYTES (UINT64_MAX / 2 / MAX_FUZZED_ITEMS)

struct kept_item *copy_item(const struct gt_item *item)
{
    const size_t text_bytes = item->record ? item->record->text_bytes : 0;
    struct kept_item *const copy = gt_checked(malloc(sizeof *copy + text_bytes));
    copy->item = *item;
    if (item->record) {
        copy->record = *item->record;
        copy->record.text = memcpy(copy->text, item->record->text, text_bytes);
        copy->item.record = &copy->record;
    } else if (item->event) {
        copy->event = *item->event;
        copy->item.event = &copy->event;
    }
    return copy;
}

static bool keep_item(void *context, const struct gt_item *item)
{
    kept_items *const items = context;
    struct kept_item *const copy = copy_item(item);
    if (copy->item.result == GT_IN_FLIGHT)
        copy->item.result = 0;
    if (item->event)
        copy->event.bytes = GT_MIN(copy->event.bytes, MAX_EVENT_BYTES);
    GT_PUSH(items, copy);
    return true;
}

kept_items keep_generated_items(struct gt_span in)
{
    kept_items items = { 0 };
    generate_items(in, keep_item, &items);
    return items;
}

static void keep_record(void *items, const struct gt_record *record)
{
    keep_item(items, &(struct gt_item){ .record = record });
}

kept_items keep_checkpoint(struct gt_model *model)
{
    kept_items records = { 0 };
    gt_model_save(model, keep_record, &records);
    GT_EACH(record, &records)
        (*record)->item.seq = model->seq;
    return records;
}

void release_items(kept_items *items)
{
    GT_EACH(item, items)
        free(*item);
    free(items->items);
    *items = (kept_items){ 0 };
}
