#include "decoder/analysis/composition.h"

#include "decoder/analysis/holders.h"
#include "decoder/base/text.h"
#include "decoder/model/lifetimes.h"

#define MIN_LATE_BYTES (1U << 20)
#define MIN_TELLING_PERCENT 10

struct builder {
    struct gt_composition composition;
    struct gt_categoriser categoriser;
    enum gt_moment moment;
    struct gt_tally collected;
    uint64_t inference_bytes;
};

static void look_at_activations(struct builder *builder, const struct gt_group *group,
                                uint64_t bytes)
{
    bool is_inference = false, is_eager_attention = false;
    GT_EACH(frame, &gt_stack_resolve(&builder->categoriser.model->catalog, group->stack)->frames) {
        if (!frame->is_python || !frame->file)
            continue;
        is_inference |= strstr(frame->file, "/transformers/generation/") != NULL;
        is_eager_attention |= !strcmp(frame->function, "eager_attention_forward");
    }
    builder->inference_bytes += is_inference ? bytes : 0;
    builder->composition.eager_attention_bytes += is_eager_attention ? bytes : 0;
}

/*
 * A model or a trainer often lies in a cycle, and is collected once, after its work is done. It was
 * in use until then, so we leave out a group that was collected whole and only that one time.
 */
static bool went_with_its_owner(const struct builder *builder, const struct gt_group *group,
                                struct gt_amount collected, enum gt_category category)
{
    if (category == GT_OTHER)
        return group->total.blocks == 1;
    return collected.blocks == gt_ended_in_all(group, GT_COLLECTED).blocks &&
           collected.blocks ==
               gt_group_at(builder->categoriser.model, group, builder->moment).blocks;
}

static void add_group(struct builder *builder, const struct gt_group *group)
{
    struct gt_model *const model = builder->categoriser.model;
    struct gt_composition *const composition = &builder->composition;
    composition->has_backward |= group->origins.pass == GT_FROM_BACKWARD;
    composition->is_checkpointed |= group->origins.is_checkpointed;
    const struct gt_spans spans = gt_spans_at(&builder->categoriser, group, builder->moment);
    for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++) {
        const uint64_t bytes = spans.of[span].bytes;
        if (!bytes)
            continue;
        const enum gt_category category = gt_category_of(&builder->categoriser, group, span);
        composition->total_bytes += bytes;
        composition->bytes[category] += bytes;
        if (category == GT_TEMPORARIES && group->origins.pass == GT_FROM_STEP)
            composition->step_temporary_bytes += bytes;
        if (category == GT_ACTIVATIONS)
            look_at_activations(builder, group, bytes);
        if (span != GT_LIVED_ON)
            continue;
        const struct gt_amount collected = gt_ended_at(model, group, GT_COLLECTED, builder->moment);
        if (collected.blocks && !went_with_its_owner(builder, group, collected, category)) {
            gt_amount_add(&composition->collected, collected);
            gt_tally_add_group(&builder->collected, model, group, collected);
        }
    }
}

struct gt_composition gt_composition_at(struct gt_model *model, int device, enum gt_moment moment)
{
    struct builder builder = { .categoriser = gt_categoriser_begin(model),
                               .moment = moment,
                               .collected.grouping = GT_BY_LINE };
    GT_EACH(group, &model->groups) {
        if (gt_group_is_device_tensors(*group) && (*group)->device == device)
            add_group(&builder, *group);
    }
    gt_categoriser_end(&builder.categoriser);

    struct gt_composition *const composition = &builder.composition;
    composition->failed_in_step =
        moment == GT_AT_FAILURE &&
        gt_origins_of(&model->catalog, model->failure.event.stack).innermost == GT_FROM_STEP;
    composition->is_inference = builder.inference_bytes > composition->bytes[GT_ACTIVATIONS] / 2;
    const gt_holders lines = gt_tally_finish(&builder.collected);
    composition->collected_site = lines.count ? lines.items[0].stack->site : NULL;
    free(lines.items);
    return *composition;
}

unsigned gt_composition_percent(const struct gt_composition *composition, uint64_t bytes)
{
    const double share = (double)bytes / (double)GT_MAX(composition->total_bytes, 1);
    return (unsigned)(100 * GT_MIN(share, 1) + 0.5);
}

bool gt_composition_is_known(const struct gt_composition *composition)
{
    return gt_composition_percent(composition,
                                  composition->total_bytes - composition->bytes[GT_OTHER]) >=
           MIN_TELLING_PERCENT;
}

bool gt_composition_is_freed_late(const struct gt_composition *composition)
{
    return composition->collected.bytes >= MIN_LATE_BYTES &&
           gt_composition_percent(composition, composition->collected.bytes) >= MIN_TELLING_PERCENT;
}

const char *gt_freed_late_text(const struct gt_composition *composition, const char *whole)
{
    const char *const site = composition->collected_site;
    return gt_keepf("%s, %u%% of %s, was released only by Python's cycle collector%s%s",
                    gt_size_text(composition->collected.bytes),
                    gt_composition_percent(composition, composition->collected.bytes), whole,
                    site && *site ? ", most of it from " : "", site ? site : "");
}
