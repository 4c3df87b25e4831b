/* A plan as it is stored. What users read is made by api/render/plan.c. */
#include "service/plans/planner/planner.h"

#include "parsers/spec/spec.h"
#include "service/plans/planner/salts.h"

static json_t *load_to_json(const Load *load)
{
    return json_pack("[IIIII]", (json_int_t)load->max_partition_rows, (json_int_t)load->mean_partition_rows,
                     (json_int_t)load->max_partition_output_rows, (json_int_t)load->extra_rows,
                     (json_int_t)load->broadcast_rows);
}

static bool load_from_json(json_t *json, Load *load)
{
    json_int_t rows[5];
    if (json_unpack(json, "[IIIII]", &rows[0], &rows[1], &rows[2], &rows[3], &rows[4]) != 0)
        return false;
    *load = (Load){rows[0], rows[1], rows[2], rows[3], rows[4]};
    return true;
}

static json_t *table_to_json(const Plan *plan)
{
    json_t *table = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++)
        json_array_append_new(table, json_pack("[o II ii o]", salts_key_text(spec_keys(plan->spec), hot->key),
                                               (json_int_t)hot->rows[SIDE_LEFT], (json_int_t)hot->rows[SIDE_RIGHT],
                                               hot->pieces[SIDE_LEFT], hot->pieces[SIDE_RIGHT], salts_values(hot)));
    return table;
}

static bool hot_key_from_json(json_t *json, Plan *plan, HotKey *hot)
{
    json_t *key, *salts;
    json_int_t left_rows, right_rows;
    if (json_unpack(json, "[o II ii o]", &key, &left_rows, &right_rows, &hot->pieces[SIDE_LEFT],
                    &hot->pieces[SIDE_RIGHT], &salts) != 0)
        return false;
    Columns keys = spec_keys(plan->spec);
    hot->key = key_from_json(keys, keys.count == 1 ? json_array_get(key, 0) : key, plan->arena);
    hot->rows[SIDE_LEFT] = left_rows;
    hot->rows[SIDE_RIGHT] = right_rows;
    size_t count = json_array_size(salts);
    hot->salts = count ? arena_array(plan->arena, int32_t, count) : NULL;
    for (size_t i = 0; i < count; i++)
        hot->salts[i] = (int32_t)json_integer_value(json_array_get(salts, i));
    return hot->key && (int64_t)MAX(count, 1) == (int64_t)hot->pieces[SIDE_LEFT] * hot->pieces[SIDE_RIGHT];
}

static bool table_from_json(const json_t *json, Plan *plan)
{
    plan->table = (SaltTable){arena_array(plan->arena, HotKey, json_array_size(json)), json_array_size(json)};
    for (size_t i = 0; i < plan->table.count; i++)
        if (!hot_key_from_json(json_array_get(json, i), plan, &plan->table.items[i]))
            return false;
    return true;
}

static json_t *alternatives_to_json(const Plan *plan)
{
    json_t *list = json_array();
    for (const Alternative *item = plan->alternatives; item < plan->alternatives + plan->alternative_count; item++)
        json_array_append_new(list, json_pack("{ss so ss*}", "strategy", strategy_name(item->strategy), "load",
                                              load_to_json(&item->load), "unavailable", item->unavailable));
    return list;
}

static bool alternatives_from_json(const json_t *json, Plan *plan)
{
    plan->alternative_count = json_array_size(json);
    plan->alternatives = arena_array(plan->arena, Alternative, plan->alternative_count);
    for (size_t i = 0; i < plan->alternative_count; i++) {
        Alternative *item = &plan->alternatives[i];
        const char *strategy, *unavailable = NULL;
        json_t *load;
        if (json_unpack(json_array_get(json, i), "{ss so s?s}", "strategy", &strategy, "load", &load, "unavailable",
                        &unavailable) != 0 ||
            !strategy_parse(strategy, &item->strategy) || !load_from_json(load, &item->load))
            return false;
        item->unavailable = arena_strdup(plan->arena, unavailable);
    }
    return true;
}

