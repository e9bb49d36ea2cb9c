#include "preload/runtime/session.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cupti/client.h"
#include "preload/checkpoint/thread.h"
#include "preload/intercept/driver.h"
#include "preload/intercept/unhooked_calls.h"
#include "preload/nvtx/nvtx.h"
#include "preload/reach/exit.h"
#include "preload/runtime/command.h"
#include "preload/runtime/settings.h"
#include "preload/sample/sampler.h"
#include "preload/stack/stack.h"
#include "trace/format/path.h"
#include "trace/write/fork.h"
#include "trace/write/guest.h"
#include "trace/write/intern.h"
#include "trace/write/loaded.h"

atomic_bool gt_session_is_under_way;
atomic_uint gt_session_milestones;

GT_DEFINE_MUTEX(lock); /* its holder must not call into the dynamic loader */
static struct {
    atomic_bool has_started, has_attached, is_exiting, has_exited;
    bool is_set_up, has_begun, is_forked, is_quiet, takes_tensors;
    bool cuda_was_inherited; /* a forked child of a process that had initialised CUDA */
    _Atomic pid_t pid;       /* 0 until the trace is open */
    pid_t own_pid;           /* set at start-up and by fork, but not by vfork */
    _Atomic unsigned ending; /* the latest phase << 8 | the exit status */
    struct gt_settings settings;
    uint64_t wall_ns;
    char *path; /* of the trace that is to be created */
    char first_folder[PATH_MAX];
} self;

static void put_process(uint64_t wall_ns, const struct gt_settings *settings)
{
    struct utsname system = { 0 };
    uname(&system);
    const uint64_t fields[GT_PROCESS_FIELDS] = {
        (uint64_t)getpid(),
        (uint64_t)getppid(),
        wall_ns,
        settings->rank_plus_1,
        gt_intern_string(system.nodename),
        gt_intern_string(gt_command_program()),
        self.is_forked,
    };
    size_t command_bytes;
    char *const command = gt_command_read(settings->command, &command_bytes);
    gt_writer_put_record(GT_REC_PROCESS, fields, GT_PROCESS_FIELDS, command, command_bytes);
    free(command);
}

static void put_phase(unsigned ending)
{
    const enum gt_phase phase = ending >> 8;
    gt_writer_put_record(GT_REC_PHASE, (uint64_t[]){ phase, gt_clock_now_ns(), (uint8_t)ending },
                         GT_PHASE_FIELDS, NULL, 0);
    gt_checkpoints_pause(phase >= GT_EXITED);
    /* After exec the live file stays: the call may fail, and other threads run until then. */
    if (phase == GT_REPLACED)
        gt_writer_flush();
    else if (phase == GT_EXITED || phase == GT_QUIT)
        gt_writer_finish();
}

/*
 * Writes a phase that began before the trace was opened, as when an exit handler makes the first
 * CUDA call. It loops because the phase can change meanwhile, if an exec fails.
 */
static void put_earlier_phase(void)
{
    for (unsigned written = 0, ending; (ending = self.ending) != written; written = ending)
        put_phase(ending);
}

/*
 * Adds this trace to the list that `gputrace run` reads; an empty entry means that it could not be
 * created. The id lets `run` find the trace even if a later process renames it.
 */
static void add_to_run_list(const char *list_path, bool has_trace)
{
    const int fd = list_path ? open(list_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (fd >= 0) {
        if (has_trace)
            dprintf(fd, "%" PRIx64 " %s%c", gt_writer_trace_id(), gt_writer_path(), 0);
        else
            dprintf(fd, "%c", 0);
        close(fd);
    }
}

/* The writer's thread runs this, because the disk and stderr can both block. */
static void create_files(void)
{
    gt_settings_read(true);
    const struct gt_settings *const settings = &self.settings;
    const int err = self.path && gt_writer_is_on()
                        ? gt_writer_create_files(self.path, settings->run_id)
                        : -ENOMEM;
    if (err)
        gt_say("cannot create %s: %s; the program runs untraced (set GPUTRACE_OUTPUT to a writable "
               "file)",
               self.path ? self.path : settings->output,
               err == -ESPIPE ? "not a regular file" : strerror(-err));
    else
        gt_checkpoints_start(settings->keep_bytes);
    /* A failure is listed too, so that the run is not judged on its other processes alone. */
    add_to_run_list(settings->run_list, !err);
}

static void begin_trace(void)
{
    self.wall_ns = gt_clock_start();
    free(self.path);
    self.path = gt_path_expand(self.settings.output, self.first_folder, gt_command_program());
    if (self.path)
        gt_writer_begin(self.settings.max_bytes);
}

static void put_first_items(void)
{
    self.takes_tensors = self.settings.takes_tensors;
    put_process(self.wall_ns, &self.settings);
    if (!self.takes_tensors)
        gt_writer_put_record(GT_REC_NOTE, (uint64_t[]){ GT_NOTE_TENSORS_OFF }, 1, NULL, 0);
    self.is_quiet = self.settings.is_quiet;
    self.pid = self.own_pid = getpid();
    put_earlier_phase();
}

static void print_next_command(void)
{
    const char *path = gt_writer_path();
    char *const folder = getcwd(NULL, 0);
    const size_t length = strlen(self.first_folder);
    if (folder && !strcmp(folder, self.first_folder) && !strncmp(path, folder, length) &&
        path[length] == '/' && path[length + 1] != '-')
        path += length + 1;
    free(folder);
    char *const quoted = gt_path_quoted(path);
    if (quoted)
        gt_say("trace written; for the report, run: gputrace leaks %s", quoted);
    free(quoted);
}

static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    self.has_exited = true;
    /*
     * exit was called inside a CUDA call, probably by a signal handler. The CUDA calls of the exit
     * handlers then looked like nested calls, and were not recorded.
     */
    if (self.pid == getpid() && (gt_thread.driver_call || gt_thread.runtime_call))
        gt_call_put_blind_spot("calls made after exit interrupted a CUDA call", true);
    gt_session_enter_phase(GT_EXITED, status);
    if (self.pid != getpid() || !gt_writer_is_on() || !gt_writer_has_files())
        return;
    if (gt_writer_is_gone())
        gt_say("the trace %s is no longer there: it or its folder was deleted or moved while the "
               "program ran",
               gt_writer_path());
    else if (!self.is_quiet)
        print_next_command();
}

