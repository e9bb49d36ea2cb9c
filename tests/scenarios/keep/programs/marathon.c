/* Programs that run for long enough that their traces get checkpoints and roll. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <malloc.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tests/scenarios/keep/programs/tally.h"
#include "tests/scenarios/safety/programs/scenario.h"
#include "tests/sim/sim.h"

#define HELD_BLOCKS 64

static CUcontext context;
static CUfunction kernel;
static struct marathon_tally *tally;
static atomic_long writes_until_kill, most_bytes, last_unwritten_bytes, rolls;
static atomic_int own_fd;
static atomic_bool holds_next_roll, is_roll_held, closes_next_open, measures_unwritten;

static long size_of(const char *path)
{
    struct stat file;
    return stat(path, &file) ? 0 : file.st_size;
}

static bool is_on_thread(const char *wanted)
{
    char name[16];
    prctl(PR_GET_NAME, name);
    return !strcmp(name, wanted);
}

static bool is_time_to_die(void)
{
    return is_on_thread("gputrace-keep") && !--writes_until_kill;
}

/* Acts as if the program had closed every descriptor, and opened a file, just after this call. */
int open(const char *path, int flags, ...)
{
    const int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0644);
    if (fd >= 0 && strstr(path, ".gtrace") && atomic_exchange(&closes_next_open, false)) {
        closefrom(3);
        const int own = (int)syscall(SYS_openat, AT_FDCWD, "own", O_RDWR | O_CREAT, 0600);
        REQUIRE(dup2(own, fd) == fd);
        own_fd = fd;
    }
    return fd;
}

ssize_t pwrite(int fd, const void *data, size_t size_bytes, off_t offset)
{
    while (holds_next_roll && is_on_thread("gputrace-keep") && !access("t.gtrace.next", F_OK)) {
        is_roll_held = true;
        usleep(1000);
    }
    const bool dies = is_time_to_die();
    /* A header is rewritten within one page, which a kill cannot tear. */
    const ssize_t count =
        syscall(SYS_pwrite64, fd, data, dies && offset ? size_bytes / 2 : size_bytes, offset);
    if (dies)
        kill(getpid(), SIGKILL);
    return count;
}

/* How much of the file has no place on the disk yet, or -1 if the file system does not say. */
static long unwritten_bytes(const char *path)
{
    enum { EXTENTS = 256 };
    struct fiemap *const map = calloc(1, sizeof *map + EXTENTS * sizeof *map->fm_extents);
    *map = (struct fiemap){ .fm_length = FIEMAP_MAX_OFFSET, .fm_extent_count = EXTENTS };
    const int fd = open(path, O_RDONLY);
    long bytes = ioctl(fd, FS_IOC_FIEMAP, map) ? -1 : 0;
    for (unsigned i = 0; i < map->fm_mapped_extents; i++) {
        if (map->fm_extents[i].fe_flags & FIEMAP_EXTENT_DELALLOC)
            bytes += (long)map->fm_extents[i].fe_length;
    }
    close(fd);
    free(map);
    return bytes;
}

/* The trace and the file that replaces it are at their largest now. */
int rename(const char *from, const char *to)
{
    if (measures_unwritten)
        last_unwritten_bytes = unwritten_bytes(from);
    const long bytes = size_of(from) + size_of(to);
    most_bytes = bytes > most_bytes ? bytes : most_bytes;
    if (is_time_to_die())
        kill(getpid(), SIGKILL);
    const int result = (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
    rolls += !result;
    if (is_time_to_die())
        kill(getpid(), SIGKILL);
    return result;
}

/* Each thread has a function of its own, so that the trace tells their blocks apart. */
#define DEFINE_ALLOCATOR(name) \
    OWN_FRAME static CUdeviceptr name(size_t bytes) \
    { \
        CUdeviceptr block; \
        CUDA(cuMemAlloc(&block, bytes)); \
        return block; \
    }
DEFINE_ALLOCATOR(thread_0)
DEFINE_ALLOCATOR(thread_1)
DEFINE_ALLOCATOR(thread_2)

static void *work(void *argument)
{
    static CUdeviceptr (*const allocators[])(size_t) = { thread_0, thread_1, thread_2 };
    const long index = (long)argument;
    __auto_type own = &tally->threads[index];
    CUDA(cuCtxSetCurrent(context));
    CUdeviceptr held[HELD_BLOCKS] = { 0 };
    for (unsigned seed = (unsigned)index;; own->calls++) {
        CUdeviceptr *const block = &held[rand_r(&seed) % HELD_BLOCKS];
        if (own->calls % 16 == 0) {
            launch(kernel, NULL);
            own->launches++;
        } else if (*block) {
            CUDA(cuMemFree(*block));
            *block = 0;
            own->frees++;
        } else {
            *block = allocators[index](1 + rand_r(&seed) % 60000);
            own->allocations++;
        }
    }
    return NULL;
}

static void start_working(void)
{
    const int fd = open("tally", O_RDWR | O_CREAT | O_TRUNC, 0600);
    REQUIRE(!ftruncate(fd, sizeof *tally));
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    context = start_cuda();
    kernel = load_kernel();
    for (long i = 0; i < MARATHON_THREADS; i++)
        start_thread(work, (void *)i);
}

/* CALLS: it is killed when its first thread has made that many since the first roll. */
static void killed_after_calls(void)
{
    start_working();
    while (!rolls)
        usleep(200);
    const uint64_t goal = tally->threads[0].calls + (uint64_t)number_argument(0);
    while (tally->threads[0].calls < goal)
        usleep(200);
    raise(SIGKILL);
}

/* WRITES: it is killed in that write or rename of a checkpoint or a roll, counting from 1. */
static void killed_in_write(void)
{
    writes_until_kill = number_argument(0);
    start_working();
    while (pause())
        continue;
}

/* ROLLS: it exits while its threads are at work and the next roll is under way. */
static void exits_while_rolling(void)
{
    start_working();
    while (rolls < number_argument(0) || (!size_of("t.gtrace.next") && rolls <= number_argument(0)))
        usleep(20);
    _exit(0);
}

/* Sizes that vary this much make each pair of events take about ten bytes. */
static void churn_until_rolled(long count)
{
    unsigned seed = 1;
    for (const long goal = rolls + count; rolls < goal;)
        CUDA(cuMemFree(take_block(1 + rand_r(&seed) % 60000)));
}

/* ROLLS: prints the most that its files took together. */
static void leaks_then_rolls(void)
{
    start_cuda();
    leak();
    churn_until_rolled(number_argument(0));
    printf("%ld\n", most_bytes);
}

/* BLOCKS: it holds that many to its end, and prints their bytes. */
static void hoards(void)
{
    start_cuda();
    unsigned seed = 1;
    long total = 0;
    for (long i = 0, bytes; i < number_argument(0); i++, total += bytes)
        take_block(bytes = 1 + rand_r(&seed) % 250);
    churn_until_rolled(2);
    printf("%ld\n", total);
}

static void *free_on_thread(void *block)
{
    CUDA(cuCtxSetCurrent(context));
    return (void *)(intptr_t)cuMemFree((CUdeviceptr)block);
}

/* RESULT: a free waits in the driver while the trace rolls past it, and then gives that result. */
static void rolls_past_a_free(void)
{
    context = start_cuda();
    const CUdeviceptr block = take_block(LEAK_BYTES);
    sim_block_next("cuMemFree");
    const pthread_t thread = start_thread(free_on_thread, (void *)block);
    sim_wait_until_held();
    churn_until_rolled(2);
    if (number_argument(0))
        sim_fail_next("cuMemFree", (int)number_argument(0));
    sim_release();
    pthread_join(thread, NULL);
    churn_until_rolled(2);
}

static long heap_kib(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd) / 1024;
}

