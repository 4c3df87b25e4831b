#include <math.h>

#include "api/render/cures.h"
#include "api/render/report.h"
#include "model/excerpt.h"
#include "model/history.h"

#define INTEGER(value) ((json_int_t)(value))

static json_t *rounded(double value, double steps)
{
    return json_real(round(value * steps) / steps);
}

static json_t *integer_if(bool known, int64_t value)
{
    return known ? json_integer(value) : json_null();
}

static json_t *strings_json(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(texts[i]));
    return list;
}

static json_t *key_names_json(const PlanKeys *keys)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < keys->count; i++)
        json_array_append_new(names, json_string(keys->items[i].name));
    return names;
}

/* Null for a key that is not computed, or not known to be. */
static json_t *key_expressions_json(const PlanKeys *keys)
{
    json_t *expressions = json_array();
    for (uint32_t i = 0; i < keys->count; i++)
        json_array_append_new(expressions, json_pack("s?", keys->items[i].expression));
    return expressions;
}

static json_t *unknown_keys_json(const PlanKeys *keys)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < keys->count; i++)
        if (keys->items[i].flags & KEY_UNKNOWN)
            json_array_append_new(names, json_string(keys->items[i].name));
    return names;
}

static json_t *side_json(const FindingSide *side)
{
    json_t *types = json_array();
    for (uint32_t i = 0; i < side->keys.count; i++)
        json_array_append_new(types, json_pack("s?", side->keys.items[i].type));
    return json_pack("{s:s?, s:s, s:o, s:o, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "table", side->table,
                     "input", input_kind_name(side->input), "keys", key_names_json(&side->keys), "key_expressions",
                     key_expressions_json(&side->keys), "unknown_keys", unknown_keys_json(&side->keys), "key_types",
                     types, "bytes", INTEGER(side->bytes), "rows", INTEGER(side->rows), "uncompressed_bytes",
                     INTEGER(side->data_size), "hot_bytes", INTEGER(side->hot_bytes), "hot_rows",
                     INTEGER(side->hot_rows), "typical_bytes", INTEGER(side->typical_bytes), "typical_rows",
                     INTEGER(side->typical_rows));
}

static json_t *distribution_json(const Distribution *values)
{
    json_t *bins = json_array();
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        json_array_append_new(bins, json_integer(values->bins[i]));
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "min", INTEGER(values->min), "p25", INTEGER(values->p25),
                     "median", INTEGER(values->median), "p75", INTEGER(values->p75), "p95", INTEGER(values->p95), "max",
                     INTEGER(values->max), "histogram", bins);
}

static json_t *task_json(const Task *task)
{
    return json_pack("{s:I, s:s?, s:s, s:s?, s:I, s:I, s:I, s:I}", "index", INTEGER(task->index), "host", task->host,
                     "state", task_state_name(task->state), "failure",
                     task->failures ? task_state_name(task->failure) : NULL, "failures", INTEGER(task->failures),
                     "launch_ms", INTEGER(task->launch_ms), "disk_spill_bytes",
                     INTEGER(task->metrics[METRIC_DISK_SPILL]), "gc_time_ms", INTEGER(task->metrics[METRIC_GC_TIME]));
}

static json_t *verdict_json(const AqeVerdict *verdict)
{
    json_t *further = json_array();
    for (const AqeObstacle *next = verdict->further; next < verdict->further + verdict->further_count; next++)
        json_array_append_new(further,
                              json_pack("{s:s, s:s}", "status", aqe_status_name(next->status), "why", next->why));
    json_t *out = json_pack("{s:s, s:s, s:o}", "status", aqe_status_name(verdict->status), "why", verdict->why,
                            "further_obstacles", further);
    if (verdict->status != AQE_NOT_APPLICABLE)
        json_object_update_new(out, json_pack("{s:I, s:I, s:b, s:I, s:f, s:I, s:I, s:I}", "partition_bytes",
                                              INTEGER(verdict->partition_bytes), "median_bytes",
                                              INTEGER(verdict->median_bytes), "median_is_upper_bound",
                                              verdict->median_is_bound, "threshold_bytes",
                                              INTEGER(verdict->threshold_bytes), "factor", verdict->factor,
                                              "advisory_bytes", INTEGER(verdict->advisory_bytes), "split_partitions",
                                              INTEGER(verdict->split_partitions), "pieces", INTEGER(verdict->pieces)));
    return out;
}

static json_t *advice_json(const Advice *advice)
{
    json_t *settings = json_object(), *at_startup = json_array();
    for (const AdviceSetting *setting = advice->settings; setting < advice->settings + advice->setting_count;
         setting++) {
        json_object_set_new(settings, setting_name(setting->id), json_string(setting->value));
        if (setting_needs_restart(setting->id))
            json_array_append_new(at_startup, json_string(setting_name(setting->id)));
    }
    Snippet snippet = advice->snippet ? *advice->snippet : (Snippet){0};
    return json_pack(
        "{s:s, s:s, s:o, s:o, s:o?, s:s, s:s, s:s*, s:s*, s:b}", "strategy", strategy_name(advice->strategy), "why",
        advice->why, "settings", settings, "startup_settings", at_startup, "expected_task_ms",
        advice_lacks_code(advice) ? NULL : json_integer(advice->expected_task_ms), "cost", advice->cost, "wrong_if",
        advice->wrong_if, "snippet", snippet.pyspark, "sql_hint", snippet.sql, "needs_counts", advice->needs_counts);
}

