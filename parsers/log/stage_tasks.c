#include "parsers/log/stage_tasks.h"

#include <stdlib.h>

#include "model/thresholds.h"

/* These bound what is kept of a stage, and lie well short of what the rules ask for. */
enum { MAX_NOTABLE = 32, MOST_PICKED = 4, SERIES_THAT_PICK = 8 };
#define NOTABLE_RATIO (SKEW_RATIO / 2)
#define PACKED_TASKS (2 * HANDFUL)
#define PACKED_BYTES (SHUFFLE_FLOOR_BYTES / 8) /* the floor in rows, for the smallest rows */

/* All attempts at one index. `task.state` is that of the last attempt to end, until one succeeds. */
typedef struct {
    Task task;
    int32_t running;
} Row;

typedef struct {
    uint32_t row;
    int64_t value;
} Entry;

/* One accumulator's updates from successful tasks. Sparse, since each branch of a union has its own. */
typedef struct {
    int64_t id;
    UpdateKind kind;
    uint32_t position;
    Entry *entries;
    size_t entry_count, entry_capacity;
} Column;

/* The arrays are plain ones, since a call for each appended value took a tenth of the time of reading a log. */
struct StageTasks {
    Row *rows;
    size_t row_count, row_capacity;
    GHashTable *row_of_index; /* holds the row + 1, only for a row that is not at its index */
    size_t succeeded;
    GPtrArray *columns; /* those past `column_count` are spare */
    uint32_t column_count;
    GHashTable *column_of_id; /* holds those past the first FEW_COLUMNS */
};

enum { FEW_COLUMNS = 16 }; /* are looked through sooner than hashed */

static void column_free(void *opaque)
{
    Column *column = opaque;
    g_free(column->entries);
    g_free(column);
}

StageTasks *stage_tasks_new(void)
{
    StageTasks *tasks = g_new0(StageTasks, 1);
    tasks->row_of_index = g_hash_table_new(NULL, NULL);
    tasks->columns = g_ptr_array_new_with_free_func(column_free);
    tasks->column_of_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    return tasks;
}

void stage_tasks_reset(StageTasks *tasks)
{
    if (g_hash_table_size(tasks->row_of_index))
        g_hash_table_remove_all(tasks->row_of_index);
    if (g_hash_table_size(tasks->column_of_id))
        g_hash_table_remove_all(tasks->column_of_id);
    tasks->row_count = tasks->succeeded = tasks->column_count = 0;
}

void stage_tasks_free(StageTasks *tasks)
{
    if (!tasks)
        return;
    g_free(tasks->rows);
    g_hash_table_unref(tasks->row_of_index);
    g_ptr_array_unref(tasks->columns);
    g_hash_table_unref(tasks->column_of_id);
    g_free(tasks);
}

size_t stage_tasks_seen(const StageTasks *tasks)
{
    return tasks->row_count;
}

size_t stage_tasks_succeeded(const StageTasks *tasks)
{
    return tasks->succeeded;
}

static Row *row_at(const StageTasks *tasks, size_t position)
{
    return &tasks->rows[position];
}

static Row *find_row(StageTasks *tasks, const TaskEvent *event)
{
    size_t index = MIN(event->index, G_MAXINT32), count = tasks->row_count;
    if (index < count && row_at(tasks, index)->task.index == (int64_t)index)
        return row_at(tasks, index);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(tasks->row_of_index, GSIZE_TO_POINTER(index)));
    if (known)
        return row_at(tasks, known - 1);
    if (index != count)
        g_hash_table_insert(tasks->row_of_index, GSIZE_TO_POINTER(index), GSIZE_TO_POINTER(count + 1));
    if (count == tasks->row_capacity) {
        tasks->row_capacity = MAX(2 * count, 1);
        tasks->rows = g_renew(Row, tasks->rows, tasks->row_capacity);
    }
    tasks->rows[tasks->row_count++] = (Row){{.index = index, .partition = event->partition, .state = TASK_RUNNING}};
    return row_at(tasks, count);
}

