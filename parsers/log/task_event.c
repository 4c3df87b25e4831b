#include "parsers/log/task_event.h"

#include <xxhash.h>

/* Spark 2 appends " total (min, med, max)" to the names of sizes. Those that start with "num " are Photon's. */
ALWAYS_INLINE UpdateKind classify_update(Slice name)
{
    if (slice_is(name, "number of output rows") || slice_is(name, "output rows"))
        return UPDATE_OUTPUT_ROWS;
    if (slice_is(name, "records read"))
        return UPDATE_RECORDS_READ;
    if (slice_is(name, "local bytes read"))
        return UPDATE_LOCAL_BYTES;
    if (slice_is(name, "remote bytes read"))
        return UPDATE_REMOTE_BYTES;
    if (slice_is(name, "shuffle bytes written") || slice_is(name, "num bytes written"))
        return UPDATE_BYTES_WRITTEN;
    if (slice_is(name, "data size") || slice_is(name, "data size total (min, med, max)"))
        return UPDATE_DATA_SIZE;
    if (slice_is(name, "num uncompressed bytes written"))
        return UPDATE_DATA_SIZE;
    if (slice_is(name, "num bytes read"))
        return UPDATE_BYTES_READ;
    return UPDATE_OTHER;
}

UpdateKind update_kind(Slice name)
{
    return classify_update(name);
}

/* Two thirds of a log are accumulables, and nine in ten of those are of no use. This reads one that is spelled as
 * Spark spells it, or else leaves the cursor alone. Its end is found first and from its start alone, so that the
 * processor can go on to the next one while it still looks at this one's name. */
ALWAYS_INLINE bool scan_usual_accumulable(JsonCursor *outer, EventBatch *batch)
{
    JsonCursor local = *outer, *json = &local;
    if (!cursor_take_exactly(json, "{\"ID\":"))
        return false;
    size_t id_at = json->at, close = next_mark(json->brackets, id_at);
    while (json_is_digit(json->text[json->at]))
        json->at++;
    if (json->text[close] != '}' || !cursor_take_exactly(json, ",\"Name\":\""))
        return false;
    UpdateKind kind = cursor_take_exactly(json, "internal.") ? UPDATE_OTHER : classify_update(cursor_string_rest(json));
    if (kind != UPDATE_OTHER) {
        if (!cursor_take_exactly(json, ",\"Update\":"))
            return false;
        int64_t value = cursor_try_quantity(json);
        json->at = id_at;
        Update update = {cursor_try_quantity(json), value, kind};
        if (update.id < 0 || update.value < 0 || json->fault)
            return false;
        event_batch_add_update(batch, update);
    }
    outer->at = close + 1;
    return true;
}

static void scan_accumulables(JsonCursor *outer, EventBatch *batch)
{
    JsonCursor local = cursor_copy(outer), *json = &local;
    JSON_EACH_ITEM (json) {
        if (scan_usual_accumulable(json, batch))
            continue;
        Update update = {-1, -1, UPDATE_OTHER};
        JSON_EACH_MEMBER (json, key) {
            if (slice_is(key, "ID"))
                update.id = cursor_try_quantity(json);
            else if (slice_is(key, "Name"))
                update.kind = classify_update(cursor_string(json));
            else if (slice_is(key, "Update"))
                update.value = cursor_try_quantity(json);
            else
                cursor_skip(json);
            if (update.kind != UPDATE_OTHER && update.id >= 0 && update.value >= 0) {
                event_batch_add_update(batch, update);
                cursor_leave(json);
                break;
            }
        }
    }
    cursor_follow(outer, &local);
}

