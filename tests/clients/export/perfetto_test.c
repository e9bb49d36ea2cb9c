#include "tests/clients/export/consumers.h"
#include "tests/scenarios/rolled/long_run.h"

TestSuite(export_perfetto, .timeout = SLOW_MACHINE_SECONDS);

#define SLICES \
    "(select s.*, t.name track, p.name owner from slice s join track t on t.id = track_id" \
    " left join track p on p.id = t.parent_id)"
#define ARROWS \
    "select o.category || ' ' || o.name || ' > ' || i.category || ' ' || i.name arrow from flow" \
    " join slice o on o.id = slice_out join slice i on i.id = slice_in order by trace_id, i.ts"
#define COUNTERS \
    "(select name, unit, ts, cast(value as int) bytes, c.id from counter c" \
    " join counter_track t on t.id = track_id)"

static json_t *named(json_t *results, const char *query, const char *name)
{
    json_t *const rows = rows_where(at(results, query), "name", name);
    cr_assert_eq(json_array_size(rows), 1, "%s in %s", name, json_dumps(at(results, query), 0));
    return at(rows, "0");
}

Test(export_perfetto, gpu_work_is_on_its_stream_with_an_arrow_from_its_launch)
{
    trace_scene("", "gpu_work");
    json_t *const results = perfetto(
        "", "select name, ts, dur, track, owner, extract_arg(arg_set_id, 'debug.grid') grid,"
            " extract_arg(arg_set_id, 'debug.bytes') bytes from " SLICES
            " where category != 'launch' order by owner, track, ts;" ARROWS
            ";select distinct tid from slice join thread_track t on t.id = track_id"
            " join thread using (utid) where category = 'launch'");
    json_t *const work = at(results, "0"), *row;
    expect_text(joined_column(work, "name"),
                "[CUDA memcpy HtoD], scale(float*), scale(float*), scale(float*), "
                "[CUDA memset], add, first_node, second_node, elsewhere");
    expect_int(int_at(work, "0.dur"), SIM_COPY_NS(4096));
    expect_int(int_at(work, "1.dur"), SIM_KERNEL_NS(8));
    expect_text(text_at(work, "1.grid"), "4x2x1");
    expect_int(int_at(work, "4.bytes"), MIB);

    json_t *const calls = parse_csv(sh_ok("gputrace csv t.gtrace").out);
    size_t i;
    json_array_foreach(work, i, row) {
        json_t *const same =
            rows_where(rows_where(calls, "time_ns", text_of("%lld", (long long)int_at(row, "ts"))),
                       "duration_ns", text_of("%lld", (long long)int_at(row, "dur")));
        json_t *const call = at(rows_where(same, "name", text_at(row, "name")), "0");
        expect_text(text_at(row, "track"), text_of("stream %s", text_at(call, "stream")));
        expect_text(text_at(row, "owner"),
                    text_of("GPU %s: " SIM_DEVICE_NAME, text_at(call, "device")));
    }
    expect_text(joined_column(at(results, "1"), "arrow"),
                "launch scale(float*) > kernel scale(float*), "
                "launch scale(float*) > kernel scale(float*), "
                "launch scale(float*) > kernel scale(float*), launch add > kernel add, "
                "launch [graph] > kernel first_node, kernel first_node > kernel second_node, "
                "launch elsewhere > kernel elsewhere");
    expect_int(int_at(results, "2.0.tid"), summary_figure("pid"));
}

Test(export_perfetto, kernels_may_overlap_come_late_and_begin_before_their_launch_returns)
{
    sh_ok("$T/export/odd_trace t.gtrace");
    json_t *const results =
        perfetto("", "select count(*) n, min(dur) least, max(dur) most from slice"
                     " where name = 'overlapping';" ARROWS);
    expect_int(int_at(results, "0.0.n"), 100);
    expect_int(int_at(results, "0.0.least"), 500);
    expect_int(int_at(results, "0.0.most"), 500);
    expect_text(joined_column(at(results, "1"), "arrow"),
                "launch [kernel] > kernel early, launch [graph] > kernel first, "
                "kernel first > kernel second");
    expect_contains(sh_ok("gputrace export --format perfetto -o exported t.gtrace").err,
                    "1 GPU operation left out");
}

