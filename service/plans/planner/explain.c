#include "service/plans/planner/explain.h"

#include <math.h>

#include "base/units.h"
#include "service/plans/planner/hot_set.h"

enum { CROWDED_PARTITION_ROWS = 100000000, WINDOW_GROUP_LIMIT = 1000 };

#define assume(plan, ...) names_add(&(plan)->assumptions, (plan)->arena, __VA_ARGS__)
#define warn(plan, ...) names_add(&(plan)->warnings, (plan)->arena, __VA_ARGS__)

static const char *why_no_change(const Plan *plan, const Demand *demand, const Prediction *unsalted)
{
    if (plan->spec->strategy == STRATEGY_NONE)
        return "The query is left as it is, as the spec asks.";
    if (!demand->counted[SIDE_LEFT] && !demand->counted[SIDE_RIGHT])
        return "Without counts no key is known to be hot, so the query is left as it is.";
    if (unsalted->balanced)
        return "No partition is much fuller than the mean, so the query is best left as it is.";
    if (plan->spec->operation == OPERATION_AGGREGATE)
        return "Spark's partial aggregation already combines a hot key's rows before the shuffle, so the query is best "
               "left as it is. Ask for two_stage_aggregate if a run shows otherwise.";
    return "No rewrite would make the fullest partition much smaller, so the query is best left as it is.";
}

static const char *why_salt(const Plan *plan)
{
    Side side = plan->layout.side;
    return arena_printf(plan->arena,
                        "Each hot key's %s rows are cut into pieces that go to the emptiest partitions, "
                        "and its %s rows%s are copied to each piece.",
                        side_name(side), side_name(side_other(side)),
                        plan->layout.distinct_right ? ", cut down to one," : "");
}

static const char *why(const Plan *plan, const Demand *demand, const Prediction *unsalted)
{
    switch (plan->layout.strategy) {
    case STRATEGY_HANDLE_NULLS:
        return "Rows with a NULL key match nothing, so they go around the join.";
    case STRATEGY_DISTINCT_KEYS:
        return "The join asks only whether a key exists, so the right side is cut down to one row per key.";
    case STRATEGY_ISOLATE_BROADCAST:
        return "The hot keys' rows are joined by broadcast, with no shuffle, and the rest as before.";
    case STRATEGY_SALT:
        return why_salt(plan);
    case STRATEGY_SALT_2D:
        return "Each hot key is cut on both sides into a grid whose cells go to the emptiest partitions, which spreads "
               "the output with the fewest copies.";
    case STRATEGY_TWO_STAGE_AGGREGATE:
        return "Each hot key is aggregated in pieces, which are then merged.";
    case STRATEGY_REWRITE_WINDOW:
        return plan->spec->top.limit ? "Each piece of a hot key keeps its own first rows, and only those are ranked."
                                     : "The hot keys' aggregates are computed apart and broadcast to their rows.";
    case STRATEGY_MANUAL:
        return "This is the spec's own salting, as stated. It is here to be validated, and is not advice.";
    default:
        return why_no_change(plan, demand, unsalted);
    }
}

static void explain_row_ids(Plan *plan)
{
    for (Side side = SIDE_LEFT; side < spec_side_count(plan->spec); side++)
        if (plan->layout.side != side_other(side) && !spec_row_id(plan->spec, side).count)
            assume(plan,
                   "The %s side has no row_id, so a row's piece goes by its task, and each hot key is taken to be "
                   "spread over the tasks. Spark then pushes no later filter down to that side: filter it first.",
                   side_name(side));
}

static void explain_partition_count(Plan *plan)
{
    const Spec *spec = plan->spec;
    int64_t pieces = 0, mean = plan->predicted.mean_partition_rows;
    for (size_t i = 0; i < plan->table.count; i++)
        pieces += hot_key_cells(&plan->table.items[i]);
    int64_t wanted_rows = spec->target_rows ? spec->target_rows : CROWDED_PARTITION_ROWS;
    double enough = MAX(ceil((double)mean * spec->partitions / wanted_rows), spec->target_rows ? pieces : 0);
    if (spec->target_rows && pieces > spec->partitions)
        warn(plan, "The partition count is too small: %s pieces must share %s partitions. Use at least %s.",
             count_text(pieces), count_text(spec->partitions), count_text((int64_t)enough));
    else if (mean > wanted_rows)
        warn(plan, "The partition count is too small: even the mean partition reads %s rows. Use at least %s.",
             count_text(mean), count_text((int64_t)enough));
}

