/* Writes the report in the formats of Valgrind and compute-sanitizer, for tools that read those. */
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/xml.h"

static void put_stack(FILE *out, const struct gt_stack *stack, const char *api)
{
    fputs("  <stack>\n    <frame>\n      <ip>0x0</ip>\n", out);
    if (*api)
        gt_xml_element(out, 6, "fn", api);
    fputs("    </frame>\n", out);
    for (size_t i = stack->user; i < stack->frames.count; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        fprintf(out, "    <frame>\n      <ip>0x%" PRIX64 "</ip>\n", frame->offset);
        if (frame->module_path)
            gt_xml_element(out, 6, "obj", frame->module_path);
        if (frame->function)
            gt_xml_element(out, 6, "fn", frame->function);
        if (frame->file) {
            const char *const name = basename(frame->file);
            if (name > frame->file)
                gt_xml_element(out, 6, "dir",
                               gt_keep(frame->file, (size_t)(name - frame->file - 1)));
            gt_xml_element(out, 6, "file", name);
            fprintf(out, "      <line>%u</line>\n", frame->line);
        }
        fputs("    </frame>\n", out);
    }
    fputs("  </stack>\n", out);
}

/* Valgrind lists errors as they happen, and leaked memory only after the program has ended. */
static bool is_an_event(const struct gt_finding *finding)
{
    return finding->type != GT_LEAK && finding->type != GT_GROWTH && finding->type != GT_BUDGET;
}

static void put_error(FILE *out, size_t unique, const char *kind, const char *text,
                      const struct gt_finding *finding)
{
    fprintf(out, "<error>\n  <unique>0x%zx</unique>\n  <tid>1</tid>\n  <kind>%s</kind>\n", unique,
            kind);
    if (is_an_event(finding)) {
        gt_xml_element(out, 2, "what", text);
    } else {
        fputs("  <xwhat>\n", out);
        gt_xml_element(out, 4, "text", text);
        fprintf(out,
                "    <leakedbytes>%" PRIu64 "</leakedbytes>\n    <leakedblocks>%" PRIu64
                "</leakedblocks>\n  </xwhat>\n",
                finding->amount.bytes, finding->amount.blocks);
    }
    put_stack(out, finding->stack, finding->api);
    if (finding->freed_at) {
        gt_xml_element(out, 2, "auxwhat", "Block was free'd at");
        put_stack(out, finding->freed_at, "");
    }
    if (finding->allocated_at) {
        gt_xml_element(out, 2, "auxwhat", "Block was alloc'd at");
        put_stack(out, finding->allocated_at, "");
    }
    fputs("</error>\n", out);
}

/* Without a search for pointers, the kind tells only whether the finding fails the check. */
static const char *leak_kind_of(const struct gt_finding *finding)
{
    const enum gt_reach reach = finding->standing.reach;
    if (reach == GT_REACHABLE)
        return "Leak_StillReachable";
    return (reach ? reach == GT_LOST : finding->fails) ? "Leak_DefinitelyLost"
                                                       : "Leak_PossiblyLost";
}

