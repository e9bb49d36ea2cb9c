#include "decoder/output/store/gather.h"

#include "decoder/model/model.h"
#include "decoder/symbols/binary.h"

struct wanted {
    struct gt_binary *binary;
    struct gt_table seen;
    GT_LIST(uint64_t) offsets;
};

struct gathering {
    struct gt_model *model; /* it is given only the records that describe the process and modules */
    struct gt_table by_binary, by_module;
    GT_LIST(struct wanted *) binaries;
    struct gt_gathered result;
};

static struct wanted *wanted_from(struct gathering *gathering, struct gt_binary *binary)
{
    struct wanted *const wanted =
        gt_table_ensure(&gathering->by_binary, (uintptr_t)binary, sizeof *wanted);
    if (!wanted->binary) {
        wanted->binary = binary;
        GT_PUSH(&gathering->binaries, wanted);
    }
    return wanted;
}

static void want(struct wanted *wanted, uint64_t offset)
{
    void **const slot = gt_table_slot(&wanted->seen, offset);
    if (!*slot)
        GT_PUSH(&wanted->offsets, offset);
    *slot = wanted;
}

static void want_stored(void *gathering, struct gt_binary *binary, uint64_t offset)
{
    want(wanted_from(gathering, binary), offset);
}

/* Generated code and Python's frames have no module, and nothing to look up. */
static void want_stack(struct gathering *gathering, const struct gt_record *stack)
{
    const uint8_t *const frames = (const uint8_t *)stack->text;
    for (struct gt_span in = { .at = frames, .end = frames + stack->text_bytes }; in.at < in.end;) {
        const uint64_t id = gt_get_varint(&in), offset = gt_get_varint(&in);
        const struct gt_module *const module = gt_table_get(&gathering->model->catalog.modules, id);
        if (!module)
            continue;
        void **const wanted = gt_table_slot(&gathering->by_module, id);
        if (!*wanted)
            *wanted = wanted_from(gathering, gt_binary_of(module));
        want(*wanted, offset);
    }
}

static bool take_record(void *context, const struct gt_item *item)
{
    struct gathering *const gathering = context;
    switch (item->record->type) {
    case GT_REC_STACK:
        want_stack(gathering, item->record);
        break;
    case GT_REC_STRING:
    case GT_REC_MODULE:
    case GT_REC_PROCESS:
    case GT_REC_PHASE:
    case GT_REC_CHECKPOINT_BEGIN:
    case GT_REC_STATE:
    case GT_REC_CHECKPOINT_END:
        gt_model_apply(gathering->model, item);
        break;
    default:
        break;
    }
    return true;
}

static int by_value(const void *a, const void *b)
{
    return GT_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void put_binary(struct wanted *wanted, FILE *out, struct gt_gathered *gathered)
{
    struct gt_named_address named;
    size_t count = 0;
    GT_SORT(&wanted->offsets, by_value);
    GT_EACH(offset, &wanted->offsets) {
        if (gt_binary_names(wanted->binary, *offset, &named))
            wanted->offsets.items[count++] = *offset;
        else if (gt_binary_frames(wanted->binary, *offset)->items->owner == GT_OWNER_USER)
            gt_texts_add_once(&gathered->problems, gt_binary_problem(wanted->binary));
    }
    gathered->named += count;
    gathered->unnamed += wanted->offsets.count - count;
    if (count)
        gt_names_put_binary(out, gt_binary_identity(wanted->binary), count);
    for (size_t i = 0; i < count; i++) {
        gt_binary_names(wanted->binary, wanted->offsets.items[i], &named);
        gt_names_put_address(out, &named);
    }
}

static void release_wanted(void *value)
{
    struct wanted *const wanted = value;
    gt_table_clear(&wanted->seen, NULL);
    free(wanted->offsets.items);
    free(wanted);
}

struct gt_gathered gt_gather_names(struct gt_reader *reader, FILE *out)
{
    struct gathering gathering = { .model = gt_model_create() };
    gt_binaries_learn(gt_appendix_names(&gt_reader_file(reader)->appendix), want_stored,
                      &gathering);
    gt_reader_read_records(reader, take_record, &gathering);
    const struct gt_process *const process = &gathering.model->process;
    gathering.result.host = process->host ? gt_keep(process->host, SIZE_MAX) : NULL;
    gathering.result.phase = process->phase;

    GT_EACH(wanted, &gathering.binaries)
        put_binary(*wanted, out, &gathering.result);
    free(gathering.binaries.items);
    gt_table_clear(&gathering.by_module, NULL);
    gt_table_clear(&gathering.by_binary, release_wanted);
    gt_model_destroy(gathering.model);
    return gathering.result;
}
