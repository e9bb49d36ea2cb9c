#include "decoder/analysis/beneath.h"

#include "decoder/base/ranking.h"
#include "decoder/symbols/layers.h"
#include "decoder/symbols/packages.h"

bool gt_line_stands_out(const struct gt_holder *line, uint64_t total_bytes)
{
    return line->kind == GT_TENSOR && line->amount.bytes > total_bytes / 3;
}

/* PyTorch's function behind `model.to(device)`, `model.cuda()` and `model.half()`. */
static bool moves_model(const struct gt_frame *frame)
{
    return frame->is_in_framework && !strcmp(frame->function, "_apply");
}

const struct gt_frame *gt_frame_beneath_line(const struct gt_stack *stack)
{
    const struct gt_frame *best = NULL;
    int best_rank = 0;
    for (size_t i = 0; i < stack->user; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (!frame->is_python || !frame->file || gt_frame_calls_layer(frame))
            continue;
        if (moves_model(frame))
            return frame;
        const int rank = frame->is_in_package && !frame->is_in_framework ? 3
                         : !strcmp(frame->function, "forward")           ? 2
                                                                         : 1;
        if (rank > best_rank) {
            best = frame;
            best_rank = rank;
        }
    }
    return best;
}

struct library_line {
    struct gt_library_part part;
    unsigned line;
};
typedef GT_LIST(struct library_line) library_lines;

static uint64_t key_of(const struct gt_library_part *part)
{
    return gt_mix(gt_mix((uintptr_t)part->layer, (uintptr_t)part->function), (uintptr_t)part->file);
}

static void add_holder(library_lines *lines, struct gt_table *positions,
                       const struct gt_holder *holder)
{
    const struct gt_stack *const stack = holder->stack;
    const struct gt_frame *const frame = gt_frame_beneath_line(stack);
    if (!frame)
        return;
    const size_t index = (size_t)(frame - stack->frames.items);
    const char *const in_package = gt_package_path(frame->file);
    bool is_in_own_layer = false; /* a layer around the user's line is no news */
    for (size_t i = index; i < stack->user; i++)
        is_in_own_layer |= gt_frame_calls_layer(&stack->frames.items[i]);
    const struct library_line line = {
        .part = { .layer = is_in_own_layer ? gt_layer_of_frame(stack, index) : NULL,
                  .function = frame->function,
                  .moves_model = moves_model(frame),
                  .file = gt_keep(in_package ? in_package : frame->file, SIZE_MAX) },
        .line = frame->line,
    };
    const size_t position = gt_position_of(positions, gt_mix(key_of(&line.part), line.line));
    if (position >= lines->count)
        GT_PUSH(lines, line);
    gt_amount_add(&lines->items[position].part.amount, holder->amount);
}

static void add_line(struct gt_library_part *part, const struct library_line *line)
{
    gt_amount_add(&part->amount, line->part.amount);
    size_t count = 0;
    while (count < GT_MAX_LINES_OF_FUNCTION && part->lines[count])
        count++;
    if (count < GT_MAX_LINES_OF_FUNCTION)
        part->lines[count] = line->line;
    else
        part->has_more_lines = true;
}

gt_library_parts gt_beneath_line(const gt_holders *holders, const struct gt_holder *line,
                                 enum gt_grouping grouping)
{
    const uint64_t key = gt_holder_key(line, grouping);
    library_lines lines = { 0 };
    struct gt_table positions = { 0 };
    GT_EACH(holder, holders) {
        if (holder->kind == GT_TENSOR && holder->stack->site == line->stack->site &&
            gt_holder_key(holder, grouping) == key)
            add_holder(&lines, &positions, holder);
    }
    gt_table_clear(&positions, NULL);
    GT_RANK(&lines, part.amount.bytes);

    gt_library_parts parts = { 0 };
    GT_EACH(each, &lines) {
        const size_t position = gt_position_of(&positions, key_of(&each->part));
        if (position >= parts.count) {
            GT_PUSH(&parts, each->part);
            parts.items[position].amount = (struct gt_amount){ 0 };
        }
        add_line(&parts.items[position], each);
    }
    gt_table_clear(&positions, NULL);
    free(lines.items);
    GT_RANK(&parts, amount.bytes);
    /* The user's line then says the same already. */
    if (parts.count == 1 && parts.items[0].moves_model)
        parts.count = 0;
    return parts;
}
