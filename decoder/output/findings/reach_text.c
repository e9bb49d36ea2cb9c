/* Says whether a finding's memory is lost or still reachable, or why that is not known. */
#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/retention.h"

#define MAX_VARIABLES 3

const char *gt_finding_reach_words(const struct gt_finding *finding)
{
    const size_t count = finding->retention.paths.count;
    if (finding->standing.reach == GT_LOST)
        return "lost";
    if (finding->standing.reach != GT_REACHABLE || !count)
        return NULL;
    return gt_keepf("still reachable from %s%s", gt_abridged(finding->retention.paths.items->path),
                    count > 1 ? gt_keepf(" and %s", gt_count_text(count - 1, "other variable"))
                              : "");
}

static const char *doubt_words(enum gt_reach reach)
{
    switch (reach) {
    case GT_DOUBT_INTERIOR:
        return "only a pointer into the middle of it, or of an object that holds it, was found";
    case GT_DOUBT_STACK:
        return "its address was only on a thread's stack or among its thread-locals, where it may "
               "be a stale copy";
    case GT_DOUBT_SHARED:
        return "the only path to it passes through data that may be CUDA's own";
    case GT_DOUBT_STRIPPED:
        return "its address was found from a stripped binary with a static CUDA runtime, whose "
               "variables look like the program's; keep the symbols, or link with -cudart shared";
    case GT_DOUBT_MAPPING:
        return "its address was only in memory that is not from malloc, where it may be a stale "
               "copy";
    case GT_DOUBT_ALLOCATOR:
        return "the search does not know this program's malloc, so only a global that holds the "
               "address itself counts";
    case GT_DOUBT_THREADS:
        return "no pointer to it was found, but other threads were running; join them before exit";
    case GT_DOUBT_UNREAD:
        return "no pointer to it was found, but the program can reach managed or other memory that "
               "the search does not read";
    case GT_DOUBT_LATE:
        return "no pointer to it was found, but destructors may have run before the search";
    case GT_DOUBT_CUT_SHORT:
        return "the search ran out of time or room, or could not read the program's memory";
    case GT_DOUBT_POOL:
        return "it starts a segment of its pool, so the pool has its address too";
    case GT_DOUBT_NOT_SOUGHT:
        return "it is of a sort that the search does not cover, or began after the search, or its "
               "address has been used again";
    default:
        return "the reason is from a newer version of gputrace";
    }
}

const char *gt_finding_doubt(const struct gt_finding *finding)
{
    const struct gt_standing standing = finding->standing;
    if (!standing.reach || gt_reachability_of(standing) != GT_IS_UNKNOWN)
        return NULL;
    if (!standing.suspect)
        return doubt_words(standing.reach);
    return gt_keepf("%s (the path starts at %s)", doubt_words(standing.reach),
                    gt_abridged(standing.suspect));
}

void gt_finding_print_reach(FILE *out, const struct gt_finding *finding)
{
    if (gt_finding_doubt(finding))
        fprintf(out, "  cannot tell whether it is lost: %s\n",
                gt_printable(gt_finding_doubt(finding)));
    /* The headline has room for one variable. */
    if (finding->retention.paths.count > (finding->standing.reach == GT_REACHABLE))
        gt_retention_print(out, &finding->retention,
                           gt_kind_is_memory(finding->kind) ? "block" : gt_kind_word(finding->kind),
                           MAX_VARIABLES, "  ");
}
