#include "parsers/log/executions.h"

#include <xxhash.h>

#include "parsers/query/origin.h"
#include "parsers/query/tree.h"

/* Of the executions that ran no job, so many of the newest are kept: `df.rdd` is one, whose stages come later. */
enum { IDLE_EXECUTIONS = 32 };

typedef struct {
    int64_t id;
    Arena *arena;   /* holds this, and its queries */
    int64_t number; /* how many began before it */
    SparkSettings settings;
    QueryOrigin origin, outer; /* its own, and that of the statement which it runs for */
    GString *plan;             /* NULL once it has ended */
    GArray *driver_updates;
    bool has_uneven_stage, may_drop_stages;
    bool has_jobs, has_query;
    bool is_held; /* until the next release */
} Execution;

/* What the last description and stack were found to say. A micro-batch gives the same to each of its executions. */
typedef struct {
    uint64_t hash;
    QueryOrigin origin;
    Arena *arena; /* holds its texts; NULL before the first */
} KnownOrigin;

struct Executions {
    const Limits *limits;
    PlanReader *reader;
    GHashTable *by_id;
    GPtrArray *in_order, *queries;
    GString *last_plan; /* that was parsed at its execution's end; NULL before the first */
    GString *spare_plan;
    KnownOrigin last_origin;
    int64_t started, first_awaited, nodes_held;
};

static void free_text(GString *text)
{
    if (text)
        g_string_free(text, TRUE);
}

static void execution_free(Execution *execution)
{
    free_text(execution->plan);
    g_clear_pointer(&execution->driver_updates, g_array_unref);
    arena_free(execution->arena);
}

Executions *executions_new(const Limits *limits)
{
    Executions *executions = g_new(Executions, 1);
    *executions = (Executions){limits, plan_reader_new(limits), g_hash_table_new(g_int64_hash, g_int64_equal),
                               g_ptr_array_new(), g_ptr_array_new()};
    return executions;
}

void executions_free(Executions *executions)
{
    for (size_t i = 0; i < executions->in_order->len; i++)
        execution_free(executions->in_order->pdata[i]);
    plan_reader_free(executions->reader);
    g_hash_table_unref(executions->by_id);
    g_ptr_array_unref(executions->in_order);
    g_ptr_array_unref(executions->queries);
    free_text(executions->last_plan);
    free_text(executions->spare_plan);
    arena_free(executions->last_origin.arena);
    g_free(executions);
}

static Execution *find(const Executions *executions, int64_t id)
{
    return g_hash_table_lookup(executions->by_id, &id);
}

static bool parse_plan(Executions *executions, Execution *execution, GError **error)
{
    if (!execution->plan)
        return true;
    Query *query;
    Slice text = {execution->plan->str, execution->plan->len - JSON_PADDING};
    if (!plan_tree_read(executions->reader, text, execution->driver_updates, executions->nodes_held, execution->arena,
                        &query, error))
        return false;
    if (query) {
        query->execution_id = execution->id;
        QueryOrigin origin = execution->origin;
        origin_inherit(&origin, &query->origin);
        origin_inherit(&origin, &execution->outer);
        query->origin = origin;
        g_ptr_array_add(executions->queries, query);
        executions->nodes_held += query->node_count;
        execution->has_query = true;
    }
    return true;
}

/* A held plan ends with this. */
static const char plan_ending[1 + JSON_PADDING] = "\n";

static bool holds_plan(const GString *held, Slice plan)
{
    return held && held->len == plan.length + sizeof plan_ending && memcmp(held->str, plan.at, plan.length) == 0;
}

static bool replace_plan(Executions *executions, Execution *execution, Slice plan, GError **error)
{
    if (execution->has_uneven_stage && execution->may_drop_stages && !parse_plan(executions, execution, error))
        return false;
    execution->may_drop_stages = false;
    if (!execution->plan)
        execution->plan = executions->spare_plan ? g_steal_pointer(&executions->spare_plan) : g_string_new(NULL);
    g_string_truncate(execution->plan, 0);
    g_string_append_len(execution->plan, plan.at, plan.length);
    g_string_append_len(execution->plan, plan_ending, sizeof plan_ending);
    return true;
}

/* A micro-batch is logged as two executions with one plan, of which the outer runs nothing. */
static bool repeats_last_plan(const Executions *executions, const Execution *execution)
{
    Slice plan = {execution->plan->str, execution->plan->len - sizeof plan_ending};
    return !execution->has_jobs && holds_plan(executions->last_plan, plan);
}

static bool end(Executions *executions, Execution *execution, GError **error)
{
    if (!execution->plan)
        return true;
    if (!repeats_last_plan(executions, execution) && !parse_plan(executions, execution, error))
        return false;
    free_text(executions->spare_plan);
    executions->spare_plan = executions->last_plan;
    executions->last_plan = g_steal_pointer(&execution->plan);
    g_clear_pointer(&execution->driver_updates, g_array_unref);
    return true;
}

static QueryOrigin read_origin(Executions *executions, const OtherEvent *event, Arena *arena)
{
    KnownOrigin *last = &executions->last_origin;
    uint64_t hash = XXH3_64bits_withSeed(event->stack.at, event->stack.length,
                                         XXH3_64bits(event->description.at, event->description.length));
    if (!last->arena || last->hash != hash) {
        arena_free(last->arena);
        *last = (KnownOrigin){hash, origin_read(event->description, event->stack, arena), arena_share(arena)};
    }
    return last->origin;
}

