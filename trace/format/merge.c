#include "trace/format/merge.h"

#include "trace/format/record.h"

static bool precedes(const struct gt_run *a, const struct gt_run *b)
{
    return a->tick < b->tick || (a->tick == b->tick && a->number < b->number);
}

void gt_merge_add(struct gt_merge *merge, uint32_t number, uint64_t end_position)
{
    const uint64_t start_position = end_position - gt_position_slots(end_position);
    uint64_t *const position = &merge->positions[number];
    if (*position < start_position)
        *position = start_position;
    struct gt_buffer *const buffer = gt_buffer_numbered(merge->live, merge->spare, number);
    if (*position >= end_position || !buffer)
        return;

    struct gt_slot *const slots = buffer->slots;
    struct gt_slot *const first = slots + gt_position_slots(*position);
    const struct gt_run run = { first->event.time, first, slots + gt_position_slots(end_position),
                                number };
    uint32_t at = merge->run_count++;
    for (; at && precedes(&run, &merge->runs[(at - 1) / 2]); at = (at - 1) / 2)
        merge->runs[at] = merge->runs[(at - 1) / 2];
    merge->runs[at] = run;
}

void gt_merge_reorder(struct gt_merge *merge)
{
    struct gt_run *const runs = merge->runs;
    const struct gt_run run = runs->slot < runs->end ? runs[0] : runs[--merge->run_count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < merge->run_count; at = child) {
        child += child + 1 < merge->run_count && precedes(&runs[child + 1], &runs[child]);
        if (!precedes(&runs[child], &run))
            break;
        runs[at] = runs[child];
    }
    runs[at] = run;
}

static const uint8_t *join_parts(struct gt_merge *merge, size_t size_bytes)
{
    for (uint32_t i = 0; i < gt_record_parts(size_bytes); i++) {
        const struct gt_buffer *const part =
            gt_buffer_numbered(merge->live, merge->spare, gt_slot_part(merge->runs->slot, i));
        if (!part)
            return NULL;
        const size_t at = (size_t)i * GT_BUFFER_BYTES, left = size_bytes - at;
        memcpy(merge->record + at, part->slots, left < GT_BUFFER_BYTES ? left : GT_BUFFER_BYTES);
    }
    return merge->record;
}

const uint8_t *gt_merge_record(struct gt_merge *merge, uint64_t seq, size_t *size_bytes)
{
    const struct gt_run *const run = merge->runs;
    if (!*size_bytes || *size_bytes > GT_MAX_RECORD_BYTES ||
        gt_buffer_slots_for(*size_bytes) > run->end - run->slot)
        return NULL;
    if (gt_record_parts(*size_bytes))
        return join_parts(merge, *size_bytes);

    const uint8_t *const bytes = gt_slot_record(run->slot);
    struct gt_span in = { .at = bytes, .end = bytes + *size_bytes };
    struct gt_record sample;
    if (gt_get_varint(&in) != GT_REC_SAMPLE || !gt_record_decode(&sample, bytes, *size_bytes))
        return bytes;
    uint64_t *const since = &sample.field[GT_SAMPLE_SINCE_SEQ];
    *since = gt_merge_seq_of(merge, *since, seq);
    *size_bytes =
        gt_record_encode_head(merge->record, sample.type, sample.field, sample.field_count);
    return merge->record;
}
