#include "decoder/analysis/site_totals.h"

#include "decoder/analysis/past.h"
#include "decoder/base/text.h"
#include "decoder/replay/restored.h"

static const struct gt_frame nowhere;

static struct gt_site *new_site(struct gt_sites *sites, uint32_t stack)
{
    struct gt_site *const site = GT_NEW(struct gt_site);
    *site = (struct gt_site){ .stack = stack, .index = (uint32_t)sites->list.count };
    GT_PUSH(&sites->list, site);
    return site;
}

static struct gt_site *site_of(struct gt_sites *sites, uint32_t stack)
{
    struct gt_site **const slot = (struct gt_site **)gt_table_slot(&sites->by_stack, stack);
    if (GT_UNLIKELY(!*slot))
        *slot = new_site(sites, stack);
    return *slot;
}

static void add_to_history(struct gt_sites *sites, const struct gt_site *site, int64_t bytes)
{
    const uint64_t moved = bytes < 0 ? 0 - (uint64_t)bytes : (uint64_t)bytes;
    sites->time = sites->times_by_bytes ? sites->time + GT_MIN(moved, UINT64_MAX - sites->time)
                                        : sites->model->time_ns;
    gt_history_add(sites->history, sites->time,
                   (struct gt_change){ .bytes = (uint64_t)bytes, .series = site->index });
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    struct gt_sites *const sites = context;
    const struct gt_group *const group = block->group;
    if (sites->model->has_python_ended || sites->model->is_restored > sites->has_resumed ||
        !gt_scope_covers(sites->scope, group->tier, group->device))
        return;
    struct gt_site *const site = site_of(sites, group->stack);
    gt_saved_update(&site->at_peak, sites->peak_bytes, site->live);
    site->live.bytes += (uint64_t)bytes;
    site->live.blocks += (uint64_t)(int64_t)gt_change_in_presence(block, blocks);
    /* A block that grows has allocated more, but a tensor that wakes has not. */
    if (blocks > 0)
        gt_amount_add(&site->total, (struct gt_amount){ block->bytes, 1 });
    else if (block->space != GT_TENSOR)
        site->total.bytes += (uint64_t)GT_MAX(bytes, 0);
    sites->live_bytes += (uint64_t)bytes;
    sites->peak_bytes = GT_MAX(sites->peak_bytes, sites->live_bytes);
    if (sites->history)
        add_to_history(sites, site, bytes);
}

static void on_past_state(void *context, const struct gt_past_state *state)
{
    struct gt_sites *const sites = context;
    gt_changes changes = { 0 };
    GT_EACH(change, &state->changes) {
        if (!change->group && !sites->short_lived)
            sites->short_lived = new_site(sites, 0);
        struct gt_site *const site =
            change->group ? site_of(sites, change->group->stack) : sites->short_lived;
        gt_saved_update(&site->at_peak, sites->peak_bytes, site->live);
        gt_amount_add(&site->live, change->amount);
        sites->live_bytes += change->amount.bytes;
        GT_PUSH(&changes,
                (struct gt_change){ .bytes = change->amount.bytes, .series = site->index });
    }
    sites->peak_bytes = GT_MAX(sites->peak_bytes, sites->live_bytes);
    /* When the bytes moved is not known, so they are spread evenly over the time. */
    const long double share = (long double)state->time_ns / GT_MAX(sites->model->time_ns, 1);
    sites->time = sites->times_by_bytes ? (uint64_t)(share * sites->moved_bytes) : state->time_ns;
    if (sites->history && changes.count)
        gt_history_add_all(sites->history, sites->time, &changes);
    free(changes.items);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_sites *const sites = context;
    if (!gt_item_ends_checkpoint(item))
        return;
    sites->has_resumed = true;
    struct gt_past past = { .model = model, .visit = on_past_state, .context = sites };
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (!gt_scope_covers(sites->scope, group->tier, group->device))
            continue;
        GT_PUSH(&past.groups, group);
        gt_amount_add(&site_of(sites, group->stack)->total, group->total);
        sites->moved_bytes += 2 * group->total.bytes - group->live.bytes;
    }
    sites->adds_up_peaks = !gt_past_trace(&past);
    free(past.groups.items);
}

void gt_sites_observe(struct gt_sites *sites)
{
    gt_model_observe(sites->model, (struct gt_observer){ on_change, on_item, sites });
}

static void name_site(struct gt_site *site, const struct gt_stack *stack, bool keeps_all_frames)
{
    for (size_t i = keeps_all_frames ? 0 : stack->user; i < stack->frames.count; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (keeps_all_frames || i == stack->user || frame->owner == GT_OWNER_USER)
            GT_PUSH(&site->path, (struct gt_step){ frame, gt_printable(gt_frame_text(frame)) });
    }
    if (!site->path.count)
        GT_PUSH(&site->path, (struct gt_step){ &nowhere, "[no stack]" });
}

void gt_sites_name(struct gt_sites *sites, bool keeps_all_frames)
{
    gt_texts problems = { 0 };
    GT_EACH(site, &sites->list) {
        if (*site == sites->short_lived) {
            GT_PUSH(&(*site)->path, (struct gt_step){ &nowhere, "[short-lived memory]" });
            continue;
        }
        const struct gt_stack *const stack =
            gt_stack_resolve(&sites->model->catalog, (*site)->stack);
        name_site(*site, stack, keeps_all_frames);
        GT_EACH(problem, &stack->problems)
            gt_texts_add_once(&problems, *problem);
    }
    GT_EACH(problem, &problems)
        gt_warn("%s", *problem);
    free(problems.items);
}

void gt_sites_release(struct gt_sites *sites)
{
    GT_EACH(site, &sites->list) {
        free((*site)->path.items);
        free(*site);
    }
    gt_table_clear(&sites->by_stack, NULL);
    free(sites->list.items);
}
