/* The records that describe the process, its devices and the state of the tracing. */
#include "decoder/model/floors.h"
#include "decoder/model/internal.h"

#define MAX_NOTES 32

static void replace(char **text, const char *with)
{
    free(*text);
    *text = gt_checked(strdup(with));
}

/*
 * setproctitle fills the rest of the arguments' memory with zeros, which would read as dozens of
 * empty words. A single empty word at the end is more likely a real argument, and stays.
 */
static size_t unpadded_bytes(const struct gt_record *record)
{
    size_t bytes = record->text_bytes;
    while (bytes && !record->text[bytes - 1])
        bytes--;
    return record->text_bytes - bytes > 2 ? bytes : record->text_bytes;
}

static void on_process(struct gt_model *model, const struct gt_record *record)
{
    struct gt_process *const process = &model->process;
    if (process->host)
        return;
    process->pid = record->field[GT_PROCESS_PID];
    process->parent_pid = record->field[GT_PROCESS_PARENT];
    process->is_forked = record->field[GT_PROCESS_FORKED];
    process->wall_ns = record->field[GT_PROCESS_WALL_NS];
    process->rank = (int64_t)(uint32_t)record->field[GT_PROCESS_RANK_PLUS_1] - 1;
    replace(&process->host, gt_catalog_text(&model->catalog, record->field[GT_PROCESS_HOST]));
    replace(&process->program, gt_catalog_text(&model->catalog, record->field[GT_PROCESS_PROGRAM]));
    const size_t text_bytes = unpadded_bytes(record);
    for (size_t at = 0; at < text_bytes;) {
        char *const word = gt_checked(strndup(record->text + at, record->text_bytes - at));
        GT_PUSH(&process->command, word);
        at += strlen(word) + 1;
    }
}

static void on_device(struct gt_model *model, const struct gt_record *record)
{
    struct gt_device *const device =
        gt_model_device(model, (int64_t)record->field[GT_DEVICE_INDEX]);
    if (!device)
        return;
    free(device->name);
    device->name = gt_record_text(record);
    replace(&device->uuid, gt_catalog_text(&model->catalog, record->field[GT_DEVICE_UUID]));
    device->total_bytes = record->field[GT_DEVICE_BYTES];
    device->sharing = (uint8_t)GT_MIN(record->field[GT_DEVICE_SHARING], GT_SHARED_NUMA_NODE);
}

static void on_note(struct gt_process *process, const struct gt_record *record)
{
    const uint64_t value = record->field[GT_NOTE_VALUE];
    switch (record->field[GT_NOTE_TOPIC]) {
    case GT_NOTE_CUPTI_ON:
        process->had_cupti = true;
        break;
    case GT_NOTE_CUPTI_OFF:
        if (!process->cupti_absence)
            process->cupti_absence = gt_record_text(record);
        break;
    case GT_NOTE_CUPTI_DROPPED:
        process->cupti_dropped += value;
        break;
    case GT_NOTE_CUPTI_BUFFERS:
        process->cupti_cap_bytes = value;
        break;
    case GT_NOTE_TENSORS_OFF:
        process->omits_tensors = true;
        break;
    case GT_NOTE_RANGES_OFF:
        if (!process->ranges_absence)
            process->ranges_absence = gt_record_text(record);
        break;
    default:
        process->has_passed_size_limit |= record->field[GT_NOTE_TOPIC] == GT_NOTE_SIZE_LIMIT;
        if (process->notes.count < MAX_NOTES)
            GT_PUSH(&process->notes, gt_record_text(record));
    }
}

static void on_loss(struct gt_process *process, const struct gt_record *record)
{
    const uint64_t *const field = record->field;
    process->dropped_memory_events = GT_MAX(process->dropped_memory_events, field[GT_LOSS_MEMORY]);
    process->dropped_details = GT_MAX(process->dropped_details, field[GT_LOSS_DETAIL]);
    process->has_uncounted_loss |= !!field[GT_LOSS_UNCOUNTED];
    process->may_miss_releases |= field[GT_LOSS_MEMORY] || field[GT_LOSS_UNCOUNTED];
}

static void on_phase(struct gt_model *model, const struct gt_record *record)
{
    if (record->field[GT_PHASE_WHICH] > GT_REPLACED) {
        model->process.unknown_items++;
        return;
    }
    model->process.phase = (enum gt_phase)record->field[GT_PHASE_WHICH];
    model->process.exit_status = (uint8_t)record->field[GT_PHASE_STATUS];
    model->time_ns = GT_MAX(model->time_ns, record->field[GT_PHASE_NS]);
    if (model->process.has_passed_size_limit && model->process.phase == GT_EXITING)
        gt_periods_estimate_launches(model);
}

