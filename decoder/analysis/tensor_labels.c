#include "decoder/analysis/tensor_labels.h"

#include "decoder/replay/replay.h"

#define SPAN_BITS 2
#define SPANS_PER_WORD (64 / SPAN_BITS)

struct group_labels {
    const struct gt_group *group; /* of the finished model */
    bool is_judged;
    uint8_t by_span[GT_SPANS_OF_LIFE];
    uint8_t usual;
    unsigned all;
};

struct gt_tensor_labels {
    struct gt_categoriser categoriser;
    struct gt_table groups; /* by gt_key_of_group */
    /* By seq / SPANS_PER_WORD, a word with the spans of the tensors of mixed groups. */
    struct gt_table spans;
};

static bool has_several_spans(const struct gt_tensor_labels *labels, const struct gt_group *group)
{
    const struct gt_spans spans = gt_spans_in_all(&labels->categoriser, group);
    return spans.of[GT_LIVED_BRIEFLY].blocks && spans.of[GT_LIVED_ON].blocks;
}

/* Judging needs names, so it waits until a group is asked about. */
static const struct group_labels *labels_of(const struct gt_tensor_labels *labels,
                                            const struct gt_group *group)
{
    static const struct group_labels unknown = { .usual = GT_OTHER, .all = 1U << GT_OTHER };
    struct group_labels *const own = gt_table_get(&labels->groups, gt_key_of_group(group));
    if (!own || own->is_judged)
        return own ? own : &unknown;
    const struct gt_spans spans = gt_spans_in_all(&labels->categoriser, own->group);
    enum gt_span_of_life largest = GT_LIVED_ON;
    for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++) {
        own->by_span[span] = gt_category_of(&labels->categoriser, own->group, span);
        own->all |= spans.of[span].blocks ? 1U << own->by_span[span] : 0;
        largest = spans.of[span].bytes > spans.of[largest].bytes ? span : largest;
    }
    own->usual = own->by_span[largest];
    own->all |= 1U << own->usual;
    own->is_judged = true;
    return own;
}

static bool is_mixed(const struct group_labels *own)
{
    return own->all & (own->all - 1);
}

static void remember(struct gt_tensor_labels *labels, const struct gt_block *tensor,
                     enum gt_span_of_life span)
{
    if (span == GT_LIVED_ON || !is_mixed(labels_of(labels, tensor->group)))
        return;
    void **const slot = gt_table_slot(&labels->spans, tensor->seq / SPANS_PER_WORD);
    *slot =
        (void *)((uintptr_t)*slot | (uintptr_t)span << tensor->seq % SPANS_PER_WORD * SPAN_BITS);
}

static void on_change(void *labels, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)bytes;
    if (blocks < 0 && block->is_brief)
        remember(labels, block, GT_LIVED_BRIEFLY);
}

/* A running process may have gone on, but the labels must agree with the finished model. */
static bool was_read_before(void *context, const struct gt_model *model, const struct gt_item *item)
{
    (void)model;
    const struct gt_model *const finished = context;
    return !item->event || item->seq <= finished->seq;
}

static void read_spans(struct gt_tensor_labels *labels, const char *path)
{
    struct gt_model *const finished = labels->categoriser.model;
    struct gt_replay replay;
    if (!gt_replay_open(&replay, path))
        return;
    if (gt_reader_status(replay.reader)->is_running || finished->process.phase < GT_EXITED) {
        replay.admit = was_read_before;
        replay.admit_context = finished;
    }
    gt_model_observe(replay.model, (struct gt_observer){ on_change, NULL, labels });
    gt_replay_run(&replay, GT_READ_ALL);
    gt_replay_close(&replay);

    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(finished, &cursor));)
        remember(labels, block, gt_span_of_live_tensor(finished, block));
}

struct gt_tensor_labels *gt_tensor_labels_read(const char *path, struct gt_model *finished)
{
    struct gt_tensor_labels *const labels = GT_NEW(struct gt_tensor_labels);
    labels->categoriser = gt_categoriser_begin(finished);
    bool needs_spans = false;
    GT_EACH(group, &finished->groups) {
        if (!gt_group_is_device_tensors(*group))
            continue;
        struct group_labels *const own =
            gt_table_ensure(&labels->groups, gt_key_of_group(*group), sizeof *own);
        own->group = *group;
        needs_spans = needs_spans ||
                      (has_several_spans(labels, *group) && is_mixed(labels_of(labels, *group)));
    }
    if (needs_spans)
        read_spans(labels, path);
    return labels;
}

void gt_tensor_labels_destroy(struct gt_tensor_labels *labels)
{
    gt_categoriser_end(&labels->categoriser);
    gt_table_clear(&labels->groups, free);
    gt_table_clear(&labels->spans, NULL);
    free(labels);
}

enum gt_category gt_tensor_label(const struct gt_tensor_labels *labels,
                                 const struct gt_block *tensor)
{
    const struct group_labels *const own = labels_of(labels, tensor->group);
    if (!is_mixed(own))
        return own->usual;
    const uintptr_t word = (uintptr_t)gt_table_get(&labels->spans, tensor->seq / SPANS_PER_WORD);
    const unsigned span =
        word >> tensor->seq % SPANS_PER_WORD * SPAN_BITS & ((1U << SPAN_BITS) - 1);
    return span < GT_SPANS_OF_LIFE ? own->by_span[span] : own->usual;
}

unsigned gt_group_labels(const struct gt_tensor_labels *labels, const struct gt_group *group)
{
    return labels_of(labels, group)->all;
}

enum gt_category gt_group_label(const struct gt_tensor_labels *labels, const struct gt_group *group)
{
    return labels_of(labels, group)->usual;
}
