#include "parsers/log/stages.h"

#include <xxhash.h>

#include "model/thresholds.h"
#include "parsers/log/cluster.h"
#include "parsers/log/departed.h"
#include "parsers/log/section.h"
#include "parsers/query/origin.h"

enum { LONGEST_HOST = 255, LONGEST_CALL_SITE = 200 };

/* What all attempts of a stage share. */
typedef struct {
    int64_t id;
    JobContext context;
    int64_t written_bytes;
} Family;

struct Stages {
    const Limits *limits;
    Run *run;
    Executions *executions;
    GHashTable *attempts, *families, *settings;
    GHashTable *hosts, *names; /* by the hash of their text in the log */
    GPtrArray *in_order;       /* the attempts */
    GArray *departed;
    StageTasks *spare_tasks;
    Attempt *recent;
    const char *recent_host;
    uint64_t recent_host_hash;
    int64_t open_tasks;
    Cluster cluster;
};

static guint attempt_hash(const void *attempt)
{
    const Stage *stage = attempt;
    return (guint)stage->id * 31 + (guint)stage->attempt;
}

static gboolean attempt_equal(const void *a, const void *b)
{
    return stage_compare(a, b) == 0;
}

static void attempt_free(void *attempt)
{
    stage_tasks_free(((Attempt *)attempt)->tasks);
    arena_free(((Attempt *)attempt)->arena);
}

static guint settings_hash(const void *settings)
{
    return XXH3_64bits(((const SparkSettings *)settings)->values, sizeof(double[SETTING_COUNT]));
}

static gboolean settings_equal(const void *a, const void *b)
{
    const SparkSettings *left = a, *right = b;
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (left->values[id] != right->values[id])
            return false;
    return left->stated == right->stated;
}

Stages *stages_new(const Limits *limits, Run *run, Executions *executions)
{
    Stages *stages = g_new(Stages, 1);
    *stages = (Stages){limits, run, executions};
    stages->attempts = g_hash_table_new_full(attempt_hash, attempt_equal, attempt_free, NULL);
    stages->families = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    stages->settings = g_hash_table_new(settings_hash, settings_equal);
    stages->hosts = g_hash_table_new(NULL, NULL);
    stages->names = g_hash_table_new(NULL, NULL);
    stages->in_order = g_ptr_array_new();
    stages->departed = g_array_new(FALSE, FALSE, sizeof(Departed));
    return stages;
}

void stages_free(Stages *stages)
{
    g_hash_table_unref(stages->attempts);
    g_hash_table_unref(stages->families);
    g_hash_table_unref(stages->settings);
    g_hash_table_unref(stages->hosts);
    g_hash_table_unref(stages->names);
    g_ptr_array_unref(stages->in_order);
    g_array_unref(stages->departed);
    stage_tasks_free(stages->spare_tasks);
    cluster_clear(&stages->cluster);
    g_free(stages);
}

static const char *keep_host(Stages *stages, const TaskEvent *task)
{
    if (!task->host.at)
        return NULL;
    if (stages->recent_host && stages->recent_host_hash == task->host_hash)
        return stages->recent_host;
    const char *host = g_hash_table_lookup(stages->hosts, GSIZE_TO_POINTER(task->host_hash));
    if (!host) {
        g_autofree char *name = json_unescape(task->host, LONGEST_HOST);
        host = arena_strdup(stages->run->arena, name);
        g_hash_table_insert(stages->hosts, GSIZE_TO_POINTER(task->host_hash), (char *)host);
    }
    stages->recent_host_hash = task->host_hash;
    return stages->recent_host = host;
}

/* Only the form "save at Job.scala:12" is kept: users and Spark Connect put queries there too. */
static const char *read_call_site(Stages *stages, Slice name)
{
    g_autofree char *text = json_unescape(name, LONGEST_CALL_SITE);
    const char *at = text ? strchr(text, ' ') : NULL, *line = text ? strrchr(text, ':') : NULL;
    if (!at || !g_str_has_prefix(at, " at ") || !line || line < at || !line[1] ||
        strspn(line + 1, "0123456789") != strlen(line + 1))
        return NULL;
    const char *slash = strrchr(at, '/'), *file = slash ? slash + 1 : at + strlen(" at ");
    if (strpbrk(file, " =?@<"))
        return NULL;
    return arena_printf(stages->run->arena, "%.*s at %s", (int)(at - text), text, file);
}

static const char *keep_call_site(Stages *stages, Slice name)
{
    void *hash = GSIZE_TO_POINTER(XXH3_64bits(name.at, name.length));
    const char *site = g_hash_table_lookup(stages->names, hash);
    if (!site && (site = read_call_site(stages, name)))
        g_hash_table_insert(stages->names, hash, (char *)site);
    return site;
}

static const char *keep_description(Stages *stages, const OtherEvent *event)
{
    if (event->execution_id != NO_EXECUTION || !event->description.length)
        return NULL;
    return origin_read(event->description, (Slice){0}, stages->run->arena).where.description;
}

