/* Spark logs as errors some things that healthy applications do, and each of these is let pass:
 * - Stopping a stream interrupts its batch. A stream that really fails says so when it terminates.
 * - AQE leaves jobs behind that its last plan does not need; they are cancelled, or outlive their query.
 * - Code asks whether a table exists by reading it, catches the error, and goes on. Spark 4 logs a failed query. */
#include "parsers/log/ending.h"

/* An error names its class first; what follows may quote the query or a whole stack. */
enum { TELLING_CHARACTERS = 300 };

typedef struct {
    int64_t id, execution_id;
    bool streaming;
    uint32_t stage_count;
    int64_t stage_ids[];
} OpenJob;

typedef struct {
    int64_t id;
    bool has_batch_job, has_streaming_job, has_cancelled_job;
} OpenQuery;

typedef struct {
    int64_t id;
    bool is_rerun;
} OpenStage;

struct EndingTracker {
    const Limits *limits;
    GHashTable *jobs, *queries, *stages;
    Ending ending;
    int64_t highest_stage;
    int64_t unanswered_probes; /* that no successful job has followed yet */
    int64_t jobless_failures;  /* of queries that may be the batch of a stream whose end is yet to come */
    bool has_streams, logs_query_ends;
};

static bool mentions_any(const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strstr(text, *phrases))
            return true;
    return false;
}

Mishap mishap_of(Slice message)
{
    static const char *const replanned[] = {"Adaptive query execution has replanned", NULL};
    static const char *const cancelled[] = {" cancelled", "InterruptedException", "InterruptedIOException",
                                            "ClosedByInterruptException", NULL};
    static const char *const probes[] = {
        "[TABLE_OR_VIEW_NOT_FOUND]",   "[PATH_NOT_FOUND]",        "[SCHEMA_NOT_FOUND]",          "_ALREADY_EXISTS]",
        "[DELTA_MISSING_DELTA_TABLE]", "[DELTA_TABLE_NOT_FOUND]", "[DELTA_PATH_DOES_NOT_EXIST]", NULL};
    if (!message.length)
        return message.at ? MISHAP_NONE : MISHAP_UNSTATED;
    g_autofree char *head = g_strndup(message.at, MIN(message.length, TELLING_CHARACTERS));
    if (mentions_any(head, replanned))
        return MISHAP_REPLANNED;
    if (mentions_any(head, cancelled) && !strstr(head, "due to stage failure"))
        return MISHAP_CANCELLED;
    return mentions_any(head, probes) ? MISHAP_PROBE : MISHAP_ERROR;
}

