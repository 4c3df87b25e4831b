/* The snapshots of hot-key tables. As with all queries, check the transaction before trusting an empty result. */
#pragma once

#include "model/counts.h"
#include "model/snapshot.h"
#include "storage/database.h"

/* Takes the table, version and time from `snapshot`, and fills in the rest of it. */
void snapshot_add(Transaction *transaction, Snapshot *snapshot, const Counts *counts);
/* Version 0 is the newest. Reads at most `head_limit` keys, and leaves the rest to the tail.
 * *counts is NULL if there is no such snapshot; otherwise its arena holds the text of `snapshot`. */
bool snapshot_load(Transaction *transaction, const char *table, int64_t version, size_t head_limit, Counts **counts,
                   Snapshot *snapshot, GError **error);
/* Those of one table, newest first; or, if `table` is NULL, the newest of each. */
Snapshots snapshots_list(Transaction *transaction, const char *table, int64_t offset, int64_t limit, Arena *arena);
/* The versions taken nearest to a span of time, the nearest first. Returns how many. */
size_t snapshots_nearest(Transaction *transaction, const char *table, int64_t from_ms, int64_t to_ms, size_t most,
                         int64_t *versions);
int64_t snapshots_delete(Transaction *transaction, const char *table);
