#include "decoder/cli/watch/exporter.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <signal.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/watch/address.h"
#include "decoder/cli/watch/watching.h"
#include "decoder/output/metrics.h"
#include "trace/format/system.h"

#define OPENING_BUDGET_NS 2000000000U /* a scrape usually times out after ten seconds */
#define MAX_HEADER_BYTES 16384
#define IDLE_SECONDS 120

struct loop {
    struct gt_exporter *exporter;
    gt_texts told;
    uint64_t next_write_ns;
    int write_err;
};

int gt_exporter_write(const struct gt_exporter *exporter)
{
    /* node_exporter reads only *.prom, so it passes over this name. */
    const char *const draft = gt_keepf("%s.%d.tmp", exporter->path, getpid());
    unlink(draft);
    FILE *const out = fopen(draft, "wxe");
    if (!out)
        return -errno;
    struct gt_session *const earlier = gt_scratch_begin();
    gt_metrics_print(out, &exporter->watch, exporter->max_sites);
    gt_scratch_end(earlier);
    const bool has_failed = ferror(out);
    const int err = fclose(out) || has_failed || rename(draft, exporter->path) ? -errno : 0;
    if (err)
        unlink(draft);
    return err;
}

/* A full disk may get room again, so only a failure at the start ends the command. */
static void write_file(struct loop *loop)
{
    struct gt_exporter *const exporter = loop->exporter;
    gt_watch_survey(&exporter->watch);
    const int err = gt_exporter_write(exporter);
    if (err && !loop->next_write_ns)
        gt_die("cannot write %s: %s", exporter->path, strerror(-err));
    if (err && err != loop->write_err)
        gt_warn("cannot write %s: %s; it will be tried again", exporter->path, strerror(-err));
    loop->write_err = err;
}

static uint64_t poll_ns(const struct gt_exporter *exporter)
{
    return exporter->path ? GT_MIN(exporter->every_ns, GT_POLL_NS) : GT_POLL_NS;
}

static void on_tick(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct loop *const loop = context;
    struct gt_exporter *const exporter = loop->exporter;
    const uint64_t now_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    gt_watch_update(&exporter->watch, OPENING_BUDGET_NS);
    gt_tell_problems(&exporter->watch, &loop->told);
    if (exporter->path && now_ns >= loop->next_write_ns) {
        write_file(loop);
        loop->next_write_ns = now_ns + exporter->every_ns - poll_ns(exporter) / 2;
    }
}

static void on_signal(evutil_socket_t number, short what, void *base)
{
    (void)number, (void)what;
    event_base_loopbreak(base);
}

static void reply(struct evhttp_request *request, const char *type, const char *text)
{
    struct evkeyvalq *const headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_scrape(struct evhttp_request *request, void *context)
{
    struct gt_exporter *const exporter = context;
    gt_watch_survey(&exporter->watch);
    struct gt_session *const earlier = gt_scratch_begin();
    struct gt_capture capture;
    gt_metrics_print(gt_capture_begin(&capture), &exporter->watch, exporter->max_sites);
    reply(request, "text/plain; version=0.0.4; charset=utf-8", gt_capture_end(&capture));
    gt_scratch_end(earlier);
}

static void on_root(struct evhttp_request *request, void *context)
{
    (void)context;
    reply(request, "text/plain; charset=utf-8", "gputrace's metrics are at /metrics.\n");
}

static struct evhttp *serve(struct event_base *base, struct gt_exporter *exporter)
{
    struct evhttp *const http = gt_checked(evhttp_new(base));
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_cb(http, "/metrics", on_scrape, exporter);
    evhttp_set_cb(http, "/", on_root, NULL);
    gt_warn("serving http://%s/metrics", gt_address_listen(http, base, exporter->address));
    return http;
}

void gt_exporter_run(struct gt_exporter *exporter)
{
    struct loop loop = { .exporter = exporter };
    struct event_base *const base = gt_checked(event_base_new());
    struct event *const events[] = {
        gt_checked(event_new(base, -1, EV_PERSIST, on_tick, &loop)),
        gt_checked(evsignal_new(base, SIGINT, on_signal, base)),
        gt_checked(evsignal_new(base, SIGTERM, on_signal, base)),
    };
    const uint64_t tick_us = poll_ns(exporter) / 1000;
    const struct timeval tick = { (time_t)(tick_us / 1000000), (suseconds_t)(tick_us % 1000000) };
    for (size_t i = 0; i < GT_COUNT_OF(events); i++)
        event_add(events[i], i ? NULL : &tick);
    signal(SIGPIPE, SIG_IGN);
    struct evhttp *const http = exporter->address ? serve(base, exporter) : NULL;
    on_tick(-1, 0, &loop);
    event_base_dispatch(base);

    /* Nothing would bring the file up to date, and its old figures would pass for new ones. */
    if (exporter->path)
        unlink(exporter->path);
    if (http)
        evhttp_free(http);
    for (size_t i = 0; i < GT_COUNT_OF(events); i++)
        event_free(events[i]);
    event_base_free(base);
    free(loop.told.items);
}
