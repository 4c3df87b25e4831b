/* Picks the wanted fields out of each line. Field names are those of Spark's JsonProtocol, 1.x to 4.x. */
#include "parsers/log/event.h"

#include "parsers/log/ending.h"
#include "parsers/log/task_event.h"

#define SQL_EVENT "org.apache.spark.sql.execution.ui.SparkListener"

void event_batch_add_update(EventBatch *batch, Update update)
{
    if (batch->update_count == batch->update_capacity) {
        batch->update_capacity *= 2;
        batch->updates = g_renew(Update, batch->updates, batch->update_capacity);
    }
    batch->updates[batch->update_count++] = update;
}

static void scan_databricks_property(JsonCursor *json, Slice name, OtherEvent *event)
{
    event->databricks |= slice_starts(name, "spark.databricks.clusterUsageTags.");
    if (slice_is(name, "spark.databricks.job.id"))
        event->cluster.job_id = cursor_string(json);
    else if (slice_is(name, "spark.databricks.clusterUsageTags.clusterName"))
        event->cluster.cluster_name = cursor_string(json);
    else if (slice_is(name, "spark.databricks.clusterUsageTags.clusterAllTags"))
        event->cluster.tags = cursor_string(json);
    else
        cursor_skip(json);
}

static void state_setting(SparkSettings *settings, SettingId id, Slice text, KnownSetting *known)
{
    text.length = MIN(text.length, LONGEST_SETTING);
    if (!text.at)
        return;
    if (text.length != known->length || memcmp(text.at, known->text, text.length) != 0) {
        g_autofree char *decoded = json_unescape(text, LONGEST_SETTING);
        SparkSettings read = {0};
        settings_state(&read, id, decoded);
        *known = (KnownSetting){.length = text.length, settings_stated(&read, id), read.values[id]};
        memcpy(known->text, text.at, text.length);
    }
    if (known->is_valid) {
        settings->values[id] = known->value;
        settings->stated |= UINT64_C(1) << id;
    }
}

static void scan_property(JsonCursor *json, Slice name, OtherEvent *event, EventBatch *batch)
{
    bool may_be_setting = slice_starts(name, "spark.s") || slice_starts(name, "spark.d");
    SettingId setting = may_be_setting ? setting_find(name.at, name.length) : SETTING_COUNT;
    if (setting != SETTING_COUNT) {
        state_setting(&event->settings, setting, cursor_string(json), &batch->settings[setting]);
    } else if (slice_is(name, "spark.sql.execution.id")) {
        event->execution_id = cursor_try_quantity(json);
    } else if (slice_is(name, "spark.job.description")) {
        event->description = cursor_string(json);
    } else if (slice_is(name, "callSite.short")) {
        event->call_site = cursor_string(json);
    } else if (slice_is(name, "spark.app.startTime")) {
        event->app_start_ms = cursor_try_quantity(json);
    } else if (slice_is(name, "spark.app.id")) {
        event->app_id = cursor_string(json);
    } else if (slice_is(name, "spark.app.name")) {
        event->app_name = cursor_string(json);
    } else if (slice_is(name, "spark.eventLog.excludedPatterns")) {
        event->excluded_events = cursor_string(json);
    } else if (slice_starts(name, "spark.databricks.")) {
        scan_databricks_property(json, name, event);
    } else {
        event->streaming |= slice_is(name, "sql.streaming.queryId");
        cursor_skip(json);
    }
}

static void scan_ids(JsonCursor *json, EventBatch *batch)
{
    JSON_EACH_ITEM (json)
        event_batch_add_update(batch, (Update){cursor_quantity(json)});
}

static void scan_stage_info(JsonCursor *json, Event *event, EventBatch *batch)
{
    JSON_EACH_MEMBER (json, key) {
        if (slice_is(key, "Stage ID"))
            event->stage_id = cursor_quantity(json);
        else if (slice_is(key, "Stage Attempt ID"))
            event->stage_attempt = cursor_quantity(json);
        else if (slice_is(key, "Stage Name"))
            event->other.stage_name = cursor_string(json);
        else if (slice_is(key, "Number of Tasks"))
            event->other.planned_tasks = cursor_quantity(json);
        else if (slice_is(key, "Submission Time"))
            event->other.submitted_ms = cursor_quantity(json);
        else if (slice_is(key, "Completion Time"))
            event->time_ms = cursor_quantity(json);
        else if (slice_is(key, "Failure Reason"))
            event->other.failed = cursor_string(json).at != NULL;
        else if (slice_is(key, "Parent IDs"))
            scan_ids(json, batch);
        else
            cursor_skip_large(json);
    }
}

static void scan_driver_update(JsonCursor *json, EventBatch *batch)
{
    int64_t pair[2] = {0};
    size_t count = 0;
    JSON_EACH_ITEM (json)
        pair[count++ % 2] = cursor_quantity(json);
    if (count == 2)
        event_batch_add_update(batch, (Update){pair[0], pair[1]});
}

