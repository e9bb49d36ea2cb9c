/*
 * Writes t.gtrace as a program would that has named billions of ranges. Getting there takes many
 * minutes, so it includes the source and moves the count on.
 */
#include <stdio.h>

#include "trace/write/intern.c" /* NOLINT(bugprone-suspicious-include) */

static void put_mark(uint32_t name)
{
    gt_writer_put_event(&(struct gt_event){ .type = GT_MARK, .device = GT_NO_DEVICE, .name = name },
                        0);
}

int main(void)
{
    gt_clock_start();
    if (gt_writer_open("t.gtrace", 0, UINT64_MAX))
        return 1;
    put_mark(gt_intern_transient_string("first"));
    strings.count = UINT32_MAX - 10;
    for (int step = 0; step < 20; step++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", step);
        const uint32_t id = gt_intern_transient_string(name);
        if (step >= 9 && step <= 11) /* these would get the last id, 0 and 1 */
            put_mark(id);
    }
    put_mark(gt_intern_string("lasting"));
    gt_writer_finish();
    return 0;
}
