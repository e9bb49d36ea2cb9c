#include "decoder/output/csv.h"

#include "decoder/base/text.h"
#include "decoder/model/gpu_work.h"
#include "decoder/output/csv_sink.h"
#include "decoder/symbols/stack.h"

#define HEADER \
    "seq,time_ns,pid,tid,event,kind,api,device,stream,address,bytes,result,name,duration_ns,site," \
    "correlation,grid,block,registers,static_shared_bytes,dynamic_shared_bytes,flags,range\r\n"

#define MAX_API_BYTES 96

/* The columns from pid to stream are the same in many rows, so their text is cached. */
struct caller {
    uint64_t who, what, stream; /* the key: thread and device; API, kind and type; stream */
    size_t length;
    char text[MAX_API_BYTES * 4 + 128];
};

struct gt_csv {
    struct gt_sink sink;
    void (*on_write_error)(FILE *out);
    struct caller callers[64];
    const char *range_path, *range_field; /* the last range written, before and after quoting */
    struct gt_table warned;               /* the warnings given so far, by their address */
};

static void flush(struct gt_csv *csv)
{
    gt_sink_flush(&csv->sink);
    if (ferror(csv->sink.out))
        csv->on_write_error(csv->sink.out);
}

static inline char *put_name(struct gt_csv *csv, char *at, const struct gt_catalog *catalog,
                             uint64_t id)
{
    struct gt_string *const string = id ? gt_table_get(&catalog->strings, id) : NULL;
    if (!string)
        return gt_put_word(at, "");
    if (GT_UNLIKELY(!string->cached)) {
        string->cached = gt_csv_field(gt_demangled(string->text), false);
        string->cached_bytes = strlen(string->cached);
    }
    return gt_put_text(&csv->sink, at, string->cached, string->cached_bytes);
}

static void warn_once(struct gt_csv *csv, const gt_texts *problems)
{
    GT_EACH(problem, problems) {
        void **const slot = gt_table_slot(&csv->warned, (uintptr_t)*problem);
        if (!*slot)
            gt_warn("%s", *problem);
        *slot = csv;
    }
}

static inline char *put_site(struct gt_csv *csv, char *at, struct gt_catalog *catalog, uint32_t id)
{
    struct gt_raw_stack *const raw = gt_table_get(&catalog->stacks, id);
    if (!raw)
        return gt_put_word(at, "");
    if (GT_UNLIKELY(!raw->cached)) {
        const struct gt_stack *const stack = gt_stack_resolve(catalog, id);
        raw->cached = gt_csv_field(stack->site, false);
        raw->cached_bytes = strlen(raw->cached);
        warn_once(csv, &stack->problems);
    }
    return gt_put_text(&csv->sink, at, raw->cached, raw->cached_bytes);
}

static void describe_caller(struct caller *caller, const struct gt_model *model,
                            const struct gt_event *event)
{
    const struct gt_effect *const effect = &model->effect;
    const char *const kind = gt_kind_word(effect->kind);
    char *at = gt_put_number(gt_put_number(caller->text, model->process.pid), event->tid);
    at = gt_put_word(gt_put_word(at, gt_event_type_word(event->type)), kind ? kind : "");
    at = gt_put_word(
        at,
        gt_csv_field(gt_keep(gt_catalog_api(&model->catalog, event->api), MAX_API_BYTES), false));
    at = gt_put_number_if(at, effect->device >= 0, (uint64_t)effect->device);
    at = event->stream > 2 ? gt_put_hex(at, event->stream) : gt_put_number(at, event->stream);
    caller->length = (size_t)(at - caller->text);
}

static inline char *put_caller(struct gt_csv *csv, char *at, const struct gt_model *model,
                               const struct gt_event *event)
{
    const uint64_t who = (uint64_t)event->tid << 32 | (uint16_t)model->effect.device;
    const uint64_t what =
        (uint64_t)event->api << 16 | (unsigned)model->effect.kind << 8 | event->type;
    struct caller *const caller =
        &csv->callers[gt_mix(who + event->stream, what << 16) % GT_COUNT_OF(csv->callers)];
    if (GT_UNLIKELY(caller->who != who || caller->what != what ||
                    caller->stream != event->stream)) {
        describe_caller(caller, model, event);
        caller->who = who;
        caller->what = what;
        caller->stream = event->stream;
    }
    return mempcpy(at, caller->text, caller->length);
}

static char *put_flags(char *at, unsigned flags)
{
    static const char *const words[] = { "witnessed", "host",      "imported",   NULL,
                                         "primary",   "green",     "last",       "captured",
                                         "auto_free", "managed",   "executable", "library",
                                         "multicast", "collected", "rmm" };
    const char *const start = at;
    for (size_t i = 0; flags >> i && i < GT_COUNT_OF(words); i++) {
        if (flags >> i & 1 && words[i])
            at += sprintf(at, "%s%s", at == start ? "" : " ", words[i]);
    }
    return at;
}