void gt_report_print_valgrind(FILE *out, const struct gt_report *report)
{
    const struct gt_reported_process *const first =
        report->processes.count ? report->processes.items : NULL;
    fputs("<?xml version=\"1.0\"?>\n<valgrindoutput>\n<protocolversion>4</protocolversion>\n"
          "<protocoltool>memcheck</protocoltool>\n<preamble>\n",
          out);
    gt_xml_element(
        out, 2, "line",
        gt_keepf("gputrace: %s: %s", gt_verdict_word(report->verdict), gt_report_headline(report)));
    GT_EACH(gap, &report->gaps)
        gt_xml_element(out, 2, "line", *gap);
    if (report->rolled_note)
        gt_xml_element(out, 2, "line", report->rolled_note);
    fprintf(out,
            "</preamble>\n<pid>%" PRIu64 "</pid>\n<ppid>%" PRIu64
            "</ppid>\n<tool>memcheck</tool>\n<args>\n"
            "  <vargv>\n    <exe>gputrace</exe>\n  </vargv>\n  <argv>\n",
            first ? first->pid : 0, first ? first->parent_pid : 0);
    gt_xml_element(out, 4, "exe", first ? first->program : "");
    fputs("  </argv>\n</args>\n<status>\n  <state>RUNNING</state>\n  "
          "<time>00:00:00:00.000</time>\n</status>\n",
          out);

    const gt_findings *const findings = &report->findings;
    for (size_t i = 0; i < findings->count; i++) {
        if (is_an_event(findings->items[i]))
            put_error(out, i,
                      findings->items[i]->type == GT_BAD_FREE ? "InvalidFree" : "ClientCheck",
                      gt_finding_headline(findings->items[i]), findings->items[i]);
    }
    const uint64_t ms = first ? first->duration_ns / 1000000 : 0;
    fprintf(
        out,
        "<status>\n  <state>FINISHED</state>\n  <time>%02d:%02d:%02d:%02d.%03d</time>\n</status>\n",
        (int)(ms / 86400000), (int)(ms / 3600000 % 24), (int)(ms / 60000 % 60),
        (int)(ms / 1000 % 60), (int)(ms % 1000));
    for (size_t i = 0; i < findings->count; i++) {
        const struct gt_finding *const finding = findings->items[i];
        if (!is_an_event(finding))
            put_error(out, i, leak_kind_of(finding), gt_finding_headline(finding), finding);
    }
    fputs("<errorcounts>\n", out);
    for (size_t i = 0; i < findings->count; i++) {
        if (is_an_event(findings->items[i]))
            fprintf(out,
                    "  <pair>\n    <count>%" PRIu64
                    "</count>\n    <unique>0x%zx</unique>\n  </pair>\n",
                    findings->items[i]->amount.blocks, i);
    }
    fputs("</errorcounts>\n<suppcounts>\n</suppcounts>\n</valgrindoutput>\n", out);
}

#define PREFIX "========="

/* CTest takes any unindented line that it does not know for a defect, so details are indented. */
void gt_report_print_sanitizer(FILE *out, const struct gt_report *report)
{
    fputs(PREFIX " COMPUTE-SANITIZER\n", out);
    if (report->rolled_note)
        fprintf(out, PREFIX "     %s\n", report->rolled_note);
    size_t errors = 0;
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        if (!finding->fails)
            continue;
        errors++;
        if (finding->type == GT_LEAK)
            fprintf(out, PREFIX " Leaked %" PRIu64 " bytes at 0x%" PRIx64 "\n",
                    finding->amount.bytes, finding->address);
        else if (finding->result)
            fprintf(out, PREFIX " Program hit error %u on CUDA API call to %s.\n", finding->result,
                    gt_printable(finding->api));
        else
            fprintf(out, PREFIX " Error: GPU memory %s\n", gt_finding_type_word(finding->type));
        fprintf(out, PREFIX "     %s\n", gt_printable(gt_finding_headline(finding)));
        fputs(PREFIX "     Saved host backtrace up to driver entry point at allocation time\n",
              out);
        for (size_t i = finding->stack->user; i < finding->stack->frames.count; i++) {
            const struct gt_frame *const frame = &finding->stack->frames.items[i];
            fprintf(out, PREFIX "         Host Frame: %s [0x%" PRIx64 "] in %s\n",
                    gt_printable(gt_frame_text(frame)), frame->offset,
                    gt_printable(frame->module ? frame->module : "generated code"));
        }
        fputs(PREFIX "\n", out);
    }
    GT_EACH(gap, &report->gaps) {
        errors++;
        fprintf(out, PREFIX " Error: inconclusive\n" PREFIX "     %s\n" PREFIX "\n",
                gt_printable(*gap));
    }
    fprintf(out,
            PREFIX " LEAK SUMMARY: %" PRIu64 " bytes leaked in %" PRIu64 " allocations\n" PREFIX
                   " ERROR SUMMARY: %s\n",
            report->leaked.bytes, report->leaked.blocks, gt_count_text(errors, "error"));
}