static void add_advice(json_t *out, const Finding *finding)
{
    json_t *advice = json_array(), *dead_ends = json_array();
    for (uint32_t i = 0; i < finding->advice_count; i++)
        json_array_append_new(advice, advice_json(&finding->advice[i]));
    for (const DeadEnd *end = finding->dead_ends; end < finding->dead_ends + finding->dead_end_count; end++)
        json_array_append_new(dead_ends, json_pack("{s:s, s:s}", "remedy", end->remedy, "why", end->why));
    json_object_update_new(out, json_pack("{s:o, s:o, s:o}", "aqe", verdict_json(&finding->aqe), "advice", advice,
                                          "will_not_help", dead_ends));
}

static void add_culprit(json_t *out, const Culprit *culprit)
{
    json_t *keys = json_array();
    for (const CulpritKey *key = culprit->keys; key < culprit->keys + culprit->key_count; key++)
        json_array_append_new(keys, json_pack("{s:o?, s:I, s:o, s:s?, s:b}", "key",
                                              json_loads(key->key_json, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL), "rows",
                                              INTEGER(key->rows), "partition",
                                              integer_if(key->partition >= 0, key->partition), "side",
                                              side_name(key->side), "in_hot_task", key->in_hot_task));
    json_object_update_new(out, json_pack("{s:o, s:{s:s?, s:s?, s:o, s:o, s:b}}", "hot_keys", keys, "culprit",
                                          "summary", culprit->summary, "warning", culprit->warning, "explained",
                                          culprit->explained < 0 ? json_null() : rounded(culprit->explained, 1000),
                                          "key_types", strings_json(culprit->key_types, culprit->key_type_count),
                                          "types_inferred", culprit->types_inferred));
}

static void add_operator(json_t *out, const Finding *finding)
{
    const FindingSide *left = &finding->sides[SIDE_LEFT], *right = &finding->sides[SIDE_RIGHT];
    bool is_join =
        cause_is_join(finding->cause) || (finding->cause == CAUSE_FEW_TASKS && finding->join_type != JOIN_UNKNOWN);
    json_object_update_new(
        out, json_pack("{s:s?, s:s?, s:s?, s:o, s:b, s:b, s:b, s:o, s:o, s:{s:s*, s:s*}, s:{s:o, s:o*}}", "operator",
                       finding->node ? finding->node->name : NULL, "join_type", join_type_name(finding->join_type),
                       "side", side_name(finding->side), "keys",
                       key_names_json(finding->side == SIDE_RIGHT ? &right->keys : &left->keys), "null_keys",
                       finding->null_keys, "salted", finding->salted, "has_condition", finding->has_condition,
                       "partitions", integer_if(finding->partitions, finding->partitions), "partition",
                       integer_if(finding->partition >= 0, finding->partition), "hot_key_tables", "left",
                       left->hot_key_table, "right", right->hot_key_table, "sides", "left", side_json(left), "right",
                       is_join ? side_json(right) : NULL));
}

static void add_where(json_t *out, const Finding *finding)
{
    json_t *stages = json_array(), *former_ids = json_array();
    for (uint32_t i = 0; i < finding->stage_count; i++)
        json_array_append_new(stages, json_integer(finding->stages[i]));
    for (size_t i = 0; i < FORMER_IDS && finding->former_ids[i]; i++)
        json_array_append_new(former_ids, json_string(finding->former_ids[i]));
    const Where *where = &finding->where;
    json_object_update_new(out, json_pack("{s:{s:s?, s:s?, s:s?}, s:o, s:o}", "where", "description",
                                          where->description, "writes", where->writes, "call_site", where->call_site,
                                          "stages", stages, "former_ids", former_ids));
}

static void add_functions(json_t *out, const PlanNode *node)
{
    if (!node || (node->kind != NODE_AGGREGATE && node->kind != NODE_WINDOW))
        return;
    json_t *functions = json_array(), *order = json_array();
    for (uint32_t i = 0; i < node->call_count; i++)
        json_array_append_new(functions, json_pack("s?", node->calls[i].expression));
    if (node->flags & NODE_CALLS_CUT)
        json_array_append_new(functions, json_null());
    for (uint32_t i = 0; i < node->keys[1].count; i++) {
        const PlanKey *key = &node->keys[1].items[i];
        json_array_append_new(order, json_pack("{s:s?, s:b, s:b}", "by",
                                               key->flags & KEY_EXPRESSION ? key->expression : key->name, "descending",
                                               key->flags & KEY_DESCENDING, "nulls_last", key->flags & KEY_NULLS_LAST));
    }
    json_object_update_new(out, json_pack("{s:o, s:o}", "functions", functions, "order", order));
}