/* {"Result": "JobFailed", "Exception": {"Message": ...}} */
static void scan_job_result(JsonCursor *json, OtherEvent *event)
{
    JSON_EACH_MEMBER (json, key) {
        if (slice_is(key, "Result")) {
            Slice result = cursor_string(json);
            event->failed = slice_is(result, "JobFailed");
        } else if (slice_is(key, "Exception")) {
            JSON_EACH_MEMBER (json, part)
                if (slice_is(part, "Message"))
                    event->mishap = mishap_of(cursor_string(json));
                else
                    cursor_skip(json);
        } else {
            cursor_skip(json);
        }
    }
}

static int64_t scan_cores(JsonCursor *json)
{
    int64_t cores = 0;
    JSON_EACH_MEMBER (json, key)
        if (slice_is(key, "Total Cores"))
            cores = cursor_quantity(json);
        else
            cursor_skip(json);
    return cores;
}

/* An exit code can be negative, which no other number in a log is. */
static int64_t scan_exit_code(JsonCursor *json)
{
    Slice text = cursor_skip(json);
    return text.at ? g_ascii_strtoll(text.at, NULL, 10) : 0;
}

/* No two kinds of event use one key in different senses, so one loop serves them all. */
static void scan_member(JsonCursor *json, Slice key, Event *event, EventBatch *batch)
{
    OtherEvent *other = &event->other;
    if (slice_is(key, "Properties") || slice_is(key, "Spark Properties") || slice_is(key, "modifiedConfigs")) {
        JSON_EACH_MEMBER (json, name)
            scan_property(json, name, other, batch);
    } else if (slice_is(key, "accumUpdates")) {
        JSON_EACH_ITEM (json)
            scan_driver_update(json, batch);
    } else if (slice_is(key, "Stage Info")) {
        scan_stage_info(json, event, batch);
    } else if (slice_is(key, "Stage IDs")) {
        scan_ids(json, batch);
    } else if (slice_is(key, "sparkPlanInfo")) {
        other->plan = cursor_skip_large(json);
    } else if (slice_is(key, "executionId")) {
        other->execution_id = cursor_quantity(json);
    } else if (slice_is(key, "rootExecutionId")) {
        other->root_execution_id = cursor_try_quantity(json);
    } else if (slice_is(key, "description")) {
        other->description = cursor_string(json);
    } else if (slice_is(key, "details")) {
        other->stack = cursor_string(json);
    } else if (slice_is(key, "Timestamp") || slice_is(key, "time") || slice_is(key, "Submission Time") ||
               slice_is(key, "Completion Time")) {
        event->time_ms = cursor_quantity(json);
    } else if (slice_is(key, "Job ID")) {
        other->job_id = cursor_quantity(json);
    } else if (slice_is(key, "Job Result")) {
        scan_job_result(json, other);
    } else if (slice_is(key, "errorMessage") || slice_is(key, "exception")) {
        other->mishap = mishap_of(cursor_string(json));
    } else if (slice_is(key, "ExitCode")) {
        other->exit_code = scan_exit_code(json);
    } else if (slice_is(key, "Executor ID")) {
        other->executor_id = cursor_string(json);
    } else if (slice_is(key, "Executor Info")) {
        other->executor_cores = scan_cores(json);
    } else if (slice_is(key, "Spark Version")) {
        other->version = cursor_string(json);
    } else if (slice_is(key, "App Name")) {
        other->app_name = cursor_string(json);
    } else if (slice_is(key, "App ID")) {
        other->app_id = cursor_string(json);
    } else if (slice_is(key, "App Attempt ID")) {
        other->app_attempt = cursor_string(json);
    } else if (slice_is(key, "Rollover Number")) {
        other->rollover = cursor_quantity(json);
    } else if (slice_is(key, "SparkContext Id")) {
        other->context_id = cursor_skip(json);
    } else {
        cursor_skip_large(json);
    }
}

static bool scan_other(JsonCursor *json, Event *event, EventBatch *batch)
{
    event->other = (OtherEvent){.root_execution_id = NO_EXECUTION, .execution_id = NO_EXECUTION};
    JSON_EACH_MEMBER (json, key)
        if (event->kind == EVENT_IGNORED)
            cursor_skip_large(json);
        else
            scan_member(json, key, event, batch);
    if (event->kind == EVENT_STAGE_SUBMITTED || event->kind == EVENT_STAGE_COMPLETED)
        return event->stage_id >= 0;
    return event->kind < EVENT_SQL_START || event->other.execution_id >= 0;
}