/* STEPS: prints the most that the heap held in the first fifth of them, and in the rest. */
static void names_its_steps(void)
{
    start_cuda();
    nvtxRangePushA("the whole job");
    const long steps = number_argument(0);
    long most_kib[2] = { 0 };
    for (long step = 0; step < steps; step++) {
        char name[32];
        snprintf(name, sizeof name, "step %ld", step);
        nvtxRangePushA(name);
        if (step % 10000 == 0) {
            long *const most = &most_kib[step >= steps / 5];
            *most = heap_kib() > *most ? heap_kib() : *most;
            nvtxRangePushA("now and then");
            CUDA(cuMemFree(take_block(1)));
            nvtxRangePop();
        }
        nvtxRangePop();
    }
    printf("%ld %ld\n", most_kib[0], most_kib[1]);
}

/* COMMAND: runs it between rolls, as a user or a tidy program might. */
static void meddles(void)
{
    start_cuda();
    leak();
    churn_until_rolled(1);
    unsetenv("LD_PRELOAD");
    REQUIRE(!system(arguments[0])); /* NOLINT(cert-env33-c) */
    closefrom(3);
    churn_until_rolled(2);
}

static void start_and_hold_a_roll(void)
{
    start_cuda();
    leak();
    holds_next_roll = true;
    while (!is_roll_held)
        churn(1);
}

/* PAIRS: it makes that many while a roll stands still, as one does for a very large checkpoint. */
static void outruns_a_roll(void)
{
    start_and_hold_a_roll();
    churn(number_argument(0));
    holds_next_roll = false;
    churn_until_rolled(1);
}

static void fails_to_exec_in_a_roll(void)
{
    start_and_hold_a_roll();
    execl("/no/such/program", "program", NULL);
    holds_next_roll = false;
    churn_until_rolled(1);
}

/* FILE: closes every descriptor just as the recorder has opened the "trace" or the "next" file. */
static void closes_what_was_just_opened(void)
{
    start_cuda();
    leak();
    closes_next_open = true;
    if (!strcmp(arguments[0], "trace"))
        closefrom(3);
    while (closes_next_open)
        churn(1);
    /* It goes on until the trace has rolled, but ends even if it can no longer be written. */
    for (int i = 0; i < 200 && (i < 10 || !rolls); i++)
        churn(100000);
    struct stat own;
    REQUIRE(!fstat(own_fd, &own) && own.st_size == 0 && (own.st_mode & 0777) == 0600);
}

/* Prints how much of the new file was still to be sent to the disk when it replaced the trace. */
static void rolls_once(void)
{
    start_cuda();
    measures_unwritten = true;
    churn_until_rolled(1);
    printf("%ld\n", last_unwritten_bytes);
}

MAIN(SCENARIO(killed_after_calls), SCENARIO(killed_in_write), SCENARIO(exits_while_rolling),
     SCENARIO(leaks_then_rolls), SCENARIO(hoards), SCENARIO(rolls_past_a_free),
     SCENARIO(names_its_steps), SCENARIO(meddles), SCENARIO(outruns_a_roll),
     SCENARIO(fails_to_exec_in_a_roll), SCENARIO(closes_what_was_just_opened), SCENARIO(rolls_once))
