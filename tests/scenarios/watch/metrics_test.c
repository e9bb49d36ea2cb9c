#include <sys/wait.h>

#include "tests/scenarios/watch/watch.h"

TestSuite(metrics, .timeout = 180);

/* Adds up the series of a metric whose labels have `part`. */
static double sum_of(const char *page, const char *metric, const char *part)
{
    double sum = 0;
    const char *const start = text_of("gputrace_%s{", metric);
    for (char *rest = text_of("%s", page), *line; (line = strsep(&rest, "\n"));) {
        if (!strncmp(line, start, strlen(start)) && strstr(line, part))
            sum += strtod(strrchr(line, ' '), NULL);
    }
    return sum;
}

static const char *scrape_command(const char *address)
{
    return text_of("curl -sS --noproxy '*' http://%s/metrics", address);
}

Test(metrics, the_figures_are_the_programs_own)
{
    start_idle_rank(0, 300, 0);
    start_idle_rank(1, 300, MIB);
    const char *const page = sh_ok("gputrace metrics traces").out;
    expect_int(sum_of(page, "live_bytes", "rank=\"0\""), BASE_BYTES + 3 * MIB);
    expect_int(sum_of(page, "live_bytes", "kind=\"device\""), 2 * BASE_BYTES + 300 * MIB);
    expect_int(sum_of(page, "live_bytes", "device=\"\",kind=\"pinned\""), 6 * MIB);
    expect_int(sum_of(page, "site_live_bytes", ""), sum_of(page, "live_bytes", ""));
    expect_int(sum_of(page, "site_live_bytes", leak_site()), 300 * MIB);
    expect_int(sum_of(page, "peak_bytes", "rank=\"1\""), BASE_BYTES + 308 * MIB);
    expect_int(sum_of(page, "device_size_bytes", "rank=\"1\""), 8 * GIB);
    expect_int(sum_of(page, "allocations_total", "rank=\"1\""), 614);
    expect_int(sum_of(page, "traces", "running"), 2);
    expect_int(sum_of(page, "growth_bytes_per_second", "rank=\"0\""), 0);
    expect_int(sum_of(page, "seconds_until_full", "rank=\"0\""), 0);

    json_t *const growth = at(sh_json("gputrace leaks --format json traces"), "findings.0");
    cr_expect_float_eq(sum_of(page, "growth_bytes_per_second", leak_site()) /
                           json_number_value(at(growth, "bytes_per_second")),
                       1, 0.01);
    cr_expect_float_eq(sum_of(page, "seconds_until_full", "rank=\"1\"") /
                           json_number_value(at(growth, "seconds_until_full")),
                       1, 0.05);
}

Test(metrics, sites_are_bounded_and_a_small_growing_one_is_kept)
{
    start_idle_rank(0, 300, 5 * KIB);
    const char *const sites = "| grep '^gputrace_site_live_bytes.*device=\"0\"'";
    const char *const page = sh_ok("gputrace metrics --sites 2 traces %s", sites).out;
    expect_text(sh_ok("gputrace metrics --sites 2 traces %s -c", sites).out, "3\n");
    expect_text(sh_ok("gputrace metrics traces %s -c", sites).out, "11\n");
    expect_int(sum_of(page, "site_live_bytes", leak_site()), 1500 * KIB);
    expect_int(sum_of(page, "site_live_bytes", "load_model"), 256 * MIB);
    expect_int(sum_of(page, "site_live_bytes", "(other)"), 90 * MIB);
}

Test(metrics, names_from_the_program_stay_text)
{
    start_idle_rank(0, 1, 0);
    expect_contains(sh_ok("gputrace metrics traces").out,
                    "a\\\"}\\\\\\\\x0a\\\\x1b[2J\xef\xbf\xbd\xe8\xa1\xa8.c:1)\"} 13631488\n");
    expect_lacks(sh_ok("gputrace top --once traces").out, "\033");
}

Test(metrics, a_file_is_replaced_in_one_step_and_removed_when_nothing_keeps_it_fresh)
{
    start_idle_rank(0, 1, 0);
    sh_ok("mkdir out && echo old >out/gpu.prom && ln out/gpu.prom old && umask 022 && "
          "gputrace metrics -o out/gpu.prom traces");
    expect_text(sh_ok("cat old; ls -A out; stat -c %%a out/*").out, "old\ngpu.prom\n644\n");
    expect_contains(sh_ok("gputrace metrics -o /dev/stdout traces").out, "gputrace_live_bytes");

    const pid_t writer = start("gputrace metrics --every 200ms -o out/gpu.prom traces");
    start_idle_rank(1, 1, 0);
    await_text("cat out/gpu.prom", "{state=\"running\"} 2");
    kill(writer, SIGTERM);
    int status;
    waitpid(writer, &status, 0);
    expect_int(status, 0);
    expect_text(sh_ok("ls -A out").out, "");
}

