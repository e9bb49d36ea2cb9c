/* The metrics and examples/monitoring, with the real Prometheus on loopback. */
#include "tests/scenarios/watch/watch.h"

#define MONITORING "$SRC/examples/monitoring/"
#define CURL "curl -sS --noproxy '*' "
#define RANKS 8
#define LEAKER 5

static void need_prometheus(void)
{
    if (sh("command -v prometheus && command -v promtool").status)
        skip_for_want_of("Prometheus");
}

TestSuite(prometheus, .timeout = 300, .init = need_prometheus);

/* The rules wait for seconds here in place of minutes. Returns the address of the API. */
static const char *start_prometheus(const char *target)
{
    sh_ok("sed 's/for: 5m/for: 2s/' " MONITORING "alerts.yml >alerts.yml");
    write_file("prometheus.yml", text_of("global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
                                         "rule_files: [alerts.yml]\n"
                                         "scrape_configs:\n"
                                         "- {job_name: gpu, static_configs: [targets: ['%s']]}\n",
                                         target));
    start("prometheus --config.file=prometheus.yml --storage.tsdb.path=data "
          "--web.listen-address=127.0.0.1:0 2>prometheus.log");
    const char *const port =
        await_text("grep -oP 'Listening on\" address=127.0.0.1:\\K\\d+' prometheus.log", "\n");
    const char *const api = text_of("http://127.0.0.1:%ld/api/v1/", strtol(port, NULL, 10));
    await_text(text_of(CURL "%stargets", api), "\"health\":\"up\"");
    return api;
}

static json_t *alerts_named(const char *api, const char *name)
{
    json_t *const alerts = at(sh_json(CURL "%salerts", api), "data.alerts"), *alert;
    json_t *const named = json_array();
    size_t i;
    json_array_foreach(alerts, i, alert) {
        if (!strcmp(text_at(alert, "labels.alertname"), name))
            json_array_append(named, alert);
    }
    return named;
}

static void expect_data_in_every_panel(const char *api)
{
    json_t *const panels = at(sh_json("cat " MONITORING "grafana.json"), "panels"), *panel;
    size_t i;
    json_array_foreach(panels, i, panel) {
        write_file("query", text_at(panel, "targets.0.expr"));
        json_t *const answer = sh_json(
            "sed -E 's/\\$[a-z]+/.*/g' query | " CURL "--data-urlencode query@- %squery", api);
        cr_expect_gt(count_at(answer, "data.result"), 0, "%s", text_at(panel, "title"));
    }
}

Test(prometheus, promtool_accepts_the_metrics_and_the_rules)
{
    start_idle_rank(0, 300, MIB);
    start_rank(1, "", "0 $((64 << 20))");
    await_text("gputrace metrics traces | tee page", "fatal=\"true\"");
    expect_status(sh("promtool check metrics <page"), 0);
    expect_status(sh("promtool check rules " MONITORING "alerts.yml"), 0);
    expect_status(sh("promtool test rules $SRC/tests/clients/prometheus/rules.yml"), 0);

    const char *const manual = sh_ok("cat $SRC/docs/reference/metrics.md").out;
    for (char *rest = sh_ok("awk '/^# TYPE/ { print $3 }' page").out; *rest;)
        expect_contains(manual, text_of("`%s`", strsep(&rest, "\n")));
}

/* The leaker is stopped while we look, so that a slow machine cannot let it die first. */
Test(prometheus, of_eight_ranks_the_one_that_leaks_is_named_before_it_dies)
{
    sh_ok("mkdir traces");
    pid_t exporter, leaker = 0;
    const char *const api = start_prometheus(start_exporter("traces", &exporter));
    for (int rank = 0; rank < RANKS; rank++) {
        const pid_t pid = start_rank(rank, "", rank == LEAKER ? "0 $((4 << 20)) 100" : "0 0 100");
        leaker = rank == LEAKER ? pid : leaker;
    }
    await_text("gputrace metrics traces", "gputrace_seconds_until_full");
    kill(leaker, SIGSTOP);
    await_text(text_of(CURL "%salerts", api), "\"state\":\"firing\"");
    json_t *alerts = alerts_named(api, "GpuWillBeFull");
    expect_int(json_array_size(alerts), 1);
    expect_text(text_at(alerts, "0.labels.rank"), text_of("%d", LEAKER));
    expect_contains(text_at(alerts, "0.annotations.description"), leak_site());
    expect_int(json_array_size(alerts_named(api, "GpuOutOfMemory")), 0);
    expect_data_in_every_panel(api);

    kill(leaker, SIGCONT);
    await_text(text_of(CURL "%salerts", api), "traces/5.gtrace");
    alerts = alerts_named(api, "GpuOutOfMemory");
    expect_int(json_array_size(alerts), 1);
    expect_contains(text_at(alerts, "0.annotations.summary"), "Rank 5 on ");
    expect_contains(text_at(alerts, "0.annotations.summary"), "ran out of GPU memory at ");
    expect_int(json_array_size(alerts_named(api, "GpuWillBeFull")), 0);
}

/* There is no cluster here, so this runs the two commands with the test's folder as the volume. */
Test(prometheus, the_sidecars_commands_work_together)
{
    write_file("commands.py",
               "import shlex, sys, yaml\n"
               "pod = yaml.safe_load(sys.stdin)['spec']['template']['spec']\n"
               "for kind in 'containers', 'initContainers':\n"
               "    open(kind, 'w').write('exec ' + shlex.join(pod[kind][0]['command']))\n");
    write_file("train.py",
               "import os\nos.execv(os.environ['T'] + '/watch/service', ['s', '1', '0', "
               "'0', 'exit'])\n");
    sh_ok("/usr/bin/python3 commands.py <" MONITORING "sidecar.yaml && mkdir traces\n"
          "sed -i 's|/traces|traces|; s|0.0.0.0:9410|0|' containers initContainers");
    start("sh initContainers 2>exporter.log");
    sh("sh containers");
    await_text(CURL "$(grep -o 'http://.*' exporter.log)", "{state=\"ended\"} 1");
}
