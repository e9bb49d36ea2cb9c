#include "decoder/check/rules.h"

#include "decoder/base/text.h"
#include "decoder/symbols/lasting_names.h"
#include "decoder/symbols/owners.h"

static bool frame_matches(const struct gt_pattern *pattern, const struct gt_frame *frame)
{
    const char *const text = pattern->text;
    if (pattern->kind == GT_FUNCTION)
        return gt_wildcard_matches(text, frame->symbol ? frame->symbol : "???") ||
               gt_wildcard_matches(text, frame->function) ||
               (frame->function && gt_wildcard_matches(text, gt_lasting_name(frame)));
    if (pattern->kind == GT_OBJECT)
        return gt_wildcard_matches(text, frame->module_path ? frame->module_path : "???") ||
               gt_wildcard_matches(text, frame->module);
    return frame->file && (!pattern->line || pattern->line == frame->line) &&
           (gt_wildcard_matches(text, frame->file) ||
            gt_wildcard_matches(text, basename(frame->file)));
}

/* The rule's patterns must match from the first frame on, but need not reach the last. */
static bool frames_match(const struct gt_rule *rule, const struct gt_frame *frames, size_t count)
{
    size_t p = 0, f = 0, after_any = 0, retry = 0;
    while (p < rule->frames.count) {
        if (rule->frames.items[p].kind == GT_ANY_FRAMES) {
            after_any = ++p;
            retry = f;
        } else if (f < count && frame_matches(&rule->frames.items[p], &frames[f])) {
            p++;
            f++;
        } else if (after_any && retry < count) {
            p = after_any;
            f = ++retry;
        } else {
            return false;
        }
    }
    return true;
}

/*
 * Valgrind's stacks begin with the allocating function. Ours may begin anywhere inside CUDA,
 * depending on how the call was intercepted. So a rule may begin with the call's name, at any of
 * CUDA's frames, or at the user's frame.
 */
static bool stack_matches(const struct gt_rule *rule, const struct gt_finding *finding,
                          size_t last_start)
{
    const struct gt_stack *const stack = finding->stack;
    struct gt_frame *const frames = gt_checked(calloc(stack->frames.count + 1, sizeof *frames));
    if (stack->frames.count)
        memcpy(frames + 1, stack->frames.items, stack->frames.count * sizeof *frames);
    bool matches = false;
    for (size_t first = 0; !matches && first <= last_start; first++) {
        frames[first] = (struct gt_frame){ .symbol = finding->api };
        const size_t count = stack->frames.count - first;
        matches = frames_match(rule, frames + first + 1, count) ||
                  frames_match(rule, frames + first, count + 1);
    }
    free(frames);
    return matches;
}

static bool appears_anywhere(const char *pattern, const struct gt_finding *finding)
{
    GT_EACH(frame, &finding->stack->frames) {
        const char *const texts[] = { frame->function, frame->symbol, frame->file,
                                      frame->module_path, frame->module };
        for (size_t i = 0; i < GT_COUNT_OF(texts); i++) {
            if (gt_wildcard_matches(pattern, texts[i]))
                return true;
        }
    }
    return gt_wildcard_matches(pattern, finding->api);
}

/*
 * A generated entry starts at the frame that counted as the user's when it was written. The first
 * release may have chosen a later frame than we do.
 */
static size_t last_start_in(const struct gt_stack *stack)
{
    size_t user_by_paths;
    free(gt_owners_by_paths_alone(&stack->frames, &user_by_paths).items);
    return GT_MAX(stack->user, user_by_paths);
}

void gt_rules_apply(const struct gt_policy *policy, const gt_findings *findings)
{
    if (!policy->omits_default_rules)
        gt_builtin_rules_apply(findings);
    GT_EACH(each, findings) {
        struct gt_finding *const finding = *each;
        const size_t last_start = policy->rules.count ? last_start_in(finding->stack) : 0;
        GT_EACH(rule, &policy->rules) {
            if (!finding->suppressor && (*rule)->types >> finding->type & 1 &&
                !((*rule)->spared >> gt_reachability_of(finding->standing) & 1) &&
                ((*rule)->anywhere ? appears_anywhere((*rule)->anywhere, finding)
                                   : stack_matches(*rule, finding, last_start)))
                finding->suppressor = *rule;
        }
    }
}
