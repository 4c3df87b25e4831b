/* Has the planner choose among the layouts that the plugin can prove safe. The plugin spreads a join's NULL keys
 * evenly by itself, so the planner sees their rows as part of the cold tail. */
#include "service/plans/planner/salts.h"
#include "base/units.h"
#include "service/cures/remedies.h"
#include "service/plans/planner/planner.h"
#include "service/plans/planner/resolve.h"
#include "service/plans/planner/strategies.h"
#include "service/plans/self_check.h"

enum { MOST_LISTED_KEYS = 1000, MOST_CELLS = 200000 }; /* that the plugin takes */
/* The counts are estimates, so salts are added well before the fullest partition reaches the promised 1.5. */
static const double EVEN_ENOUGH = 1.25;
/* A cure that leaves more of the fullest partition than this is not worth its cost. */
static const double WORTH_A_CURE = 2.0 / 3;

typedef struct {
    const Observation *observation;
    const Cure *cure;
    Arena *arena;
    const Counts *counts[2];
    int64_t null_rows;   /* of the fullest key with a NULL */
    const char *why_not; /* the first reason that ruled out a useful layout */
} Planning;

static const Counts *without_nulls(Planning *planning, const Counts *counts)
{
    Counts *rest = arena_copy(planning->arena, counts, 1, sizeof *counts);
    rest->head = arena_array(planning->arena, KeyCount, counts->head_count);
    rest->head_count = 0;
    rest->null_rows = 0;
    for (const KeyCount *count = counts->head; count < counts->head + counts->head_count; count++)
        if (key_has_null(counts->keys, count->key))
            planning->null_rows = MAX(planning->null_rows, count->rows);
        else
            rest->head[rest->head_count++] = *count;
    rest->tail_keys = -1;
    counts_set_tail(rest, -1, 0);
    return rest;
}

/* A write is planned as a left join to nothing, which keeps every row, and an existence join as an anti join. */
static JoinType planned_type(const ReportedOperator *reported)
{
    if (reported->is_write)
        return JOIN_LEFT_OUTER;
    return reported->join_type == JOIN_EXISTENCE ? JOIN_LEFT_ANTI : reported->join_type;
}

static Spec *make_spec(const Observation *observation, const CountedShuffle *hot, GError **error)
{
    const ReportedOperator *reported = observation->reported;
    g_autoptr(json_t) json =
        json_pack("{s:s?, s:i, s:o, s:{s:[s]}, s:{s:[s]}, s:s*}", "join_type", join_type_name(planned_type(reported)),
                  "partitions", hot->partitions, "keys", columns_to_json(hot->counts.keys), "left", "row_id", "id",
                  "right", "row_id", "id", "condition", reported->has_condition ? "l.id < r.id" : NULL);
    Spec *spec = planner_parse_spec(json, error);
    if (spec && reported->is_write)
        spec->target_rows =
            MAX(hot->counts.rows / hot->partitions, observation->trial.key_rows / MOST_PIECES_OF_A_WRITE);
    return spec;
}

static Remedy remedy_of(Layout layout)
{
    switch (layout.strategy) {
    case STRATEGY_NONE:
        return REMEDY_SPREAD_NULLS;
    case STRATEGY_DISTINCT_KEYS:
        return REMEDY_DISTINCT_KEYS;
    case STRATEGY_SALT:
        return REMEDY_SALT;
    case STRATEGY_SALT_2D:
        return REMEDY_GRID;
    default:
        return REMEDY_NONE;
    }
}

static bool cuts_side(SaltTable table, Side side)
{
    for (size_t i = 0; i < table.count; i++)
        if (table.items[i].pieces[side] > 1)
            return true;
    return false;
}

static const char *find_objection(const Planning *planning, const Option *option)
{
    static const Move salting[] = {MOVE_SALT_LEFT, MOVE_SALT_RIGHT, MOVE_SALT_BOTH};
    const char *const *cannot = planning->observation->reported->cannot;
    if (option->layout.side != SIDE_NONE && cannot[salting[option->layout.side]])
        return cannot[salting[option->layout.side]];
    if (option->layout.distinct_right && cannot[MOVE_DISTINCT_RIGHT])
        return cannot[MOVE_DISTINCT_RIGHT];
    return planning->cure->withdrawals[remedy_of(option->layout)].bars ? "each cure that fits it has been withdrawn"
                                                                       : NULL;
}

