/* GPUs whose memory the host uses too, as on Jetson and Grace Hopper. */
#include "tests/scenarios/summary/summarise.h"

#define BUSY_HOST \
    "SIM_DEVICE_BYTES=$((8 << 30)) SIM_HOST_BYTES=$((6 << 30)) SIM_NVML_FOREIGN_PIDS=1"

TestSuite(shared_memory, .timeout = SLOW_MACHINE_SECONDS);

static void expect_no_gap(const char *setting, const char *word, const char *words)
{
    json_t *const device =
        device_entry(summarise(text_of(BUSY_HOST " %s", setting), "held_and_cached", 0), 0);
    expect_text(text_at(device, "shared_memory"), word);
    cr_expect(json_is_null(at(device, "driver")));
    expect_int(count_at(device, "jumps"), 0);
    expect_contains(summary_text(), words);
    expect_lacks(summary_text(), "unattributed");
    expect_lacks(sh_ok("gputrace metrics t.gtrace").out, "gputrace_driver_");

    sh_ok("$T/keep/reroll t.gtrace rolled.gtrace 1 100");
    expect_contains(sh_ok("gputrace summary rolled.gtrace").out, words);
}

Test(shared_memory, an_integrated_gpu_shows_no_gap)
{
    expect_no_gap("SIM_INTEGRATED=1", "integrated", "this GPU shares the host's memory");
}

Test(shared_memory, nor_does_one_whose_memory_is_a_numa_node)
{
    expect_no_gap("SIM_NUMA_NODE=1", "numa_node", "this GPU's memory is a NUMA node");
}

Test(shared_memory, an_ordinary_gpu_has_its_gap)
{
    json_t *const device = device_entry(summarise(BUSY_HOST, "held_and_cached", 0), 0);
    cr_expect(json_is_null(at(device, "shared_memory")));
    cr_expect_gt(int_at(device, "driver.unattributed_bytes"), 6 * GIB);
}

Test(shared_memory, running_out_is_not_blamed_on_the_driver)
{
    expect_status(traced(BUSY_HOST " SIM_INTEGRATED=1 $T/watch/service 1 $((2 << 30)) 0 exit"), 1);
    const char *const text = sh("gputrace leaks t.gtrace").out;
    expect_contains(text, "what the host uses leaves less room");
    expect_contains(text, "free memory on the host");
    expect_contains(text, "unknown  the driver's");
}

Test(shared_memory, a_forecast_says_that_it_may_be_too_long)
{
    expect_status(traced("SIM_NUMA_NODE=1 $T/watch/service 300 $((1 << 20)) 0 exit"), 0);
    expect_contains(sh("gputrace leaks t.gtrace").out, "device 0 may be full sooner");
}
