/* What can be asked of a site, its inputs and its operator. */
#include "service/diagnose/site.h"

bool site_since(const Site *site, int major, int minor)
{
    return spark_since(site->diagnosis->version, major, minor);
}

const Series *site_series(const Site *site, SeriesKind kind, const PlanNode *node)
{
    const Stage *stage = site->stage;
    for (const Series *series = stage->series; node && series < stage->series + stage->series_count; series++)
        if (series->kind == kind && series->node == node)
            return series;
    return NULL;
}

TaskShare site_share(const Site *site, const Task *task, const Series *series)
{
    TaskShare share = series && task ? task->shares[series - site->stage->series] : (TaskShare){0};
    int64_t sides = series && series->kind == SERIES_READ && site->self_join ? 2 : 1;
    return (TaskShare){share.bytes / sides, share.rows / sides, share.rows_before / sides};
}

Side site_hot(const Site *site)
{
    const Finding *finding = &site->finding;
    bool right_is_larger = finding->sides[SIDE_RIGHT].hot_bytes > finding->sides[SIDE_LEFT].hot_bytes;
    return finding->side == SIDE_RIGHT || (finding->side == SIDE_BOTH && right_is_larger) ? SIDE_RIGHT : SIDE_LEFT;
}

const Input *site_hot_input(const Site *site)
{
    return &site->inputs[site_hot(site)];
}

const FindingSide *site_hot_side(const Site *site)
{
    return &site->finding.sides[site_hot(site)];
}

const Input *site_shuffled_input(const Site *site)
{
    return &site->inputs[!site->inputs[SIDE_LEFT].exchange && site->inputs[SIDE_RIGHT].exchange];
}

bool site_reads_alone(const Site *site)
{
    const Stage *stage = site->stage;
    size_t reads = 0, own = (site->inputs[0].read != NULL) + (site->inputs[1].read && !site->self_join);
    for (uint32_t i = 0; i < stage->series_count && reads <= own; i++)
        reads += stage->series[i].kind == SERIES_READ;
    return reads == own;
}

bool site_was_split(const Site *site)
{
    return site->reads_shuffle && (input_is_split(&site->inputs[0]) || input_is_split(&site->inputs[1]) ||
                                   (site->node && site->node->flags & NODE_SKEW_SPLIT));
}

bool site_is_runtime_broadcast(const Site *site)
{
    return site->reads_shuffle && site->node && site->node->kind == NODE_BROADCAST_JOIN;
}

const PlanNode *site_state_keeper(const Site *site)
{
    const PlanNode *exchange = site_shuffled_input(site)->exchange;
    if (!exchange || !site->reads_shuffle || !site->stage->streaming)
        return NULL;
    for (const PlanNode *node = exchange->parent; node && !node_ends_stage(node); node = node->parent)
        if (node->flags & NODE_STATEFUL)
            return node;
    return NULL;
}

double site_advisory_bytes(const Site *site)
{
    const PlanNode *exchange = site_shuffled_input(site)->exchange;
    return exchange && exchange->advisory_bytes ? (double)exchange->advisory_bytes
                                                : site_setting(site, SETTING_ADVISORY_SIZE);
}

/* Only a SQL exchange has these metrics. */
bool stage_lacks_plan(const Stage *stage)
{
    return !stage->query && stage->series_count > 0;
}

bool scan_is_text(const PlanNode *scan)
{
    static const char *const texts[] = {"csv", "json", "text", "xml", NULL};
    return scan && scan->format && g_strv_contains(texts, scan->format);
}

bool scan_is_jdbc(const PlanNode *scan)
{
    return scan && g_strcmp0(scan->format, "jdbc") == 0;
}

bool site_reads_it_all(const Site *site, const Input *input)
{
    const PlanNode *exchange = input->exchange;
    int64_t made = !exchange ? 0 : exchange->made_partitions ? exchange->made_partitions : exchange->partitions;
    int64_t expected = input->reader ? input->reader->read->tasks : made;
    return site->stage->attempt == 0 && (!expected || expected == site->stage->planned_tasks);
}

bool task_state_is_lost(TaskState state)
{
    return state != TASK_SUCCEEDED && state != TASK_RUNNING;
}

bool task_failed_itself(const Task *task)
{
    return task->failures > 0 && task->failure != TASK_FETCH_FAILED;
}

bool exchange_is_jobs_own(const PlanNode *exchange)
{
    return exchange->origin == ORIGIN_REPARTITION || exchange->origin == ORIGIN_REBALANCE;
}

bool input_is_split(const Input *input)
{
    return input->reader && input->reader->flags & NODE_SKEW_SPLIT;
}

double site_setting(const Site *site, SettingId id)
{
    return settings_get(site->stage->settings, id, site->diagnosis->version);
}

bool node_gathers_rows(const PlanNode *node)
{
    static const char *const gatherers[] = {"collect_list", "percentile", "median", "listagg", NULL};
    for (uint32_t i = 0; node->kind == NODE_AGGREGATE && i < node->call_count; i++)
        if (g_strv_contains(gatherers, node->calls[i].name))
            return true;
    return node->kind == NODE_WINDOW || node->kind == NODE_GROUP_MAP;
}

bool node_keeps_values(const PlanNode *node)
{
    return node_gathers_rows(node) || node_calls(node, "collect_set") || node_calls(node, "distinct") ||
           node_calls(node, "mode") || node_calls(node, "other");
}

const PlanNode *site_dependant(const Site *site)
{
    /* An aggregate comes in two halves, and only the second needs its rows grouped. */
    int aggregates = 0;
    for (const PlanNode *node = site->node->parent; node && !node_ends_stage(node); node = node->parent) {
        if (node->kind == NODE_UNION || node->kind == NODE_ADAPTIVE)
            break;
        if (node_is_shuffled_join(node) || node->kind == NODE_WINDOW || node->kind == NODE_GROUP_MAP ||
            (node->kind == NODE_AGGREGATE && ++aggregates == 2))
            return node;
    }
    return NULL;
}