static void rule_out(Planning *planning, Option *option)
{
    if (option->unavailable)
        return;
    Remedy remedy = remedy_of(option->layout);
    /* A grid that cuts one side only is a salting by another name, and would outlive its withdrawal. */
    bool is_flat_grid =
        remedy == REMEDY_GRID && !(cuts_side(option->table, SIDE_LEFT) && cuts_side(option->table, SIDE_RIGHT));
    if (remedy == REMEDY_NONE || is_flat_grid) {
        option->unavailable = "the plugin has no such cure";
        return;
    }
    option->unavailable = find_objection(planning, option);
    if (!planning->why_not)
        planning->why_not = option->unavailable;
}

static Option pick(Planning *planning, const Demand *demand, Arena *arena)
{
    Options options = strategies_work_out(demand, arena);
    Prediction *plain = &options.items[0].prediction;
    plain->balanced = plain->peak_work <= EVEN_ENOUGH * plain->mean_work;
    for (Option *option = options.items + 1; option < options.items + options.count; option++) {
        /* The plugin drops only rows that are equal in all that a condition reads. */
        if (option->layout.strategy == STRATEGY_DISTINCT_KEYS && spec_filters_left(demand->spec))
            *option = strategies_fill(demand, (Layout){STRATEGY_DISTINCT_KEYS, SIDE_NONE, true}, arena);
        rule_out(planning, option);
    }
    return *strategies_pick(demand, &options);
}

/* The coldest keys are last. */
static SaltTable within_limits(SaltTable table)
{
    int64_t cells = 0;
    for (size_t i = 0; i < table.count; i++) {
        cells += hot_key_cells(&table.items[i]);
        if (i == MOST_LISTED_KEYS || cells > MOST_CELLS)
            return (SaltTable){table.items, i};
    }
    return table;
}

static json_t *hot_keys_json(const Plan *plan, Arena *arena)
{
    Columns wire = columns_copy(spec_keys(plan->spec), arena);
    for (size_t i = 0; i < wire.count; i++)
        wire.items[i].type = plugin_wire_type(wire.items[i].type);
    json_t *list = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++)
        json_array_append_new(list, json_pack("{s:o, s:i, s:i, s:o}", "key", salts_key_text(wire, hot->key),
                                              "left_pieces", hot->pieces[SIDE_LEFT], "right_pieces",
                                              hot->pieces[SIDE_RIGHT], "salts", salts_values(hot)));
    return list;
}

static json_t *order_json(const Plan *plan, bool spreads_nulls, Arena *arena)
{
    Columns keys = spec_keys(plan->spec);
    json_t *types = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append_new(types, json_string(type_name(keys.items[i].type)));
    return json_pack("{s:s, s:o, s:i, s:s?, s:b, s:b, s:o}", "kind", "salt", "key_types", types, "partitions",
                     plan->spec->partitions, "side", plan->table.count ? side_name(plan->layout.side) : NULL,
                     "spread_nulls", spreads_nulls, "distinct_right", plan->layout.distinct_right, "hot_keys",
                     hot_keys_json(plan, arena));
}

static const char *describe(const Plan *plan, bool is_write, bool spreads_nulls, Arena *arena)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t cells = 0;
    for (size_t i = 0; i < plan->table.count; i++)
        cells += hot_key_cells(&plan->table.items[i]);
    if (plan->table.count) {
        bool is_one = plan->table.count == 1;
        g_string_append_printf(text, "%s hot %s", count_text((int64_t)plan->table.count), is_one ? "key" : "keys");
        if (!is_write && plan->layout.side != SIDE_BOTH)
            g_string_append_printf(text, " of the %s side", side_name(plan->layout.side));
        g_string_append_printf(text, " %s cut%s into %s pieces", is_one ? "is" : "are",
                               plan->layout.side == SIDE_BOTH ? " on both sides" : "", count_text(cells));
    }
    if (plan->layout.distinct_right)
        g_string_append_printf(text, "%sthe right side's repeats are dropped", text->len ? ", and " : "");
    if (spreads_nulls)
        g_string_append_printf(text, "%sNULL keys are spread over all tasks", text->len ? ", and " : "");
    return arena_strdup(arena, text->str);
}

