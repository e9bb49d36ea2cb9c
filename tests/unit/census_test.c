/* How the model joins a census's addresses to its blocks. */
#include "decoder/analysis/retainers.h"
#include "tests/unit/script.h"

TestSuite(census, .init = start_script, .fini = end_script);

enum { SEGMENT = 1 << 20, TENSOR_BYTES = 1024, STACK = 2 };

static void feed_tensor(uint64_t number)
{
    FEED(GT_ALLOC, GT_TENSOR, .stack = STACK, .address = SEGMENT + number * TENSOR_BYTES,
         .bytes = TENSOR_BYTES);
}

static void begin_with_three_tensors(enum gt_occasion occasion)
{
    feed_alloc(1, SEGMENT, SEGMENT);
    for (uint64_t i = 0; i < 3; i++)
        feed_tensor(i);
    feed_record((struct gt_record){ .type = GT_REC_CENSUS, .field = { occasion } });
}

static void feed_retainer(const char *path, const char *form, uint64_t offset)
{
    uint8_t text[100], *end = (uint8_t *)stpcpy(stpcpy((char *)text, path) + 1, form) + 1;
    end = gt_put_varint(end, gt_zigzag(SEGMENT + offset));
    feed_record((struct gt_record){ .type = GT_REC_RETAINER,
                                    .field = { GT_TENSOR },
                                    .text = (char *)text,
                                    .text_bytes = (size_t)(end - text) });
}

static void feed_end(void)
{
    feed_record((struct gt_record){ .type = GT_REC_CENSUS_END });
}

/* Returns "PATH FORM BLOCKS; " for each path, and then the number of unexplained blocks. */
static const char *described(void)
{
    struct gt_retention retention = gt_retention_of_python(scripted);
    const char *text = "";
    GT_EACH(each, &retention.paths)
        text = text_of("%s%s %s%s %d; ", text, each->path, each->form,
                       each->has_other_forms ? "+" : "", (int)each->amount.blocks);
    text = text_of("%s%d", text, (int)retention.unexplained.blocks);
    gt_retention_release(&retention);
    return text;
}

Test(census, a_block_counts_for_the_first_path_to_any_address_in_it_even_across_a_checkpoint)
{
    begin_with_three_tensors(GT_ON_REQUEST);
    feed_retainer("history[*]", "int8[1]", 100);
    save_and_restore();
    feed_retainer("view", "int8[2]", 0);
    feed_retainer("history[*]", "int8[3]", TENSOR_BYTES);
    feed_end();
    expect_text(described(), "history[*] int8[1]+ 2; 1");
    save_and_restore();
    expect_text(described(), "history[*] int8[1]+ 2; 1");
}

Test(census, a_newer_block_at_a_named_address_is_not_explained)
{
    begin_with_three_tensors(GT_ON_REQUEST);
    FEED(GT_FREE, GT_TENSOR, .address = SEGMENT);
    feed_tensor(0);
    feed_retainer("stale", "", 0);
    feed_end();
    expect_text(described(), "3");
}

Test(census, an_array_at_the_start_of_a_segment_does_not_hold_the_segment)
{
    begin_with_three_tensors(GT_ON_REQUEST);
    FEED(GT_FREE, GT_TENSOR, .address = SEGMENT);
    feed_retainer("dangling", "", 0);
    feed_end();
    expect_text(described(), "3");
}

Test(census, one_that_never_ended_is_ignored)
{
    begin_with_three_tensors(GT_ON_PYTHON_EXIT);
    feed_retainer("history[*]", "", 0);
    cr_expect_null(gt_census_newest(scripted));
}

Test(census, a_kill_during_one_leaves_the_one_before)
{
    begin_with_three_tensors(GT_ON_DOUBLING);
    feed_retainer("history[*]", "", 0);
    feed_end();
    feed_record((struct gt_record){ .type = GT_REC_CENSUS, .field = { GT_ON_DOUBLING } });
    feed_retainer("later", "", 0);
    save_and_restore();
    expect_text(described(), "history[*]  1; 2");
    feed_end();
    expect_text(described(), "later  1; 2");
}

Test(census, one_from_before_the_last_failure_does_not_explain_it)
{
    begin_with_three_tensors(GT_ON_FAILURE);
    feed_end();
    FEED_FAILED(GT_CUDA_OUT_OF_MEMORY, GT_ALLOC, GT_TENSOR, .bytes = SEGMENT);
    cr_expect_null(gt_census_of_failure(scripted));
    feed_record((struct gt_record){ .type = GT_REC_CENSUS, .field = { GT_ON_PYTHON_EXIT } });
    feed_end();
    cr_assert_not_null(gt_census_of_failure(scripted));
    expect_int(gt_census_of_failure(scripted)->occasion, GT_ON_PYTHON_EXIT);
}
