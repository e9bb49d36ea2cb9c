#include "decoder/model/catalog.h"

#include "decoder/base/base.h"
#include "trace/format/python.h"

char *gt_record_text(const struct gt_record *record)
{
    return gt_checked(strndup(record->text, record->text_bytes));
}

static struct gt_table *table_for(struct gt_catalog *catalog, uint32_t type)
{
    return type == GT_REC_STRING         ? &catalog->strings
           : type == GT_REC_API          ? &catalog->apis
           : type == GT_REC_MODULE       ? &catalog->modules
           : type == GT_REC_PYTHON_FRAME ? &catalog->python_frames
                                         : &catalog->stacks;
}

static struct gt_raw_python_frame read_python_frame(const struct gt_record *record)
{
    const char *texts[3] = { NULL };
    for (size_t i = 0, at = 0; i < GT_COUNT_OF(texts) && at <= record->text_bytes; i++) {
        texts[i] = gt_keep(record->text + at, record->text_bytes - at);
        at += strlen(texts[i]) + 1;
    }
    return (struct gt_raw_python_frame){ .function = texts[0],
                                         .file = texts[1],
                                         .class_name = texts[2],
                                         .line = (unsigned)record->field[GT_PYTHON_FRAME_LINE] };
}

void gt_catalog_define(struct gt_catalog *catalog, const struct gt_record *record)
{
    struct gt_table *const table = table_for(catalog, record->type);
    const uint64_t id = record->field[GT_DEFINED_ID];
    if (!id || gt_table_get(table, id))
        return;

    if (record->type == GT_REC_MODULE) {
        struct gt_module *const module = gt_table_ensure(table, id, sizeof *module);
        *module = (struct gt_module){
            .path = gt_record_text(record),
            .build_id =
                gt_checked(strdup(gt_catalog_text(catalog, record->field[GT_MODULE_BUILD_ID]))),
            .build_id_string = record->field[GT_MODULE_BUILD_ID],
            .file_bytes = record->field[GT_MODULE_FILE_BYTES],
            .mtime_ns = record->field[GT_MODULE_MTIME_NS],
        };
    } else if (record->type == GT_REC_STACK) {
        struct gt_raw_stack *const stack = gt_table_ensure(table, id, sizeof *stack);
        stack->frames =
            memcpy(gt_checked(malloc(record->text_bytes + 1)), record->text, record->text_bytes);
        stack->frames_bytes = record->text_bytes;
        stack->is_truncated = record->field[GT_STACK_TRUNCATED];
    } else if (record->type == GT_REC_PYTHON_FRAME) {
        struct gt_raw_python_frame *const frame = gt_table_ensure(table, id, sizeof *frame);
        *frame = read_python_frame(record);
    } else {
        struct gt_string *const string = gt_table_ensure(table, id, sizeof *string);
        string->text = gt_record_text(record);
        if (record->type == GT_REC_STRING) {
            string->is_transient = record->field[GT_STRING_IS_TRANSIENT];
            catalog->last_string = GT_MAX(catalog->last_string, id);
        }
    }
}

/* `text` is room for a text that has to be put together. */
static struct gt_record record_for(uint32_t type, const struct gt_table_entry *entry, char *text)
{
    struct gt_record record = { .type = type, .field_count = 2, .field = { entry->key } };
    if (type == GT_REC_STACK) {
        const struct gt_raw_stack *const stack = entry->value;
        record.field[GT_STACK_TRUNCATED] = stack->is_truncated;
        record.text = (const char *)stack->frames;
        record.text_bytes = stack->frames_bytes;
    } else if (type == GT_REC_PYTHON_FRAME) {
        const struct gt_raw_python_frame *const frame = entry->value;
        const char *end = stpcpy(text, frame->function);
        if (frame->file)
            end = stpcpy(text + (end - text) + 1, frame->file);
        if (frame->class_name)
            end = stpcpy(text + (end - text) + 1, frame->class_name);
        record.field[GT_PYTHON_FRAME_LINE] = frame->line;
        record.text = text;
        record.text_bytes = (size_t)(end - text);
    } else if (type == GT_REC_MODULE) {
        const struct gt_module *const module = entry->value;
        record.field_count = GT_MODULE_FIELDS;
        record.field[GT_MODULE_BUILD_ID] = module->build_id_string;
        record.field[GT_MODULE_FILE_BYTES] = module->file_bytes;
        record.field[GT_MODULE_MTIME_NS] = module->mtime_ns;
        record.text_bytes = strlen(record.text = module->path);
    } else {
        const struct gt_string *const string = entry->value;
        record.field[GT_STRING_IS_TRANSIENT] = string->is_transient;
        record.text_bytes = strlen(record.text = string->text);
    }
    return record;
}

static int by_key(const void *left, const void *right)
{
    const struct gt_table_entry *const a = left, *const b = right;
    return GT_COMPARE(a->key, b->key);
}

void gt_catalog_describe(const struct gt_catalog *catalog, gt_record_sink *sink, void *context)
{
    static const uint32_t types[] = { GT_REC_STRING, GT_REC_API, GT_REC_MODULE, GT_REC_PYTHON_FRAME,
                                      GT_REC_STACK };
    char *const text = gt_checked(malloc(GT_MAX_RECORD_BYTES));
    for (size_t i = 0; i < GT_COUNT_OF(types); i++) {
        /* Definitions that were made one after another are alike, and compress well in order. */
        GT_LIST(struct gt_table_entry) entries = { 0 };
        GT_EACH_ENTRY(entry, table_for((struct gt_catalog *)catalog, types[i]))
            GT_PUSH(&entries, *entry);
        GT_SORT(&entries, by_key);
        GT_EACH(entry, &entries) {
            const struct gt_record record = record_for(types[i], entry, text);
            sink(context, &record);
        }
        free(entries.items);
    }
    free(text);
}

static void release_string(void *value)
{
    free(((struct gt_string *)value)->text);
    free(value);
}

void gt_catalog_forget_transient(struct gt_catalog *catalog, const struct gt_table *in_use)
{
    GT_LIST(uint64_t) unused = { 0 };
    GT_EACH_ENTRY(entry, &catalog->strings) {
        const struct gt_string *const string = entry->value;
        if (string->is_transient && catalog->last_string - entry->key >= GT_TRANSIENT_STRING_LIFE &&
            !gt_table_get(in_use, entry->key))
            GT_PUSH(&unused, entry->key);
    }
    GT_EACH(id, &unused) {
        struct gt_string *const string = gt_table_get(&catalog->strings, *id);
        gt_table_remove(&catalog->strings, *id);
        release_string(string);
    }
    free(unused.items);
}

static void release_module(void *value)
{
    struct gt_module *const module = value;
    free(module->path);
    free(module->build_id);
    free(module);
}

static void release_stack(void *value)
{
    free(((struct gt_raw_stack *)value)->frames);
    free(value);
}

void gt_catalog_release(struct gt_catalog *catalog)
{
    gt_table_clear(&catalog->strings, release_string);
    gt_table_clear(&catalog->apis, release_string);
    gt_table_clear(&catalog->modules, release_module);
    gt_table_clear(&catalog->stacks, release_stack);
    gt_table_clear(&catalog->python_frames, free);
}

static const char *text_in(const struct gt_table *table, uint64_t id)
{
    const struct gt_string *const string = gt_table_get(table, id);
    return string ? string->text : "";
}

const char *gt_catalog_text(const struct gt_catalog *catalog, uint64_t id)
{
    return text_in(&catalog->strings, id);
}

const char *gt_catalog_api(const struct gt_catalog *catalog, uint64_t id)
{
    return text_in(&catalog->apis, id);
}
