#include "decoder/runs.h"

void gt_runs_add(struct gt_runs *runs, const struct gt_replay *replay)
{
    const struct gt_process *const process = &replay->model->process;
    const uint64_t id = gt_reader_status(replay->reader)->run_id;
    *gt_table_slot(&runs->ids, id) = runs;
    /* Where no launcher named the run, a rank that comes twice gives a second run away. A rank's
     * helper processes inherit its number, and are told from it by their parent. */
    if (id || process->rank < 0)
        return;
    uint64_t *const first =
        gt_table_ensure(&runs->ranks, (uint64_t)process->rank, 2 * sizeof *first);
    if (!first[0]) {
        first[0] = process->pid;
        first[1] = process->parent_pid;
    } else if (process->parent_pid != first[0] && process->pid != first[1]) {
        runs->repeats_a_rank = true;
    }
}

const char *gt_runs_mixture(const struct gt_runs *runs)
{
    if (runs->ids.used > 1)
        return gt_keepf("these traces come from %zu different runs", runs->ids.used);
    return runs->repeats_a_rank
               ? "a rank appears twice, so these traces seem to come from different runs"
               : NULL;
}

void gt_runs_release(struct gt_runs *runs)
{
    gt_table_clear(&runs->ids, NULL);
    gt_table_clear(&runs->ranks, free);
}