static char *put_range(struct gt_csv *csv, char *at, const struct gt_model *model,
                       const struct gt_event *event)
{
    const struct gt_range *const range =
        model->effect.range ? model->effect.range : gt_model_range_of(model, event->tid);
    if (!range)
        return at;
    const char *const path = gt_range_path(model, range);
    if (path != csv->range_path)
        csv->range_field = gt_csv_field(path, false);
    csv->range_path = path;
    /* This is the last column, so the comma after it is taken back. */
    return gt_put_text(&csv->sink, at, csv->range_field, strlen(csv->range_field)) - 1;
}

static char *put_event(struct gt_csv *csv, char *at, struct gt_model *model,
                       const struct gt_item *item)
{
    const struct gt_event *const event = item->event;
    const bool is_launch = event->type == GT_LAUNCH;
    at = put_caller(csv, gt_put_number(at, event->time), model, event);
    const uint64_t address = is_launch ? event->parent : event->address;
    at = is_launch && !address ? gt_put_word(at, "") : gt_put_hex(at, address);
    at = gt_put_number(at, model->effect.bytes);
    at = gt_put_number(at, item->result);
    const struct gt_range *const ended = event->type == GT_RANGE_END ? model->effect.range : NULL;
    at = put_name(csv, at, &model->catalog, ended ? ended->name : event->name);
    at = gt_put_number_if(at, ended, ended ? model->time_ns - ended->start_ns : 0);
    at = put_site(csv, at, &model->catalog, event->stack);
    at = gt_put_number_if(at, is_launch && event->address, event->address);
    at = mempcpy(at, ",,,,,", 5);
    at = event->flags ? put_flags(at, event->flags) : at;
    *at++ = ',';
    return GT_UNLIKELY(model->ranges) ? put_range(csv, at, model, event) : at;
}

static char *put_extent(char *at, const uint64_t *xyz)
{
    for (int i = 0; i < 3; i++) {
        at = gt_put_number(at, xyz[i]);
        at[-1] = i < 2 ? 'x' : ',';
    }
    return at;
}

static char *put_gpu_work(struct gt_csv *csv, char *at, struct gt_model *model,
                          const struct gt_record *record)
{
    const uint64_t *const field = record->field;
    const bool is_kernel = record->type == GT_REC_KERNEL, is_timed = field[GT_GPU_START_NS];
    at = gt_put_number(at, is_timed ? field[GT_GPU_START_NS] : model->time_ns);
    at = gt_put_number(at, model->process.pid);
    at = gt_put_word(gt_put_word(at, ""), gt_gpu_work_word(record->type));
    at = gt_put_word(at, ",");
    at = gt_put_number(gt_put_number(at, field[GT_GPU_DEVICE]), field[GT_GPU_STREAM]);
    at = gt_put_number(gt_put_word(at, ""), is_kernel ? 0 : field[GT_COPY_BYTES]);
    at = gt_put_number(at, 0);
    at = is_kernel ? put_name(csv, at, &model->catalog, field[GT_KERNEL_NAME])
                   : gt_put_word(at, gt_transfer_name(record->type, field[GT_COPY_DIRECTION]));
    at = gt_put_number_if(at, is_timed, field[GT_GPU_DURATION_NS]);
    at = gt_put_number(gt_put_word(at, ""), field[GT_GPU_CORRELATION]);
    if (!is_kernel)
        return mempcpy(at, ",,,,,,", 6);
    at = put_extent(put_extent(at, field + GT_KERNEL_GRID), field + GT_KERNEL_BLOCK);
    for (int i = GT_KERNEL_REGISTERS; i <= GT_KERNEL_DYNAMIC_BYTES; i++)
        at = gt_put_number(at, field[i]);
    return gt_put_word(at, "");
}

static void put_row(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_csv *const csv = context;
    if (item->event ? !gt_event_type_word(item->event->type)
                    : !gt_gpu_work_word(item->record->type))
        return;
    if (csv->sink.buffer + GT_SINK_BYTES - csv->sink.at < GT_MAX_FIXED_BYTES)
        flush(csv);
    char *at = gt_put_number(csv->sink.at, item->seq);
    at = item->event ? put_event(csv, at, model, item) : put_gpu_work(csv, at, model, item->record);
    csv->sink.at = mempcpy(at, "\r\n", 2);
}

struct gt_csv *gt_csv_create(FILE *out, void (*on_write_error)(FILE *out))
{
    struct gt_csv *const csv = GT_NEW(struct gt_csv);
    csv->sink.out = out;
    csv->sink.at = stpcpy(csv->sink.buffer, HEADER);
    csv->on_write_error = on_write_error;
    csv->range_field = "";
    return csv;
}

void gt_csv_attach(struct gt_csv *csv, struct gt_replay *replay)
{
    gt_model_observe(replay->model, (struct gt_observer){ .on_item = put_row, .context = csv });
}

void gt_csv_write(struct gt_csv *csv, struct gt_replay *replay, enum gt_read_mode mode)
{
    memset(csv->callers, 0, sizeof csv->callers); /* they may describe another trace */
    gt_replay_run(replay, mode);
    flush(csv);
    fflush(csv->sink.out);
}

void gt_csv_destroy(struct gt_csv *csv)
{
    gt_table_clear(&csv->warned, NULL);
    free(csv);
}
