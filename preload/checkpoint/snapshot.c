#include "preload/checkpoint/snapshot.h"

#include "decoder/model/checkpoint/checkpoint.h"
#include "trace/format/record.h"
#include "trace/write/pack.h"

struct packing {
    struct gt_packer *packer;
    uint32_t slots; /* in the current chunk */
    struct gt_packed_checkpoint checkpoint;
    uint8_t record[GT_MAX_RECORD_BYTES];
};

static void end_chunk(struct packing *packing)
{
    struct gt_packed_checkpoint *const checkpoint = &packing->checkpoint;
    size_t size_bytes;
    const void *const chunk = gt_checked((void *)gt_packer_finish(packing->packer, &size_bytes));
    checkpoint->body =
        gt_checked(realloc(checkpoint->body, checkpoint->header.body_bytes + size_bytes));
    uint8_t *const copy =
        memcpy(checkpoint->body + checkpoint->header.body_bytes, chunk, size_bytes);
    checkpoint->header.body_bytes += size_bytes;

    /* The flag keeps a reader that is searching past damage from taking these for new items. */
    struct gt_chunk_header header;
    memcpy(&header, copy, sizeof header);
    header.flags |= GT_CHUNK_OF_CHECKPOINT;
    header.check = GT_HEADER_CHECK(&header);
    memcpy(copy, &header, sizeof header);
    packing->slots = 0;
}

static void add_record(void *context, const struct gt_record *record)
{
    struct packing *const packing = context;
    const size_t head_bytes =
        gt_record_encode_head(packing->record, record->type, record->field, record->field_count);
    memcpy(packing->record + head_bytes, record->text, record->text_bytes);
    const size_t size_bytes = head_bytes + record->text_bytes;
    if (packing->slots + gt_slots_for(size_bytes) > GT_MAX_CHUNK_SLOTS)
        end_chunk(packing);
    if (!packing->slots)
        gt_packer_begin(packing->packer, 0);
    gt_packer_add_record(packing->packer, packing->record, size_bytes);
    packing->slots += gt_slots_for(size_bytes);
}

struct gt_packed_checkpoint gt_snapshot_take(const struct gt_follower *follower)
{
    struct packing *const packing = GT_NEW(struct packing);
    packing->packer = gt_checked(gt_packer_create());
    packing->checkpoint = (struct gt_packed_checkpoint){
        .header = { .seq = follower->seq,
                    .time_ns = follower->model->time_ns,
                    .event_ns = follower->event_ns,
                    .rules = GT_RULES_VERSION },
        .resume_offset = follower->offset,
    };
    gt_model_forget_unused(follower->model);
    gt_model_save(follower->model, add_record, packing);
    end_chunk(packing);
    const struct gt_packed_checkpoint checkpoint = packing->checkpoint;
    gt_packer_destroy(packing->packer);
    free(packing);
    return checkpoint;
}