void stage_tasks_start(StageTasks *tasks, const TaskEvent *event, const char *host)
{
    Row *row = find_row(tasks, event);
    if (row->running++ == 0 && row->task.state != TASK_SUCCEEDED) {
        row->task.launch_ms = event->launch_ms;
        row->task.host = host;
    }
}

static Column *add_column(StageTasks *tasks, const Update *update)
{
    if (tasks->column_count == tasks->columns->len)
        g_ptr_array_add(tasks->columns, g_new0(Column, 1));
    Column *column = tasks->columns->pdata[tasks->column_count];
    *column = (Column){update->id, update->kind, tasks->column_count++, column->entries, 0, column->entry_capacity};
    if (column->position >= FEW_COLUMNS)
        g_hash_table_insert(tasks->column_of_id, &column->id, column);
    return column;
}

/* Tasks list their accumulators in one order, so the column after the last is nearly always the one. */
static Column *find_column(StageTasks *tasks, const Update *update, uint32_t guess)
{
    Column **columns = (Column **)tasks->columns->pdata;
    if (guess < tasks->column_count && columns[guess]->id == update->id)
        return columns[guess];
    for (uint32_t i = 0; i < MIN(tasks->column_count, FEW_COLUMNS); i++)
        if (columns[i]->id == update->id)
            return columns[i];
    Column *column = tasks->column_count > FEW_COLUMNS ? g_hash_table_lookup(tasks->column_of_id, &update->id) : NULL;
    return column ? column : add_column(tasks, update);
}

static void add_entry(Column *column, Entry entry)
{
    if (column->entry_count == column->entry_capacity) {
        column->entry_capacity = MAX(2 * column->entry_count, 1);
        column->entries = g_renew(Entry, column->entries, column->entry_capacity);
    }
    column->entries[column->entry_count++] = entry;
}

static void note_failure(Task *task, TaskState state)
{
    if (state == TASK_KILLED)
        return;
    task->failures++;
    if (task->failure == TASK_SUCCEEDED || state < task->failure)
        task->failure = state;
}

void stage_tasks_end(StageTasks *tasks, const TaskEvent *event, const char *host, const Update *updates, size_t count)
{
    Row *row = find_row(tasks, event);
    Task *task = &row->task;
    row->running = MAX(row->running - 1, 0);
    if (task->state == TASK_SUCCEEDED)
        return;
    /* A spare copy that is lost costs the job nothing. */
    if (event->state != TASK_SUCCEEDED && !(event->speculative && row->running))
        note_failure(task, event->state);
    task->state = event->state;
    if (event->state == TASK_SUCCEEDED || !row->running) {
        task->launch_ms = event->launch_ms;
        task->host = host;
    }
    if (event->state != TASK_SUCCEEDED) {
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            task->metrics[metric] = MAX(task->metrics[metric], event->metrics[metric]);
        return;
    }
    tasks->succeeded++;
    memcpy(task->metrics, event->metrics, sizeof task->metrics);
    uint32_t guess = 0;
    for (size_t i = 0; i < count; i++) {
        Column *column = find_column(tasks, &updates[i], guess);
        guess = column->position + 1;
        if (updates[i].value)
            add_entry(column, (Entry){row - tasks->rows, updates[i].value});
    }
}

/* The columns behind one series. */
typedef struct {
    const Column *bytes[2], *rows;
    uint32_t top_row;
    double spread; /* how far its largest value stands above its mean */
} Parts;

typedef struct {
    StageTasks *tasks;
    Stage *stage;
    Arena *arena;
    int64_t *values; /* scratch */
    int64_t *by_row; /* scratch, all zero between uses */
    uint32_t picked[MAX_NOTABLE];
} Summary;

static void pick(Summary *summary, uint32_t row)
{
    uint32_t *count = &summary->stage->notable_count;
    for (uint32_t i = 0; i < *count; i++)
        if (summary->picked[i] == row)
            return;
    if (*count < MAX_NOTABLE)
        summary->picked[(*count)++] = row;
}

