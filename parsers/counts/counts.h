/* Reads key counts: any table of key columns and a count, or the full JSON form.
 * Memory is bounded by the head, whatever the number of keys. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "model/counts.h"
#include "model/dialect.h"

Counts *counts_read(Source *raw, const Limits *limits, GError **error);
/* The same, given what the file may not say. `all_rows`, of the counted table, only tells which keys are hot. */
Counts *counts_read_as(Source *raw, Dialect dialect, int64_t all_rows, const Limits *limits, GError **error);
