/* One operator in one stage: the unit that the rules work on. sites.c finds them, measure.c and the rules that it
 * calls decide whether one is skewed, identity/ names it, aqe.c gives the verdict, describe.c the words and advice.c
 * the cures. */
#pragma once

#include "model/report.h"
#include "model/thresholds.h"

typedef struct Identities Identities;

/* The stage that wrote an exchange. */
typedef struct {
    const Stage *stage;
    const Distribution *written; /* by each mapper, compressed */
    int64_t data_size;
} Writer;

typedef struct {
    const Run *run;
    Report *report;
    SparkVersion version;
    int64_t medium_ms, high_ms;
    GHashTable *writers; /* by the exchange's `read_id` */
    Identities *identities;
} Diagnosis;

/* What feeds an operator. Each part is NULL where the plan or the log lacks it. */
typedef struct {
    const PlanNode *branch; /* the operator's child on this side */
    const PlanNode *origin; /* where the stage takes its rows from: an exchange, a scan, a cache or another join */
    const PlanNode *exchange, *reader;
    const Series *read;
    const Writer *writer;
    bool may_grow; /* something between the origin and the operator can add rows or columns */
} Input;

/* What keeps a stage's data in few tasks. */
typedef enum {
    BOTTLENECK_NONE,
    BOTTLENECK_KEYS,    /* the shuffle's key has few values */
    BOTTLENECK_NO_KEYS, /* a window, an aggregate or a limit needs all rows in one place */
    BOTTLENECK_COALESCE,
    BOTTLENECK_REPARTITION,
    BOTTLENECK_SETTING,     /* spark.sql.shuffle.partitions */
    BOTTLENECK_SOURCE,      /* an input that Spark cannot cut */
    BOTTLENECK_SMALL_INPUT, /* which multiplies */
    BOTTLENECK_UNSEEN,
    BOTTLENECK_COUNT,
} BottleneckKind;

typedef struct {
    BottleneckKind kind;
    const PlanNode *node; /* the one to blame; NULL if unknown */
    int64_t tasks;        /* that can have data */
} Bottleneck;

/* Equal groups that hashing put in one task. */
typedef struct {
    int64_t groups; /* in the stage; 0 if there is no such collision */
    int64_t in_hot_task;
} Collision;

typedef struct {
    const Diagnosis *diagnosis;
    const Stage *stage;
    const PlanNode *node;
    Cause operation; /* the kind of operator: its cause when it is merely skewed, whatever the finding's is */
    Input inputs[2];
    bool reads_shuffle; /* else it stands for a scan, a generator, or a broadcast join that was planned as one */
    bool in_union;      /* only some of the stage's tasks run it */
    bool self_join;     /* both sides read one exchange, whose metrics add them up */
    const PlanNode *scan;
    Finding finding;
    int64_t rows_taken_in; /* by a hot task that multiplies them */
    Bottleneck bottleneck;
    Collision collision;
    bool skewed;
    bool packed;  /* the tasks are even only because AQE packed many cold partitions into each */
    PlanKey salt; /* the hot side's, if `finding.salted` */
} Site;

/* sites.c */
void sites_index_writers(Diagnosis *diagnosis);
const Writer *sites_find_writer(const Diagnosis *diagnosis, const PlanNode *exchange); /* NULL if none ran */
void sites_find(const Diagnosis *diagnosis, const Stage *stage, GArray *sites);

/* site.c */
bool site_since(const Site *site, int major, int minor); /* the version of Spark */
const Series *site_series(const Site *site, SeriesKind kind, const PlanNode *node);
TaskShare site_share(const Site *site, const Task *task, const Series *series); /* zeros without a series */
Side site_hot(const Site *site); /* left or right: the larger if both are hot, the left if that is unknown */
const Input *site_hot_input(const Site *site);
const FindingSide *site_hot_side(const Site *site);
const Input *site_shuffled_input(const Site *site); /* the first with an exchange, else the left */
bool site_reads_alone(const Site *site);            /* no other operator in the stage reads a shuffle */
bool site_was_split(const Site *site);
bool site_is_runtime_broadcast(const Site *site);    /* a shuffled join that AQE turned into a broadcast join */
const PlanNode *site_state_keeper(const Site *site); /* the stream's stateful operator that it shuffles for, or NULL */
double site_advisory_bytes(const Site *site);
bool stage_lacks_plan(const Stage *stage); /* it ran a SQL plan that the log does not hold */
bool scan_is_text(const PlanNode *scan);   /* these two take NULL */
bool scan_is_jdbc(const PlanNode *scan);
/* Whether the stage was to read the whole exchange, as one under take() or a retry is not. */
bool site_reads_it_all(const Site *site, const Input *input);
bool task_state_is_lost(TaskState state);            /* it ended without success */
bool task_failed_itself(const Task *task);           /* not for a lost shuffle block, nor by being killed */
bool exchange_is_jobs_own(const PlanNode *exchange); /* a repartition() or a rebalance */
bool input_is_split(const Input *input);
double site_setting(const Site *site, SettingId id);
/* What in the same stage needs the join's rows to stay grouped by key; NULL if nothing does. */
const PlanNode *site_dependant(const Site *site);
/* Whether an operator gathers all of a key's rows in one task, however they reach it. */
bool node_gathers_rows(const PlanNode *node);
/* Whether an aggregate's partial results can grow with its rows, as lists and sets do and sums do not. */
bool node_keeps_values(const PlanNode *node);