Test(export_perfetto, without_cupti_launches_and_memory_remain)
{
    trace_scene("GPUTRACE_CUPTI=off", "gpu_work");
    json_t *const results =
        perfetto("", "select name from slice order by ts;"
                     "select name, max(bytes) bytes from " COUNTERS " group by 1");
    expect_text(joined_column(at(results, "0"), "name"),
                "scale(float*), scale(float*), scale(float*), add, [graph], elsewhere");
    expect_int(int_at(named(results, "1", "GPU 0 allocated"), "bytes"), MIB);
    expect_contains(sh_ok("gputrace export --format perfetto -o exported t.gtrace").err,
                    "no GPU times");
}

Test(export_perfetto, counters_follow_each_device_through_every_kind_of_memory)
{
    const struct ledger_totals ledger = trace_random_calls(1);
    json_t *const results =
        perfetto("", "select name, unit, max(bytes) bytes from " COUNTERS
                     " group by 1; select bytes from " COUNTERS
                     " where name = 'GPU 1 allocated' order by id desc limit 1");
    for (int device = 0; device < 3; device++) {
        json_t *const counter = named(results, "0", text_of("GPU %d allocated", device));
        expect_int(int_at(counter, "bytes"),
                   summary_figure(text_of("devices.%d.peak_bytes", device)));
        expect_text(text_at(counter, "unit"), "bytes");
    }
    expect_int(int_at(results, "1.0.bytes"), ledger.live_bytes);
}

Test(export_perfetto, thinned_counters_keep_the_peak_and_failures_are_marked)
{
    trace_scene("STEPS=20000 SIM_OTHER_PROCESS_BYTES=1073741824", "training");
    json_t *const results =
        perfetto("--max-points 50",
                 "select name, max(bytes) bytes, count(*) points from " COUNTERS " group by 1;"
                 "select name, extract_arg(arg_set_id, 'debug.bytes') bytes,"
                 " extract_arg(arg_set_id, 'debug.site') site from slice");
    expect_int(int_at(named(results, "0", "GPU 0 allocated"), "bytes"), TRAINING_PEAK);
    cr_expect_leq(int_at(named(results, "0", "GPU 0 allocated"), "points"), 50);
    expect_int(int_at(named(results, "0", "pinned host memory"), "bytes"), 5 * MIB);
    cr_expect_geq(int_at(named(results, "0", "GPU 0 driver: this process"), "bytes"),
                  SIM_CONTEXT_BYTES + 64 * MIB);
    cr_expect_lt(int_at(named(results, "0", "GPU 0 driver: this process"), "bytes"), GIB);
    cr_expect_gt(int_at(named(results, "0", "GPU 0 driver: whole device"), "bytes"), GIB);
    json_t *const failure = named(results, "1", "out of memory");
    expect_int(int_at(failure, "bytes"), 1024 * GIB);
    expect_contains(text_at(failure, "site"), "fail (");
}

Test(export_perfetto, tensors_have_counters_of_their_own)
{
    trace_scene("", "tensors");
    json_t *const points =
        at(perfetto("", "select name, bytes >> 20 mib from " COUNTERS " order by id"), "0");
    /* Each counter's last value comes again at the trace's end. */
    expect_text(joined_column(rows_where(points, "name", "GPU 0 allocated"), "mib"),
                "16, 0, 32, 32");
    expect_text(joined_column(rows_where(points, "name", "GPU 0 tensors"), "mib"),
                "1, 0, 3, 8, 3, 3");
    expect_text(joined_column(rows_where(points, "name", "GPU 0 reserved for tensors"), "mib"),
                "16, 0, 32, 32");
}

#define RANGES \
    "select s.name, s.category, s.ts, s.dur, s.track, p.name parent from " SLICES " s" \
    " left join slice p on p.id = s.parent_id where s.category != 'kernel' order by s.ts, s.id"

