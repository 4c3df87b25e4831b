#include "api/render/catalog.h"

#include "api/render/plan.h"

json_t *render_with_age(json_t *json, Age age)
{
    json_object_update_new(json, json_pack("{sI sI sb}", "counted_ms", (json_int_t)age.time_ms, "age_ms",
                                           (json_int_t)age.age_ms, "stale", age.stale));
    return json;
}

static json_t *snapshot_json(const Snapshot *snapshot)
{
    json_t *json =
        json_pack("{ss sI sI sI sI sI}", "name", snapshot->table, "version", (json_int_t)snapshot->version, "rows",
                  (json_int_t)snapshot->rows, "null_rows", (json_int_t)snapshot->null_rows, "listed_keys",
                  (json_int_t)snapshot->listed_keys, "top_key_rows", (json_int_t)snapshot->top_key_rows);
    return render_with_age(json, snapshot->age);
}

json_t *render_snapshots_json(Snapshots snapshots)
{
    json_t *json = json_array();
    for (size_t i = 0; i < snapshots.count; i++)
        json_array_append_new(json, snapshot_json(&snapshots.items[i]));
    return json;
}

static json_t *summary_json(const PlanSummary *plan)
{
    json_t *json =
        json_pack("{ss sI ss sb ss sI ss? s{ss? ss?} sI s{sI} s{sI}}", "name", plan->name, "version",
                  (json_int_t)plan->version, "strategy", plan->strategy, "needs_redeploy", plan->needs_redeploy,
                  "reason", plan->reason, "created_ms", (json_int_t)plan->created_ms, "finding", plan->finding,
                  "hot_key_tables", "left", plan->tables[SIDE_LEFT], "right", plan->tables[SIDE_RIGHT], "hot_key_count",
                  (json_int_t)plan->hot_keys, "predicted", "max_partition_rows", (json_int_t)plan->max_partition_rows,
                  "unsalted", "max_partition_rows", (json_int_t)plan->unsalted_max_partition_rows);
    json_object_update_new(json, json_pack("{ss? ss?}", "job", plan->job, "run", plan->run));
    return render_with_age(json, plan->age);
}

json_t *render_plan_summaries_json(PlanSummaries plans)
{
    json_t *json = json_array();
    for (size_t i = 0; i < plans.count; i++)
        json_array_append_new(json, summary_json(&plans.items[i]));
    return json;
}

json_t *render_stored_plan_json(const StoredPlan *stored)
{
    json_t *json = render_plan_json(stored->plan);
    json_object_update_missing_new(json, summary_json(&stored->summary));
    json_object_set(json, "spec", stored->spec);
    return json;
}

static json_t *refreshed_json(const RefreshedPlan *plan)
{
    json_t *json = summary_json(&plan->summary);
    json_object_update_new(json, json_pack("{sb sI so so}", "changed", plan->summary.version != plan->previous_version,
                                           "previous_version", (json_int_t)plan->previous_version, "predicted",
                                           render_load_json(&plan->predicted), "old_plan",
                                           render_load_json(&plan->old_plan)));
    return json;
}

json_t *render_hot_key_table_json(const HotKeyTable *table, size_t head_limit)
{
    json_t *json = snapshot_json(&table->snapshot), *plans = json_array();
    for (size_t i = 0; i < table->plan_names.count; i++)
        json_array_append_new(plans, table->refreshed ? refreshed_json(&table->refreshed[i])
                                                      : json_pack("{ss}", "name", table->plan_names.items[i]));
    if (table->drift)
        json_object_set_new(json, "drift", drift_to_json(table->drift));
    json_object_set_new(json, "plans", plans);
    json_object_update_new(json, counts_to_json(table->counts, head_limit));
    return json;
}