static void on_python_end(struct gt_model *model, const struct gt_record *record)
{
    if (model->has_python_ended)
        return;
    model->has_python_ended = true;
    model->python_end_ns = GT_MAX(model->time_ns, record->field[GT_PYTHON_END_NS]);
    GT_EACH(group, &model->groups)
        (*group)->at_python_end = (*group)->live;
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        struct gt_tensors *const tensors = model->devices[i] ? &model->devices[i]->tensors : NULL;
        if (tensors) {
            tensors->allocated_at_python_end_bytes = tensors->allocated_bytes;
            tensors->reserved_at_python_end_bytes = tensors->reserved_bytes;
        }
    }
}

static void on_kernel(struct gt_model *model, const struct gt_record *record)
{
    struct gt_string *const name =
        gt_table_get(&model->catalog.strings, record->field[GT_KERNEL_NAME]);
    model->kernels++;
    if (name) {
        name->runs++;
        name->gpu_ns += record->field[GT_GPU_DURATION_NS];
    }
}

void gt_on_thread_end(struct gt_model *model, uint64_t tid, uint64_t seq)
{
    *(uint64_t *)gt_table_ensure(&model->ended_threads, tid, sizeof seq) = seq;
}

void gt_on_record(struct gt_model *model, const struct gt_record *record)
{
    struct gt_process *const process = &model->process;
    if (gt_record_is_definition(record->type)) {
        gt_catalog_define(&model->catalog, record);
        return;
    }
    switch (record->type) {
    case GT_REC_CHECKPOINT_BEGIN:
        gt_restoration_begin(model, record);
        break;
    case GT_REC_PROCESS:
        on_process(model, record);
        break;
    case GT_REC_PHASE:
        on_phase(model, record);
        break;
    case GT_REC_BLIND_SPOT:
        process->may_miss_releases |= !!record->field[GT_BLIND_RELEASES];
        if (process->blind_spots.count < MAX_NOTES)
            GT_PUSH(&process->blind_spots, gt_record_text(record));
        break;
    case GT_REC_LOSS:
        on_loss(process, record);
        break;
    case GT_REC_DEVICE:
        on_device(model, record);
        break;
    case GT_REC_NOTE:
        on_note(process, record);
        if (process->has_passed_size_limit)
            gt_periods_estimate_launches(model);
        break;
    case GT_REC_INIT:
        process->has_called_init = true;
        process->init_stack = (uint32_t)record->field[GT_INIT_STACK];
        break;
    case GT_REC_THREAD_END:
        gt_on_thread_end(model, record->field[GT_THREAD_END_TID], model->seq);
        break;
    case GT_REC_PYTHON_END:
        on_python_end(model, record);
        break;
    case GT_REC_CENSUS:
    case GT_REC_RETAINER:
    case GT_REC_CENSUS_END:
        gt_on_census(model, record);
        break;
    case GT_REC_KERNEL:
        on_kernel(model, record);
        __attribute__((fallthrough));
    case GT_REC_COPY:
    case GT_REC_MEMSET:
        gt_model_mark_busy(model, (int64_t)record->field[GT_GPU_DEVICE]);
        break;
    case GT_REC_SAMPLE:
        model->time_ns = GT_MAX(model->time_ns, record->field[GT_SAMPLE_NS]);
        gt_on_sample(model, record);
        break;
    case GT_REC_POOL_SAMPLE:
        gt_on_pool_sample(model, record);
        break;
    case GT_REC_LATE_RESULT: /* the reader has applied it */
        break;
    default:
        process->unknown_items += record->type < GT_FIRST_OPTIONAL_TYPE;
    }
}

bool gt_block_outlives_thread(const struct gt_model *model, const struct gt_block *block)
{
    const uint64_t *const end_seq = gt_table_get(&model->ended_threads, block->tid);
    return end_seq && *end_seq > block->seq;
}

#define RELEASE_TEXTS(list) \
    do { \
        GT_EACH(text, list) \
            free(*text); \
        free((list)->items); \
    } while (0)

void gt_process_release(struct gt_process *process)
{
    RELEASE_TEXTS(&process->command);
    RELEASE_TEXTS(&process->notes);
    RELEASE_TEXTS(&process->blind_spots);
    free(process->host);
    free(process->program);
    free(process->cupti_absence);
    free(process->ranges_absence);
}