typedef int64_t Score(const Task *task, Metric metric);

static int64_t score_succeeded(const Task *task, Metric metric)
{
    return task->state == TASK_SUCCEEDED ? task->metrics[metric] : 0;
}

/* Its own fault first: a fetch failure or a kill says little about a task. */
static int64_t score_troubled(const Task *task, Metric metric)
{
    bool own_failure = task->failures > 0 && task->failure != TASK_FETCH_FAILED;
    if (!own_failure && task->state == TASK_SUCCEEDED)
        return 0;
    return 1 + task->metrics[metric] + (own_failure ? MIN(task->failures, 4) * QUANTITY_MAX : 0);
}

/* Picks the best row, and up to `wanted` in all if they score above `floor`. */
static void pick_best(Summary *summary, Score *score, Metric metric, size_t wanted, int64_t floor)
{
    Entry best[MOST_PICKED + 1] = {0};
    for (uint32_t row = 0; row < summary->tasks->row_count; row++) {
        Entry entry = {row, score(&row_at(summary->tasks, row)->task, metric)};
        size_t place = wanted;
        for (; place > 0 && best[place - 1].value < entry.value; place--)
            best[place] = best[place - 1];
        best[place] = entry;
    }
    for (size_t i = 0; i < wanted && best[i].value > (i ? floor : 0); i++)
        pick(summary, best[i].row);
}

static const Distribution *keep_distribution(Summary *summary, size_t count)
{
    if (count == 0)
        return &all_zero;
    size_t all = summary->tasks->succeeded;
    Distribution distribution = distribution_of(summary->values, count, all - count);
    return distribution.max ? arena_copy(summary->arena, &distribution, 1, sizeof distribution) : &all_zero;
}

static void summarise_metrics(Summary *summary)
{
    static const size_t picks[METRIC_COUNT] = {
        [METRIC_SHUFFLE_BYTES] = 4, [METRIC_SHUFFLE_RECORDS] = 2, [METRIC_INPUT_BYTES] = 2,
        [METRIC_INPUT_RECORDS] = 1, [METRIC_RUN_TIME] = 2,        [METRIC_DURATION] = 1,
        [METRIC_WRITE_BYTES] = 1,   [METRIC_OUTPUT_BYTES] = 1,    [METRIC_CPU_TIME] = 1,
    };
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        size_t count = 0;
        for (size_t row = 0; row < summary->tasks->row_count; row++) {
            summary->values[count] = score_succeeded(&row_at(summary->tasks, row)->task, metric);
            count += summary->values[count] > 0;
        }
        const Distribution *distribution = summary->stage->metrics[metric] = keep_distribution(summary, count);
        bool is_main = metric == METRIC_SHUFFLE_BYTES || metric == METRIC_INPUT_BYTES || metric == METRIC_DURATION;
        int64_t standing_out = quantity_round(NOTABLE_RATIO * (double)distribution->lower_median);
        /* Among a few tasks that AQE packed, a hot partition can lie in any. */
        if (metric == METRIC_SHUFFLE_BYTES && (int64_t)count <= PACKED_TASKS && distribution->max >= PACKED_BYTES)
            standing_out = 0;
        if (picks[metric] && distribution->max > (is_main ? 0 : standing_out))
            pick_best(summary, score_succeeded, metric, picks[metric], standing_out);
    }
}