static void add_measures(json_t *out, const Finding *finding)
{
    json_object_update_new(
        out,
        json_pack("{s:s, s:I, s:I, s:I, s:b, s:I, s:I, s:o, s:I, s:I, s:I, s:I, s:s, s:o, s:s*}", "unit",
                  unit_name(finding->unit), "hot", INTEGER(finding->hot), "typical", INTEGER(finding->typical), "total",
                  INTEGER(finding->total), "estimated", finding->estimated, "hot_bytes", INTEGER(finding->hot_bytes),
                  "total_bytes", INTEGER(finding->total_bytes), "distribution",
                  distribution_json(finding->distribution), "task_ms", INTEGER(finding->task_ms), "typical_task_ms",
                  INTEGER(finding->typical_task_ms), "occurrences", INTEGER(finding->occurrences), "total_lost_ms",
                  INTEGER(finding->total_lost_ms), "stage_status", stage_status_name(finding->stage->status), "task",
                  task_json(finding->task), "slow_reason", slow_reason_name(finding->slow_reason)));
}

static json_t *finding_json(const Finding *finding)
{
    json_t *out = json_pack("{s:s, s:I, s:I, s:s, s:s, s:o, s:I, s:s, s:s}", "id", finding->id, "stage_id",
                            INTEGER(finding->stage->id), "attempt", INTEGER(finding->stage->attempt), "cause",
                            cause_name(finding->cause), "severity", severity_name(finding->severity), "ratio",
                            rounded(finding->ratio, 10), "lost_ms", INTEGER(finding->lost_ms), "title", finding->title,
                            "summary", finding->summary);
    add_where(out, finding);
    json_object_set_new(out, "peak_ratio", json_real(finding->peak_ratio));
    add_operator(out, finding);
    add_functions(out, finding->node);
    add_measures(out, finding);
    if (finding->culprit)
        add_culprit(out, finding->culprit);
    if (finding->outcome)
        json_object_set_new(out, "cure", outcome_json(finding->outcome));
    add_advice(out, finding);
    return out;
}

/* A gate with a low `max_ratio` needs these of its baseline. */
static json_t *even_operators_json(const Report *report)
{
    json_t *operators = json_array();
    for (const Finding *even = report->even; even < report->even + report->even_count; even++)
        if (even->peak_ratio > 0)
            json_array_append_new(operators, json_pack("{s:s, s:s, s:f}", "id", even->id, "title", even->title,
                                                       "peak_ratio", even->peak_ratio));
    return operators;
}

static void add_run_result(json_t *run, const Report *report)
{
    g_autoptr(Arena) arena = arena_new();
    RunSummary summary = run_summary_of(report);
    json_object_update_new(
        run, json_pack("{s:s, s:s, s:s?, s:I}", "verdict", run_verdict_name(run_summary_verdict(&summary)), "outcome",
                       outcome_name(summary.outcome), "outcome_detail", run_outcome_explain(report->run, arena),
                       "input_rows", INTEGER(summary.input_rows)));
    if (report->was_known)
        json_object_set_new(run, "was_known", json_true());
    if (report->held_by)
        json_object_set_new(run, g_str_equal(report->held_by, report->job) ? "kept_by" : "moved_from",
                            json_string(report->held_by));
}

static json_t *unjudged_json(const Report *report)
{
    json_t *list = json_array();
    for (const Unjudged *entry = report->unjudged; entry < report->unjudged + report->unjudged_count; entry++)
        json_array_append_new(list, json_pack("{s:I, s:s}", "stage_id", INTEGER(entry->stage->id), "reason",
                                              unjudged_reason_name(entry->reason)));
    return list;
}

json_t *report_json(const Report *report)
{
    const Run *run = report->run;
    json_t *findings = json_array();
    for (uint32_t i = 0; i < report->finding_count; i++)
        json_array_append_new(findings, finding_json(&report->findings[i]));
    json_t *out =
        json_pack("{s:{s:s, s:s, s:s?, s:s?, s:s?, s:s?, s:b, s:o, s:I, s:I, s:I, s:{s:b, s:b, s:I}}, s:o}", "run",
                  "id", run->id, "job", report->job, "app_id", run->app_id, "app_attempt", run->app_attempt, "app_name",
                  run->app_name, "spark_version", run->spark_version, "complete", run->complete, "warnings",
                  strings_json(report->warnings, report->warning_count), "start_ms", INTEGER(run->start_ms), "end_ms",
                  INTEGER(run->end_ms), "stages", INTEGER(run_stage_total(run)), "aqe", "enabled", report->aqe_enabled,
                  "skew_join_enabled", report->skew_join_enabled, "split_partitions", INTEGER(report->split_partitions),
                  "findings", findings);
    add_run_result(json_object_get(out, "run"), report);
    json_object_set_new(json_object_get(out, "run"), "unjudged_stages", unjudged_json(report));
    json_object_set_new(out, "even_operators", even_operators_json(report));
    if (report->outcomes)
        json_object_set_new(out, "cures", report_outcomes_json(report));
    return out;
}
