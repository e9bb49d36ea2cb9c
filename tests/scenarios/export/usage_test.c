/* The options of `gputrace export`, and the mistakes that it refuses. */
#include "tests/scenarios/export/scenes.h"

TestSuite(export_usage, .timeout = SLOW_MACHINE_SECONDS);

static void expect_refusal(const char *arguments, const char *reason)
{
    write_file("kept", "earlier");
    const struct ran ran = sh("gputrace export -o kept %s", arguments);
    expect_status(ran, 2);
    expect_contains(ran.err, reason);
    expect_text(sh_ok("cat kept").out, "earlier");
}

Test(export_usage, a_flag_of_another_format_is_refused)
{
    trace_scene("", "training");
    static const struct {
        const char *flag, *formats;
    } flags[] = {
        { "--memory device", "rmm, massif, callgrind, folded" },
        { "--device 0", "rmm, massif, callgrind, folded, torch-snapshot" },
        { "--all-frames", "massif, callgrind, folded, torch-snapshot" },
        { "--depth 3", "massif" },
        { "--threshold 0.5", "massif" },
        { "--max-snapshots 20", "massif" },
        { "--detailed-freq 1", "massif" },
        { "--time-unit B", "massif" },
        { "--weight live", "folded" },
        { "--blocks", "folded" },
        { "--since -1h", "perfetto, torch-snapshot" },
        { "--until 1h", "perfetto, torch-snapshot" },
        { "--max-points 10", "perfetto" },
        { "--max-events 10", "torch-snapshot" },
    };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        for (const char *const *format = formats; *format; format++) {
            const char *const arguments =
                text_of("%s --format %s t.gtrace", flags[i].flag, *format);
            if (strstr(flags[i].formats, *format))
                sh_ok("gputrace export -o out %s", arguments);
            else
                expect_refusal(arguments, text_of("does not apply to %s, only to %s;", *format,
                                                  flags[i].formats));
        }
    }
}

Test(export_usage, mistakes_are_named_and_the_output_is_left_alone)
{
    trace_scene("", "training");
    sh_ok("cp t.gtrace u.gtrace; echo text >v.gtrace");
    expect_refusal("t.gtrace",
                   "choose a --format: rmm, massif, callgrind, perfetto, folded, torch-snapshot");
    expect_refusal("--format pprof t.gtrace", "not 'pprof'");
    expect_refusal("--format rmm", "name a trace");
    expect_refusal("--format rmm t.gtrace u.gtrace", "name one trace, not 2");
    expect_refusal("--format massif --time-unit us t.gtrace", "takes ms, B");
    expect_refusal("--format massif --depth 0 t.gtrace", "from 1 to 200");
    expect_refusal("--format massif --max-snapshots 9 t.gtrace", "from 10 to 1000");
    expect_refusal("--format massif --detailed-freq 0 t.gtrace", "from 1 to");
    expect_refusal("--format massif --threshold nan t.gtrace", "a percentage");
    expect_refusal("--format folded --device 1 t.gtrace",
                   "no device memory on device 1, only on 0");
    expect_refusal("--format folded --memory host --device 0 t.gtrace", "host memory");
    expect_refusal("--format torch-snapshot --max-events 0 t.gtrace", "from 1 to");
    expect_refusal("--format torch-snapshot --since 9d t.gtrace", "leave nothing");
    expect_refusal("--format torch-snapshot --device 1 t.gtrace", "only on 0");
    expect_refusal("--format perfetto --since soon t.gtrace", "takes a time");
    expect_refusal("--format perfetto --since 9d t.gtrace", "leave nothing");
    expect_refusal("--format perfetto --since 2ns --until 1ns t.gtrace", "leave nothing");
    for (const char *const *format = formats; *format; format++) {
        expect_refusal(text_of("--format %s v.gtrace", *format), "v.gtrace");
        expect_status(sh("gputrace export --format %s -o t.gtrace t.gtrace", *format), 2);
        const struct ran full = sh("gputrace export --format %s -o /dev/full t.gtrace", *format);
        expect_status(full, 2);
        expect_contains(full.err, "No space left");
    }
    sh_ok("cmp t.gtrace u.gtrace");
}

Test(export_usage, a_terminal_is_not_sent_binary_data)
{
    trace_scene("", "training");
    const struct ran ran =
        sh("script -qec 'gputrace export --format perfetto t.gtrace' </dev/null");
    expect_status(ran, 2);
    expect_contains(ran.out, "name a file with -o");
    expect_status(sh("script -qec 'gputrace export --format torch-snapshot t.gtrace' </dev/null"),
                  2);
}
