/* Key counts as users hand them in, and the tables that keep them from day to day. Lists lie in the caller's arena. */
#pragma once

#include "base/source.h"
#include "model/dialect.h"
#include "model/drift.h"
#include "model/snapshot.h"
#include "service/service.h"

/* A file, a folder that Spark wrote, or "-" for standard input. Errors start with the path. */
Counts *hot_keys_read_path(const char *path, const Limits *limits, GError **error);

/* What a list of counts cannot say of itself. */
typedef struct {
    const char *const *key_types; /* one for each key column, or none; ends with NULL */
    int64_t rows;                 /* of the whole table; -1 if not given */
    Dialect dialect;
    bool redefine; /* see hot_keys_store */
} CountsNotes;

typedef struct {
    PlanSummary summary;
    int64_t previous_version;
    Load predicted, old_plan; /* on the new counts: of the plan as it is now, and as it was */
} RefreshedPlan;

typedef struct {
    Counts *counts; /* its arena holds all the rest */
    Snapshot snapshot;
    Names plan_names;         /* that use the table */
    const Drift *drift;       /* NULL for a loaded snapshot whose predecessor is not kept */
    RefreshedPlan *refreshed; /* from hot_keys_post, one for each of `plan_names` */
} HotKeyTable;

void hot_key_table_free(HotKeyTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HotKeyTable, hot_key_table_free)

/* The daily refresh: stores a snapshot and replans all that use the table, or else changes nothing. Unless told to
 * `redefine` the table, it refuses counts of other columns, and counts of no key where there were some.
 * Takes the counts over, and opens its own transactions. */
HotKeyTable *hot_keys_store(const Service *service, const char *name, Counts *counts, bool redefine, GError **error);
/* The same for counts that are still to be read. */
HotKeyTable *hot_keys_post(const Service *service, const char *name, Source *source, const CountsNotes *notes,
                           GError **error);
/* Version 0 is the newest. */
HotKeyTable *hot_keys_load(const Service *service, const char *name, int64_t version, GError **error);
/* The snapshots of one table, newest first; or, if `name` is NULL, the newest of each table. */
bool hot_keys_list(const Service *service, const char *name, int64_t offset, int64_t limit, Arena *arena,
                   Snapshots *snapshots, GError **error);
/* ERROR_CONFLICT while a plan uses the table. */
bool hot_keys_delete(const Service *service, const char *name, GError **error);
