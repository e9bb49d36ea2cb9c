/* formats: writes a report, for people and for other programs. */
#pragma once

#include "decoder/check/report.h"

#define GT_LEAK_FORMATS "text, json, junit, valgrind, github, markdown, sanitizer"
enum gt_leak_format {
    GT_AS_TEXT,
    GT_AS_JSON,
    GT_AS_JUNIT,
    GT_AS_VALGRIND,
    GT_AS_GITHUB,
    GT_AS_MARKDOWN,
    GT_AS_SANITIZER
};

/*
 * Prints the report, or suppressions for its findings if the policy asks for those. Then passes the
 * report's warnings to gt_warn.
 */
void gt_report_print(FILE *out, const struct gt_report *report, enum gt_leak_format format);

void gt_report_print_text(FILE *out, const struct gt_report *report);
void gt_report_print_footer(FILE *out, const struct gt_report *report); /* the end of the text */
void gt_report_print_junit(FILE *out, const struct gt_report *report);
void gt_report_print_valgrind(FILE *out, const struct gt_report *report);
void gt_report_print_github(FILE *out, const struct gt_report *report);
void gt_report_print_markdown(FILE *out, const struct gt_report *report);
void gt_report_print_sanitizer(FILE *out, const struct gt_report *report);
void gt_report_print_suppressions(FILE *out, const struct gt_report *report);
json_t *gt_report_json(const struct gt_report *report);

/* headline.c: the words after the verdict. They contain no text from the traced program. */
const char *gt_report_headline(const struct gt_report *report);

/* exhaustion_text.c */
const char *gt_exhaustion_cause(const struct gt_exhaustion *exhaustion);
const char *gt_exhaustion_advice(const struct gt_exhaustion *exhaustion);
void gt_exhaustion_print_held(FILE *out, const struct gt_exhaustion *exhaustion);
void gt_exhaustion_print(FILE *out, const struct gt_exhaustion *exhaustion);

/* words.c: the sentences that the formats share. */
const char *gt_finding_headline(const struct gt_finding *finding);
const char *gt_finding_processes(const struct gt_report *report, const struct gt_finding *finding);
const char *gt_report_odd_one(const struct gt_report *report); /* NULL if no process stands out */
const char *
gt_report_common_caller(const struct gt_report *report); /* of the growing lines; or NULL */
const char *gt_held_by_words(unsigned held_by);

/* For a finding about tensors that a line keeps, prints the library code that allocated them. */
void gt_finding_print_beneath(FILE *out, const struct gt_finding *finding);

/* reach_text.c: "lost" or "still reachable from ...", and why it is neither. Each may be NULL. */
const char *gt_finding_reach_words(const struct gt_finding *finding);
const char *gt_finding_doubt(const struct gt_finding *finding);
void gt_finding_print_reach(FILE *out, const struct gt_finding *finding);

/* Prints what holds a finding's memory, or the "why" and "try" lines of a failure or a fault. */
void gt_finding_explain(FILE *out, const struct gt_finding *finding);

/* Whether formats for people list it on its own. Formats for programs list every finding. */
bool gt_finding_is_shown(const struct gt_report *report, const struct gt_finding *finding);

/* The headline, the processes and the stacks, as the text report has them. */
void gt_finding_print(FILE *out, const struct gt_report *report, const struct gt_finding *finding);
const char *gt_finding_text(const struct gt_report *report, const struct gt_finding *finding);
