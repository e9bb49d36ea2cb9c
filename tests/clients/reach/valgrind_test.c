/* Holds the search for pointers against Valgrind's, on one program with its blocks from malloc. */
#include "tests/support/support.h"

TestSuite(reach_valgrind, .timeout = 600);

static long long valgrinds_bytes(const char *kinds)
{
    return strtoll(
               sh_ok("xmllint --xpath 'round(sum(//error[contains(\"%s\", kind)]"
                     "[stack/frame[fn=\"block_of(unsigned long)\"]]/xwhat/leakedbytes) div 1024)' "
                     "v.xml",
                     kinds)
                   .out,
               NULL, 10) *
           KIB;
}

static long long our_bytes(json_t *report, json_t *reachable)
{
    long long bytes = 0;
    size_t i;
    json_t *finding;
    json_array_foreach(at(report, "findings"), i, finding) {
        if (!strcmp(text_at(finding, "type"), "leak") && at(finding, "reachable") == reachable)
            bytes += int_at(finding, "bytes");
    }
    return bytes;
}

static void compare(int seed, const char *cases)
{
    if (sh("command -v valgrind").status)
        skip_for_want_of("Valgrind");
    sh_ok("rm -f t.gtrace; SEED=%d valgrind --xml=yes --xml-file=v.xml --leak-check=full "
          "--show-leak-kinds=all $T/reach/shapes-malloc %s",
          seed, cases);
    expect_status(traced("SEED=%d GPUTRACE_HOLDERS=1 $T/reach/shapes %s", seed, cases), 0);
    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    /* Its blocks lie at low addresses, which some number in the program may fall within. */
    const long long lost =
        valgrinds_bytes("Leak_DefinitelyLost Leak_IndirectlyLost Leak_PossiblyLost");
    const long long reachable = valgrinds_bytes("Leak_StillReachable");
    const long long our_lost = our_bytes(report, json_false());
    const long long our_reachable = our_bytes(report, json_true());
    cr_expect(lost && reachable);
    cr_expect(our_lost == lost && our_reachable == reachable,
              "seed %d: lost %lld against %lld, and reachable %lld against %lld", seed, our_lost,
              lost, our_reachable, reachable);
}

Test(reach_valgrind, both_agree_on_variables_containers_and_freed_holders)
{
    /* The dangling pointers come last, since only Valgrind keeps freed chunks from being reused. */
    compare(0, "globals overwritten containers lost_holder large_holders freed_holders");
}

Test(reach_valgrind, both_agree_on_random_graphs)
{
    for (int seed = 1; seed <= 4; seed++)
        compare(seed, "random_graph");
}
