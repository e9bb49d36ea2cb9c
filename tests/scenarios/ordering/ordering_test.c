/* The lock-free protocols under the C11 memory model, which neither x86-64 nor qemu on it shows. */
#include "tests/support/support.h"

#define MODEL "python3 -B $SRC/tests/scenarios/ordering/model "

TestSuite(ordering, .timeout = 300);

Test(ordering, every_protocol_holds_with_the_orderings_in_the_source)
{
    expect_text(sh_ok(MODEL "| grep -c ': holds in '").out, "6\n");
}

Test(ordering, and_one_fails_if_any_of_those_is_weakened)
{
    static const char *const cases[][2] = {
        { "publish=relaxed", "a data race" },
        { "publish_leased=relaxed", "a data race" },
        { "gather=relaxed", "a data race" },
        { "obeys_horizon=0", "the allocation was packed before the free" },
        { "awaits_step=0", "the allocation was packed before the free" },
        { "free=relaxed", "a reader took another item" },
        { "before_reuse=relaxed", "a reader took another item" },
        { "between_readings=relaxed", "a reader took another item" },
        { "before_progress=relaxed", "was torn" },
        { "header_readings=2", "was torn" },
        { "index_only_rises=0", "was torn" },
        { "memo_store=relaxed", "a later generation" },
        { "memo_load=relaxed", "a later generation" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = sh(MODEL "%s", cases[i][0]);
        expect_status(ran, 1);
        cr_expect(strstr(ran.err, cases[i][1]), "%s: %s", cases[i][0], ran.err);
    }
}
