/* The events of a log, cut down to the fields that a run is built from. Slices point into the scanned text. */
#pragma once

#include "model/run.h"
#include "parsers/json/cursor.h"

#define NO_EXECUTION INT64_C(-1)

typedef enum {
    EVENT_BAD_LINE,
    EVENT_IGNORED, /* a whole event of a kind that we do not need */
    EVENT_EXECUTOR_ADDED,
    EVENT_EXECUTOR_REMOVED,
    EVENT_LOG_START,
    EVENT_ROLLOVER, /* Databricks' head of each file */
    EVENT_APP_START,
    EVENT_APP_END,
    EVENT_ENVIRONMENT,
    EVENT_JOB_END,
    EVENT_STREAM_END,
    EVENT_JOB_START,
    EVENT_STAGE_SUBMITTED,
    EVENT_STAGE_COMPLETED,
    EVENT_TASK_START,
    EVENT_TASK_END,
    EVENT_SQL_START,
    EVENT_SQL_UPDATE,
    EVENT_SQL_END,
    EVENT_DRIVER_UPDATES,
} EventKind;

typedef enum {
    UPDATE_OTHER,
    UPDATE_REMOTE_BYTES,
    UPDATE_LOCAL_BYTES,
    UPDATE_RECORDS_READ,
    UPDATE_BYTES_READ, /* Photon's, in place of `records read` */
    UPDATE_OUTPUT_ROWS,
    UPDATE_BYTES_WRITTEN,
    UPDATE_DATA_SIZE,
} UpdateKind;

/* An accumulator's change. Lists of stage ids use it too, with only `id` set. */
typedef struct {
    int64_t id, value;
    UpdateKind kind;
} Update;

EventKind event_kind_of(Slice name);
/* What a SQL metric of this name measures. */
UpdateKind update_kind(Slice name);

typedef struct {
    int64_t index, partition, launch_ms, finish_ms;
    Slice host;
    uint64_t host_hash; /* so that folding need not fetch the text from the core that scanned it */
    TaskState state;
    bool speculative;
    bool resubmitted; /* not an attempt's end: a finished task's output was lost */
    int64_t metrics[METRIC_COUNT];
} TaskEvent;

/* How a job, a query or a stream went wrong. */
typedef enum {
    MISHAP_UNSTATED,
    MISHAP_NONE,
    MISHAP_REPLANNED, /* cancelled by AQE, which no longer needs it */
    MISHAP_CANCELLED,
    MISHAP_PROBE, /* a table or path is missing, or is there already */
    MISHAP_ERROR,
} Mishap;

typedef struct {
    Slice job_id, cluster_name, tags;
} DatabricksProperties;

typedef struct {
    Slice stage_name, version, app_name, app_id, app_attempt, context_id, plan;
    int64_t app_start_ms, submitted_ms, planned_tasks, rollover;
    Slice description, stack, call_site;
    int64_t execution_id, root_execution_id;
    int64_t job_id, exit_code;
    Slice executor_id, excluded_events;
    int64_t executor_cores;
    Mishap mishap;
    bool failed, streaming, databricks;
    DatabricksProperties cluster;
    SparkSettings settings;
} OtherEvent;

typedef struct {
    EventKind kind;
    uint32_t line; /* within its batch, from 0 */
    int64_t time_ms;
    int64_t stage_id, stage_attempt;
    /* In the batch's `updates`: a task's or the driver's updates, a job's stages, or a stage's parents. */
    uint32_t first_update, update_count;
    union {
        TaskEvent task;
        OtherEvent other;
    };
} Event;

enum { BAD_LINES_KEPT = 10, LONGEST_SETTING = 64 };

/* The text that a setting last had, and what that stated. Every job and stage repeats them all. */
typedef struct {
    char text[LONGEST_SETTING];
    size_t length;
    bool is_valid;
    double value;
} KnownSetting;

typedef struct {
    Event *events; /* without the ignored ones, and with only the first bad lines */
    size_t event_count, event_capacity;
    Update *updates;
    size_t update_count, update_capacity;
    uint32_t lines, whole_events, bad_lines;
    bool ends_badly; /* its last line is a bad one */
    bool too_deep;
    size_t longest_line;
    JsonIndex index;
    KnownSetting settings[SETTING_COUNT];
} EventBatch;

void event_batch_init(EventBatch *batch);
void event_batch_clear(EventBatch *batch);
void event_batch_add_update(EventBatch *batch, Update update);

/* Replaces the batch's content with the events of `text`: whole lines, then JSON_PADDING readable bytes. */
void event_batch_scan(EventBatch *batch, const char *text, size_t length, int64_t max_nesting);
