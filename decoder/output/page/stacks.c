#include "decoder/output/page/stacks.h"

#include "decoder/analysis/beneath.h"
#include "decoder/base/text.h"
#include "decoder/output/page/data.h"
#include "decoder/symbols/function.h"
#include "decoder/symbols/layers.h"

#define MAX_FRAMES 256
#define NO_CALL (-1)
#define NO_FRAME (-1)

/* decoder/web/stacks.js has the same numbers. */
enum role { NATIVE, PYTHON, LAYER, BACKWARD_STEP };

struct gt_page_stacks gt_page_stacks_begin(void)
{
    return (struct gt_page_stacks){ .frames = json_array(),
                                    .calls = json_array(),
                                    .stacks = json_array() };
}

/* An index holds positions plus one, since it cannot hold a zero. */
static int64_t find(const struct gt_table *index, uint64_t key)
{
    return (int64_t)(uintptr_t)gt_table_get(index, key) - 1;
}

static int64_t append(struct gt_page_stacks *table, json_t *rows, struct gt_table *index,
                      uint64_t key, json_t *row)
{
    table->bytes += gt_data_bytes(row) + 1;
    json_array_append_new(rows, row);
    *gt_table_slot(index, key) = (void *)json_array_size(rows);
    return (int64_t)json_array_size(rows) - 1;
}

/* Returns the index of a frame that is shown by this name and, unless it is NULL, this place. */
static int64_t frame_of(struct gt_page_stacks *table, const char *name,
                        const struct gt_frame *place, enum role role, bool is_users)
{
    uint64_t key = gt_mix(gt_mix(role, is_users), (uintptr_t)name);
    if (place)
        key = gt_mix(gt_mix(gt_mix(key, (uintptr_t)place->module), (uintptr_t)place->file),
                     place->file ? place->line : place->offset);
    const int64_t known = find(&table->frame_index, key);
    if (known >= 0)
        return known;
    struct gt_frame nameless = place ? *place : (struct gt_frame){ 0 };
    nameless.function = NULL;
    return append(table, table->frames, &table->frame_index, key,
                  json_pack("[o o i i]",
                            gt_data_name(role == NATIVE ? gt_function_shortened(name) : name),
                            gt_data_name(place ? gt_frame_text(&nameless) : ""), is_users, role));
}

/*
 * Of native frames in a row, only the innermost that has a step's name is the step. Those around
 * it are autograd's engine, which has such names for the work that it does itself.
 */
static const char *step_at(const struct gt_stack *stack, size_t index)
{
    const struct gt_frame *const frames = stack->frames.items;
    const char *const step = gt_backward_step_of(&frames[index]);
    if (!step || index == stack->user)
        return step;
    for (size_t i = index; i-- && !frames[i].is_python;) {
        if (gt_backward_step_of(&frames[i]))
            return NULL;
    }
    return step;
}

/* The frames that call a layer become one, with the layer's name. The others of them give NO_FRAME.
 */
static int64_t shown_frame(struct gt_page_stacks *table, const struct gt_stack *stack, size_t index)
{
    const struct gt_frame *const frame = &stack->frames.items[index];
    const bool is_users = frame->owner == GT_OWNER_USER;
    if (index != stack->user && gt_frame_calls_layer(frame)) {
        const bool is_innermost = !index || !gt_frame_calls_layer(frame - 1);
        if (!is_innermost)
            return NO_FRAME;
        /* A layer with no class is named by its code, so we start at the innermost frame of that.
         */
        size_t start = index;
        while (start && !gt_frame_calls_layer(&stack->frames.items[start - 1]))
            start--;
        const char *const layer = gt_layer_of_frame(stack, start);
        if (layer)
            return frame_of(table, layer, NULL, LAYER, false);
    }
    const char *const step = step_at(stack, index);
    if (step)
        return frame_of(table, step, NULL, BACKWARD_STEP, false);
    return frame_of(table, frame->function, frame->is_python && !frame->file ? NULL : frame,
                    frame->is_python ? PYTHON : NATIVE, is_users);
}

static int64_t call_of(struct gt_page_stacks *table, int64_t caller, int64_t frame)
{
    const uint64_t key = (uint64_t)caller << 32 | (uint64_t)frame;
    const int64_t known = find(&table->call_index, key);
    return known >= 0 ? known
                      : append(table, table->calls, &table->call_index, key,
                               json_pack("[I I]", (json_int_t)caller, (json_int_t)frame));
}

int64_t gt_page_stack(struct gt_page_stacks *table, const struct gt_stack *stack)
{
    const int64_t known = find(&table->stack_index, (uintptr_t)stack);
    if (known >= 0)
        return known;
    const size_t first = stack->user - GT_MIN(stack->user, MAX_FRAMES / 2);
    const size_t end = GT_MIN(stack->frames.count, first + MAX_FRAMES);
    const struct gt_frame *const beneath = gt_frame_beneath_line(stack);
    int64_t call = NO_CALL, beneath_frame = NO_FRAME;
    int lead = 0; /* counted from the innermost frame that is shown */
    for (size_t i = end; i > first && table->bytes < table->max_bytes; i--) {
        const int64_t frame = shown_frame(table, stack, i - 1);
        if (frame == NO_FRAME)
            continue;
        call = call_of(table, call, frame);
        lead += i - 1 < stack->user;
        beneath_frame = &stack->frames.items[i - 1] == beneath ? frame : beneath_frame;
    }
    if (table->bytes >= table->max_bytes)
        return -1;
    GT_EACH(problem, &stack->problems)
        gt_texts_add_once(&table->problems, *problem);
    json_t *const row = json_pack("[I i i]", (json_int_t)call, lead,
                                  stack->is_truncated || end < stack->frames.count);
    if (beneath_frame != NO_FRAME)
        json_array_append_new(row, json_integer(beneath_frame));
    return append(table, table->stacks, &table->stack_index, (uintptr_t)stack, row);
}

json_t *gt_page_stacks_finish(struct gt_page_stacks *table)
{
    free(table->problems.items);
    gt_table_clear(&table->frame_index, NULL);
    gt_table_clear(&table->call_index, NULL);
    gt_table_clear(&table->stack_index, NULL);
    return json_pack("{so so so}", "frames", table->frames, "calls", table->calls, "stacks",
                     table->stacks);
}
