/* Reads key counts: any table of key columns and a count, or the full JSON form.
 * Memory is bounded by the head, whatever the number of keys. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "model/counts.h"

Counts *counts_read(Source *raw, const Limits *limits, GError **error);
