#include "decoder/output/tensors.h"

#include "decoder/base/ranking.h"
#include "decoder/base/text.h"

#define MAX_PART_ROWS 5
#define SMALLEST_PART_SHARE 20 /* a part below a twentieth of its line gets no row */

static json_t *bytes_json(uint64_t bytes)
{
    return json_integer((json_int_t)GT_MIN(bytes, INT64_MAX));
}

/* Such as "GPT2Attention: eager_attention_forward (modeling_gpt2.py:66, 54, 72, ...)". */
static const char *part_text(const struct gt_library_part *part)
{
    if (part->moves_model)
        return "moving the model to the device";
    const char *place = basename(part->file);
    for (size_t i = 0; i < GT_MAX_LINES_OF_FUNCTION && part->lines[i]; i++)
        place = gt_keepf("%s%s%u", place, i ? ", " : ":", part->lines[i]);
    /* A layer that is named by its code would only repeat the rest. */
    const bool has_class = part->layer && !strchr(part->layer, '(');
    return gt_keepf("%s%s%s (%s%s)", has_class ? part->layer : "", has_class ? ": " : "",
                    part->function, place, part->has_more_lines ? ", ..." : "");
}

void gt_library_parts_print(FILE *out, const gt_library_parts *parts, uint64_t line_bytes,
                            const char *indent)
{
    uint64_t rest_bytes = line_bytes;
    for (size_t i = 0; i < parts->count && i < MAX_PART_ROWS; i++) {
        const struct gt_library_part *const part = &parts->items[i];
        if (i && part->amount.bytes < line_bytes / SMALLEST_PART_SHARE)
            break;
        fprintf(out, "%s%10s  %s\n", indent, gt_size_text(part->amount.bytes),
                gt_printable(part_text(part)));
        rest_bytes -= GT_MIN(rest_bytes, part->amount.bytes);
    }
    if (parts->count && rest_bytes > line_bytes / 100)
        fprintf(out, "%s%10s  the rest of that line\n", indent, gt_size_text(rest_bytes));
}

json_t *gt_library_parts_json(const gt_library_parts *parts)
{
    json_t *const array = json_array();
    GT_EACH(part, parts) {
        json_t *const lines = json_array();
        for (size_t i = 0; i < GT_MAX_LINES_OF_FUNCTION && part->lines[i]; i++)
            json_array_append_new(lines, json_integer(part->lines[i]));
        json_array_append_new(
            array, json_pack("{so so so so so so}", "module", gt_json_text(part->layer), "function",
                             gt_json_text(part->function), "file", gt_json_text(part->file),
                             "lines", lines, "bytes", bytes_json(part->amount.bytes), "blocks",
                             bytes_json(part->amount.blocks)));
    }
    return array;
}

struct ranked {
    struct share {
        uint64_t bytes;
        enum gt_category category;
    } items[GT_CATEGORIES];
    size_t count;
};

static struct ranked ranked_categories(const struct gt_composition *composition)
{
    struct ranked ranked = { .count = GT_CATEGORIES };
    for (enum gt_category category = 0; category < GT_CATEGORIES; category++)
        ranked.items[category] = (struct share){ composition->bytes[category], category };
    GT_RANK(&ranked, bytes);
    return ranked;
}

void gt_categories_print(FILE *out, const struct gt_composition *composition)
{
    if (!gt_composition_is_known(composition))
        return;
    const struct ranked ranked = ranked_categories(composition);
    for (size_t i = 0; i < ranked.count; i++) {
        const struct share *const share = &ranked.items[i];
        if (gt_composition_percent(composition, share->bytes))
            fprintf(out, "%s%s %s", i ? ", " : "  by category: ", gt_category_text(share->category),
                    gt_size_text(share->bytes));
    }
    fputc('\n', out);
}

json_t *gt_composition_json(const struct gt_composition *composition)
{
    json_t *const json = json_object();
    for (enum gt_category category = 0; category < GT_CATEGORIES; category++)
        json_object_set_new(json, gt_keepf("%s_bytes", gt_category_word(category)),
                            bytes_json(composition->bytes[category]));
    json_object_set_new(json, "freed_late_bytes", bytes_json(composition->collected.bytes));
    json_object_set_new(json, "freed_late_site", gt_json_text(composition->collected_site));
    return json;
}

static const char *activations_advice(const struct gt_composition *composition)
{
    const char *const attention =
        composition->eager_attention_bytes > composition->bytes[GT_ACTIVATIONS] / 3
            ? gt_keepf(
                  "; attn_implementation=\"sdpa\" would save most of the %s in eager attention",
                  gt_size_text(composition->eager_attention_bytes))
            : "";
    const char *const more =
        composition->is_inference      ? " or shorter sequences"
        : composition->is_checkpointed ? " with gradient accumulation, or shorter sequences"
        : composition->has_backward
            ? " with gradient accumulation, or activation checkpointing"
            : ", activation checkpointing, or torch.no_grad() if nothing is trained";
    return gt_keepf("a smaller batch%s%s", more, attention);
}

static const char *remedy_for(const struct gt_composition *composition, enum gt_category category)
{
    switch (category) {
    case GT_ACTIVATIONS:
        return activations_advice(composition);
    case GT_PARAMETERS:
        return "load the model in bfloat16 or quantised, split it across GPUs, or drop any copy of "
               "it that is no longer needed";
    case GT_GRADIENTS:
        return "freeze layers or train adapters such as LoRA, shard with FSDP, or give DDP "
               "gradient_as_bucket_view=True";
    case GT_OPTIMIZER:
        return "an 8-bit optimizer or Adafactor, fewer trained parameters, or sharding with FSDP "
               "or "
               "ZeRO";
    default:
        return NULL;
    }
}

const char *gt_composition_advice(const struct gt_composition *composition)
{
    const struct ranked ranked = ranked_categories(composition);
    const struct share *const largest = &ranked.items[0];
    const unsigned percent = gt_composition_percent(composition, largest->bytes);
    const char *remedy = remedy_for(composition, largest->category);
    if (largest->category == GT_TEMPORARIES)
        remedy = composition->step_temporary_bytes > largest->bytes / 2
                     ? "give the optimizer fused=True or foreach=False"
                     : "a smaller batch, since the backward pass needs them all at once";
    if (!remedy || !largest->bytes)
        return NULL;
    const char *advice =
        gt_keepf("%s %s %u%% of the tensors: %s", gt_category_text(largest->category),
                 largest->category == GT_OPTIMIZER ? "is" : "are", percent, remedy);
    /* This one costs nothing, so it is worth saying even where something else is larger. */
    const unsigned step_percent =
        gt_composition_percent(composition, composition->step_temporary_bytes);
    if (largest->category != GT_TEMPORARIES && (composition->failed_in_step || step_percent >= 5))
        advice = gt_keepf("%s; but first give the optimizer fused=True, which spares the "
                          "temporaries of its step",
                          advice);
    return advice;
}
