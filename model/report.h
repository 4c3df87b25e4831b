/* What diagnosis makes of a run. All memory lies in the report's arena or is borrowed from the run. */
#pragma once

#include "model/run.h"
#include "model/strategy.h"

/* The database holds these as numbers, so a new one goes last. */
typedef enum {
    CAUSE_JOIN,
    CAUSE_JOIN_EXPLOSION,
    CAUSE_AGGREGATE,
    CAUSE_WINDOW,
    CAUSE_WRITE,
    CAUSE_INPUT,
    CAUSE_SHUFFLE,
    CAUSE_SLOW_TASK, /* its `ratio` is near 1, and it comes and goes with timings */
    CAUSE_FEW_TASKS, /* its `ratio` is against the share that each task would have if there were enough of them */
    CAUSE_EXPLODE,
    CAUSE_COUNT,
} Cause;

typedef enum { UNIT_BYTES, UNIT_ROWS, UNIT_MS } Unit;

typedef enum { SLOW_NONE, SLOW_GC, SLOW_FETCH_WAIT, SLOW_HOST, SLOW_OUTPUT, SLOW_UNEXPLAINED } SlowReason;

typedef enum { SEVERITY_INFO, SEVERITY_LOW, SEVERITY_MEDIUM, SEVERITY_HIGH } Severity;

typedef enum {
    AQE_HANDLED,
    AQE_DISABLED,
    AQE_SKEW_JOIN_DISABLED,
    AQE_BELOW_THRESHOLD,
    AQE_NEEDS_EXTRA_SHUFFLE,
    AQE_TOO_COARSE,
    AQE_UNSUPPORTED_JOIN,
    AQE_UNSUPPORTED_SIDE,
    AQE_PLAN_SHAPE,
    AQE_INEXACT_STATISTICS,
    AQE_NOT_APPLICABLE,
    AQE_UNKNOWN,
    AQE_STATUS_COUNT,
} AqeStatus;

const char *cause_name(Cause cause);
bool cause_parse(const char *name, Cause *cause);
bool cause_is_join(Cause cause);
bool cause_multiplies(Cause cause); /* the hot task yields far more than it reads */
const char *unit_name(Unit unit);
const char *slow_reason_name(SlowReason reason); /* NULL for SLOW_NONE */
const char *severity_name(Severity severity);
bool severity_parse(const char *name, Severity *severity);
const char *aqe_status_name(AqeStatus status);

typedef struct {
    AqeStatus status;
    const char *why;
} AqeObstacle;

typedef struct {
    AqeStatus status;
    const char *why;
    AqeObstacle further[AQE_STATUS_COUNT]; /* what would remain once `status` is dealt with */
    uint32_t further_count;
    /* The numbers of Spark's test; all 0 where the rule does not apply. */
    int64_t partition_bytes, median_bytes, threshold_bytes, advisory_bytes;
    double factor;
    int64_t block_bytes;  /* the most that one mapper is likely to have put in the partition: no piece is smaller */
    bool median_is_bound; /* coalescing hides the median: it is at most `median_bytes` */
    int64_t split_partitions, pieces;
} AqeVerdict;

enum { MAX_ADVICE = 8, MAX_ADVICE_SETTINGS = 10, MAX_DEAD_ENDS = 6 };

typedef struct {
    SettingId id;
    const char *value;
} AdviceSetting;

typedef struct {
    const char *pyspark;
    const char *sql; /* a hint that does the same, or NULL */
} Snippet;

typedef struct {
    Strategy strategy;
    const char *why, *cost, *wrong_if;
    int64_t expected_task_ms; /* the longest task afterwards */
    AdviceSetting settings[MAX_ADVICE_SETTINGS];
    uint32_t setting_count;
    const Snippet *snippet; /* or NULL */
    bool needs_counts;      /* its code comes from a plan */
} Advice;

/* Whether it asks for a rewrite of the query, and neither it nor a plan has the code. It then promises no time. */
bool advice_lacks_code(const Advice *advice);

/* A usual remedy that would do nothing here. */
typedef struct {
    const char *remedy, *why;
} DeadEnd;

enum { MAX_LISTED_STAGES = 100, FORMER_IDS = 2 };

/* One input of the operator. Numbers are 0 where the log does not show them. */
typedef struct {
    InputKind input;
    const char *table;     /* NULL if unknown, or if the rows come from several */
    bool is_folder;        /* `table` is named after a path */
    bool is_stored_column; /* each key is its `column` of `table` as stored, so counting that table counts this input */
    const char *hot_key_table; /* where its counts belong: "payments.merchant_id"; NULL without keys */
    PlanKeys keys;             /* without salts */
    const PlanNode *exchange;  /* the shuffle that brings it; NULL if none does */
    int64_t bytes, rows;       /* shuffled, over all tasks */
    int64_t data_size;         /* uncompressed */
    int64_t tasks;             /* that wrote any of them */
    int64_t hot_bytes, hot_rows, typical_bytes, typical_rows;
    int64_t rows_before; /* read by the tasks before the hot one; places it among coalesced partitions */
} FindingSide;

