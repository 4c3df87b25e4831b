/* One operator in one stage: the unit that the rules work on. sites.c finds them, measure.c and slow_task.c decide
 * whether one is skewed, identity/ names it, aqe.c gives the verdict, describe.c the words and advice.c the cures. */
#pragma once

#include "base/limits.h"
#include "model/report.h"
#include "service/diagnose/stage_list.h"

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

typedef struct {
    const Diagnosis *diagnosis;
    const Stage *stage;
    const PlanNode *node;
    Cause operation; /* the kind of operator: its cause when it is merely skewed, whatever the finding's is */
    Input inputs[2];
    bool reads_shuffle; /* else it stands for a scan, or for a broadcast join */
    bool in_union;      /* only some of the stage's tasks run it */
    bool self_join;     /* both sides read one exchange, whose metrics add them up */
    const PlanNode *scan;
    Finding finding;
    int64_t rows_taken_in; /* by the hot task of an exploding join */
    bool skewed;
    bool packed;       /* the tasks are even only because AQE packed many cold partitions into each */
    PlanKey salt;      /* the hot side's, if `finding.salted` */
    StageList repeats; /* in which it was skewed; kept in the worst one's site */
} Site;

/* sites.c */
void sites_index_writers(Diagnosis *diagnosis);
void sites_find(const Diagnosis *diagnosis, const Stage *stage, GArray *sites);
const Series *site_series(const Site *site, SeriesKind kind, const PlanNode *node);
TaskShare site_share(const Site *site, const Task *task, const Series *series); /* zeros without a series */
Side site_hot(const Site *site); /* left or right: the larger if both are hot, the left if that is unknown */
const Input *site_hot_input(const Site *site);
const FindingSide *site_hot_side(const Site *site);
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

/* measure.c */
void measure_site(Site *site);
void measure_cost(Site *site); /* from the finding's task */
/* How long the hot task would take with this much, in the finding's unit. */
int64_t measure_time_for(const Site *site, double load);

/* packing.c: finds a hot partition in a coalesced stage. Returns its task, or NULL. */
const Task *packing_find_hot(const Site *site, int64_t *hot_bytes, int64_t *cold_bytes);

/* unfinished.c: the heaviest of the tasks that never succeeded, or NULL, and what it had to read. */
const Task *unfinished_find_heaviest(const Site *site, int64_t *bytes, int64_t side_bytes[2]);

/* The task with its tries in the stage's later attempts folded in. */
const Task *unfinished_follow(const Site *site, const Task *task);

/* partition.c: sets the finding's partitions, the hot one, and whether it holds the NULL keys. */
void partition_locate(Site *site);

/* slow_task.c: makes the site a finding about time, if the stage has a straggler on even data. */
bool slow_task_check(Site *site);
const char *slow_task_explain(const Site *site);

/* aqe.c */
void aqe_judge(Site *site);
/* The most that one mapper is likely to have put in the hot partition. AQE and broadcasts cannot go below it. */
int64_t aqe_largest_block(const Site *site);
double aqe_cold_mean(const Site *site); /* bytes in each other partition of the hot side */
bool aqe_can_split(JoinType type, Side side);
bool aqe_is_switched_off(AqeStatus status);
bool aqe_is_adaptive(const PlanNode *node);
bool aqe_is_cached(const PlanNode *node);

/* aqe_settings.c */
/* The settings that would make AQE split the hot partition; false if none would. `*piece_bytes` is what is left. */
bool aqe_find_settings(const Site *site, Advice *advice, int64_t *piece_bytes);

/* describe.c */
void describe_site(Site *site);
const char *describe_side(const Site *site, Side side); /* its table, or else "left" */
const char *describe_join_type(const Site *site);       /* "left outer" */

/* advice.c */
void advise(Site *site);
void advice_set(Advice *advice, SettingId id, const char *value);
bool advice_sets(const Advice *advice, SettingId id);
const char *advice_size(const Site *site, int64_t bytes); /* as a setting's value: "8MB" */

/* The heaviest task is skewed if it has this many times a typical one's data. */
enum { SKEW_RATIO = 3 };
/* Spark's hash leaves its seed as it is for a NULL. */
enum { NULL_HASH = 42 };

#define EACH_NOTABLE(task, stage) \
    for (const Task *task = (stage)->notable; task < (stage)->notable + (stage)->notable_count; task++)

#define say(site, ...) arena_printf((site)->diagnosis->report->arena, __VA_ARGS__)
