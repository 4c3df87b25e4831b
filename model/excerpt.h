/* A long run is stored in sections, each a Run with some of the stages, and is read as an excerpt: a Run with the few
 * stages that its report shows, and with these sums over all of them. An excerpt is derived from the sections, and
 * holds only under the rules that made it. */
#pragma once

#include "model/report.h"

typedef struct {
    int64_t id, load;
} ListedStage;

/* The worst MAX_LISTED_STAGES of the stages that repeat one operator, by id. */
typedef struct {
    ListedStage *items;
    uint32_t count, capacity;
} StageList;

/* What the stages that repeat one operator add up to. */
typedef struct {
    Severity severity;
    int64_t occurrences, lost_ms;
    double peak_ratio;
    StageList stages;
} Repeats;

/* The repeats that one operator of one stage stands for. */
typedef struct {
    int64_t stage_id, attempt;
    uint32_t site; /* the operator's number among those that diagnosis looks at in the stage */
    Repeats repeats;
} Tally;

/* Over all of a run's stages. */
typedef struct {
    int64_t stages, input_rows, split_partitions;
    int64_t unjudged[UNJUDGED_REASON_COUNT];
    bool has_plans, aqe_enabled, skew_join_enabled; /* the last two for some stage with a plan */
} RunTotals;

struct Excerpt {
    const char *rules;
    RunTotals totals;
    Tally *tallies; /* by stage, then site */
    uint32_t tally_count;
    int64_t *query_counts; /* for each query: how many of the run's it stands for, which may be none */
};

void repeats_add(Repeats *sum, const Repeats *more, Arena *arena);
void run_totals_add(RunTotals *sum, const RunTotals *more);
int tally_compare(const void *a, const void *b);
/* The first of a stage's tallies, or NULL. */
const Tally *excerpt_find_tallies(const Excerpt *excerpt, const Stage *stage, uint32_t *count);

/* These three hold for any run, an excerpt or not. */
int64_t run_stage_total(const Run *run);
int64_t run_input_rows(const Run *run);
int64_t run_query_repeats(const Run *run, const Query *query);

/* One run with the stages and queries of all the parts, and the rest from the last. They are all excerpts, or none is.
 * It shares their memory. */
Run *runs_join(Run *const *parts, size_t count);
/* A run like `run`, with which it shares memory, of the stages that are `wanted` and their queries, and also of the
 * queries that are wanted if `wanted_queries` is not NULL. It is no excerpt. */
Run *run_select(const Run *run, const bool *wanted_stages, const bool *wanted_queries);
