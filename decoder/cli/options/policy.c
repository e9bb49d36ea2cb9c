#include "decoder/cli/options/policy.h"

#include "decoder/check/baseline.h"
#include "decoder/check/rules.h"
#include "decoder/cli/messages.h"

/* Kind 0 has an empty word, so "all" takes its place and each other kind is at its own number. */
#define AS_CHOICE(id, constant, word) word ", "
#define KIND_CHOICES "all" GT_KINDS(AS_CHOICE)

/* Reads a list such as "leak,growth". Bit i of the result is set if it names choice i. */
static uint32_t chosen_bits(const struct gt_argument *argument)
{
    const char *list = argument->text;
    uint32_t bits = 0;
    do {
        list += strspn(list, ", ");
        const size_t length = strcspn(list, ", ");
        bits |= 1U << gt_argument_choice(argument, gt_keep(list, length));
        list += length + strspn(list + length, ", ");
    } while (*list);
    return bits;
}

/* The shift drops "none", which leaves the bits in the order of enum gt_finding_type. */
static void take_fail_on(const struct gt_argument *argument)
{
    *(uint32_t *)argument->field = chosen_bits(argument) >> 1;
}

static void take_kinds(const struct gt_argument *argument)
{
    struct gt_policy *const policy = argument->field;
    const uint32_t bits = chosen_bits(argument);
    policy->kinds = bits & 1 ? UINT32_MAX : bits;
    policy->has_chosen_kinds = true;
}

static void take_size(const struct gt_argument *argument)
{
    *(uint64_t *)argument->field = gt_argument_size(argument);
}

static void take_forbid_cuda(const struct gt_argument *argument)
{
    struct gt_policy *const policy = argument->field;
    policy->forbids_cuda = policy->allows_no_cuda = true;
}

static void take_baseline(const struct gt_argument *argument)
{
    struct gt_baseline **const baseline = argument->field;
    struct gt_error error;
    *baseline = gt_baseline_read(argument->text, &error);
    if (!*baseline)
        gt_die("%s", error.message);
}

void gt_take_suppressions(const struct gt_argument *argument)
{
    struct gt_error error;
    if (!gt_rules_read(argument->field, argument->text, &error))
        gt_die("%s", error.message);
}

/* A row with no FIELD gives its `take` function the whole policy. */
#define FIELD(member) GT_FIELD(struct gt_policy, member)

const struct gt_option gt_policy_options[] = {
    { GT_PARAGRAPH("What fails:") },
    { "fail-on", 0, "LIST",
      "of leak, bad_free, growth, out_of_memory, device_fault; or none (the default is all but "
      "growth)",
      FIELD(fails_on), .take = take_fail_on,
      .choices = "none, leak, bad_free, growth, out_of_memory, device_fault" },
    { "kinds", 0, "LIST",
      "what can leak: device, managed, pinned, registered, pool, vmm, array, imported (the default "
      "is these); tensor, context, stream, event, module, graph, mempool, reservation, external, "
      "texture, surface; or all",
      .take = take_kinds, .choices = KIND_CHOICES },
    { "range", 0, "NAME",
      "a leak is what such an NVTX range had not freed when it ended, tensors included; NAME may "
      "have * and ?",
      FIELD(range), .is_single = true },
    { "leak-check", 0, "LEVEL", "no, summary (totals only) or full (default)", FIELD(level),
      .choices = "no, summary, full" },
    { "show-reachable", 0, "yes|no",
      "with no, leaks that a C or C++ program could still reach at exit do not fail",
      FIELD(reachable), .choices = "yes, no" },
    { "max-leak", 0, "SIZE", "leaks fail only above this total, such as 512MiB",
      FIELD(max_leak_bytes), .take = take_size },
    { "max-peak", 0, "SIZE", "fail if a process held more device memory at once",
      FIELD(max_peak_bytes), .take = take_size },
    { "min-growth", 0, "SIZE", "do not report a line that grew by less (default 1MiB)",
      FIELD(min_growth_bytes), .take = take_size },
    { "full-within", 0, "TIME", "fail if growth would fill a device by then, such as 2h",
      FIELD(full_within_ns), .take = gt_take_duration },
    { "running-ok", 0, NULL, "a process that is still running is judged as it stands",
      FIELD(allows_running) },
    { "forbid-cuda", 0, NULL, "fail if the program starts CUDA at all", .take = take_forbid_cuda },
    { "baseline", 0, "FILE", "accept the findings of an earlier JSON report", FIELD(baseline),
      .take = take_baseline, .is_single = true },
    { "allow-no-cuda", 0, NULL, "a run that used no CUDA is clean, not inconclusive",
      FIELD(allows_no_cuda) },
    { "suppressions", 0, "FILE", "in Valgrind's or LeakSanitizer's syntax; may be repeated",
      FIELD(rules), .take = gt_take_suppressions },
    { "show-suppressed", 0, NULL, "list what was suppressed", FIELD(shows_suppressed) },
    { "no-default-suppressions", 0, NULL, "also report what libraries keep on purpose",
      FIELD(omits_default_rules) },
    { 0 },
};

const struct gt_option gt_policy_output_options[] = {
    { "gen-suppressions", 0, NULL, "print only a file that suppresses the findings",
      FIELD(generates_rules) },
    { "junit-skip", 0, NULL, "in JUnit, mark findings as skipped, not failed", FIELD(junit_skips) },
    { 0 },
};
