/* A trace from each released format still opens. The program that made it is long gone. */
#include "tests/scenarios/routes/reading.h"

TestSuite(golden, .timeout = 120);

static void expect_plain_trace(int format)
{
    sh_ok("cp $SRC/tests/golden/format-%d.gtrace t.gtrace && zstd -t t.gtrace", format);
    expect_status(sh("gputrace leaks t.gtrace"), 1);
    json_t *const report = leak_report();
    cr_expect(json_is_true(at(report, "complete")));
    expect_int(int_at(report, "lost_events"), 0);
    expect_int(int_at(report, "leaked_bytes"), 4096);
    expect_int(int_at(report, "findings.0.device"), 0);
    expect_contains(text_at(report, "findings.0.site"), "scenes+0x");
    expect_text(text_at(report, "findings.0.fingerprint"), "857357f6114ba6b2"); /* in baselines */

    expect_int(json_array_size(events("alloc")), 2);
    expect_int(json_array_size(events("free")), 1);
    expect_int(json_array_size(events("launch")), 4);
    expect_int(json_array_size(events("memcpy")), 3);
    expect_int(json_array_size(events("memset")), 1);
    expect_int(json_array_size(events("kernel")), 4);
    json_t *const widest = rows_where(events("kernel"), "grid", "4x2x3");
    expect_text(cell(widest, 0, "name"), "void math::axpy<float>(float*, int)");
    expect_text(cell(widest, 0, "duration_ns"), "2240");

    json_t *const process = at(sh_json("gputrace summary --format json t.gtrace"), "processes.0");
    expect_text(text_at(process, "host"), "example");
    expect_text(text_at(process, "command.1"), "gpu_work");
    expect_text(text_at(process, "ended"), "exit");
    expect_text(text_at(process, "devices.0.name"), "Simulated GPU");
}

static void expect_stored_trace(int format)
{
    sh_ok("cp $SRC/tests/golden/format-%d-stored.gtrace t.gtrace && zstd -t t.gtrace", format);
    json_t *const report = sh_json("gputrace leaks --range request --format json t.gtrace");
    expect_int(int_at(report, "lost_events"), 0);
    expect_int(int_at(report, "range.ended"), 200);
    expect_int(int_at(report, "leaked_bytes"), 40 * MIB);
    const char *const text = sh("gputrace leaks --range request t.gtrace").out;
    expect_contains(text, "    serve (/mnt/pool.c:86)\n    main (/mnt/pool.c:100)\n"
                          "    größe (/mnt/job.py:3)\n    <module> (/mnt/job.py:4)\n");
    expect_lacks(text, "not beside the trace");

    json_t *const process = at(sh_json("gputrace summary --format json t.gtrace"), "processes.0");
    expect_text(text_at(process, "ended"), "cut_short");
    expect_int(int_at(process, "devices.0.tensors.peak_bytes"), 42 * MIB);
    expect_int(int_at(process, "devices.0.tensors.peak_reserved_bytes"), 64 * MIB);
    expect_int(json_array_size(events("clear")), 1);
}

static void expect_killed_trace(int format)
{
    sh_ok("cp $SRC/tests/golden/format-%d-killed.gtrace t.gtrace", format);
    cr_expect_lt(json_array_size(events("alloc")), 802);
    sh_ok("zstd -dq $SRC/tests/golden/format-%d-killed.gtrace.live.zst -o t.gtrace.live", format);
    expect_int(json_array_size(events("alloc")), 802);
    expect_int(json_array_size(events("free")), 722);
    json_t *const report = sh_json("gputrace leaks --range request --format json t.gtrace");
    expect_int(int_at(report, "lost_events"), 0);
    expect_int(int_at(report, "range.ended"), 400);
    expect_int(int_at(report, "leaked_bytes"), 80 * MIB);
}

Test(golden, format_1_opens_whole)
{
    expect_plain_trace(1);
}

Test(golden, format_2_opens_whole)
{
    expect_plain_trace(2);
}

Test(golden, format_1_with_python_frames_tensors_ranges_and_stored_names_opens_whole)
{
    expect_stored_trace(1);
}

Test(golden, format_2_with_python_frames_tensors_ranges_and_stored_names_opens_whole)
{
    expect_stored_trace(2);
}

Test(golden, format_1_with_its_live_file_beside_it_opens_whole)
{
    expect_killed_trace(1);
}

Test(golden, format_2_with_its_live_file_beside_it_opens_whole)
{
    expect_killed_trace(2);
}

Test(golden, format_2_after_rolling_has_the_tensors_of_the_whole_run)
{
    sh_ok("cp $SRC/tests/golden/format-2-rolled.gtrace t.gtrace && zstd -t t.gtrace");
    json_t *const process = at(sh_json("gputrace summary --format json t.gtrace"), "processes.0");
    cr_expect_gt(int_at(process, "events_from_ns"), int_at(process, "devices.0.peak_time_ns"));
    expect_text(text_at(process, "command.1"), "twice.py");
    expect_int(int_at(process, "devices.0.tensors.peak_bytes"), 42 * MIB);
    expect_int(int_at(process, "devices.0.tensors.peak_reserved_bytes"), 64 * MIB);
    expect_int(int_at(process, "busiest_sites.0.blocks"), 200);
    expect_int(int_at(process, "busiest_sites.1.blocks"), 200);
    expect_contains(json_dumps(at(process, "busiest_sites.0.stack"), 0), "twice.py");
}

/* The live bytes are the simulator's own, and the other figures are those of the whole trace. */
Test(golden, format_2_after_rolling_has_every_kind_of_memory)
{
    sh_ok("cp $SRC/tests/golden/format-2-rolled-random.gtrace t.gtrace && zstd -t t.gtrace");
    json_t *const report = sh_json("gputrace leaks --kinds all --format json t.gtrace");
    cr_expect(json_is_true(at(report, "complete")));
    expect_int(int_at(report, "leaked_bytes"), 229175893);
    expect_int(int_at(report, "peak_bytes"), 277728864);
    json_t *const process = at(sh_json("gputrace summary --format json t.gtrace"), "processes.0");
    expect_int(int_at(process, "coverage.hooked_calls"), 6118);
    static const int64_t peak_bytes[] = { 96651360, 111400960, 103170348 };
    static const int64_t live_bytes[] = { 55187552, 69433344, 77833216 };
    for (int i = 0; i < 3; i++) {
        expect_int(int_at(process, text_of("devices.%d.peak_bytes", i)), peak_bytes[i]);
        expect_int(int_at(process, text_of("devices.%d.live_bytes", i)), live_bytes[i]);
    }
}

Test(golden, format_2_from_arm_opens_whole)
{
    sh_ok("cp $SRC/tests/golden/format-2-arm.gtrace t.gtrace");
    json_t *const report = sh_json("gputrace leaks --range request --format json t.gtrace");
    expect_int(int_at(report, "lost_events"), 0);
    expect_int(int_at(report, "range.ended"), 400);
    expect_int(int_at(report, "leaked_bytes"), 80 * MIB);
    expect_int(json_array_size(events("alloc")), 802);
    expect_contains(sh("gputrace leaks --range request t.gtrace").out,
                    "    serve (/mnt/pool.c:86)\n    main (/mnt/pool.c:100)\n"
                    "    größe (/mnt/job.py:3)\n    <module> (/mnt/job.py:4)\n");
    expect_contains(json_dumps(report, 0), "aarch64-linux-gnu.so");
}
