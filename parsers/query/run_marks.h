/* The parts of a name that change from run to run: dates, times, run ids and a loop's counter. `q7` has none. */
#pragma once

#include "parsers/query/text.h"

/* Of the name's other words, whatever their case and whatever stands between them. The seed itself if it has none. */
uint64_t hash_without_run_marks(Slice name, uint64_t seed);
bool has_run_mark(Slice name);
bool is_only_run_mark(Slice name);