typedef struct {
    const char *key_json, *key_text;
    Side side;
    int64_t rows;
    int64_t partition; /* -1 if it cannot be computed */
    bool in_hot_task;
} CulpritKey;

/* What key counts say of a finding. */
typedef struct {
    CulpritKey *keys; /* most rows first */
    uint32_t key_count;
    const char **key_types; /* one for each key column */
    uint32_t key_type_count;
    bool types_inferred;
    double explained;    /* the share of the hot task's rows that these keys account for; negative if unknown */
    const char *summary; /* a sentence for people */
    const char *warning; /* NULL if the counts explain the hot task */
} Culprit;

typedef struct Outcome Outcome; /* model/cure.h */

typedef struct {
    const char *id; /* 16 hex digits, the same for one operator of one query in every run; unique in its report */
    /* What release 0.1 may have called it; the second is usually NULL. Both are NULL in a run that it stored, where
     * `id` is still that release's. */
    const char *former_ids[FORMER_IDS];
    Where where;
    int64_t *stages; /* the ids of the stages in which it was skewed, rising; the worst MAX_LISTED_STAGES of them */
    uint32_t stage_count;
    const Stage *stage;
    const Task *task; /* the hot one */
    Cause cause;
    Severity severity;
    const char *title;    /* "inner join of payments and merchants on merchant_id" */
    const char *summary;  /* sentences for people */
    const char *evidence; /* the summary after its first sentence, which repeats the title */

    /* The measure in which the hot task stands out. */
    Unit unit;
    int64_t hot, typical, total;
    const Distribution *distribution;
    bool estimated; /* the hot task never finished, so `hot` is inferred */
    double ratio;
    /* The highest ratio, in bytes or rows and in any of its stages, of a task large enough to be skew; else 0. */
    double peak_ratio;
    int64_t hot_bytes, total_bytes; /* read by the hot task and by all, whatever the measure */

    int64_t task_ms, typical_task_ms;
    int64_t lost_ms;                    /* in `stage`, the worst of the repeats */
    int64_t occurrences, total_lost_ms; /* over all the stages that repeat this operator */

    const PlanNode *node; /* the operator; NULL if unknown */
    JoinType join_type;
    bool has_condition;     /* the join has more in its ON clause, which is not kept: it may hold literals */
    Side side;              /* SIDE_NONE unless it is a join and the log shows its sides */
    FindingSide sides[2];   /* an operator with one input has only the left */
    int64_t partitions;     /* of the shuffle's hash; 0 if unknown */
    int64_t partition;      /* the hot task's hash bucket; -1 if AQE regrouped them or it is unknown */
    bool partial_aggregate; /* the shuffled rows are partial results, not input rows */
    bool null_keys;
    bool salted;         /* the shuffle hashes a salt besides the keys, so a key's bucket is not its own hash */
    bool salted_by_plan; /* by our code */
    SlowReason slow_reason;

    AqeVerdict aqe;
    Advice *advice; /* best first */
    uint32_t advice_count;
    DeadEnd *dead_ends;
    uint32_t dead_end_count;
    const Culprit *culprit; /* NULL until counts are known */
    const Outcome *outcome; /* what the plugin did about it; NULL in a run without the plugin */
} Finding;

typedef enum {
    UNJUDGED_COALESCED, /* AQE packed its partitions into so few tasks that a hot one may lie unseen */
    UNJUDGED_NO_PLAN,   /* the log lacks the plan that it ran, and its tasks alone do not show that all is well */
    UNJUDGED_REASON_COUNT,
} UnjudgedReason;

const char *unjudged_reason_name(UnjudgedReason reason);

/* A stage that was large enough for skew, and of which the log cannot tell. */
typedef struct {
    const Stage *stage;
    UnjudgedReason reason;
    const char *id; /* of its operator, which is among the even ones or the findings; NULL if it has none */
} Unjudged;

typedef struct {
    Arena *arena;
    const Run *run;  /* borrowed */
    const char *job; /* the application's name until someone sets another */
    bool aqe_enabled, skew_join_enabled;
    int64_t split_partitions;
    Finding *findings; /* worst first */
    uint32_t finding_count;
    /* The operators that ran evenly, measured and titled as findings are but without summary, verdict or advice: all
     * with keys, and any other that has a `peak_ratio`. History looks here for what became of a finding. */
    Finding *even;
    uint32_t even_count;
    Unjudged *unjudged; /* by stage */
    uint32_t unjudged_count;
    int64_t unjudged_total; /* of an excerpt, only the first stages of each operator are listed */
    const char **warnings;  /* the run's, then those of its diagnosis */
    uint32_t warning_count;
    const Outcome *outcomes; /* of the plugin's cures */
    uint32_t outcome_count;
    const char *held_by; /* of a log that was just posted to one job: another that held its run, or still does */
    bool was_known;      /* in the reply to an upload of several runs: this one was stored before */
} Report;

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* Sets `held_by`, and says in a warning what became of the run. Call it once the report has its job. */
void report_note_holder(Report *report, const char *held_by);

bool finding_has_id(const Finding *finding, const char *id); /* now or formerly */
/* Looks among the findings, then among the even operators; NULL if the run has no such operator. */
const Finding *report_find(const Report *report, const char *id);
