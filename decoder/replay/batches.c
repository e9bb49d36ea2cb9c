#include "decoder/replay/batches.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#define BATCHES 4

struct queue {
    struct gt_batch batches[BATCHES];
    struct gt_reader *reader;
    struct gt_batch *filling;
    sem_t empty, full;
};

int gt_percent_read(const struct gt_reader *reader)
{
    const struct gt_reader_status *const status = gt_reader_status(reader);
    return (int)(100 * status->read_bytes / GT_MAX(status->file_bytes, 1));
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore))
        continue;
}

static void hand_over(struct queue *queue)
{
    queue->filling->percent_read = gt_percent_read(queue->reader);
    sem_post(&queue->full);
    wait_for(&queue->empty);
    queue->filling = &queue->batches[(queue->filling - queue->batches + 1) % BATCHES];
    queue->filling->count = queue->filling->records_bytes = 0;
}

static const struct gt_record *copy_record(struct gt_batch *batch, const struct gt_record *record)
{
    struct gt_record *const copy = (struct gt_record *)(batch->records + batch->records_bytes);
    *copy = *record;
    copy->text = memcpy(copy + 1, record->text, record->text_bytes);
    batch->records_bytes += sizeof *copy + (record->text_bytes + 7) / 8 * 8;
    return copy;
}

static bool add(void *context, const struct gt_item *item)
{
    struct queue *const queue = context;
    struct gt_batch *const batch = queue->filling;
    const size_t i = batch->count++;
    __builtin_prefetch(&batch->events[i + 2 * GT_LOOK_AHEAD], 1);
    batch->items[i] = (struct gt_item){ .seq = item->seq, .result = item->result };
    if (item->event) {
        batch->events[i] = *item->event;
        batch->items[i].event = &batch->events[i];
    } else {
        batch->items[i].record = copy_record(batch, item->record);
    }
    if (batch->count == GT_BATCH_ITEMS ||
        batch->records_bytes > sizeof batch->records - GT_MAX_RECORD_BYTES)
        hand_over(queue);
    return true;
}

static void *fill(void *context)
{
    struct queue *const queue = context;
    gt_reader_read(queue->reader, GT_READ_ALL, add, queue);
    if (queue->filling->count)
        hand_over(queue);
    sem_post(&queue->full); /* an empty batch marks the end */
    return NULL;
}

bool gt_read_in_batches(struct gt_reader *reader,
                        void (*take)(void *context, const struct gt_batch *batch), void *context)
{
    /* A mapping is aligned and starts as zeros, and the pages that are not used cost nothing. */
    struct queue *const queue =
        mmap(NULL, sizeof *queue, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (queue == MAP_FAILED)
        return false;
    queue->reader = reader;
    queue->filling = queue->batches;
    sem_init(&queue->empty, 0, BATCHES - 1);
    sem_init(&queue->full, 0, 0);
    pthread_t thread;
    const bool has_thread = !pthread_create(&thread, NULL, fill, queue);
    if (has_thread) {
        for (size_t i = 0; wait_for(&queue->full), queue->batches[i].count; i = (i + 1) % BATCHES) {
            take(context, &queue->batches[i]);
            sem_post(&queue->empty);
        }
        pthread_join(thread, NULL);
    }
    munmap(queue, sizeof *queue);
    return has_thread;
}
