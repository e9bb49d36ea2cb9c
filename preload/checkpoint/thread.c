#include "preload/checkpoint/thread.h"

#include <setjmp.h>

#include "decoder/base/session.h"
#include "preload/checkpoint/keeper.h"
#include "preload/intercept/call.h"
#include "trace/write/fork.h"
#include "trace/write/writer.h"

#define IDLE_MS 250

static struct gt_keeper keeper;
static jmp_buf out_of_memory;

static struct {
    gt_model_borrower *_Atomic borrow;
    void *context;
    _Atomic unsigned is_returned;
    atomic_bool is_offered; /* the thread is running */
} loan;

static void give_up(const char *reason)
{
    loan.is_offered = false;
    keeper.output->allowed_bytes = UINT64_MAX;
    if (!keeper.keep_bytes)
        return; /* readers will only be slower */
    gt_say("%s no longer rolls, and grows past GPUTRACE_KEEP: %s", gt_writer_path(), reason);
    gt_writer_note(GT_NOTE_GENERAL, 0, "the trace stopped rolling: %s", reason);
}

static void jump_out(void *unused)
{
    (void)unused;
    longjmp(out_of_memory, 1);
}

static void follow(void)
{
    struct gt_output *const output = keeper.output;
    while (gt_writer_is_on()) {
        const unsigned appends = output->appends;
        gt_model_borrower *const borrow = atomic_exchange(&loan.borrow, NULL);
        if (borrow) {
            gt_writer_flush();
            keeper.needs_model = true;
        }
        if (!gt_keeper_catch_up(&keeper)) {
            give_up("it cannot be read back");
            return;
        }
        if (borrow) {
            borrow(keeper.follower.model, loan.context);
            gt_wake(&loan.is_returned);
        }
        gt_wait_on(&output->appends, appends, IDLE_MS);
        if (output->appends == appends && gt_guest_is_alone())
            return;
    }
}

static void keep(void)
{
    struct gt_session *const session =
        gt_session_create(&(struct gt_handlers){ .out_of_memory = jump_out });
    /* The model may have been left half changed, so its memory is not freed. */
    if (!session || setjmp(out_of_memory)) {
        give_up("there is not enough memory");
        return;
    }
    gt_session_enter(session);
    follow();
    loan.is_offered = false;
    gt_keeper_release(&keeper);
    gt_session_destroy(session);
}

static void run(void)
{
    /* A program's own malloc may call CUDA, and such calls for us must not be recorded. */
    struct gt_call *const previous = gt_own_calls_begin();
    keep();
    /* If this thread is the last, the program's exit handlers run on it. */
    gt_own_calls_end(previous);
}

void gt_checkpoints_start(uint64_t keep_bytes)
{
    gt_keeper_init(&keeper, gt_writer_output(), keep_bytes);
    loan.is_offered = true;
    if (gt_guest_start_thread("gputrace-keep", run))
        give_up("no thread could be started");
}

bool gt_checkpoints_lend_model(gt_model_borrower *borrow, void *context, unsigned limit_ms)
{
    if (!loan.is_offered)
        return false;
    loan.context = context;
    loan.borrow = borrow;
    gt_wake(&keeper.output->appends);
    const uint64_t deadline_ns = gt_clock_now_ns() + limit_ms * 1000000ULL;
    while (!loan.is_returned && loan.is_offered && gt_clock_now_ns() < deadline_ns)
        gt_wait_on(&loan.is_returned, 0, IDLE_MS);
    return loan.is_returned;
}

void gt_checkpoints_pause(bool is_paused)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    gt_output_seal(gt_writer_output(), is_paused);
    gt_shield_lower(&shield);
}

static void reset_in_child(void)
{
    loan.borrow = NULL;
    loan.is_returned = 0;
    loan.is_offered = false;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
