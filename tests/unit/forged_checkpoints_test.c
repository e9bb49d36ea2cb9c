/* Checkpoints that no recorder would write. The figures may be wrong, but the model must be sound.
 */
#include "decoder/model/checkpoint/row.h"
#include "decoder/output/findings/formats.h"
#include "tests/unit/script.h"

static void begin_checkpoint(void)
{
    start_script();
    feed_record((struct gt_record){ .type = GT_REC_CHECKPOINT_BEGIN, .text = "" });
}

TestSuite(forged_checkpoints, .init = begin_checkpoint, .fini = end_script);

static void feed_row(enum gt_row_kind kind, const uint8_t *numbers, const struct gt_row *row)
{
    const struct gt_record record = { .type = GT_REC_STATE,
                                      .field_count = 1,
                                      .field = { kind },
                                      .text = (const char *)numbers,
                                      .text_bytes = (size_t)(row->out - numbers) };
    gt_model_apply(scripted, &(struct gt_item){ .record = &record });
}

static void end_checkpoint(void)
{
    feed_record((struct gt_record){ .type = GT_REC_CHECKPOINT_END, .text = "" });
}

Test(forged_checkpoints, a_command_with_no_host_or_program_gets_empty_ones)
{
    feed_record((struct gt_record){ .type = GT_REC_STATE,
                                    .field_count = GT_STATE_FIELDS,
                                    .field = { GT_ROW_TEXT, GT_TEXT_ARGUMENT },
                                    .text = "train",
                                    .text_bytes = 5 });
    end_checkpoint();
    expect_int(scripted->process.command.count, 1);
    cr_assert(scripted->process.host && scripted->process.program);
    expect_text(scripted->process.host, "");
}

Test(forged_checkpoints, a_pid_with_no_host_or_program_gets_empty_ones)
{
    static struct gt_model forged = { .process.pid = 41 };
    uint8_t numbers[GT_MAX_ROW_BYTES];
    struct gt_row row = { .out = numbers };
    gt_row_totals(&row, &forged);
    feed_row(GT_ROW_TOTALS, numbers, &row);
    end_checkpoint();
    expect_int(scripted->process.pid, 41);
    cr_assert(scripted->process.host && scripted->process.program);
}

Test(forged_checkpoints, a_failure_with_nothing_to_count_still_has_a_headline)
{
    struct gt_finding no_calls = { .type = GT_BAD_FREE, .fails = true }, *findings = &no_calls;
    const struct gt_report report = { .policy =
                                          &(struct gt_policy){ .full_within_ns = GT_NO_LIMIT },
                                      .verdict = GT_FAILED,
                                      .findings = { .items = &findings, .count = 1 } };
    expect_text(gt_report_headline(&report), "1 finding");
}
