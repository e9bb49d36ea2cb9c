#include <inttypes.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/replay.h"
#include "decoder/report/gpu_work.h"
#include "decoder/symbols/stack.h"
#include "decoder/verbs/verbs.h"

#define FOLLOW_INTERVAL_US 100000
#define BUFFER_BYTES (1U << 18)
#define MAX_FIXED_BYTES 1024 /* of a row, apart from its texts */

/* Rows are put together by hand: printf would take ten times as long as the rest of the decoding.
 */
static struct {
    FILE *out;
    char *at;
    char buffer[BUFFER_BYTES];
} sink;

static void flush(void)
{
    const size_t length = (size_t)(sink.at - sink.buffer);
    sink.at = sink.buffer;
    if (fwrite(sink.buffer, 1, length, sink.out) != length)
        gt_output_finish(sink.out);
}

static inline char *put_number(char *at, uint64_t number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    char digits[48], *first = digits + 24;
    for (; number >= 100; number /= 100)
        memcpy(first -= 2, pairs + number % 100 * 2, 2);
    memcpy(first -= 2, pairs + number * 2, 2);
    first += number < 10;
    memcpy(at, first, 24); /* a fixed length is faster, and the buffer has room */
    at += digits + 24 - first;
    *at = ',';
    return at + 1;
}

static inline char *put_hex(char *at, uint64_t number)
{
    *at++ = '0';
    *at++ = 'x';
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[number >> shift & 15];
    *at = ',';
    return at + 1;
}

static inline char *put_number_if(char *at, bool is_there, uint64_t number)
{
    *at = ',';
    return is_there ? put_number(at, number) : at + 1;
}

static inline char *put_word(char *at, const char *word)
{
    while (*word)
        *at++ = *word++;
    *at = ',';
    return at + 1;
}

/* Of any length. Leaves room for the rest of the row. */
static inline char *put_text(char *at, const char *text)
{
    const size_t length = strlen(text);
    if (GT_UNLIKELY(length + MAX_FIXED_BYTES > (size_t)(sink.buffer + BUFFER_BYTES - at))) {
        sink.at = at;
        flush();
        fputs(text, sink.out);
        at = sink.at;
    } else {
        at = mempcpy(at, text, length);
    }
    *at = ',';
    return at + 1;
}

static const char *string_field(const struct gt_table *strings, uint64_t id)
{
    struct gt_string *const string = id ? gt_table_get(strings, id) : NULL;
    if (string && !string->cached)
        string->cached = gt_csv_field(gt_demangled(string->text), false);
    return string ? string->cached : "";
}

static const char *site_field(struct gt_catalog *catalog, uint32_t id)
{
    static gt_texts warned;
    struct gt_raw_stack *const raw = gt_table_get(&catalog->stacks, id);
    if (raw && GT_UNLIKELY(!raw->cached)) {
        const struct gt_stack *const stack = gt_stack_resolve(catalog, id);
        raw->cached = gt_csv_field(stack->site, false);
        GT_EACH(problem, &stack->problems) {
            const size_t count = warned.count;
            gt_texts_add_once(&warned, *problem);
            if (warned.count > count)
                gt_warn("%s", *problem);
        }
    }
    return raw ? raw->cached : "";
}

static char *put_flags(char *at, unsigned flags)
{
    static const char *const words[] = { "witnessed", "host",    "imported",   NULL,
                                         "primary",   "green",   "last",       "captured",
                                         "auto_free", "managed", "executable", "library",
                                         "multicast" };
    const char *const start = at;
    for (size_t i = 0; flags >> i && i < GT_COUNT_OF(words); i++) {
        if (flags >> i & 1 && words[i])
            at += sprintf(at, "%s%s", at == start ? "" : " ", words[i]);
    }
    return at;
}

static char *put_event(char *at, struct gt_model *model, const struct gt_item *item)
{
    const struct gt_event *const event = item->event;
    const struct gt_effect *const effect = &model->effect;
    const bool is_launch = event->type == GT_LAUNCH;
    const char *const kind = gt_kind_word(effect->kind);
    at = put_number(at, event->time);
    at = put_number(at, model->process.pid);
    at = put_number(at, event->tid);
    at = put_word(at, gt_event_type_word(event->type));
    at = put_word(at, kind ? kind : "");
    at = put_text(at, string_field(&model->catalog.apis, event->api));
    at = put_number_if(at, effect->device >= 0, (uint64_t)effect->device);
    at = event->stream > 2 ? put_hex(at, event->stream) : put_number(at, event->stream);
    const uint64_t address = is_launch ? event->parent : event->address;
    at = is_launch && !address ? put_word(at, "") : put_hex(at, address);
    at = put_number(at, effect->bytes);
    at = put_number(at, item->result);
    at = put_text(at, string_field(&model->catalog.strings, event->name));
    at = put_word(at, "");
    at = put_text(at, site_field(&model->catalog, event->stack));
    at = put_number_if(at, is_launch && event->address, event->address);
    at = mempcpy(at, ",,,,,", 5);
    return event->flags ? put_flags(at, event->flags) : at;
}

