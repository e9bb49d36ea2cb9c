/* Drives the trace writer alone, with no CUDA. It is also built with ThreadSanitizer. */
#include <semaphore.h>

#include "tests/scenarios/safety/programs/scenario.h"
#include "trace/write/intern.h"
#include "trace/write/writer.h"

#define THREADS 6
#define PAIRS 20000
#define PAIRS_AFTER_FINISH 20

static pthread_barrier_t near_the_end;

static void open_trace(void)
{
    gt_clock_start();
    REQUIRE(!gt_writer_open("t.gtrace", 0, UINT64_MAX));
    gt_writer_start_packing(NULL);
}

static void put_pairs(int count)
{
    for (int i = 0; i < count; i++) {
        char name[200];
        snprintf(name, sizeof name, "%0*d", i % 150, i % 3000);
        struct gt_event event = { .type = GT_ALLOC,
                                  .kind = GT_DEVICE,
                                  .address = (uintptr_t)name,
                                  .bytes = (uint64_t)i,
                                  .name = gt_intern_string(name) };
        gt_writer_put_event(&event, 0);
        event.type = GT_FREE;
        const uint64_t ticket = gt_writer_put_event(&event, GT_IN_FLIGHT);
        if (i % 5000 == 4999)
            gt_writer_flush();
        gt_writer_settle(ticket, 0);
    }
}

static void *put_through_finish(void *unused)
{
    put_pairs(PAIRS - PAIRS_AFTER_FINISH);
    pthread_barrier_wait(&near_the_end);
    put_pairs(PAIRS_AFTER_FINISH);
    return unused;
}

/* Prints how many pairs were put. */
static void from_many_threads(void)
{
    open_trace();
    pthread_barrier_init(&near_the_end, NULL, THREADS + 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(put_through_finish, NULL);
    pthread_barrier_wait(&near_the_end);
    gt_writer_finish();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", THREADS * PAIRS);
}

/* The claim stands for a thread whose signal handler jumped away in the middle of an event. */
static void past_an_unfilled_slot(void)
{
    open_trace();
    put_pairs(10);
    gt_writer_claim(GT_PRIORITY_MEMORY, 1);
    put_pairs((int)number_argument(0));
    gt_writer_finish();
}

static sem_t is_parked, may_go_on;
static atomic_bool is_over;
static atomic_long pairs_of_parked;

static void park(int signal)
{
    (void)signal;
    sem_post(&is_parked);
    /* NOLINTNEXTLINE(bugprone-signal-handler): collectors park their threads in just this way */
    while (sem_wait(&may_go_on)) {
    }
}

/* A new lasting name takes the lock of the strings. */
static void put_named_pair(long number)
{
    char name[32];
    snprintf(name, sizeof name, "step %ld", number);
    gt_intern_transient_string(name);
    gt_intern_string(name);
    put_pairs(1);
}

static void *put_until_over(void *unused)
{
    while (!is_over)
        put_named_pair(pairs_of_parked++);
    return unused;
}

/* Parks a thread at many points, and now and then laps the buffers meanwhile. Prints the pairs. */
static void beside_a_parked_thread(void)
{
    open_trace();
    sem_init(&is_parked, 0, 0);
    sem_init(&may_go_on, 0, 0);
    signal(SIGUSR1, park);
    put_named_pair(-1);
    const pthread_t thread = start_thread(put_until_over, NULL);
    long pairs = 1;
    for (int round = 0; round < 60; round++) {
        for (const long before = pairs_of_parked; pairs_of_parked < before + 2;)
            usleep(50);
        pthread_kill(thread, SIGUSR1);
        sem_wait(&is_parked);
        const int count = round % 10 ? 1 : 40000;
        put_named_pair(-2 - round);
        put_pairs(count);
        gt_writer_flush();
        pairs += 1 + count;
        sem_post(&may_go_on);
    }
    is_over = true;
    pthread_join(thread, NULL);
    gt_writer_finish();
    printf("%ld\n", pairs + pairs_of_parked);
}

/* The first half is packed and the second is left in the live file. Prints how many were put. */
static void with_long_records(void)
{
    static char text[GT_MAX_TEXT_BYTES];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(i % 101);
    static const size_t lengths[] = { 0, 48, GT_MAX_SHORT_RECORD_BYTES - 8,
                                      2 * GT_BUFFER_BYTES - 10, GT_MAX_TEXT_BYTES - 11 };
    gt_clock_start();
    REQUIRE(!gt_writer_open("t.gtrace", 0, UINT64_MAX));
    int count = 0;
    for (int half = 0; half < 2; half++) {
        gt_writer_flush();
        for (size_t i = 0; i < 12 * GT_COUNT_OF(lengths); i++, count++) {
            const size_t length = lengths[i / 12] + i % 12;
            gt_writer_put_record(GT_REC_NOTE, (uint64_t[]){ 0, length }, 2, text, length);
        }
    }
    printf("%d\n", count);
}

/* Each bookmark is followed by a mark. Chunks end before, between or after it and its uses. */
static void with_bookmarks(void)
{
    gt_clock_start();
    REQUIRE(!gt_writer_open("t.gtrace", 0, UINT64_MAX));
    for (int round = 0; round < 4; round++) {
        put_pairs(100);
        const uint64_t bookmark = gt_writer_put_bookmark();
        gt_writer_put_event(&(struct gt_event){ .type = GT_MARK }, 0);
        put_pairs(100);
        if (round == 1 || round == 2)
            gt_writer_flush();
        gt_writer_put_event(
            &(struct gt_event){ .type = GT_RESET, .flags = GT_LAST, .parent = bookmark }, 0);
        gt_writer_put_record(GT_REC_SAMPLE, (uint64_t[]){ 0, bookmark }, 2, NULL, 0);
    }
}

#define BATON_STEPS 30000

static _Atomic uint64_t baton;

static void *carry_the_baton(void *turn)
{
    static const char text[2 * GT_BUFFER_BYTES];
    for (uint64_t step = *(int *)turn; step < BATON_STEPS; step += 2) {
        for (int spins = 0; atomic_load_explicit(&baton, memory_order_acquire) != step; spins++) {
            if (spins > 100)
                sched_yield();
        }
        /* A record goes to another buffer than a leased event does, and so tests the merge too. */
        gt_writer_put_record(GT_REC_NOTE, (uint64_t[]){ 0, 2 * step }, 2, text,
                             step % 1000 ? 0 : sizeof text);
        gt_writer_put_event(&(struct gt_event){ .type = GT_MARK, .bytes = 2 * step + 1 }, 0);
        atomic_store_explicit(&baton, step + 1, memory_order_release);
        if (step % 100 < 2)
            gt_writer_put_bookmark();
    }
    return NULL;
}

/* Two threads take turns, with no lock, to put items that count up. Prints how many there are. */
static void in_turns(void)
{
    open_trace();
    const pthread_t thread = start_thread(carry_the_baton, &(int){ 1 });
    carry_the_baton(&(int){ 0 });
    pthread_join(thread, NULL);
    gt_writer_finish();
    printf("%d\n", 2 * BATON_STEPS);
}

MAIN(SCENARIO(from_many_threads), SCENARIO(in_turns), SCENARIO(past_an_unfilled_slot),
     SCENARIO(beside_a_parked_thread), SCENARIO(with_long_records), SCENARIO(with_bookmarks))
