#include "service/plans/planner/planner.h"

#include <math.h>

#include "base/json_document.h"
#include "parsers/spec/spec.h"
#include "service/plans/planner/explain.h"
#include "service/plans/planner/hot_set.h"
#include "service/plans/planner/resolve.h"

#define WORTH_A_VERSION 1.05  /* the deployed salts' fullest partition over the new ones' */
#define WORTH_A_REDEPLOY 1.25 /* likewise, over another strategy's */
#define WASTED_COPIES 0.1     /* of all rows read */
enum { MAX_SPEC_BYTES = 4 << 20 };

json_t *planner_read_spec_json(Source *source, GError **error)
{
    return json_document_read(source, "the spec", MAX_SPEC_BYTES, error);
}

Spec *planner_parse_spec(const json_t *json, GError **error)
{
    return spec_from_json(json, error);
}

Spec *planner_read_spec(const char *path, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    if (!source)
        return NULL;
    g_autoptr(json_t) json = planner_read_spec_json(source, error);
    Spec *spec = NULL;
    if (json_object_get(json, "finding") && !json_object_get(json, "keys"))
        error_set(error, ERROR_BAD_INPUT,
                  "only the service can look up a \"finding\": PUT this spec to /v1/plans/NAME, or state its keys");
    else if (json)
        spec = spec_from_json(json, error);
    if (!spec)
        g_prefix_error(error, "%s: ", path);
    return spec;
}

/* The usual advice: enough salts for the hottest key, given to every key. */
static Alternative blanket_alternative(const Demand *demand, const Prediction *unsalted)
{
    const Spec *spec = demand->spec;
    Side side = strategies_hot_side(demand);
    if (!join_can_copy(spec->join_type, side_other(side)))
        return (Alternative){STRATEGY_BLANKET_SALT, .unavailable = "it would copy a side whose rows this join keeps"};
    double hottest = 1, piece = spec->target_rows ? spec->target_rows : MAX(unsalted->load.mean_partition_rows, 1);
    for (size_t i = 0; i < demand->count; i++)
        hottest = MAX(hottest, demand_shuffled(demand, (Layout){STRATEGY_NONE}, &demand->keys[i], side));
    int32_t salts = (int32_t)MIN(ceil(hottest / piece), spec->partitions);
    return (Alternative){STRATEGY_BLANKET_SALT, predict_blanket(demand, side, salts).load};
}

static void list_alternatives(Plan *plan, const Demand *demand, const Options *options)
{
    plan->alternatives = arena_array(plan->arena, Alternative, options->count + 1);
    for (const Option *option = options->items; option < options->items + options->count; option++)
        plan->alternatives[plan->alternative_count++] =
            (Alternative){option->layout.strategy, option->prediction.load, option->unavailable};
    if (plan->spec->operation == OPERATION_JOIN)
        plan->alternatives[plan->alternative_count++] = blanket_alternative(demand, &options->items[0].prediction);
}

static void adopt(Plan *plan, const Demand *demand, const Options *options, const Option *chosen)
{
    const Prediction *unsalted = &options->items[0].prediction;
    plan->layout = chosen->layout;
    plan->table = chosen->table.count ? chosen->table : (SaltTable){arena_array(plan->arena, HotKey, 0)};
    plan->predicted = chosen->prediction.load;
    plan->unsalted = unsalted->load;
    plan->predicted_profile = chosen->prediction.profile;
    plan->unsalted_profile = unsalted->profile;
    plan_build_rewrites(plan);
    list_alternatives(plan, demand, options);
    explain_plan(plan, demand, &chosen->prediction, unsalted);
}

static Option manual_option(const Demand *demand)
{
    const ManualSalting *manual = &demand->spec->manual;
    return (Option){{STRATEGY_MANUAL, manual->salted_side},
                    .prediction = predict_blanket(demand, manual->salted_side, manual->salts)};
}

static bool check_available(const Option *option, GError **error)
{
    if (!option->unavailable)
        return true;
    return fail(error, ERROR_BAD_INPUT, "%s cannot be used here: %s", strategy_name(option->layout.strategy),
                option->unavailable);
}

static bool choose(const Demand *demand, const Options *options, Option *chosen, GError **error)
{
    const Spec *spec = demand->spec;
    if (spec->strategy == STRATEGY_MANUAL && spec->operation == OPERATION_JOIN) {
        *chosen = manual_option(demand);
        return true;
    }
    const Option *option =
        spec->strategy == STRATEGY_AUTO ? strategies_pick(demand, options) : strategies_find(options, spec->strategy);
    if (option) {
        *chosen = *option;
        return check_available(option, error);
    }
    g_autoptr(GString) names = g_string_new("auto");
    for (size_t i = 0; i < options->count; i++)
        g_string_append_printf(names, ", %s", strategy_name(options->items[i].layout.strategy));
    return fail(error, ERROR_BAD_INPUT, "%s is not a plan for the operation %s; the strategies for it are: %s",
                strategy_name(spec->strategy), operation_names[spec->operation], names->str);
}

