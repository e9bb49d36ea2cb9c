/*
 * row: the layout of the rows in which a checkpoint stores a model's state.
 *
 * A row is a GT_REC_STATE record whose text is a list of varints. Each layout is written once, as a
 * function that passes the row's numbers in order. The same function then saves and restores them.
 *
 * The layouts are part of the trace format (docs/internals/checkpoints.md). Add a number only at
 * the end of a row, where an older checkpoint will give 0 for it.
 */
#pragma once

#include "decoder/model/internal.h"

/* A checkpoint has its rows in this order. A kind from GT_FIRST_OPTIONAL_TYPE up may be skipped. */
enum gt_row_kind {
    GT_ROW_TEXT = 1,
    GT_ROW_KERNEL,
    GT_ROW_GROUP,
    GT_ROW_BLOCK,
    GT_ROW_MAPPING,
    GT_ROW_ARRAY_MAPPING,
    GT_ROW_VACANCY,
    GT_ROW_EVENT,
    GT_ROW_REMAINS,
    GT_ROW_SWEPT,
    GT_ROW_BAD_FREE,
    GT_ROW_THREAD_END,
    GT_ROW_DEVICE,
    GT_ROW_TOTALS,
    GT_ROW_FAILURE,
    GT_ROW_HISTORY,
    GT_ROW_CENSUS,
    GT_ROW_RETAINER,
    GT_ROW_SIGHTING,
    GT_ROW_KINDS
};

/* The fields of the record. Only a GT_ROW_TEXT has more than the first. */
enum { GT_STATE_KIND, GT_STATE_TEXT_ROLE, GT_STATE_TEXT_DEVICE, GT_STATE_FIELDS };

enum gt_text_role {
    GT_TEXT_HOST = 1,
    GT_TEXT_PROGRAM,
    GT_TEXT_ARGUMENT,
    GT_TEXT_NOTE,
    GT_TEXT_BLIND_SPOT,
    GT_TEXT_CUPTI_ABSENCE,
    GT_TEXT_RANGES_ABSENCE,
    GT_TEXT_DEVICE_NAME,
    GT_TEXT_DEVICE_UUID,
};

/* The longest rows are a device's, with under 600 numbers, and a retainer's, with 1,200 small ones.
 */
#define GT_MAX_ROW_BYTES (1024 * GT_MAX_VARINT_BYTES)

struct gt_row {
    uint8_t *out;      /* where the next number is saved, or NULL when restoring */
    struct gt_span in; /* the numbers that are still to be restored */
};

/* Saves `value` and returns it, or else returns the row's next number. */
static inline uint64_t gt_row_number(struct gt_row *row, uint64_t value)
{
    if (!row->out)
        return gt_get_varint(&row->in);
    row->out = gt_put_varint(row->out, value);
    return value;
}

#define GT_PASS(row, field) ((field) = (__typeof__(field))gt_row_number(row, (uint64_t)(field)))

/* In the rows below, `group` counts the GT_ROW_GROUP rows from 1, and 0 stands for none. */

enum gt_block_trait {
    GT_DIES_WITH_CONTEXT = 1,
    GT_SWEPT_AT_EXIT = 2,
    GT_SEGMENT = 4,
    GT_ASLEEP = 8,
    GT_NAMELESS = 16, /* its handle has since been given to another block */
    GT_INDEXED = 32,  /* it is in the model's index of tensors or of pointers */
    GT_EXPLAINED = 64,
};

struct gt_block_row {
    uint64_t group, address, bytes, seq, time_ns, reserved_bytes;
    uint32_t context, tid, references, traits;
};

/* A mapping or a vacancy. For a mapping into an array, `bytes` is the region. */
struct gt_extent_row {
    uint64_t address, bytes;
    uint64_t owner; /* a mapping has its block's seq + 1, or 0; a vacancy has a group */
};

struct gt_remains_row {
    uint64_t passed_over; /* how many blocks that need no remembering ended just before this one */
    uint64_t group;
    struct gt_remains remains;
};

struct gt_swept_row {
    uint64_t group;
    struct gt_swept swept;
};

/* What a group has done so far, apart from what it holds now. */
struct gt_history_row {
    struct gt_group values;
    uint64_t group, stands_in_for;
    struct gt_context_history contexts;
    size_t change_count;
    struct gt_floor_change changes[GT_MAX_FLOOR_CHANGES];
    bool has_lifetimes;
    struct gt_lifetimes lifetimes;
};

struct gt_retainer_row {
    uint64_t slot, group;
    struct gt_retainer values;
    char path[GT_MAX_PATH_BYTES + 1], form[GT_MAX_FORM_BYTES + 1];
};

struct gt_sighting_row {
    uint64_t slot;
    struct gt_sighting values;
    char root[GT_MAX_PATH_BYTES + 1];
};

/* These two store differences from the previous row of their kind, which is all zeros at first. */
void gt_row_block(struct gt_row *row, struct gt_block_row *block, struct gt_block_row *previous);
void gt_row_remains(struct gt_row *row, struct gt_remains_row *ended, uint64_t *previous_address);

void gt_row_kernel(struct gt_row *row, uint64_t *id, struct gt_string *name);
void gt_row_event(struct gt_row *row, struct gt_event *event);
void gt_row_extent(struct gt_row *row, struct gt_extent_row *extent);
void gt_row_swept(struct gt_row *row, struct gt_swept_row *swept);
void gt_row_bad_free(struct gt_row *row, struct gt_bad_free *bad);
void gt_row_history(struct gt_row *row, struct gt_history_row *history);
void gt_row_census(struct gt_row *row, struct gt_census *census); /* its slot comes first */
void gt_row_retainer(struct gt_row *row, struct gt_retainer_row *retainer);
void gt_row_sighting(struct gt_row *row, struct gt_sighting_row *sighting);

/* These leave out what is live, which follows from the blocks. A device's index comes first. */
void gt_row_device(struct gt_row *row, struct gt_device *device);
void gt_row_totals(struct gt_row *row, struct gt_model *model);
void gt_row_failure(struct gt_row *row, struct gt_failure *failure, struct gt_fault *fault);