static JobContext read_context(Stages *stages, const OtherEvent *event)
{
    SparkSettings settings = event->settings;
    const SparkSettings *changed = executions_settings(stages->executions, event->execution_id);
    if (changed)
        settings_inherit(&settings, changed);
    settings_inherit(&settings, &stages->run->settings);
    if (!g_hash_table_contains(stages->settings, &settings))
        g_hash_table_add(stages->settings, arena_copy(stages->run->arena, &settings, 1, sizeof settings));
    return (JobContext){event->execution_id, g_hash_table_lookup(stages->settings, &settings), event->streaming,
                        keep_description(stages, event)};
}

static Family *find_family(Stages *stages, int64_t id)
{
    Family *family = g_hash_table_lookup(stages->families, &id);
    if (!family) {
        family = g_new(Family, 1);
        *family = (Family){id, {NO_EXECUTION}};
        g_hash_table_add(stages->families, family);
    }
    return family;
}

static bool start_job(Stages *stages, const Event *event, const Update *stage_ids, GError **error)
{
    JobContext context = read_context(stages, &event->other);
    executions_note_job(stages->executions, &event->other);
    for (uint32_t i = 0; i < event->update_count; i++) {
        find_family(stages, stage_ids[i].id)->context = context;
        /* AQE lists a finished stage again, under a new id, in each later job. */
        if (g_hash_table_size(stages->families) / 16 > stages->limits->stages)
            return fail_limit(error, stages->limits, stages);
    }
    return true;
}

static Attempt *find_attempt(Stages *stages, const Event *event)
{
    if (stages->recent && stages->recent->stage.id == event->stage_id &&
        stages->recent->stage.attempt == event->stage_attempt)
        return stages->recent;
    const Stage wanted = {.id = event->stage_id, .attempt = event->stage_attempt};
    return stages->recent = g_hash_table_lookup(stages->attempts, &wanted);
}

static Attempt *add_attempt(Stages *stages, const Event *event, GError **error)
{
    if ((int64_t)stages->in_order->len + stages->departed->len >= stages->limits->stages) {
        limit_error_set(error, "stages", stages->limits->stages);
        return NULL;
    }
    Arena *arena = arena_new();
    Attempt *attempt = arena_array(arena, Attempt, 1);
    attempt->stage.id = event->stage_id;
    attempt->stage.attempt = event->stage_attempt;
    attempt->stage.cores = stages->cluster.cores;
    attempt->arena = arena;
    attempt->executions_started = executions_started(stages->executions);
    attempt->context = find_family(stages, event->stage_id)->context;
    attempt->tasks = stages->spare_tasks ? g_steal_pointer(&stages->spare_tasks) : stage_tasks_new();
    g_hash_table_add(stages->attempts, attempt);
    g_ptr_array_add(stages->in_order, attempt);
    return stages->recent = attempt;
}

/* Whether diagnosis may want this stage's plan: some task reaches the lowest floor of any rule. */
static bool may_be_skewed(const Stage *stage)
{
    const Distribution *const *metrics = stage->metrics;
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->rows->max >= SHUFFLE_FLOOR_ROWS)
            return true;
    return metrics[METRIC_SHUFFLE_RECORDS]->max >= SHUFFLE_FLOOR_ROWS ||
           MAX(metrics[METRIC_SHUFFLE_BYTES]->max, metrics[METRIC_INPUT_BYTES]->max) >= SHUFFLE_FLOOR_BYTES ||
           metrics[METRIC_RUN_TIME]->max - metrics[METRIC_RUN_TIME]->lower_median >= PAIRS_FLOOR_MS ||
           stage->failed_attempts;
}

static void boil_down(Stages *stages, Attempt *attempt)
{
    Stage *stage = &attempt->stage;
    stages->open_tasks -= stage_tasks_seen(attempt->tasks);
    stage->planned_tasks = MAX(stage->planned_tasks, (int64_t)stage_tasks_seen(attempt->tasks));
    stage->submitted_ms = stage->submitted_ms ? stage->submitted_ms : attempt->first_launch_ms;
    stage->peak_cores = stages->cluster.peak_cores;
    int64_t now_ms = stage->completed_ms ? stage->completed_ms : stages->run->end_ms;
    stage_tasks_summarise(attempt->tasks, stage, now_ms, attempt->arena);
    stage_tasks_free(stages->spare_tasks);
    stages->spare_tasks = g_steal_pointer(&attempt->tasks);
    stage_tasks_reset(stages->spare_tasks);
    attempt->executions_started = executions_started(stages->executions);
    Family *family = find_family(stages, stage->id);
    family->written_bytes = MAX(family->written_bytes, stage->metrics[METRIC_WRITE_BYTES]->total);
    executions_note_stage(stages->executions, attempt->context.execution_id, may_be_skewed(stage),
                          stage->metrics[METRIC_WRITE_RECORDS]->max == 0);
}

static int64_t sum_parents(Stages *stages, const Update *parents, size_t count)
{
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const Family *parent = g_hash_table_lookup(stages->families, &parents[i].id);
        const Departed *departed = departed_find(stages->departed, parents[i].id);
        int64_t written = MAX(parent ? parent->written_bytes : 0, departed ? departed->written_bytes : 0);
        if (!written)
            return 0;
        total = quantity_add(total, written);
    }
    return total;
}

