#include "preload/reach/exit.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/checkpoint/thread.h"
#include "preload/intercept/call.h"
#include "preload/intercept/hook_macros.h"
#include "preload/intercept/real_dlsym.h"
#include "preload/reach/scan.h"
#include "preload/runtime/settings.h"
#include "trace/write/fork.h"

#define SEARCH_MS 5000
#define WRITING_MS 2000

typedef int main_function(int argc, char **argv, char **envp);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

static main_function *program_main;
static __typeof__(exit) *_Atomic next_exit;
static uintptr_t main_thread;
static atomic_bool has_searched;

static void take_census(struct gt_model *model, void *scan)
{
    gt_scan_take_census(scan, model);
    munmap(scan, sizeof(struct gt_scan));
}

/*
 * The exiting thread may be in a signal handler, or hold any lock. So it only notes what no other
 * thread can learn, without calling malloc, and the keeper's thread does the rest.
 */
static void search(uintptr_t stack_pointer, bool is_late)
{
    struct gt_scan *const scan = mmap(NULL, sizeof *scan, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (scan == MAP_FAILED) {
        gt_writer_note(GT_NOTE_GENERAL, 0, "there was no memory for the search for pointers");
        return;
    }
    gt_scan_list_images(scan);
    /* Python keeps an address as digits of 30 bits, which no search for words would find. */
    if (scan->has_python) {
        munmap(scan, sizeof *scan);
        return;
    }
    scan->deadline_ns = gt_clock_now_ns() + SEARCH_MS * 1000000ULL;
    scan->exit.tid = gt_call_tid();
    scan->exit.thread = (uintptr_t)pthread_self();
    scan->exit.main_thread = main_thread;
    scan->exit.stack_pointer = stack_pointer;
    scan->exit.is_late = is_late;
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        scan->exit.key_values[key] = (uintptr_t)pthread_getspecific(key);
    if (!gt_checkpoints_lend_model(take_census, scan, SEARCH_MS + WRITING_MS))
        gt_writer_note(GT_NOTE_GENERAL, 0,
                       "the search for pointers did not finish, so it is not known which leaks "
                       "are still reachable");
}

__attribute__((noinline)) static void search_once(bool has_frames, bool is_late)
{
    if (!gt_session_finds_holders() || atomic_exchange(&has_searched, true))
        return;
    const int saved_errno = errno;
    gt_patience_end_call();
    search(has_frames ? (uintptr_t)__builtin_frame_address(0) : 0, is_late);
    errno = saved_errno;
}

/* The registers that the program's frames still need are saved here, where the search sees them. */
__attribute__((noinline)) static void search_with_frames(bool is_late)
{
    __builtin_unwind_init();
    search_once(true, is_late);
    __asm__ volatile(""); /* a tail call would take this frame away */
}

void gt_reach_search_late(void)
{
    search_with_frames(true);
}

/* It is looked up at start-up, since programs call exit in signal handlers. */
__attribute__((constructor)) static void resolve(void)
{
    next_exit = gt_dlsym(RTLD_NEXT, "exit");
}

GT_VISIBLE void exit(int status)
{
    search_with_frames(false);
    if (!next_exit)
        resolve();
    next_exit(status);
    __builtin_unreachable();
}

static int run_main(int argc, char **argv, char **envp)
{
    const int status = program_main(argc, argv, envp);
    search_once(false, false);
    return status;
}

/* When main returns, libc calls its own exit and not the hook above. */
GT_VISIBLE start_function start_program __asm__("__libc_start_main");

int start_program(main_function *main, int argc, char **argv, void *init, void *fini,
                  void *loader_fini, void *stack_end)
{
    const int saved_errno = errno;
    start_function *const next = gt_dlsym(RTLD_NEXT, "__libc_start_main");
    main_function *const chosen = gt_settings_read(false).finds_holders ? run_main : main;
    program_main = main;
    main_thread = (uintptr_t)pthread_self();
    errno = saved_errno;
    return next(chosen, argc, argv, init, fini, loader_fini, stack_end);
}

static void reset_in_child(void)
{
    has_searched = false;
    main_thread = (uintptr_t)pthread_self();
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
