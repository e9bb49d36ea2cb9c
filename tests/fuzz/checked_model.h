/* checked_model: the decoder's model, which aborts when items or accounts break a promise. */
#pragma once

#include "decoder/model/model.h"

#define INSIST(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
            abort(); \
        } \
    } while (0)

struct checked_model {
    struct gt_model *model;
    uint64_t next_seq, time_ns;
    bool has_seen_event;
    bool may_be_forged; /* a checkpoint may have given it a history that cannot have happened */
};

/* An item sink. */
bool checked_model_apply(void *checked, const struct gt_item *item);

/* Asks what the reports ask, checks the answers and destroys the model. */
void checked_model_finish(struct checked_model *checked);