/* How the JVM, YARN and Kubernetes say it. Only the answer is kept: the text may hold secrets. */
static bool tells_of_memory(Slice text)
{
    static const char *const signs[] = {"OutOfMemory",   "MemoryError",   "OOM",
                                        "memory limit",  "exit code 137", "Exit code is 137",
                                        "with code 137", "with code 52",  "exit code 52"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (slice_has(text, signs[i]))
            return true;
    return false;
}

static void scan_end_reason(JsonCursor *json, TaskEvent *task)
{
    size_t start = json->at;
    Slice reason = {0};
    bool caused_by_app = true;
    JSON_EACH_MEMBER (json, key) {
        if (slice_is(key, "Reason"))
            reason = cursor_string(json);
        else if (slice_is(key, "Exit Caused By App"))
            caused_by_app = cursor_skip(json).at[0] != 'f';
        else
            cursor_skip(json);
    }
    task->resubmitted = slice_is(reason, "Resubmitted");
    if (slice_is(reason, "Success"))
        task->state = TASK_SUCCEEDED;
    else if (slice_is(reason, "FetchFailed"))
        task->state = TASK_FETCH_FAILED;
    else if (slice_is(reason, "TaskKilled") || slice_is(reason, "TaskCommitDenied") || !caused_by_app)
        task->state = TASK_KILLED;
    else if (tells_of_memory((Slice){json->text + start, json->at - start}))
        task->state = TASK_OUT_OF_MEMORY;
    else if (reason.at)
        task->state = slice_is(reason, "ExecutorLostFailure") ? TASK_EXECUTOR_LOST : TASK_EXCEPTION;
}

#define SKIP cursor_skip(json)
#define READ(metric) metrics[metric] = cursor_quantity(json)
#define ADD(metric) metrics[metric] = quantity_add(metrics[metric], cursor_quantity(json))

/* clang-format off */
#define TASK_INFO(X) \
    X("Task ID", SKIP) \
    X("Index", task->index = cursor_quantity(json)) \
    X("Attempt", SKIP) \
    X("Partition ID", task->partition = read_partition(json)) \
    X("Launch Time", task->launch_ms = cursor_quantity(json)) \
    X("Executor ID", SKIP) \
    X("Host", task->host = cursor_string(json)) \
    X("Locality", SKIP) \
    X("Speculative", task->speculative = cursor_skip(json).at[0] == 't') \
    X("Getting Result Time", SKIP) \
    X("Finish Time", task->finish_ms = cursor_quantity(json)) \
    X("Failed", SKIP) \
    X("Killed", SKIP) \
    X("Accumulables", scan_accumulables(json, batch))

#define SHUFFLE_READ(X) \
    X("Remote Blocks Fetched", ADD(METRIC_SHUFFLE_BLOCKS)) \
    X("Local Blocks Fetched", ADD(METRIC_SHUFFLE_BLOCKS)) \
    X("Fetch Wait Time", READ(METRIC_FETCH_WAIT)) \
    X("Remote Bytes Read", ADD(METRIC_SHUFFLE_BYTES)) \
    X("Remote Bytes Read To Disk", SKIP) \
    X("Local Bytes Read", ADD(METRIC_SHUFFLE_BYTES)) \
    X("Total Records Read", READ(METRIC_SHUFFLE_RECORDS)) \
    X("Remote Requests Duration", SKIP) \
    X("Push Based Shuffle", SKIP)

#define SHUFFLE_WRITE(X) \
    X("Shuffle Bytes Written", READ(METRIC_WRITE_BYTES)) \
    X("Shuffle Write Time", SKIP) \
    X("Shuffle Records Written", READ(METRIC_WRITE_RECORDS))

#define INPUT(X) \
    X("Bytes Read", READ(METRIC_INPUT_BYTES)) \
    X("Records Read", READ(METRIC_INPUT_RECORDS))

#define OUTPUT(X) \
    X("Bytes Written", READ(METRIC_OUTPUT_BYTES)) \
    X("Records Written", READ(METRIC_OUTPUT_RECORDS))

#define TASK_METRICS(X) \
    X("Executor Deserialize Time", SKIP) \
    X("Executor Deserialize CPU Time", SKIP) \
    X("Executor Run Time", READ(METRIC_RUN_TIME)) \
    X("Executor CPU Time", metrics[METRIC_CPU_TIME] = cursor_quantity(json) / 1000000) \
    X("Peak Execution Memory", SKIP) \
    X("Peak On Heap Execution Memory", SKIP) \
    X("Peak Off Heap Execution Memory", SKIP) \
    X("Result Size", SKIP) \
    X("JVM GC Time", READ(METRIC_GC_TIME)) \
    X("Result Serialization Time", SKIP) \
    X("Memory Bytes Spilled", READ(METRIC_MEMORY_SPILL)) \
    X("Disk Bytes Spilled", READ(METRIC_DISK_SPILL)) \
    X("Shuffle Read Metrics", scan_shuffle_read(json, metrics)) \
    X("Shuffle Write Metrics", scan_shuffle_write(json, metrics)) \
    X("Input Metrics", scan_input(json, metrics)) \
    X("Output Metrics", scan_output(json, metrics)) \
    X("Updated Blocks", SKIP)

#define TASK(X) \
    X("Event", SKIP) \
    X("Stage ID", event->stage_id = cursor_quantity(json)) \
    X("Stage Attempt ID", event->stage_attempt = cursor_quantity(json)) \
    X("Task Type", SKIP) \
    X("Task End Reason", scan_end_reason(json, task)) \
    X("Task Info", scan_task_info(json, task, batch)) \
    X("Task Executor Metrics", SKIP) \
    X("Task Metrics", scan_task_metrics(json, task->metrics))
/* clang-format on */

/* Spark writes -1 where it does not know. */
ALWAYS_INLINE int64_t read_partition(JsonCursor *json)
{
    if (cursor_peek(json) != '-')
        return cursor_quantity(json);
    cursor_skip(json);
    return -1;
}

/* Each works on a copy of the cursor, which the compiler can keep in registers. */
#define DEFINE_SCANNER(name, MEMBERS, ...) \
    static void name(JsonCursor *outer, __VA_ARGS__) \
    { \
        JsonCursor local = cursor_copy(outer), *json = &local; \
        JSON_READ_OBJECT(json, MEMBERS); \
        cursor_follow(outer, &local); \
    }

DEFINE_SCANNER(scan_task_info, TASK_INFO, TaskEvent *task, EventBatch *batch)
DEFINE_SCANNER(scan_shuffle_read, SHUFFLE_READ, int64_t *metrics)
DEFINE_SCANNER(scan_shuffle_write, SHUFFLE_WRITE, int64_t *metrics)
DEFINE_SCANNER(scan_input, INPUT, int64_t *metrics)
DEFINE_SCANNER(scan_output, OUTPUT, int64_t *metrics)
DEFINE_SCANNER(scan_task_metrics, TASK_METRICS, int64_t *metrics)
DEFINE_SCANNER(scan_task, TASK, Event *event, TaskEvent *task, EventBatch *batch)

bool task_event_scan(JsonCursor *json, Event *event, EventBatch *batch)
{
    TaskEvent *task = &event->task;
    *task = (TaskEvent){.index = -1, .partition = -1, .state = TASK_RUNNING};
    scan_task(json, event, task, batch);
    task->host_hash = XXH3_64bits(task->host.at, task->host.length);
    event->time_ms = MAX(task->launch_ms, task->finish_ms);
    task->metrics[METRIC_DURATION] = event->time_ms - task->launch_ms;
    return event->stage_id >= 0 && task->index >= 0 && (event->kind == EVENT_TASK_START || task->state != TASK_RUNNING);
}