static void profile_from_json(const json_t *json, Profile *profile)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        profile_add(profile, json_integer_value(json_array_get(json, i)));
}

static Names names_from_json(const json_t *json, Arena *arena)
{
    Names names = {0};
    for (size_t i = 0; i < json_array_size(json) && json_is_string(json_array_get(json, i)); i++)
        names_add(&names, arena, "%s", json_string_value(json_array_get(json, i)));
    return names;
}

json_t *plan_to_stored_json(const Plan *plan)
{
    return json_pack("{ss* sI so ss ss* sb sb so ss so so so so so ss* sb so so}", "name", plan->name, "version",
                     (json_int_t)plan->version, "spec", spec_to_json(plan->spec), "strategy",
                     strategy_name(plan->layout.strategy), "side", side_name(plan->layout.side), "distinct_right",
                     plan->layout.distinct_right, "hashes_copies", plan->layout.hashes_copies, "table",
                     table_to_json(plan), "why", plan->why, "predicted", load_to_json(&plan->predicted), "unsalted",
                     load_to_json(&plan->unsalted), "alternatives", alternatives_to_json(plan), "assumptions",
                     names_to_json(plan->assumptions), "warnings", names_to_json(plan->warnings), "redeploy_with",
                     plan->needs_redeploy ? strategy_name(plan->better_strategy) : NULL, "overruled", plan->overruled,
                     "predicted_profile", profile_to_json(&plan->predicted_profile), "unsalted_profile",
                     profile_to_json(&plan->unsalted_profile));
}

static bool fields_from_json(json_t *json, Plan *plan)
{
    const char *name = NULL, *strategy, *side = NULL, *why, *better = NULL;
    json_int_t version;
    int distinct_right;
    if (json_unpack(json, "{s?s sI ss s?s sb ss s?s}", "name", &name, "version", &version, "strategy", &strategy,
                    "side", &side, "distinct_right", &distinct_right, "why", &why, "redeploy_with", &better) != 0)
        return false;
    plan_set_name(plan, name);
    plan->version = version;
    plan->overruled = json_is_true(json_object_get(json, "overruled"));
    plan->why = arena_strdup(plan->arena, why);
    plan->layout.distinct_right = distinct_right;
    plan->layout.hashes_copies = json_is_true(json_object_get(json, "hashes_copies"));
    while (plan->layout.side < SIDE_NONE && g_strcmp0(side_name(plan->layout.side), side) != 0)
        plan->layout.side++;
    plan->needs_redeploy = better && strategy_parse(better, &plan->better_strategy);
    profile_from_json(json_object_get(json, "predicted_profile"), &plan->predicted_profile);
    profile_from_json(json_object_get(json, "unsalted_profile"), &plan->unsalted_profile);
    plan->assumptions = names_from_json(json_object_get(json, "assumptions"), plan->arena);
    plan->warnings = names_from_json(json_object_get(json, "warnings"), plan->arena);
    return strategy_parse(strategy, &plan->layout.strategy) && table_from_json(json_object_get(json, "table"), plan) &&
           load_from_json(json_object_get(json, "predicted"), &plan->predicted) &&
           load_from_json(json_object_get(json, "unsalted"), &plan->unsalted) &&
           alternatives_from_json(json_object_get(json, "alternatives"), plan);
}

Plan *plan_from_stored_json(const json_t *json, GError **error)
{
    Spec *spec = spec_from_json(json_object_get(json, "spec"), NULL);
    g_autoptr(Plan) plan = spec ? plan_new(spec) : NULL;
    if (!plan || !fields_from_json((json_t *)json, plan))
        return fail_null(error, ERROR_STORAGE, "a stored plan is damaged: PUT its spec again");
    plan_build_rewrites(plan);
    return g_steal_pointer(&plan);
}
