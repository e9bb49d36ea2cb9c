#include "preload/stack/guess.h"

__thread struct gt_guesser gt_guesser;
_Alignas(64) _Atomic uint64_t gt_guesses[1U << (GT_GUESS_LINE_BITS + GT_GUESS_COLUMN_BITS)];