/* Its texts are copied, or else an execution would keep a chain of earlier ones in memory. */
static QueryOrigin copy_origin(QueryOrigin origin, Arena *arena)
{
    Where *where = &origin.where;
    *where = (Where){arena_strdup(arena, where->description), arena_strdup(arena, where->writes),
                     arena_strdup(arena, where->call_site)};
    return origin;
}

static void start(Executions *executions, Execution *execution, const OtherEvent *event)
{
    const Execution *root = find(executions, event->root_execution_id);
    root = root == execution ? NULL : root;
    execution->settings = event->settings;
    execution->origin = copy_origin(read_origin(executions, event, execution->arena), execution->arena);
    if (root)
        execution->outer = copy_origin(root->origin, execution->arena);
    if (!root || !holds_plan(root->plan, event->plan))
        plan_tree_add_target(event->plan, &execution->origin, execution->arena);
}

static Execution *add_execution(Executions *executions, int64_t id)
{
    Arena *arena = arena_new();
    Execution *execution = arena_copy(arena, &(Execution){id, arena, executions->started++}, 1, sizeof *execution);
    g_hash_table_add(executions->by_id, execution);
    g_ptr_array_add(executions->in_order, execution);
    return execution;
}

void executions_note_job(Executions *executions, const OtherEvent *job)
{
    Execution *execution = find(executions, job->execution_id);
    if (!execution)
        return;
    execution->has_jobs = true;
    origin_add_call_site(&execution->origin, job->call_site, execution->arena);
}

bool executions_fold(Executions *executions, const Event *event, const Update *updates, GError **error)
{
    Execution *execution = find(executions, event->other.execution_id);
    if (!execution && !event->other.plan.at)
        return true;
    if (!execution) {
        if (executions->in_order->len >= executions->limits->plan_nodes)
            return fail_limit(error, executions->limits, plan_nodes);
        execution = add_execution(executions, event->other.execution_id);
    }
    if (event->kind == EVENT_SQL_START)
        start(executions, execution, &event->other);
    if (event->kind == EVENT_DRIVER_UPDATES && execution->plan) {
        if (!execution->driver_updates)
            execution->driver_updates = g_array_new(FALSE, FALSE, sizeof(Update));
        g_array_append_vals(execution->driver_updates, updates, event->update_count);
    }
    if (event->kind == EVENT_SQL_END)
        return end(executions, execution, error);
    return !event->other.plan.at || replace_plan(executions, execution, event->other.plan, error);
}

const SparkSettings *executions_settings(Executions *executions, int64_t id)
{
    const Execution *execution = find(executions, id);
    return execution ? &execution->settings : NULL;
}

void executions_note_stage(Executions *executions, int64_t id, bool uneven, bool may_be_empty)
{
    Execution *execution = find(executions, id);
    if (!execution)
        return;
    execution->has_jobs = true;
    execution->has_uneven_stage |= uneven;
    execution->may_drop_stages |= may_be_empty;
}

bool executions_finish(Executions *executions, GError **error)
{
    for (size_t i = 0; i < executions->in_order->len; i++)
        if (!parse_plan(executions, executions->in_order->pdata[i], error))
            return false;
    return true;
}

const GPtrArray *executions_queries(const Executions *executions)
{
    return executions->queries;
}

void executions_lend(Executions *executions, int64_t id, Arena *arena)
{
    arena_keep(arena, find(executions, id)->arena);
}

int64_t executions_started(const Executions *executions)
{
    return executions->started;
}

void executions_give_up_before(Executions *executions, int64_t number)
{
    executions->first_awaited = MAX(executions->first_awaited, number);
}

int64_t executions_oldest_open(const Executions *executions)
{
    for (size_t i = 0; i < executions->in_order->len; i++) {
        const Execution *execution = executions->in_order->pdata[i];
        if (execution->plan && execution->number >= executions->first_awaited)
            return execution->number;
    }
    return executions->started;
}

void executions_hold(Executions *executions, int64_t id)
{
    Execution *execution = find(executions, id);
    if (execution)
        execution->is_held = true;
}

bool executions_is_held(const Executions *executions, int64_t id)
{
    const Execution *execution = find(executions, id);
    return execution && (execution->is_held || execution->plan);
}

static void hold_newest_idle(Executions *executions)
{
    for (size_t i = executions->in_order->len, kept = 0; i > 0 && kept < IDLE_EXECUTIONS; i--) {
        Execution *execution = executions->in_order->pdata[i - 1];
        if (execution->has_query && !execution->has_jobs) {
            execution->is_held = true;
            kept++;
        }
    }
}

static void release_queries(Executions *executions)
{
    GPtrArray *queries = executions->queries;
    size_t kept = 0;
    for (size_t i = 0; i < queries->len; i++) {
        Query *query = queries->pdata[i];
        if (executions_is_held(executions, query->execution_id))
            queries->pdata[kept++] = query;
        else
            executions->nodes_held -= query->node_count;
    }
    g_ptr_array_set_size(queries, kept);
}

void executions_release(Executions *executions)
{
    hold_newest_idle(executions);
    release_queries(executions);
    GPtrArray *in_order = executions->in_order;
    size_t kept = 0;
    for (size_t i = 0; i < in_order->len; i++) {
        Execution *execution = in_order->pdata[i];
        if (execution->is_held || execution->plan) {
            execution->is_held = false;
            in_order->pdata[kept++] = execution;
        } else {
            g_hash_table_remove(executions->by_id, execution);
            execution_free(execution);
        }
    }
    g_ptr_array_set_size(in_order, kept);
}
