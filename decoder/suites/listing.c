#include <sys/wait.h>
#include <unistd.h>

#include "decoder/base/table.h"
#include "decoder/suites/suites.h"

#define MAX_LISTING_BYTES (256U << 20)

static bool is_disabled(const char *name)
{
    return !strncmp(name, "DISABLED_", strlen("DISABLED_")) || strstr(name, "/DISABLED_");
}

static const char *read_listing(const struct gt_test_plan *plan)
{
    const char *const scratch = gt_scratch_create(), *const path = gt_keepf("%s/listing", scratch);
    struct gt_test_plan plain = *plan;
    plain.sanitizer_tool = NULL;
    const pid_t pid = gt_test_spawn(&plain, &(struct gt_launch){ 0 }, "--gtest_list_tests", path);
    int status = -1;
    for (unsigned ms = 0; !waitpid(pid, &status, WNOHANG); ms += 5) {
        if (plan->timeout_seconds > 0 && ms > GT_MAX(plan->timeout_seconds, 10) * 1000)
            kill(-pid, SIGKILL);
        usleep(5000);
    }
    const char *const listing = gt_read_output(path, MAX_LISTING_BYTES);
    gt_scratch_remove(scratch);
    if (status)
        gt_die("%s --gtest_list_tests failed; is it a GoogleTest binary? %.*s", plan->command[0],
               (int)GT_MIN(strcspn(listing, "\n"), 200), listing);
    return listing;
}

/*
 * A suite is a line "Name." and its cases follow, indented; either may end in a comment. The
 * program may print other lines too, so a suite counts only once it has a case.
 */
gt_units gt_units_list(const struct gt_test_plan *plan)
{
    /* GoogleTest applies the filter to its listing. Its variable lets a later flag override it. */
    if (plan->filter)
        setenv("GTEST_FILTER", plan->filter, 1);
    const bool is_filtered = getenv("GTEST_FILTER");
    gt_units units = { 0 };
    const char *suite = NULL;
    for (const char *line = read_listing(plan); *line;
         line += strcspn(line, "\n"), line += *line == '\n') {
        const bool is_case = !strncmp(line, "  ", 2);
        const char *const word = line + (is_case ? 2 : 0);
        const size_t length = strcspn(word, " \r\n");
        const bool is_alone =
            length && (strchr("\r\n", word[length]) || !strncmp(word + length, "  #", 3));
        if (!is_case) {
            suite = is_alone && length > 1 && word[length - 1] == '.' ? gt_keep(word, length - 1)
                                                                      : NULL;
            continue;
        }
        const char *const name =
            suite && is_alone ? gt_keepf("%s.%.*s", suite, (int)length, word) : NULL;
        if (!name || is_disabled(suite) || is_disabled(name + strlen(suite) + 1))
            continue;
        struct gt_unit *const last = units.count ? &units.items[units.count - 1] : NULL;
        if (plan->is_per_case)
            GT_PUSH(&units, (struct gt_unit){ .name = name, .filter = name });
        else if (!last || last->name != suite)
            GT_PUSH(&units,
                    (struct gt_unit){ .name = suite,
                                      .filter = is_filtered ? name : gt_keepf("%s.*", suite) });
        else if (is_filtered)
            last->filter = gt_keepf("%s:%s", last->filter, name);
    }
    if (!units.count)
        gt_die("%s lists no tests%s", plan->command[0],
               is_filtered ? " that match the filter" : "; is it a GoogleTest binary?");
    return units;
}