/* Once the right side's repeats are dropped, its counts no longer show them. */
static bool drops_repeats_already(const Planning *planning)
{
    const ReportedOperator *reported = planning->observation->reported;
    if (!reported->applied || reported->cannot[MOVE_DISTINCT_RIGHT] || !cure_is_served(planning->cure))
        return false;
    g_autoptr(json_t) order = json_loads(planning->cure->order, JSON_ALLOW_NUL, NULL);
    return json_is_true(json_object_get(order, "distinct_right"));
}

static const char *objection_to_spreading(const Planning *planning)
{
    if (planning->cure->withdrawals[REMEDY_SPREAD_NULLS].bars)
        return "the spreading of its NULL keys has been withdrawn";
    return planning->observation->reported->cannot[MOVE_SPREAD_NULLS];
}

static Prescription prescribe(Planning *planning, Plan *plan, Demand *demand, GError **error)
{
    const Observation *observation = planning->observation;
    bool is_write = observation->reported->is_write;
    demand->explodes |= observation->finding && observation->finding->cause == CAUSE_JOIN_EXPLOSION;
    Prediction plain = predict(demand, (Layout){STRATEGY_NONE, SIDE_NONE}, (SaltTable){0});
    Option option = pick(planning, demand, plan->arena);

    const char *keeps_nulls = is_write ? NULL : objection_to_spreading(planning);
    double null_peak = planning->null_rows ? (double)planning->null_rows + plain.mean_work : 0;
    double peak = MAX(option.prediction.peak_work, keeps_nulls ? null_peak : 0);
    if (peak > WORTH_A_CURE * MAX(plain.peak_work, null_peak)) {
        if (null_peak > plain.peak_work && keeps_nulls)
            return (Prescription){.why_not = keeps_nulls};
        bool has_objection = planning->why_not && !plain.balanced;
        return (Prescription){.why_not = has_objection ? planning->why_not : "no hot key accounts for its skew"};
    }

    plan->layout = option.layout;
    plan->table = within_limits(option.table);
    if (plan->table.count) {
        plan_build_rewrites(plan);
        if (!self_check_plan(plan, planning->counts[SIDE_LEFT], planning->counts[SIDE_RIGHT], error))
            return (Prescription){0};
    }
    plan->layout.distinct_right |= drops_repeats_already(planning);
    bool spreads_nulls = !is_write && !keeps_nulls;
    return (Prescription){remedy_of(option.layout), order_json(plan, spreads_nulls, planning->arena),
                          describe(plan, is_write, spreads_nulls && planning->null_rows, planning->arena)};
}

Prescription salts_prescribe(const Observation *observation, const Cure *cure, Arena *arena)
{
    const ReportedOperator *reported = observation->reported;
    const CountedShuffle *hot = observation_hot_input(observation);
    if (!hot || !hot->has_plain_keys) {
        const char *fallback = hot ? "its keys are of a type that cannot be salted" : "its keys were not counted";
        return (Prescription){.why_not =
                                  reported->cannot[MOVE_SALT_LEFT] ? reported->cannot[MOVE_SALT_LEFT] : fallback};
    }
    Planning planning = {observation, cure, arena};
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const CountedShuffle *input = reported->inputs[side];
        if (input && input->has_plain_keys && !(reported->is_write && side == SIDE_RIGHT))
            planning.counts[side] = reported->is_write ? &input->counts : without_nulls(&planning, &input->counts);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Spec) spec = make_spec(observation, hot, &error);
    g_autoptr(Plan) plan = spec ? resolve_spec(spec, planning.counts, &error) : NULL;
    Demand *demand = plan ? demand_new(plan, planning.counts, (SaltTable){0}, &error) : NULL;
    Prescription prescription = demand ? prescribe(&planning, plan, demand, &error) : (Prescription){0};
    if (error)
        prescription.why_not = arena_printf(arena, "it could not be planned (%s)", error->message);
    return prescription;
}
