/* What the Spark plugin sends (docs/plugin-protocol.md): a part of its run, and what only it can see there. */
#pragma once

#include "model/counts.h"
#include "model/run.h"

enum { PLUGIN_PROTOCOL = 1, NO_METRIC = -1 };

/* X(constant, name): the changes to a query that the plugin may be unable to prove safe. */
#define MOVES(X) \
    X(SETTINGS, settings) \
    X(BROADCAST_LEFT, broadcast_left) \
    X(BROADCAST_RIGHT, broadcast_right) \
    X(SPREAD_NULLS, spread_nulls) \
    X(DISTINCT_RIGHT, distinct_right) \
    X(SALT_LEFT, salt_left) \
    X(SALT_RIGHT, salt_right) \
    X(SALT_BOTH, salt_both) \
    X(REBALANCE, rebalance)

typedef enum {
#define X(constant, name) MOVE_##constant,
    MOVES(X)
#undef X
        MOVE_COUNT,
} Move;

typedef struct {
    int64_t metric_id;
    int32_t partitions;
    bool in_place;         /* counted where it enters a join, with no shuffle of its own */
    bool before_aggregate; /* the rows are those that went into a partial aggregate */
    bool has_plain_keys;   /* of types that we can hash; otherwise the head is empty */
    Counts counts;         /* estimates, in the report's arena; the key columns have made-up names */
} CountedShuffle;

typedef enum { EXECUTION_RUNNING, EXECUTION_SUCCEEDED, EXECUTION_FAILED } ExecutionStatus;

/* A join or a write, in one execution. */
typedef struct {
    const char *fingerprint;
    int64_t execution_id;
    ExecutionStatus status;
    bool is_write;
    int64_t metric_id; /* of a join's output rows, or NO_METRIC */
    JoinType join_type;
    bool has_condition;
    const CountedShuffle *inputs[2]; /* NULL if not counted */
    const char *cannot[MOVE_COUNT];  /* why not; NULL if it can */
    const char *applied, *declined;  /* a revision, and a reason; each may be NULL */
} ReportedOperator;

typedef struct {
    Arena *arena; /* holds all but the run */
    Run *run;     /* only the stages of this report */
    int64_t sequence, time_ms;
    bool applies_cures;
    const char **warnings; /* of events that were lost */
    size_t warning_count;
    GHashTable *shuffles; /* CountedShuffle, by a pointer to its metric_id */
    ReportedOperator *operators;
    size_t operator_count;
} PluginReport;

void plugin_report_free(PluginReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PluginReport, plugin_report_free)

const CountedShuffle *plugin_report_shuffle(const PluginReport *report, int64_t metric_id); /* or NULL */

/* The type whose text the protocol uses for a key of this type: dates and timestamps travel as numbers. */
Type plugin_wire_type(Type type);
