#include "decoder/report/leak_formats.h"

#include "decoder/base/text.h"
#include "decoder/gate/rules.h"

void gt_report_print(FILE *out, const struct gt_report *report, enum gt_leak_format format)
{
    if (report->policy->generates_rules)
        gt_rules_print(out, report);
    else if (format == GT_AS_JSON)
        gt_json_print(out, gt_report_json(report));
    else
        gt_report_print_text(out, report);
    fflush(out);
    GT_EACH(warning, &report->warnings)
        gt_warn("%s", *warning);
}