static GHashTable *table_by_id(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

EndingTracker *ending_tracker_new(const Limits *limits)
{
    EndingTracker *tracker = g_new(EndingTracker, 1);
    *tracker = (EndingTracker){limits, table_by_id(), table_by_id(), table_by_id(), .highest_stage = -1};
    return tracker;
}

void ending_tracker_free(EndingTracker *tracker)
{
    g_hash_table_unref(tracker->jobs);
    g_hash_table_unref(tracker->queries);
    g_hash_table_unref(tracker->stages);
    g_free(tracker);
}

static void await_stage(EndingTracker *tracker, int64_t id, bool is_rerun)
{
    g_hash_table_add(tracker->stages, g_memdup2(&(OpenStage){id, is_rerun}, sizeof(OpenStage)));
    tracker->highest_stage = MAX(tracker->highest_stage, id);
}

/* A batch of foreachBatch runs no job of its own, and whatever the user's function makes of an interruption is its
 * error. Work that is of no stream shows that the failed query was of none either. */
static void settle_jobless_failures(EndingTracker *tracker)
{
    tracker->ending.failed_queries += tracker->jobless_failures;
    tracker->jobless_failures = 0;
}

static void start_job(EndingTracker *tracker, const Event *event, const Update *stage_ids)
{
    const OtherEvent *other = &event->other;
    OpenJob *job = g_malloc(sizeof *job + event->update_count * sizeof(int64_t));
    *job = (OpenJob){other->job_id, other->execution_id, other->streaming, event->update_count};
    int64_t last_stage = -1;
    for (uint32_t i = 0; i < job->stage_count; i++) {
        job->stage_ids[i] = stage_ids[i].id;
        last_stage = MAX(last_stage, stage_ids[i].id);
    }
    g_hash_table_add(tracker->jobs, job);
    /* Any other stage of the job may be skipped, but the one that was made for it runs. */
    if (last_stage > tracker->highest_stage)
        await_stage(tracker, last_stage, false);
    if (!job->streaming)
        settle_jobless_failures(tracker);
    tracker->has_streams |= job->streaming;
    OpenQuery *query = g_hash_table_lookup(tracker->queries, &job->execution_id);
    if (query) {
        query->has_streaming_job |= job->streaming;
        query->has_batch_job |= !job->streaming;
    }
}

static bool has_outlived_its_query(const EndingTracker *tracker, const OpenJob *job)
{
    return job->execution_id >= 0 && tracker->logs_query_ends &&
           !g_hash_table_contains(tracker->queries, &job->execution_id);
}

static void end_failed_job(EndingTracker *tracker, const OpenJob *job, Mishap mishap)
{
    if (mishap == MISHAP_REPLANNED)
        return;
    if (mishap == MISHAP_CANCELLED && job) {
        OpenQuery *query = g_hash_table_lookup(tracker->queries, &job->execution_id);
        if (query)
            query->has_cancelled_job = true;
        if (query || job->streaming || has_outlived_its_query(tracker, job))
            return;
    }
    tracker->ending.failed_jobs++;
}

static void end_job(EndingTracker *tracker, const OtherEvent *event)
{
    const OpenJob *job = g_hash_table_lookup(tracker->jobs, &event->job_id);
    if (event->failed) {
        end_failed_job(tracker, job, event->mishap);
    } else {
        tracker->ending.caught_errors += tracker->unanswered_probes;
        tracker->unanswered_probes = 0;
    }
    /* A job can succeed while a stage's lost output is still being made again. */
    for (uint32_t i = 0; job && i < job->stage_count; i++) {
        const OpenStage *stage = g_hash_table_lookup(tracker->stages, &job->stage_ids[i]);
        if (stage && (event->failed || stage->is_rerun))
            g_hash_table_remove(tracker->stages, stage);
    }
    g_hash_table_remove(tracker->jobs, &event->job_id);
}

static bool may_be_of_stream(const EndingTracker *tracker, const OpenQuery *query)
{
    return tracker->has_streams && !query->has_batch_job;
}

static void end_query(EndingTracker *tracker, const OtherEvent *event)
{
    const OpenQuery *started = g_hash_table_lookup(tracker->queries, &event->execution_id);
    OpenQuery query = started ? *started : (OpenQuery){0};
    g_hash_table_remove(tracker->queries, &event->execution_id);
    tracker->logs_query_ends = true;
    /* Before Spark 3.4 a query's end does not say how it went. */
    Mishap mishap = event->mishap == MISHAP_UNSTATED && query.has_cancelled_job ? MISHAP_CANCELLED : event->mishap;
    if (mishap == MISHAP_UNSTATED || mishap == MISHAP_NONE || query.has_streaming_job)
        return;
    if (mishap == MISHAP_CANCELLED && may_be_of_stream(tracker, &query))
        return;
    if (mishap == MISHAP_PROBE && !query.has_batch_job)
        tracker->unanswered_probes++;
    else if (!query.has_batch_job)
        tracker->jobless_failures++;
    else
        tracker->ending.failed_queries++;
}

bool ending_tracker_fold(EndingTracker *tracker, const Event *event, const Update *stage_ids, GError **error)
{
    const OtherEvent *other = &event->other;
    switch (event->kind) {
    case EVENT_APP_END:
        tracker->ending.exit_code = other->exit_code;
        break;
    case EVENT_JOB_START:
        start_job(tracker, event, stage_ids);
        break;
    case EVENT_JOB_END:
        end_job(tracker, other);
        break;
    case EVENT_STAGE_SUBMITTED:
        await_stage(tracker, event->stage_id, event->stage_attempt > 0);
        break;
    case EVENT_STAGE_COMPLETED:
        g_hash_table_remove(tracker->stages, &event->stage_id);
        break;
    case EVENT_SQL_START:
        if (!tracker->has_streams)
            settle_jobless_failures(tracker);
        g_hash_table_add(tracker->queries, g_memdup2(&(OpenQuery){other->execution_id}, sizeof(OpenQuery)));
        break;
    case EVENT_SQL_END:
        end_query(tracker, other);
        break;
    case EVENT_STREAM_END:
        tracker->has_streams = true;
        tracker->jobless_failures = 0;
        tracker->ending.failed_queries += other->mishap != MISHAP_UNSTATED && other->mishap != MISHAP_NONE;
        break;
    default:
        break;
    }
    int64_t open = MAX(g_hash_table_size(tracker->jobs), g_hash_table_size(tracker->queries));
    return open <= tracker->limits->stages || fail_limit(error, tracker->limits, stages);
}

bool ending_tracker_is_busy(const EndingTracker *tracker)
{
    return g_hash_table_size(tracker->jobs) || g_hash_table_size(tracker->queries);
}

static int64_t count_unfinished_queries(const EndingTracker *tracker)
{
    int64_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->queries);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        const OpenQuery *query = item;
        count += !may_be_of_stream(tracker, query) && (tracker->logs_query_ends || query->has_cancelled_job);
    }
    return count;
}

/* Adds the stages of the jobs that never ended to `explained`: their ends are not lost, they never came. */
static int64_t count_unfinished_jobs(const EndingTracker *tracker, GHashTable *explained)
{
    int64_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tracker->jobs);
    for (void *item; g_hash_table_iter_next(&each, &item, NULL);) {
        OpenJob *job = item;
        bool has_open_stage = false;
        for (uint32_t i = 0; i < job->stage_count; i++) {
            if (g_hash_table_contains(tracker->stages, &job->stage_ids[i])) {
                g_hash_table_add(explained, &job->stage_ids[i]);
                has_open_stage = true;
            }
        }
        count += has_open_stage && !job->streaming && !has_outlived_its_query(tracker, job);
    }
    return count;
}

Ending ending_tracker_finish(const EndingTracker *tracker)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(g_int64_hash, g_int64_equal);
    Ending ending = tracker->ending;
    ending.is_known = true;
    ending.failed_queries += tracker->unanswered_probes + tracker->jobless_failures;
    ending.unfinished = count_unfinished_jobs(tracker, explained) + count_unfinished_queries(tracker);
    ending.lost_stages = g_hash_table_size(tracker->stages) - g_hash_table_size(explained);
    return ending;
}