#define EACH_ENTRY(entry, column) \
    for (const Entry *entry = (column) && (column)->entry_count ? (column)->entries : NULL, \
                     *last_##entry = entry ? entry + (column)->entry_count : NULL; \
         entry != last_##entry; entry++)

/* The distribution of each task's sum over the columns. */
static const Distribution *summarise_columns(Summary *summary, const Column *const *columns, size_t column_count,
                                             Parts *parts)
{
    for (size_t i = 0; i < column_count; i++)
        EACH_ENTRY (entry, columns[i])
            summary->by_row[entry->row] = quantity_add(summary->by_row[entry->row], entry->value);
    size_t count = 0;
    Entry top = {0};
    for (size_t i = 0; i < column_count; i++)
        EACH_ENTRY (entry, columns[i]) {
            int64_t sum = summary->by_row[entry->row];
            if (sum > top.value)
                top = (Entry){entry->row, sum};
            summary->values[count] = sum;
            count += sum > 0;
            summary->by_row[entry->row] = 0;
        }
    const Distribution *distribution = keep_distribution(summary, count);
    double spread =
        (double)top.value - NOTABLE_RATIO * (double)distribution->total / (double)MAX(summary->tasks->succeeded, 1);
    if (spread > parts->spread) {
        parts->spread = spread;
        parts->top_row = top.row;
    }
    return distribution;
}

static int by_id(const void *a, const void *b)
{
    int64_t left = (*(Column *const *)a)->id, right = (*(Column *const *)b)->id;
    return (left > right) - (left < right);
}

/* Spark numbers an exchange's read metrics in one go, with `records read` last, so the byte counts that belong to
 * it are the ones just before. That spares us parsing a plan for each stage. */
static Parts *group_columns(Summary *summary)
{
    static const SeriesKind kinds[] = {[UPDATE_RECORDS_READ] = SERIES_READ,
                                       [UPDATE_BYTES_READ] = SERIES_READ,
                                       [UPDATE_OUTPUT_ROWS] = SERIES_ROWS,
                                       [UPDATE_BYTES_WRITTEN] = SERIES_WRITTEN,
                                       [UPDATE_DATA_SIZE] = SERIES_DATA_SIZE};
    GPtrArray *columns = summary->tasks->columns;
    size_t count = summary->tasks->column_count;
    Stage *stage = summary->stage;
    if (count > 1)
        qsort(columns->pdata, count, sizeof *columns->pdata, by_id);
    Parts *parts = g_new0(Parts, count + 1), read = {0};
    stage->series = arena_array(summary->arena, Series, count);
    for (size_t i = 0; i < count; i++) {
        const Column *column = columns->pdata[i];
        if (column->kind == UPDATE_REMOTE_BYTES || column->kind == UPDATE_LOCAL_BYTES) {
            /* An exchange's remote bytes come before its local ones. Any earlier were Photon's, which has a total. */
            if (column->kind == UPDATE_REMOTE_BYTES || read.bytes[1])
                read = (Parts){0};
            read.bytes[column->kind == UPDATE_LOCAL_BYTES] = column;
            continue;
        }
        Parts *own = &parts[stage->series_count];
        if (column->kind == UPDATE_RECORDS_READ)
            *own = read;
        if (column->kind == UPDATE_RECORDS_READ || column->kind == UPDATE_BYTES_READ)
            read = (Parts){0};
        *(column->kind == UPDATE_RECORDS_READ || column->kind == UPDATE_OUTPUT_ROWS ? &own->rows : own->bytes) = column;
        stage->series[stage->series_count++] = (Series){kinds[column->kind], column->id};
    }
    return parts;
}

static void pick_series_tops(Summary *summary, Parts *parts, SeriesKind kind)
{
    for (int round = 0; round < SERIES_THAT_PICK; round++) {
        Parts *widest = NULL;
        for (uint32_t i = 0; i < summary->stage->series_count; i++)
            if (summary->stage->series[i].kind == kind && parts[i].spread > (widest ? widest->spread : 0))
                widest = &parts[i];
        if (!widest)
            return;
        pick(summary, widest->top_row);
        widest->spread = 0;
    }
}

static void fill_shares(Summary *summary, uint32_t series, const Parts *parts)
{
    Stage *stage = summary->stage;
    for (size_t i = 0; i < G_N_ELEMENTS(parts->bytes); i++)
        EACH_ENTRY (entry, parts->bytes[i])
            if (summary->by_row[entry->row]) {
                TaskShare *share = &stage->notable[summary->by_row[entry->row] - 1].shares[series];
                share->bytes = quantity_add(share->bytes, entry->value);
            }
    EACH_ENTRY (entry, parts->rows) {
        if (summary->by_row[entry->row])
            stage->notable[summary->by_row[entry->row] - 1].shares[series].rows = entry->value;
        if (stage->series[series].kind != SERIES_READ)
            continue;
        int64_t index = row_at(summary->tasks, entry->row)->task.index;
        for (Task *task = stage->notable; task < stage->notable + stage->notable_count; task++)
            if (index < task->index)
                task->shares[series].rows_before = quantity_add(task->shares[series].rows_before, entry->value);
    }
}

static void keep_notable(Summary *summary, const Parts *parts)
{
    Stage *stage = summary->stage;
    stage->notable = arena_array(summary->arena, Task, stage->notable_count);
    for (uint32_t i = 0; i < stage->notable_count; i++) {
        stage->notable[i] = row_at(summary->tasks, summary->picked[i])->task;
        stage->notable[i].shares = arena_array(summary->arena, TaskShare, stage->series_count);
        summary->by_row[summary->picked[i]] = i + 1;
    }
    for (uint32_t i = 0; i < stage->series_count; i++)
        fill_shares(summary, i, &parts[i]);
}

static int64_t median_run_time(Summary *summary, const char *host, bool on_it, int64_t *count)
{
    *count = 0;
    for (size_t row = 0; row < summary->tasks->row_count; row++) {
        const Task *task = &row_at(summary->tasks, row)->task;
        if (task->state == TASK_SUCCEEDED && (task->host == host) == on_it)
            summary->values[(*count)++] = task->metrics[METRIC_RUN_TIME];
    }
    return distribution_of(summary->values, *count, 0).lower_median;
}

static void compare_slowest_host(Summary *summary)
{
    Stage *stage = summary->stage;
    for (const Task *task = stage->notable; task < stage->notable + stage->notable_count; task++) {
        if (score_succeeded(task, METRIC_RUN_TIME) != stage->metrics[METRIC_RUN_TIME]->max)
            continue;
        SlowestHost host = {task->host};
        int64_t others;
        host.others_median_ms = median_run_time(summary, task->host, false, &others);
        if (others) {
            host.median_ms = median_run_time(summary, task->host, true, &host.tasks);
            stage->slowest_host = host;
        }
        return;
    }
}

static void settle_running(StageTasks *tasks, Stage *stage, int64_t now_ms)
{
    for (size_t i = 0; i < tasks->row_count; i++) {
        Row *row = row_at(tasks, i);
        if (row->running && row->task.state != TASK_SUCCEEDED) {
            int64_t *duration = &row->task.metrics[METRIC_DURATION];
            *duration = MAX(*duration, now_ms - row->task.launch_ms);
            row->task.state = TASK_RUNNING;
            stage->running_tasks++;
        }
    }
}

void stage_tasks_summarise(StageTasks *tasks, Stage *stage, int64_t now_ms, Arena *arena)
{
    g_autofree int64_t *values = g_new(int64_t, tasks->row_count + 1);
    g_autofree int64_t *by_row = g_new0(int64_t, tasks->row_count + 1);
    Summary summary = {tasks, stage, arena, values, by_row};
    stage->tasks = tasks->succeeded;
    settle_running(tasks, stage, now_ms);
    pick_best(&summary, score_troubled, METRIC_DURATION, MOST_PICKED, 0);
    summarise_metrics(&summary);

    g_autofree Parts *parts = group_columns(&summary);
    for (uint32_t i = 0; i < stage->series_count; i++) {
        stage->series[i].bytes = summarise_columns(&summary, parts[i].bytes, 2, &parts[i]);
        stage->series[i].rows = summarise_columns(&summary, &parts[i].rows, 1, &parts[i]);
    }
    pick_series_tops(&summary, parts, SERIES_READ);
    pick_series_tops(&summary, parts, SERIES_ROWS);
    keep_notable(&summary, parts);
    compare_slowest_host(&summary);
}