static void explain_aggregate(Plan *plan)
{
    const Spec *spec = plan->spec;
    assume(plan, "Partition rows are counted before Spark's partial aggregation, which usually leaves far fewer.");
    if (plan->layout.strategy == STRATEGY_NONE)
        return;
    bool collects = false, divides = false;
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        collects |= spec->aggregates[i].function == AGGREGATE_COLLECT_SET;
        divides |= spec->aggregates[i].function == AGGREGATE_SUM || spec->aggregates[i].function == AGGREGATE_AVG;
    }
    if (collects)
        warn(plan, "The second stage still gathers a key's whole set in one task: this helps only if values repeat.");
    else
        warn(plan, "Spark's partial aggregation already does this job for these functions: expect one more shuffle "
                   "and little gain.");
    if (divides)
        assume(plan, "Floating-point sums and averages may differ in the last digit, as they do between any two "
                     "orders of addition.");
}

static void explain_join(Plan *plan, const Demand *demand)
{
    const Spec *spec = plan->spec;
    if (spec->condition)
        assume(plan,
               "The condition is taken to hold no equality between the sides; list any such pair under \"keys\".");
    if (spec->needs_on)
        assume(plan, "The ON clause may hold more than these keys, so the code takes your own `on` and `how`.");
    if (demand->explodes)
        warn(plan, "The join makes far more rows than it reads. A plan can spread them but not shrink them: check that "
                   "both sides are meant to repeat their keys.");
    if (plan->layout.strategy == STRATEGY_HANDLE_NULLS && !join_keeps_unmatched(spec->join_type, SIDE_LEFT) &&
        !join_keeps_unmatched(spec->join_type, SIDE_RIGHT))
        warn(plan, "Spark already drops NULL keys before the shuffle of this join, so expect no gain.");
    if (plan->layout.strategy == STRATEGY_ISOLATE_BROADCAST)
        assume(plan, "The hot rows are taken to be spread over the input's tasks, where they stay.");
    if (plan->layout.strategy == STRATEGY_MANUAL)
        assume(plan, "The salt is taken to vary evenly within each key; a validation shows whether it does.");
    if (plan->predicted.broadcast_rows > MAX_BROADCAST_ROWS)
        warn(plan, "The broadcast has grown to %s rows.", count_text(plan->predicted.broadcast_rows));
}

void explain_plan(Plan *plan, const Demand *demand, const Prediction *predicted, const Prediction *unsalted)
{
    const Spec *spec = plan->spec;
    plan->why = why(plan, demand, unsalted);
    if (spec->operation == OPERATION_JOIN)
        explain_join(plan, demand);
    if (spec->operation == OPERATION_AGGREGATE)
        explain_aggregate(plan);
    if (plan->layout.strategy == STRATEGY_NONE)
        return;
    if (spec->top.limit && spec->top.limit <= WINDOW_GROUP_LIMIT)
        warn(plan, "From 3.5, Spark itself cuts a top-N down before the shuffle, so expect a gain only on older ones.");
    if (rewrite_has(plan->rewrite, STEP_UNION) || rewrite_has(plan->rewrite, STEP_MATCHES))
        assume(plan, "The inputs are read more than once, and are taken to give the same rows each time. Persist one "
                     "that is random or costly.");
    if (layout_salts(plan->layout))
        explain_row_ids(plan);
    explain_partition_count(plan);
    if (!predicted->balanced && predicted->peak_work > unsalted->mean_work * 2)
        warn(plan, "The fullest partition still has %.1f times the mean's work; see the alternatives.",
             predicted->peak_work / predicted->mean_work);
}