Test(metrics, the_server_follows_a_folder_as_ranks_start_restart_and_end)
{
    pid_t exporter;
    const char *const address = start_exporter("traces", &exporter);
    const char *const scrape = scrape_command(address);
    expect_contains(address, "127.0.0.1:");
    await_text(scrape, "{state=\"unreadable\"} 1");

    const pid_t first = start_idle_rank(0, 10, MIB);
    const char *page = await_text(scrape, text_of("device=\"0\"} %lld\n", BASE_BYTES + 10 * MIB));
    expect_int(sum_of(page, "traces", "unreadable"), 0);
    start_rank(1, "", "0 $((64 << 20))");
    page = await_text(scrape, "fatal=\"true\"} 1");
    expect_int(sum_of(page, "out_of_memory_info", leak_site()), 1);
    expect_int(sum_of(page, "out_of_memory_total", "rank=\"1\""), 1);
    expect_int(sum_of(page, "live_bytes", "rank=\"1\""), 0);

    kill(first, SIGKILL);
    await_text(scrape, "{state=\"ended\"} 2");
    sh_ok("rm 0.log");
    start_idle_rank(0, 20, MIB);
    page = await_text(scrape, text_of("device=\"0\"} %lld\n", BASE_BYTES + 20 * MIB));
    expect_int(sum_of(page, "process_running", ""), 1);
    expect_text(sh_ok("%s | grep -v '^#' | sed 's/ [^ ]*$//' | sort | uniq -d", scrape).out, "");
    expect_int(sum_of(sh_ok("gputrace metrics --ended 0 traces").out, "traces", "ended"), 0);
}

Test(metrics, a_trace_is_followed_across_rolls)
{
    pid_t exporter;
    sh_ok("mkdir traces");
    const char *const scrape = scrape_command(start_exporter("traces", &exporter));
    start_rank(0, "GPUTRACE_KEEP=4MiB GPUTRACE_CUPTI=off", "3000000 0 600000");
    const char *const page = await_text(scrape, "} 3000014\n");
    expect_contains(sh("gputrace leaks traces").out, "keeps every event from");
    expect_int(sum_of(page, "trace_incomplete", ""), 0);
    expect_int(sum_of(page, "site_live_bytes", "load_model"), 256 * MIB);
    expect_text(sh_ok("grep -c . exporter.log").out, "1\n");
}

Test(metrics, a_damaged_or_vanished_trace_is_one_line_and_the_others_go_on)
{
    start_idle_rank(0, 1, 0);
    start_idle_rank(1, 1, 0);
    sh_ok("head -c 5000 /dev/urandom >traces/noise.gtrace && mkfifo traces/pipe.gtrace");
    pid_t exporter;
    const char *const scrape = scrape_command(start_exporter("traces", &exporter));
    await_text(scrape, "{state=\"running\"} 2");
    sh_ok("rm traces/1.gtrace*");
    const char *const page = await_text(scrape, "{state=\"unreadable\"} 3");
    expect_int(sum_of(page, "held_bytes", "device=\"0\""), BASE_BYTES);
    start_idle_rank(2, 1, 0);
    await_text(scrape, "rank=\"2\"");
    expect_text(sh_ok("sed 1d exporter.log | cut -d: -f2").out,
                " traces/noise.gtrace\n traces/pipe.gtrace\n traces/1.gtrace\n");
    expect_status(sh("gputrace metrics traces"), 0);
    expect_status(sh("gputrace metrics traces/noise.gtrace"), 2);
}

Test(metrics, the_server_answers_only_what_it_should_and_outlasts_a_stalled_client)
{
    start_idle_rank(0, 1, 0);
    pid_t exporter;
    const char *const address = start_exporter("traces", &exporter);
    const char *const codes =
        sh_ok("exec 3<>/dev/tcp/127.0.0.1/%s; printf 'GET /met' >&3\n"
              "code() { curl -s --noproxy '*' -o /dev/null -w '%%{http_code} ' \"$@\"; }\n"
              "url=http://%s; code $url/; code -I $url/metrics; code $url/traces/0.gtrace\n"
              "code -X DELETE $url/metrics; code $url/metrics?x=1",
              strchr(address, ':') + 1, address)
            .out;
    expect_text(codes, "200 200 404 501 200 ");
    expect_contains(sh("gputrace metrics --listen %s traces", address).err, "already in use");
}

Test(metrics, mistakes_are_explained)
{
    start_idle_rank(0, 1, 0);
    static const char *const cases[][2] = {
        { "", "name a trace" },
        { "--every 5s traces", "--every needs -o" },
        { "--every 0 -o x traces", "at least 100ms" },
        { "--listen 70000 traces", "--listen takes a port" },
        { "--listen http://localhost:1 traces", "--listen takes a port" },
        { "--listen localhost traces", "--listen takes a port" },
        { "-o traces/0.gtrace traces", "would overwrite" },
        { "-o missing/x.prom traces", "cannot write missing/x.prom: No such file" },
        { "--every 1s -o missing/x.prom traces", "cannot write missing/x.prom: No such file" },
        { "missing.gtrace", "missing.gtrace: No such file" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = sh("gputrace metrics %s", cases[i][0]);
        expect_status(ran, 2);
        expect_contains(ran.err, cases[i][1]);
    }
}