static char *put_extent(char *at, const uint64_t *xyz)
{
    for (int i = 0; i < 3; i++) {
        at = put_number(at, xyz[i]);
        at[-1] = i < 2 ? 'x' : ',';
    }
    return at;
}

static char *put_gpu_work(char *at, struct gt_model *model, const struct gt_record *record)
{
    const uint64_t *const field = record->field;
    const bool is_kernel = record->type == GT_REC_KERNEL, is_timed = field[GT_GPU_START_NS];
    at = put_number(at, is_timed ? field[GT_GPU_START_NS] : model->time_ns);
    at = put_number(at, model->process.pid);
    at = put_word(put_word(at, ""), gt_gpu_work_word(record->type));
    at = put_word(at, ",");
    at = put_number(put_number(at, field[GT_GPU_DEVICE]), field[GT_GPU_STREAM]);
    at = put_number(put_word(at, ""), is_kernel ? 0 : field[GT_COPY_BYTES]);
    at = put_number(at, 0);
    at = put_text(at, is_kernel ? string_field(&model->catalog.strings, field[GT_KERNEL_NAME])
                                : gt_transfer_name(record->type, field[GT_COPY_DIRECTION]));
    at = put_number_if(at, is_timed, field[GT_GPU_DURATION_NS]);
    at = put_number(put_word(at, ""), field[GT_GPU_CORRELATION]);
    if (!is_kernel)
        return mempcpy(at, ",,,,,", 5);
    at = put_extent(put_extent(at, field + GT_KERNEL_GRID), field + GT_KERNEL_BLOCK);
    for (int i = GT_KERNEL_REGISTERS; i <= GT_KERNEL_DYNAMIC_BYTES; i++)
        at = put_number(at, field[i]);
    return at;
}

static void put_row(struct gt_replay *replay, const struct gt_item *item)
{
    if (item->event ? !gt_event_type_word(item->event->type)
                    : !gt_gpu_work_word(item->record->type))
        return;
    if (sink.buffer + BUFFER_BYTES - sink.at < MAX_FIXED_BYTES)
        flush();
    char *at = put_number(sink.at, item->seq);
    at = item->event ? put_event(at, replay->model, item)
                     : put_gpu_work(at, replay->model, item->record);
    sink.at = mempcpy(at, "\r\n", 2);
}

static void begin_output(const char *path)
{
    sink.out = gt_output_open(path);
    sink.at = stpcpy(sink.buffer, "seq,time_ns,pid,tid,event,kind,api,device,stream,address,bytes,"
                                  "result,name,duration_ns,site,correlation,grid,block,registers,"
                                  "static_shared_bytes,dynamic_shared_bytes,flags\r\n");
}

/* Prints what is new, and returns whether more may come. If not, the replay is closed. */
static bool print_more(struct gt_replay *replay, bool follows)
{
    gt_replay_run(replay, follows ? GT_READ_SETTLED : GT_READ_ALL);
    flush();
    fflush(sink.out);
    if (follows && gt_reader_status(replay->reader)->is_running)
        return true;
    gt_replay_warn(replay, replay->model->launches);
    if (gt_replay_ending(replay) == GT_END_CUT_SHORT)
        gt_warn("%s: the trace was cut short", replay->path);
    gt_replay_close(replay);
    return false;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = { GT_COMMON_OPTIONS,
                                             { "follow", no_argument, NULL, 'f' },
                                             { 0 } };
    const char *output = NULL;
    bool follows = false;
    for (int option; (option = gt_next_option(argc, argv, "f", options)) >= 0;) {
        follows |= option == 'f';
        output = option == 'o' ? optarg : output;
    }
    gt_texts traces = gt_trace_arguments(argc, argv);
    GT_LIST(struct gt_replay) running = { 0 };
    GT_EACH(path, &traces) {
        struct gt_replay replay;
        if (!gt_replay_open(&replay, *path))
            continue;
        if (!sink.out)
            begin_output(output);
        replay.observe = put_row;
        replay.hides_progress = isatty(fileno(sink.out));
        if (print_more(&replay, follows))
            GT_PUSH(&running, replay);
    }
    while (running.count) {
        usleep(FOLLOW_INTERVAL_US);
        for (size_t i = running.count; i--;) {
            if (!print_more(&running.items[i], true))
                running.items[i] = running.items[--running.count];
        }
    }
    free(running.items);
    free(traces.items);
    if (!sink.out)
        return GT_EXIT_USAGE;
    gt_output_finish(sink.out);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_csv = {
    .name = "csv",
    .summary = "print every event as CSV",
    .help = "Example: gputrace csv app.*.gtrace -o events.csv\n\n"
            "Usage: gputrace csv [options] TRACE...\n\n"
            "Prints one row for each allocation, free, launch, kernel, copy and other event.\n\n"
            "  -f, --follow        keep printing until the process has ended\n"
            "  -o, --output FILE   write there, not to stdout\n",
    .run = run,
};