/* The option that would be worth new code, or NULL. */
static const Option *much_better(const Demand *demand, const Options *options, const Option *kept)
{
    const Option *best = strategies_pick(demand, options);
    Layout a = best->layout, b = kept->layout;
    if (b.strategy == STRATEGY_MANUAL ||
        (a.strategy == b.strategy && a.side == b.side && a.distinct_right == b.distinct_right))
        return NULL;
    double rows_read = (double)best->prediction.load.mean_partition_rows * demand->spec->partitions;
    bool overloads =
        !kept->prediction.balanced && kept->prediction.peak_work > WORTH_A_REDEPLOY * best->prediction.peak_work;
    bool overcopies = (double)kept->prediction.load.extra_rows - best->prediction.load.extra_rows > rows_read;
    return overloads || overcopies ? best : NULL;
}

Plan *planner_plan(const Spec *spec, const Counts *left, const Counts *right, GError **error)
{
    const Counts *const counts[2] = {left, right};
    g_autoptr(Plan) plan = resolve_spec(spec, counts, error);
    const Demand *demand = plan ? demand_new(plan, counts, (SaltTable){0}, error) : NULL;
    if (!demand)
        return NULL;
    Options options = strategies_work_out(demand, plan->arena);
    Option chosen;
    if (!choose(demand, &options, &chosen, error))
        return NULL;
    adopt(plan, demand, &options, &chosen);
    plan->overruled = much_better(demand, &options, &chosen) != NULL;
    return g_steal_pointer(&plan);
}

/* Deployed code casts its salts' keys to the types that it was made with. */
static void keep_key_types(Plan *plan, const Plan *deployed)
{
    for (size_t i = 0; i < spec_keys(plan->spec).count; i++) {
        Column today = spec_keys(plan->spec).items[i];
        Type type = spec_keys(deployed->spec).items[i].type;
        if (type_equal(today.type, type))
            continue;
        bool was_guessed = deployed->spec->key_source[i] != KEY_TYPE_STATED;
        if (plan->spec->key_source[i] == KEY_TYPE_STATED || was_guessed) {
            names_add(&plan->warnings, plan->arena, "The counts now give %s as %s, but the deployed code has it as %s.",
                      today.name, type_name(today.type), type_name(type));
            plan->needs_redeploy = true;
            plan->better_strategy = deployed->layout.strategy;
        }
        plan->spec->sides[SIDE_LEFT].keys.items[i].type = plan->spec->sides[SIDE_RIGHT].keys.items[i].type = type;
        plan->spec->key_source[i] = deployed->spec->key_source[i];
    }
}

/* The deployed salts, beside today's rows. */
static Option deployed_option(const Demand *demand, const Plan *deployed, Arena *arena)
{
    if (deployed->layout.strategy == STRATEGY_MANUAL)
        return manual_option(demand);
    SaltTable table = {arena_copy(arena, deployed->table.items, deployed->table.count, sizeof(HotKey)),
                       deployed->table.count};
    for (HotKey *hot = table.items; hot < table.items + table.count; hot++) {
        const KeyDemand *key = demand_find(demand, hot->key);
        hot->key = key->key;
        memcpy(hot->rows, key->rows, sizeof hot->rows);
        if (hot->salts)
            hot->salts = arena_copy(arena, hot->salts, hot_key_cells(hot), sizeof *hot->salts);
    }
    return (Option){deployed->layout, .table = table, .prediction = predict(demand, deployed->layout, table)};
}

static bool worth_a_version(const Spec *spec, const Prediction *stale, const Prediction *fresh)
{
    double rows_read = (double)fresh->load.mean_partition_rows * spec->partitions;
    return stale->peak_work > WORTH_A_VERSION * fresh->peak_work + 1 ||
           (double)stale->load.extra_rows - fresh->load.extra_rows > WASTED_COPIES * rows_read ||
           stale->load.broadcast_rows > MAX_BROADCAST_ROWS;
}

static void check_redeploy(Plan *plan, const Option *better)
{
    if (!better || plan->overruled)
        return;
    plan->needs_redeploy = true;
    plan->better_strategy = better->layout.strategy;
    names_add(&plan->warnings, plan->arena, "On today's counts, new code with %s would do better: plan it again.",
              strategy_name(plan->better_strategy));
}

Plan *planner_refresh(const Spec *spec, const Plan *deployed, const Counts *left, const Counts *right, Refresh *refresh,
                      GError **error)
{
    const Counts *const counts[2] = {left, right};
    g_autoptr(Plan) plan = resolve_spec(spec, counts, error);
    if (!plan)
        return NULL;
    keep_key_types(plan, deployed);
    const Demand *demand = demand_new(plan, counts, deployed->table, error);
    if (!demand)
        return NULL;
    Option stale = deployed_option(demand, deployed, plan->arena);
    bool is_manual = deployed->layout.strategy == STRATEGY_MANUAL;
    Option fresh = is_manual ? stale : strategies_fill(demand, deployed->layout, plan->arena);
    if (!check_available(&fresh, error))
        return NULL;
    *refresh = (Refresh){worth_a_version(plan->spec, &stale.prediction, &fresh.prediction), stale.prediction.load};

    Options options = strategies_work_out(demand, plan->arena);
    adopt(plan, demand, &options, refresh->changed ? &fresh : &stale);
    const Option *better = much_better(demand, &options, refresh->changed ? &fresh : &stale);
    plan->overruled = deployed->overruled && better;
    check_redeploy(plan, better);
    plan_set_name(plan, deployed->name);
    plan->version = deployed->version + refresh->changed;
    return g_steal_pointer(&plan);
}
