#include "decoder/replay/following.h"

#include <sys/stat.h>

#include "decoder/model/checkpoint/checkpoint.h"
#include "trace/format/path.h"

#define MAX_BACKLOG_BYTES (16U << 20)

void gt_follow_begin(struct gt_replay *replay)
{
    replay->hides_progress = true;
    gt_replay_seek(replay, UINT64_MAX);
    gt_follow_step(replay);
}

void gt_follow_step(struct gt_replay *replay)
{
    const struct gt_reader_file *const file = gt_reader_file(replay->reader);
    const bool was_running = gt_path_is_locked(file->path) || gt_path_is_locked(file->live_path);
    gt_replay_run(replay, was_running ? GT_READ_PACKED : GT_READ_ALL);
    if (was_running && !gt_reader_status(replay->reader)->is_running)
        gt_replay_run(replay, GT_READ_ALL);
}

bool gt_follow_has_new_file(const struct gt_replay *replay)
{
    struct stat named, ours;
    return !stat(replay->path, &named) && !fstat(gt_reader_file(replay->reader)->fd, &ours) &&
           named.st_ino != ours.st_ino;
}

bool gt_follow_is_far_behind(const struct gt_replay *replay)
{
    struct stat ours;
    return !fstat(gt_reader_file(replay->reader)->fd, &ours) &&
           (uint64_t)ours.st_size >
               gt_reader_status(replay->reader)->file_bytes + MAX_BACKLOG_BYTES;
}