/* measure.c */
void measure_sites(Site *sites, size_t count); /* all of one stage */
void measure_cost(Site *site);                 /* from the finding's task */
/* How long the hot task would take with this much, in the finding's unit. */
int64_t measure_time_for(const Site *site, double load);

/* multiply.c */
void multiply_measure_rows(Site *site);
void multiply_measure_pairs(Site *site);
/* Whether the operator makes very many rows in this task, and far more than the task reads. */
bool multiply_is_large(const Site *site, const Task *task);

/* few_tasks.c */
void few_tasks_check_keys(Site *site);
/* Makes one of a stage's even sites a finding if the stage has too few tasks. Returns that site, or NULL. */
Site *few_tasks_check_stage(Site *sites, size_t count);
int64_t few_tasks_even_ms(const Site *site); /* what a task would take if there were enough */
const char *few_tasks_explain(const Site *site);

/* collisions.c */
void collisions_check(Site *site);
int64_t collisions_partitions_needed(const Site *site);

/* unjudged.c */
void unjudged_note(const Site *site, GArray *unjudged);
void unjudged_report(Report *report, const GArray *unjudged, const int64_t totals[UNJUDGED_REASON_COUNT]);

/* packing.c */
bool input_is_packed(const Input *input);
int64_t packing_largest_pack(const Site *site);    /* a task with more bytes is a single partition */
int64_t packing_used_partitions(const Site *site); /* at most this many have rows */
bool packing_hides(const Site *site);
/* Finds a hot partition in a coalesced stage. Returns its task, or NULL. */
const Task *packing_find_hot(const Site *site, int64_t *hot_bytes, int64_t *cold_bytes);

/* unfinished.c: the heaviest of the tasks that never succeeded, or NULL, and what it had to read. */
const Task *unfinished_find_heaviest(const Site *site, int64_t *bytes, int64_t side_bytes[2]);

/* The task with its tries in the stage's later attempts folded in. */
const Task *unfinished_follow(const Site *site, const Task *task);

/* partition.c: sets the finding's partitions, the hot one, and whether it holds the NULL keys. */
void partition_locate(Site *site);

/* slow_task.c */
const Task *slow_task_find(const Site *site); /* the stage's straggler on even data, or NULL */
/* Makes the site a finding about time, if there is one. */
bool slow_task_check(Site *site);
bool slow_task_lags(const Stage *stage, const Task *task);
bool slow_task_computes(const Site *site); /* its CPU, against its peers', explains its time */
const char *slow_task_explain(const Site *site);

/* aqe.c */
void aqe_judge(Site *site);
void aqe_conclude(Site *site, AqeStatus status, const char *why);
/* The most that one mapper is likely to have put in the hot partition. AQE and broadcasts cannot go below it. */
int64_t aqe_largest_block(const Site *site);
double aqe_cold_mean(const Site *site); /* bytes in each other partition of the hot side */
bool aqe_is_adaptive(const PlanNode *node);
bool aqe_is_cached(const PlanNode *node);
/* Whether Spark keeps AQE from changing this shuffle's partitions, because a cache holds them. */
bool aqe_is_barred_by_cache(const Site *site, const PlanNode *exchange);

/* aqe_obstacles.c */
void aqe_list_obstacles(Site *site);
bool aqe_can_split(JoinType type, Side side);
bool aqe_is_switched_off(AqeStatus status);
bool aqe_is_under_advisory(const Site *site);
bool aqe_passes_size_test(const Site *site); /* whatever the median that coalescing hides */

/* aqe_settings.c */
/* The settings that would make AQE split the hot partition; false if none would. `*piece_bytes` is what is left. */
bool aqe_find_settings(const Site *site, Advice *advice, int64_t *piece_bytes);
/* The advisory size that cuts this partition finely enough; the present one if that does. */
int64_t aqe_advisory_needed(const Site *site, int64_t partition_bytes);

/* describe.c */
void describe_site(Site *site);
const char *describe_side(const Site *site, Side side); /* its table, or else "left" */
const char *describe_join_type(const Site *site);       /* "left outer" */

/* advice.c */
void advise(Site *site);
void advice_set(Advice *advice, SettingId id, const char *value);
bool advice_sets(const Advice *advice, SettingId id);
const char *advice_size(const Site *site, int64_t bytes); /* as a setting's value: "8MB" */
const char *advice_number(const Site *site, int64_t number);

/* Spark's hash leaves its seed as it is for a NULL. */
enum { NULL_HASH = 42 };

#define EACH_NOTABLE(task, stage) \
    for (const Task *task = (stage)->notable; task < (stage)->notable + (stage)->notable_count; task++)

#define say(site, ...) arena_printf((site)->diagnosis->report->arena, __VA_ARGS__)