static int64_t time_of(const char *event, const char *name)
{
    json_t *const calls = parse_csv(sh_ok("gputrace csv t.gtrace").out);
    return atoll(text_at(rows_where(rows_where(calls, "event", event), "name", name), "0.time_ns"));
}

Test(export_perfetto, ranges_keep_their_own_ends_even_where_they_cross)
{
    trace_scene("", "ranges");
    json_t *const results = perfetto("", RANGES);
    const char *const ended[] = { "epoch", "step", "collective", "request 1", "request 2" };
    for (size_t i = 0; i < sizeof ended / sizeof *ended; i++) {
        json_t *const range = named(results, "0", ended[i]);
        expect_int(int_at(range, "ts"), time_of("range_start", ended[i]));
        expect_int(int_at(range, "ts") + int_at(range, "dur"), time_of("range_end", ended[i]));
    }
    expect_text(text_at(named(results, "0", "step"), "parent"), "epoch");
    expect_text(text_at(named(results, "0", "add"), "parent"), "step");
    expect_text(text_at(named(results, "0", "collective"), "track"), "library");
    expect_int(int_at(named(results, "0", "halfway"), "ts"), time_of("mark", "halfway"));
    expect_int(int_at(named(results, "0", "unfinished"), "dur"), -1);
}

Test(export_perfetto, a_window_starts_with_the_ranges_and_the_memory_of_its_first_moment)
{
    trace_scene("", "ranges");
    const long long since_ns = time_of("range_start", "request 2"),
                    until_ns = time_of("range_end", "request 2");
    json_t *const results =
        perfetto(text_of("--since %lldns --until %lldns", since_ns, until_ns),
                 "select name, ts, dur from slice where category in ('range', 'mark') order by 1;"
                 "select ts, bytes from " COUNTERS " where name = 'GPU 0 allocated'");
    expect_text(joined_column(at(results, "0"), "name"), "collective, epoch, request 1, request 2");
    expect_int(int_at(named(results, "0", "request 1"), "ts"), since_ns);
    expect_int(int_at(named(results, "0", "request 2"), "dur"), until_ns - since_ns);
    expect_text(joined_column(at(results, "1"), "ts"), text_of("%lld, %lld", since_ns, until_ns));
    expect_text(joined_column(at(results, "1"), "bytes"), "67108864, 67108864");
}

#define OPEN_RANGES "select name, ts from slice where name in ('epoch', 'job') order by 1;"
#define LEVELS "select ts, bytes from " COUNTERS " where name = 'GPU 0 allocated' order by ts"

static void expect_start_of_long_run(json_t *results, int64_t since_ns)
{
    expect_text(joined_column(at(results, "0"), "name"), "epoch, job");
    expect_int(int_at(results, "0.1.ts"), since_ns);
    expect_int(int_at(results, "1.0.ts"), since_ns);
    json_t *const before =
        sh_json("gputrace summary --format json --at %ldns t.gtrace", since_ns - 1);
    expect_int(int_at(results, "1.0.bytes"), int_at(before, "processes.0.devices.0.live_bytes"));
}

Test(export_perfetto, a_part_after_a_checkpoint_starts_with_the_open_ranges_and_the_level)
{
    use_long_run("whole");
    const int64_t since_ns = summary_figure("duration_ns") / 10 * 7;
    expect_start_of_long_run(
        perfetto(text_of("--since %ldns --until %ldns", since_ns, since_ns + 1000000),
                 OPEN_RANGES LEVELS),
        since_ns);
}

Test(export_perfetto, a_rolled_trace_starts_at_its_first_kept_event)
{
    use_long_run("rolled");
    const int64_t since_ns = summary_figure("events_from_ns") + 1;
    expect_start_of_long_run(
        perfetto(text_of("--until %ldns", since_ns + 1000000), OPEN_RANGES LEVELS), since_ns);
}

Test(export_perfetto, hostile_names_stay_text)
{
    trace_scene("", "hostile");
    json_t *const results = perfetto("", "select name, count(*) n from slice group by 1");
    expect_int(int_at(named(results, "0", "(1) a#b;c \"q\"\\x0afn=evil\ufffd <b>&\u00e9"), "n"), 3);
}