static void fold_stage(Stages *stages, Attempt *attempt, const Event *event, const Update *parents)
{
    const OtherEvent *other = &event->other;
    Stage *stage = &attempt->stage;
    stage->name = stage->name ? stage->name : keep_call_site(stages, other->stage_name);
    stage->planned_tasks = MAX(stage->planned_tasks, MIN(other->planned_tasks, G_MAXINT32));
    stage->submitted_ms = other->submitted_ms ? other->submitted_ms : stage->submitted_ms;
    stage->parent_written_bytes = sum_parents(stages, parents, event->update_count);
    if (event->kind == EVENT_STAGE_COMPLETED) {
        stage->completed_ms = event->time_ms;
        stage->status = other->failed ? STAGE_FAILED : STAGE_SUCCEEDED;
    } else if (other->execution_id >= 0 || !attempt->context.settings) {
        JobContext context = read_context(stages, other);
        bool adds_nothing = attempt->context.settings && context.execution_id == attempt->context.execution_id;
        attempt->context = adds_nothing ? attempt->context : context;
    }
}

static bool fold_task(Stages *stages, Attempt *attempt, const Event *event, const Update *updates, GError **error)
{
    const TaskEvent *task = &event->task;
    Stage *stage = &attempt->stage;
    if (task->resubmitted)
        return true;
    attempt->unended_tasks += event->kind == EVENT_TASK_START ? 1 : -1;
    if (event->kind == EVENT_TASK_END) {
        stage->speculative_attempts += task->speculative;
        stage->killed_attempts += task->state == TASK_KILLED;
        stage->failed_attempts += task->state != TASK_KILLED && task->state != TASK_SUCCEEDED;
    }
    if (!attempt->tasks)
        return true;
    attempt->first_launch_ms = attempt->first_launch_ms ? attempt->first_launch_ms : task->launch_ms;
    stages->open_tasks -= stage_tasks_seen(attempt->tasks);
    if (event->kind == EVENT_TASK_START)
        stage_tasks_start(attempt->tasks, task, keep_host(stages, task));
    else
        stage_tasks_end(attempt->tasks, task, keep_host(stages, task), updates, event->update_count);
    stages->open_tasks += stage_tasks_seen(attempt->tasks);
    return stages->open_tasks <= stages->limits->tasks || fail_limit(error, stages->limits, tasks);
}

bool stages_fold(Stages *stages, const Event *event, const Update *updates, GError **error)
{
    if (event->kind == EVENT_EXECUTOR_ADDED || event->kind == EVENT_EXECUTOR_REMOVED) {
        cluster_fold(&stages->cluster, event);
        return true;
    }
    if (event->kind == EVENT_JOB_START)
        return start_job(stages, event, updates, error);
    Attempt *attempt = find_attempt(stages, event);
    /* Only an event that is logged twice can come after its stage has left. */
    if (!attempt && event->stage_attempt == 0 && departed_find(stages->departed, event->stage_id))
        return true;
    if (!attempt && !(attempt = add_attempt(stages, event, error)))
        return false;
    if (event->kind == EVENT_STAGE_SUBMITTED || event->kind == EVENT_STAGE_COMPLETED)
        fold_stage(stages, attempt, event, updates);
    else if (!fold_task(stages, attempt, event, updates, error))
        return false;
    const Stage *stage = &attempt->stage;
    if (attempt->tasks && stage->status == STAGE_SUCCEEDED && stage->planned_tasks > 0 &&
        (int64_t)stage_tasks_succeeded(attempt->tasks) >= stage->planned_tasks)
        boil_down(stages, attempt);
    return true;
}

size_t stages_held(const Stages *stages)
{
    return stages->in_order->len;
}

static gboolean is_of_released_execution(void *family, G_GNUC_UNUSED void *value, void *executions)
{
    int64_t id = ((const Family *)family)->context.execution_id;
    return id != NO_EXECUTION && !executions_settings(executions, id);
}

void stages_take_section(Stages *stages, bool is_pressed, Run *section)
{
    section_take_settled(stages->in_order, stages->executions, is_pressed, section);
    departed_add(stages->departed, section);
    for (const Stage *stage = section->stages; stage < section->stages + section->stage_count; stage++) {
        g_hash_table_remove(stages->attempts, stage);
        g_hash_table_remove(stages->families, &stage->id);
    }
    /* Stages that were skipped have only a family. */
    g_hash_table_foreach_remove(stages->families, is_of_released_execution, stages->executions);
    stages->recent = NULL;
}

int64_t stages_finish(Stages *stages)
{
    Run *run = stages->run;
    for (size_t i = 0; i < stages->in_order->len; i++) {
        Attempt *attempt = stages->in_order->pdata[i];
        if (attempt->tasks)
            boil_down(stages, attempt);
    }
    section_take_all(stages->in_order, stages->executions, run);
    int64_t with_holes = 0;
    for (uint32_t i = 0; i < run->stage_count; i++)
        with_holes += stage_lacks_tasks(&run->stages[i]);
    return with_holes;
}
