#include "trace/write/clock.h"

#include <fcntl.h>
#include <unistd.h>

struct reading {
    uint64_t tick, ns;
};

bool gt_clock_uses_counter;
static struct reading start;

/* The system's clock may be too coarse to tell two items apart, so no value is given twice. */
uint64_t gt_clock_tick_without_counter(void)
{
    static _Atomic uint64_t latest;
    const uint64_t now = gt_clock_read_ns(CLOCK_MONOTONIC);
    uint64_t previous = latest, tick;
    do
        tick = now > previous ? now : previous + 1;
    while (!atomic_compare_exchange_weak(&latest, &previous, tick));
    return tick;
}

/* The kernel stops using the counter when it finds that the cores disagree. */
static bool kernel_trusts_counter(void)
{
    const int fd = open("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                        O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char name[32] = "";
    const bool trusted =
        read(fd, name, sizeof name - 1) > 0 && !strcmp(name, GT_ARCH_CLOCK_SOURCE "\n");
    close(fd);
    return trusted;
}

/*
 * Reads the ticks and the nanoseconds at one moment. The thread may be descheduled between the two,
 * so the fastest of three tries is used.
 */
static struct reading read_both(void)
{
    struct reading best = { 0 };
    uint64_t best_width = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        const uint64_t before = gt_clock_tick();
        const uint64_t ns = gt_clock_read_ns(CLOCK_MONOTONIC);
        const uint64_t width = gt_clock_tick() - before;
        if (width < best_width) {
            best_width = width;
            best = (struct reading){ before + width / 2, ns };
        }
    }
    return best;
}

uint64_t gt_clock_start(void)
{
    gt_clock_uses_counter = kernel_trusts_counter();
    start = read_both();
    return gt_clock_read_ns(CLOCK_REALTIME);
}

uint64_t gt_clock_now_ns(void)
{
    return gt_clock_read_ns(CLOCK_MONOTONIC) - start.ns;
}

struct gt_clock_line gt_clock_line(void)
{
    const struct reading now = read_both();
    const bool measurable = gt_clock_uses_counter && now.tick > start.tick;
    return (struct gt_clock_line){
        .tick = now.tick,
        .ns = now.ns - start.ns,
        .ns_per_tick =
            measurable ? (double)(now.ns - start.ns) / (double)(now.tick - start.tick) : 1,
    };
}