static void before_cuda_shuts_down(void)
{
    if (self.pid != getpid())
        return;
    gt_reach_search_late();
    const int saved_errno = errno;
    struct gt_call *const previous = gt_own_calls_begin();
    gt_patience_end_call();
    gt_sampler_stop();
    gt_cupti_flush(true);
    gt_own_calls_end(previous);
    if (!atomic_exchange(&self.is_exiting, true))
        gt_session_enter_phase(GT_EXITING, 0);
    errno = saved_errno;
}

static void in_parent(void)
{
    gt_loaded_after_fork(false);
}

static void in_child(void)
{
    const int saved_errno = errno;
    gt_loaded_after_fork(true);
    self.is_forked = true;
    self.cuda_was_inherited |= self.has_attached;
    gt_session_is_under_way = false;
    self.has_started = self.has_begun = false;
    self.pid = 0;
    self.own_pid = getpid();
    if (!self.has_exited)
        self.ending = 0;
    gt_fork_run_handlers();
    errno = saved_errno;
}

__attribute__((constructor)) static void set_up(void)
{
    if (self.is_set_up)
        return;
    self.is_set_up = true;
    self.own_pid = getpid();
    const int saved_errno = errno;
    if (!getcwd(self.first_folder, sizeof self.first_folder))
        *self.first_folder = '\0';
    gt_guest_remember_stderr();
    gt_nvtx_claim();
    pthread_atfork(gt_loaded_before_fork, in_parent, in_child);
    /* Because it is registered this early, it runs after every library's destructors. */
    on_exit(after_exit_handlers, NULL);
    errno = saved_errno;
}

bool gt_session_start(void)
{
    if (self.has_started)
        return gt_writer_is_on();
    set_up();
    gt_stack_prepare(gt_settings_read(false).stack_depth);

    struct gt_shield shield;
    gt_shield_raise(&shield);
    gt_lock(&lock);
    const bool is_first = !self.has_begun;
    if (is_first && !(self.settings = gt_settings_read(false)).is_left_out)
        begin_trace();
    self.has_begun = true;
    gt_unlock(&lock);

    if (!self.settings.is_left_out) {
        if (is_first)
            gt_writer_start_packing(create_files);
        gt_writer_await_files();
    }

    gt_lock(&lock);
    if (!self.has_started) {
        if (gt_writer_is_on())
            put_first_items();
        gt_nvtx_begin();
    }
    self.has_started = true;
    gt_unlock(&lock);
    gt_shield_lower(&shield);
    return gt_writer_is_on();
}

/*
 * Starts CUPTI and the sampler. Other threads do not wait for this to finish, since it may be
 * waiting for the loader's lock, which they may hold.
 */
static void attach(void)
{
    if (atomic_exchange(&self.has_attached, true) || self.has_exited)
        return;
    /* CUPTI and NVML have cancellation points, and start threads that inherit our signal mask. */
    struct gt_shield shield;
    gt_shield_raise(&shield);
    struct gt_call *const previous = gt_own_calls_begin();
    gt_driver_find();
    gt_unhooked_calls_start(gt_settings_read(false).cupti);
    gt_sampler_start();
    dlerror();
    gt_own_calls_end(previous);
    gt_shield_lower(&shield);
    gt_session_watch_for_exit(GT_AFTER_INIT);
}

bool gt_session_admit_early(bool has_returned, int result, enum gt_role role)
{
    /*
     * CUDA does not work in a child that was forked after cuInit. The releases made by its
     * inherited destructors are not worth a trace, so only an attempt to use CUDA opens one.
     */
    if (self.cuda_was_inherited && role != GT_ACQUIRES && role != GT_STARTS && !self.has_started)
        return false;
    if (!gt_session_start())
        return false;
    if (has_returned && !result) {
        attach();
        gt_session_is_under_way = true;
    }
    return true;
}

bool gt_session_takes_tensors(void)
{
    return gt_writer_is_on() && self.takes_tensors;
}

bool gt_session_finds_holders(void)
{
    return self.settings.finds_holders && self.pid == getpid() && gt_writer_is_on();
}

void gt_session_add_exit_handler(enum gt_milestone milestone)
{
    if (!(atomic_fetch_or(&gt_session_milestones, milestone) & milestone) && !self.is_exiting)
        atexit(before_cuda_shuts_down);
}

void gt_session_enter_phase(enum gt_phase phase, int status)
{
    if (self.own_pid != getpid())
        return;
    if (phase == GT_RUNNING && self.is_exiting)
        phase = GT_EXITING;
    const unsigned ending = phase << 8 | (uint8_t)status;
    self.ending = ending;
    if (self.pid)
        put_phase(ending);
}
