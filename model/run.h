/* The facts of one Spark application, as its event log showed them. Advice is derived from these and never stored
 * in them. All text is valid UTF-8, and all memory lies in the run's arena. */
#pragma once

#include "base/arena.h"
#include "base/source.h"
#include "model/query.h"
#include "model/spark_settings.h"

#define METRICS(X) \
    X(DURATION, duration_ms) \
    X(RUN_TIME, run_time_ms) \
    X(SHUFFLE_BYTES, shuffle_read_bytes) \
    X(SHUFFLE_RECORDS, shuffle_read_records) \
    X(INPUT_BYTES, input_bytes) \
    X(INPUT_RECORDS, input_records) \
    X(OUTPUT_BYTES, output_bytes) \
    X(OUTPUT_RECORDS, output_records) \
    X(WRITE_BYTES, shuffle_write_bytes) \
    X(WRITE_RECORDS, shuffle_write_records) \
    X(MEMORY_SPILL, memory_spill_bytes) \
    X(DISK_SPILL, disk_spill_bytes) \
    X(GC_TIME, gc_time_ms) \
    X(FETCH_WAIT, fetch_wait_ms) \
    X(CPU_TIME, cpu_time_ms) \
    X(SHUFFLE_BLOCKS, shuffle_read_blocks)

typedef enum {
#define X(constant, name) METRIC_##constant,
    METRICS(X)
#undef X
        METRIC_COUNT,
} Metric;

const char *metric_name(Metric metric);

typedef enum {
    TASK_SUCCEEDED,
    TASK_RUNNING, /* when the log ended */
    TASK_OUT_OF_MEMORY,
    TASK_EXECUTOR_LOST,
    TASK_EXCEPTION,
    TASK_FETCH_FAILED,
    TASK_KILLED,
    TASK_STATE_COUNT,
} TaskState;

const char *task_state_name(TaskState state);

/* One task's part of one series. */
typedef struct {
    int64_t bytes, rows;
    int64_t rows_before; /* those of all tasks with a lower index */
} TaskShare;

/* A task worth remembering, with all its attempts folded in. */
typedef struct {
    int64_t index;
    int64_t partition;
    int64_t launch_ms;
    const char *host;
    TaskState state;   /* TASK_SUCCEEDED if any attempt did */
    TaskState failure; /* the most telling of its failures; TASK_SUCCEEDED if it had none */
    int64_t failures;
    int64_t metrics[METRIC_COUNT]; /* of the successful attempt, else the furthest that any got */
    TaskShare *shares;             /* one for each of the stage's series */
} Task;

typedef enum { SERIES_READ, SERIES_ROWS, SERIES_WRITTEN, SERIES_DATA_SIZE, SERIES_KIND_COUNT } SeriesKind;

/* A SQL metric over a stage's successful tasks: what they read from one exchange, one operator's output rows, or
 * what they wrote to an exchange, compressed or not. */
typedef struct {
    SeriesKind kind;
    int64_t id;
    const Distribution *bytes, *rows;
    const PlanNode *node; /* in the stage's query; NULL if the log lacks it */
} Series;

typedef enum { STAGE_RUNNING, STAGE_SUCCEEDED, STAGE_FAILED, STAGE_STATUS_COUNT } StageStatus;

const char *stage_status_name(StageStatus status);

/* The host of the slowest task, in a stage that ran on several. */
typedef struct {
    const char *name;
    int64_t tasks, median_ms, others_median_ms;
} SlowestHost;

/* One attempt of a stage. */
typedef struct {
    int64_t id, attempt;
    const char *name;        /* its call site, or NULL */
    const char *description; /* of its job, masked as a query's is; NULL if it has none, or has a query */
    StageStatus status;
    bool streaming;
    int64_t submitted_ms, completed_ms; /* 0 if unknown */
    int64_t planned_tasks;
    int64_t cores, peak_cores; /* of the executors as it began, and the most until it ended; 0 if unknown */
    int64_t tasks;             /* successful ones, one for each index */
    int64_t failed_attempts, killed_attempts, speculative_attempts, running_tasks;
    const Distribution *metrics[METRIC_COUNT]; /* never NULL */
    Series *series;
    uint32_t series_count;
    Task *notable; /* the heaviest by each measure, the slowest, the failed and the unfinished */
    uint32_t notable_count;
    SlowestHost slowest_host;
    int64_t parent_written_bytes;  /* by the stages that it reads; 0 if unknown */
    const SparkSettings *settings; /* as they were for its job; never NULL */
    const Query *query;            /* NULL without a SQL plan */
    const PlanNode *fragment;      /* the top of its part of the query: the exchange that it writes, or the root */
} Stage;

/* Whether the log lost some of its tasks. A later attempt cannot tell: an earlier one's tasks can finish it. */
static inline bool stage_lacks_tasks(const Stage *stage)
{
    return stage->status == STAGE_SUCCEEDED && stage->attempt == 0 && stage->tasks < stage->planned_tasks;
}

/* How the application's work ended. Counts leave out the errors that healthy applications log. */
typedef struct {
    bool is_known;     /* false in a run that was stored in format 1, where only the stages tell */
    int64_t exit_code; /* 0 proves nothing: Spark 4 logs it after most crashes of a driver too */
    int64_t failed_jobs, failed_queries;
    int64_t unfinished;    /* jobs and queries that started and never ended */
    int64_t lost_stages;   /* that must have ended, though the log does not show it */
    int64_t caught_errors; /* queries on a table that was not there, after which the application went on */
} Ending;

#define WARNING_OF_NO_END "The log lacks the application's end: it was still running, crashed, or is cut off."

typedef struct Excerpt Excerpt; /* model/excerpt.h */

typedef struct {
    Arena *arena;
    /* The same for every container and every prefix of one application attempt's log. */
    const char *id;
    const char *app_id, *app_attempt, *app_name, *spark_version; /* each NULL if the log lacks it */
    bool databricks;
    const char *databricks_job; /* the name of the job that the cluster ran; NULL if the log shows none */
    bool complete;              /* the log has its start, its end and every part between */
    Ending ending;
    bool is_format_1;         /* stored by release 0.1, so its queries lack the members marked (2) */
    int64_t events;           /* whole ones: of two logs of a run, the one with more says more */
    int64_t start_ms, end_ms; /* `end_ms` of an unfinished log is its latest time */
    SparkSettings settings;   /* at start-up */
    const char **warnings;
    uint32_t warning_count;
    Stage *stages; /* by id, then attempt; without skipped ones */
    uint32_t stage_count;
    Query **queries; /* those that a stage refers to */
    uint32_t query_count;
    Excerpt *excerpt; /* NULL unless the run is so long that these are only some of its stages and queries */
    Source *shelf;    /* a long run's sections until they are stored (storage/sections.h); else NULL */
} Run;

Run *run_new(void);
/* A run with no stages or queries, and the rest from `like`, whose memory it shares. */
Run *run_new_like(const Run *like);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

int stage_compare(const void *a, const void *b); /* the order of a run's stages, for qsort */

/* What every task having 0 looks like; its histogram is empty. */
extern const Distribution all_zero;