EventKind event_kind_of(Slice name)
{
#define KIND(literal, kind) \
    { \
        literal, sizeof(literal) - 1, kind \
    }
    static const struct {
        const char *name;
        size_t length;
        EventKind kind;
    } kinds[] = {
        KIND("SparkListenerTaskEnd", EVENT_TASK_END),
        KIND("SparkListenerTaskStart", EVENT_TASK_START),
        KIND("SparkListenerStageSubmitted", EVENT_STAGE_SUBMITTED),
        KIND("SparkListenerStageCompleted", EVENT_STAGE_COMPLETED),
        KIND("SparkListenerJobStart", EVENT_JOB_START),
        KIND("SparkListenerJobEnd", EVENT_JOB_END),
        KIND("SparkListenerExecutorAdded", EVENT_EXECUTOR_ADDED),
        KIND("SparkListenerExecutorRemoved", EVENT_EXECUTOR_REMOVED),
        KIND(SQL_EVENT "SQLExecutionStart", EVENT_SQL_START),
        KIND(SQL_EVENT "SQLAdaptiveExecutionUpdate", EVENT_SQL_UPDATE),
        KIND(SQL_EVENT "SQLExecutionEnd", EVENT_SQL_END),
        KIND(SQL_EVENT "DriverAccumUpdates", EVENT_DRIVER_UPDATES),
        KIND("org.apache.spark.sql.streaming.StreamingQueryListener$QueryTerminatedEvent", EVENT_STREAM_END),
        KIND("SparkListenerLogStart", EVENT_LOG_START),
        KIND("DBCEventLoggingListenerMetadata", EVENT_ROLLOVER),
        KIND("SparkListenerApplicationStart", EVENT_APP_START),
        KIND("SparkListenerApplicationEnd", EVENT_APP_END),
        KIND("SparkListenerEnvironmentUpdate", EVENT_ENVIRONMENT),
    };
#undef KIND
    if (!name.at)
        return EVENT_BAD_LINE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].length == name.length && memcmp(kinds[i].name, name.at, name.length) == 0)
            return kinds[i].kind;
    return EVENT_IGNORED;
}

/* Leaves the cursor where it was, unless the line is broken. */
static EventKind find_kind(JsonCursor *json)
{
    JsonCursor ahead = *json;
    JSON_EACH_MEMBER (&ahead, key) {
        if (slice_is(key, "Event"))
            return event_kind_of(cursor_string(&ahead));
        cursor_skip(&ahead);
    }
    *json = ahead;
    return EVENT_BAD_LINE;
}

static void scan_line(JsonCursor *json, Event *event, EventBatch *batch)
{
    event->kind = find_kind(json);
    event->line = batch->lines;
    event->time_ms = event->stage_attempt = 0;
    event->stage_id = -1;
    event->first_update = batch->update_count;
    bool whole = false;
    if (event->kind == EVENT_TASK_END || event->kind == EVENT_TASK_START)
        whole = task_event_scan(json, event, batch);
    else if (event->kind != EVENT_BAD_LINE)
        whole = scan_other(json, event, batch);
    if (!whole || !cursor_finished(json)) {
        event->kind = EVENT_BAD_LINE;
        batch->update_count = event->first_update;
    }
    event->update_count = batch->update_count - event->first_update;
    batch->too_deep |= json->fault == JSON_TOO_DEEP;
}

void event_batch_scan(EventBatch *batch, const char *text, size_t length, int64_t max_nesting)
{
    batch->event_count = batch->update_count = batch->lines = batch->whole_events = batch->bad_lines = 0;
    batch->too_deep = batch->ends_badly = false;
    for (const char *end = text + length; text < end; batch->lines++) {
        JsonCursor json = cursor_open(&batch->index, text, end - text, max_nesting);
        text += json.end + 1;
        batch->longest_line = MAX(batch->longest_line, json.end);
        (void)cursor_take_exactly(&json, "\xEF\xBB\xBF");
        if (cursor_peek(&json) == '\n')
            continue;
        if (batch->event_count == batch->event_capacity) {
            batch->event_capacity *= 2;
            batch->events = g_renew(Event, batch->events, batch->event_capacity);
        }
        Event *event = &batch->events[batch->event_count];
        scan_line(&json, event, batch);
        batch->ends_badly = event->kind == EVENT_BAD_LINE;
        batch->bad_lines += batch->ends_badly;
        batch->whole_events += !batch->ends_badly;
        batch->event_count += batch->ends_badly ? batch->bad_lines <= BAD_LINES_KEPT : event->kind != EVENT_IGNORED;
    }
}

void event_batch_init(EventBatch *batch)
{
    *batch = (EventBatch){.event_capacity = 1, .update_capacity = 1, .index = json_index_new()};
    batch->events = g_new(Event, batch->event_capacity);
    batch->updates = g_new(Update, batch->update_capacity);
}

void event_batch_clear(EventBatch *batch)
{
    g_free(batch->events);
    g_free(batch->updates);
    json_index_clear(&batch->index);
}
