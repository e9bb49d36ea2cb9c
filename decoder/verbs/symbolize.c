#include "decoder/verbs/verbs.h"

const struct gt_verb gt_verb_symbolize = { .name = "symbolize", .summary = "", .help = "" };
