/* same_model: checks that a model which was restored from a checkpoint has lost nothing by it. */
#pragma once

#include "decoder/model/model.h"

/* Aborts unless the two models have the same state. */
void insist_on_same_state(struct gt_model *whole, struct gt_model *restored);

/*
 * Takes two cuts and some items from the input. One model gets all the items. The other is saved
 * and restored at each cut, and the two must agree from then on.
 */
void check_round_trips(struct gt_span in);
