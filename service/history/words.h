/* How a change between two runs is put to people, by the gate and by notices. */
#pragma once

#include "model/trend.h"

/* "one task holds 46% of the data, against 21%", by the measure that `worsening` rests on. */
const char *change_in_words(Worsening worsening, const Reading *before, const Reading *after, Arena *arena);
