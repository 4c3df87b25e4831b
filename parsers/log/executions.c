#include "parsers/log/executions.h"

#include "parsers/query/origin.h"
#include "parsers/query/tree.h"

typedef struct {
    int64_t id;
    SparkSettings settings;
    QueryOrigin origin, outer; /* its own, and that of the statement which it runs for */
    GString *plan;             /* NULL once parsed */
    GArray *driver_updates;
    bool has_uneven_stage, may_drop_stages;
} Execution;

struct Executions {
    const Limits *limits;
    Arena *arena;
    GHashTable *by_id;
    GPtrArray *in_order, *queries;
    int64_t node_total;
};

static void release_plan(Execution *execution)
{
    if (execution->plan)
        g_string_free(g_steal_pointer(&execution->plan), TRUE);
    g_clear_pointer(&execution->driver_updates, g_array_unref);
}

static void execution_free(void *execution)
{
    release_plan(execution);
    g_free(execution);
}

Executions *executions_new(const Limits *limits, Arena *arena)
{
    Executions *executions = g_new(Executions, 1);
    *executions = (Executions){limits, arena, g_hash_table_new(g_int64_hash, g_int64_equal),
                               g_ptr_array_new_with_free_func(execution_free), g_ptr_array_new()};
    return executions;
}

void executions_free(Executions *executions)
{
    g_hash_table_unref(executions->by_id);
    g_ptr_array_unref(executions->in_order);
    g_ptr_array_unref(executions->queries);
    g_free(executions);
}

static bool parse_plan(Executions *executions, Execution *execution, GError **error)
{
    if (!execution->plan)
        return true;
    Query *query;
    Slice text = {execution->plan->str, execution->plan->len - JSON_PADDING};
    if (!plan_tree_read(text, execution->driver_updates, executions->limits, &executions->node_total, executions->arena,
                        &query, error))
        return false;
    if (query) {
        query->execution_id = execution->id;
        QueryOrigin origin = execution->origin;
        origin_inherit(&origin, &query->origin);
        origin_inherit(&origin, &execution->outer);
        query->origin = origin;
        g_ptr_array_add(executions->queries, query);
    }
    return true;
}

static bool replace_plan(Executions *executions, Execution *execution, Slice plan, GError **error)
{
    static const char ending[1 + JSON_PADDING] = "\n";
    if (execution->has_uneven_stage && execution->may_drop_stages && !parse_plan(executions, execution, error))
        return false;
    execution->may_drop_stages = false;
    execution->plan = execution->plan ? g_string_truncate(execution->plan, 0) : g_string_new(NULL);
    g_string_append_len(execution->plan, plan.at, plan.length);
    g_string_append_len(execution->plan, ending, sizeof ending);
    return true;
}

static void start(Executions *executions, Execution *execution, const OtherEvent *event)
{
    execution->settings = event->settings;
    execution->origin = origin_read(event->description, event->stack, executions->arena);
    plan_tree_add_target(event->plan, &execution->origin, executions->arena);
    const Execution *root = g_hash_table_lookup(executions->by_id, &event->root_execution_id);
    if (root && root != execution)
        execution->outer = root->origin;
}

void executions_note_job(Executions *executions, const OtherEvent *job)
{
    Execution *execution = g_hash_table_lookup(executions->by_id, &job->execution_id);
    if (execution)
        origin_add_call_site(&execution->origin, job->call_site, executions->arena);
}

bool executions_fold(Executions *executions, const Event *event, const Update *updates, GError **error)
{
    Execution *execution = g_hash_table_lookup(executions->by_id, &event->other.execution_id);
    if (!execution && !event->other.plan.at)
        return true;
    if (!execution) {
        if (executions->in_order->len >= executions->limits->plan_nodes)
            return fail_limit(error, executions->limits, plan_nodes);
        execution = g_new0(Execution, 1);
        execution->id = event->other.execution_id;
        g_hash_table_add(executions->by_id, execution);
        g_ptr_array_add(executions->in_order, execution);
    }
    if (event->kind == EVENT_SQL_START)
        start(executions, execution, &event->other);
    if (event->kind == EVENT_DRIVER_UPDATES && execution->plan) {
        if (!execution->driver_updates)
            execution->driver_updates = g_array_new(FALSE, FALSE, sizeof(Update));
        g_array_append_vals(execution->driver_updates, updates, event->update_count);
    }
    if (event->kind == EVENT_SQL_END) {
        bool parsed = parse_plan(executions, execution, error);
        release_plan(execution);
        return parsed;
    }
    return !event->other.plan.at || replace_plan(executions, execution, event->other.plan, error);
}

const SparkSettings *executions_settings(Executions *executions, int64_t id)
{
    const Execution *execution = g_hash_table_lookup(executions->by_id, &id);
    return execution ? &execution->settings : NULL;
}

void executions_note_stage(Executions *executions, int64_t id, bool uneven, bool may_be_empty)
{
    Execution *execution = g_hash_table_lookup(executions->by_id, &id);
    if (!execution)
        return;
    execution->has_uneven_stage |= uneven;
    execution->may_drop_stages |= may_be_empty;
}

const GPtrArray *executions_finish(Executions *executions, GError **error)
{
    for (size_t i = 0; i < executions->in_order->len; i++)
        if (!parse_plan(executions, executions->in_order->pdata[i], error))
            return NULL;
    return executions->queries;
}
