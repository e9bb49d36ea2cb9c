/* exhaustion: who held a device's memory when a request for more failed, and why it failed. */
#pragma once

#include "decoder/analysis/beneath.h"
#include "decoder/analysis/composition.h"
#include "decoder/analysis/growth.h"
#include "decoder/analysis/retainers.h"
#include "decoder/replay/replay.h"

/* Another traced process on the same GPU, as it was at the moment of the failure. */
struct gt_neighbour {
    const char *label, *path;
    bool is_parent, uses_rmm;
    uint64_t pid, held_bytes;
    uint64_t tensor_bytes, reserved_bytes; /* the second is 0 without an allocator of tensors */
    const char *site;                      /* that held most, or NULL */
};

enum gt_blame {
    GT_BLAME_REQUEST, /* it is larger than the device */
    GT_BLAME_GROWTH,
    GT_BLAME_OTHER_PROCESSES,
    GT_BLAME_DRIVER, /* contexts, modules and graphs, for which nobody calls an allocator */
    GT_BLAME_CACHE,
    GT_BLAME_FRAGMENTATION,
    GT_BLAME_LIMIT,
    GT_BLAME_USE,
    GT_BLAME_UNKNOWN, /* by all that the trace shows, there was room */
};

struct gt_exhaustion {
    struct gt_event request;
    bool is_on_host;
    bool is_in_rmm; /* the allocator that matters here is RMM's pool */
    uint64_t wall_ns, pid, parent_pid;
    const char *label, *path, *host, *uuid;
    enum gt_blame blame;
    struct gt_shortage shortage;

    enum gt_sharing sharing;
    uint64_t total_bytes;  /* of the device; 0 if unknown, like those below */
    uint64_t held_bytes;   /* by the lines in `memory` */
    uint64_t cached_bytes; /* free inside the allocator's segments and CUDA's pools */
    uint64_t driver_bytes, other_bytes;
    bool is_device_wide; /* driver_bytes includes other processes, which could not be told apart */
    gt_holders memory, objects; /* by line, largest first */
    gt_library_parts beneath;   /* the first line of `memory`, if that stands out */
    struct gt_composition composition;
    struct gt_retention retention; /* of the lines in `memory` */
    GT_LIST(struct gt_neighbour) neighbours;
};

/* Whether the process exited with an error, crashed or was killed. */
bool gt_ended_badly(const struct gt_replay *replay);

/* Whether the last failure was never recovered from, in a process that then did not end well. */
bool gt_died_for_lack_of_memory(const struct gt_replay *replay);

/* The model must have a failure. `growths` may be empty. */
struct gt_exhaustion *gt_exhaustion_create(const struct gt_replay *replay,
                                           const gt_growths *growths);
void gt_exhaustion_destroy(struct gt_exhaustion *exhaustion);

/*
 * Reads the other traces up to the moment of the failure, and adds those that held that GPU. It
 * adds a note for each that used the GPU, but has since dropped the events of that moment.
 */
void gt_exhaustion_find_neighbours(struct gt_exhaustion *exhaustion, const gt_texts *traces,
                                   gt_texts *notes);

/* Returns the word that JSON uses for it. */
const char *gt_blame_word(enum gt_blame blame);
