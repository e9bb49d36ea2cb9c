/* The summary's account of a request that failed for lack of memory, as text. */
#include "decoder/output/findings/formats.h"
#include "decoder/output/summary/text.h"
#include "decoder/output/tensors.h"

static void print_request(FILE *out, const struct gt_failure_summary *failure)
{
    const struct gt_style style = gt_style_for(out);
    const struct gt_event *const request = &failure->exhaustion->request;
    const char *const what =
        request->bytes
            ? gt_keepf("asked for %s", gt_size_text((uint64_t)gt_clamped(request->bytes)))
            : "failed";
    const char *const where = failure->exhaustion->is_on_host ? " of host memory"
                              : request->device >= 0 ? gt_keepf(" on device %d", request->device)
                                                     : "";
    gt_print_heading(out, failure->is_fatal ? style.red : style.yellow,
                     gt_keepf("Out of memory at %s (%s): %s %s%s", gt_duration_text(request->time),
                              failure->is_fatal ? "fatal" : "the program recovered",
                              gt_printable(failure->api), what, where));
    fprintf(out, "    %s%s%s\n", style.bold, gt_site_text(failure->stack->site), style.plain);
    const char *caller;
    for (size_t i = 0; i < MAX_CALLERS && (caller = gt_caller_of(failure->stack, i)); i++)
        fprintf(out, "    %s\n", gt_printable(caller));
}

static void print_cause(FILE *out, const struct gt_failure_summary *failure)
{
    const struct gt_style style = gt_style_for(out);
    const struct gt_exhaustion *const exhaustion = failure->exhaustion;
    const struct gt_shortage *const shortage = &exhaustion->shortage;
    fprintf(out, "  %swhy:%s %s\n", style.bold, style.plain,
            gt_printable(gt_exhaustion_cause(exhaustion)));
    /* The allocator's view is worth a line only if it differs from the cause given above. */
    if (shortage->cause && shortage->reserved_bytes &&
        strcmp(gt_blame_word(exhaustion->blame), gt_cause_word(shortage->cause)))
        fprintf(out, "  for the allocator, %s\n",
                gt_cause_text(shortage->cause, exhaustion->request.kind == GT_TENSOR));
    if (failure->is_fatal)
        fprintf(out, "  %stry:%s %s\n", style.bold, style.plain,
                gt_printable(gt_exhaustion_advice(exhaustion)));
}

static void print_shortage(FILE *out, const struct gt_failure_summary *failure)
{
    const struct gt_shortage *const shortage = &failure->exhaustion->shortage;
    const uint64_t allocated = shortage->allocated_bytes, reserved = shortage->reserved_bytes;
    if (!shortage->cause || !reserved)
        return;
    fprintf(out, "  %s was reserved, with %s free", gt_size_text(reserved),
            gt_size_text(reserved - GT_MIN(reserved, allocated)));
    if (failure->exhaustion->request.kind == GT_TENSOR)
        fprintf(out, " (the largest piece %s)", gt_size_text(shortage->largest_free_bytes));
    fprintf(out, " and %s in %s%s\n", gt_size_text(allocated),
            failure->exhaustion->is_in_rmm ? "RMM's blocks" : "tensors", allocated ? ", from" : "");
    gt_print_holders(out, &failure->tensors, SHORT_TABLE_ROWS);
    gt_categories_print(out, &failure->exhaustion->composition);
}

static void print_objects(FILE *out, const gt_holders *objects)
{
    if (objects->count)
        fputs("  these were alive then, and each takes memory from the driver\n", out);
    for (size_t i = 0; i < objects->count && i < SHORT_TABLE_ROWS; i++) {
        const struct gt_holder *const line = &objects->items[i];
        fprintf(out, "  %25s  from %s\n",
                gt_count_text(line->amount.blocks, gt_kind_word(line->kind)),
                gt_site_text(line->stack->site));
    }
    gt_print_rest(out, objects->count, SHORT_TABLE_ROWS, "more site");
}

static void print_neighbours(FILE *out, const struct gt_exhaustion *exhaustion)
{
    const size_t count = exhaustion->neighbours.count;
    if (count)
        fputs("  other traced processes on this GPU held, at that moment\n", out);
    for (size_t i = 0; i < count && i < SHORT_TABLE_ROWS; i++) {
        const struct gt_neighbour *const other = &exhaustion->neighbours.items[i];
        fprintf(out, "  %10s  %s%s", gt_size_text(other->held_bytes), gt_printable(other->label),
                other->is_parent ? ", the parent" : "");
        if (!other->held_bytes)
            fputs(": only a context", out);
        if (other->reserved_bytes)
            fprintf(out, ": %s reserved, with %s in tensors", gt_size_text(other->reserved_bytes),
                    gt_size_text(other->tensor_bytes));
        if (other->site && *other->site)
            fprintf(out, ", most from %s", gt_printable(other->site));
        fputc('\n', out);
    }
    gt_print_rest(out, count, SHORT_TABLE_ROWS, "more process");
}

void gt_print_failure(FILE *out, const struct gt_failure_summary *failure)
{
    print_request(out, failure);
    print_cause(out, failure);
    print_shortage(out, failure);
    const uint64_t held_bytes = gt_holders_bytes(&failure->holders);
    if (held_bytes)
        fprintf(out, "  %s was held then, by\n", gt_size_text(held_bytes));
    gt_print_holders(out, &failure->holders, SHORT_TABLE_ROWS);
    gt_print_libraries(out, &failure->holders);
    print_objects(out, &failure->exhaustion->objects);
    if (failure->has_usage)
        gt_print_usage(out, &failure->usage);
    print_neighbours(out, failure->exhaustion);
    const uint64_t earlier = failure->recovered_count - !failure->is_fatal;
    if (earlier)
        fprintf(out, "  the program had recovered from %s\n",
                gt_count_text(earlier, "earlier failure"));
}
