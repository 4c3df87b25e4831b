#include "service/plans/planner/strategies.h"

#include "service/plans/planner/placement.h"

#define ABOUT_AS_GOOD 1.15  /* a simpler strategy's fullest partition over the best one's */
#define MOSTLY_HOT 0.9      /* the share of rows at which skipping their shuffle pays for a second scan */
#define NOTABLE_COPIES 0.05 /* of all rows */
#define NOTABLE_KEY 0.05    /* of a mean partition */

/* Beyond this, dividing a sum by a count keeps too few digits to round as Spark's avg does. */
enum { MAX_AVERAGED_PRECISION = 18 };

/* At a few hundred bytes a row, tens of MiB in a task as planned, and under a GiB if one key has every row. */
enum { MAX_HASHED_ROWS_PER_PARTITION = 100000, MAX_UNCOUNTED_HASHED_ROWS = 2000000 };

static double all_rows(const Demand *demand)
{
    return (double)MAX(demand->spec->sides[SIDE_LEFT].rows, 0) + MAX(demand->spec->sides[SIDE_RIGHT].rows, 0);
}

/* Pairs of rows that share a key measure how hot a side is. */
Side strategies_hot_side(const Demand *demand)
{
    const Spec *spec = demand->spec;
    double pairs[2] = {0};
    for (size_t i = 0; i < demand->count; i++)
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
            double rows = demand_shuffled(demand, (Layout){STRATEGY_NONE}, &demand->keys[i], side);
            pairs[side] += rows * (rows - 1);
        }
    if (pairs[SIDE_LEFT] != pairs[SIDE_RIGHT])
        return pairs[SIDE_LEFT] > pairs[SIDE_RIGHT] ? SIDE_LEFT : SIDE_RIGHT;
    bool watched[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        watched[side] = demand->counted[side] || spec->sides[side].hot_keys;
    if (watched[SIDE_LEFT] != watched[SIDE_RIGHT])
        return watched[SIDE_LEFT] ? SIDE_LEFT : SIDE_RIGHT;
    return spec->sides[SIDE_RIGHT].rows > spec->sides[SIDE_LEFT].rows ? SIDE_RIGHT : SIDE_LEFT;
}

static bool only_keys_of_right_matter(const Spec *spec)
{
    return spec_filters_left(spec) && !spec->condition;
}

static bool right_has_notable_key(const Demand *demand)
{
    double notable = MAX(1, NOTABLE_KEY * all_rows(demand) / demand->spec->partitions);
    for (size_t i = 0; i < demand->count; i++)
        if (demand->keys[i].can_match && demand->keys[i].rows[SIDE_RIGHT] > notable)
            return true;
    return false;
}

static const char *cannot_split(const Spec *spec, Side side, Arena *arena)
{
    const SpecSide *of = &spec->sides[side];
    Names row_id = spec_row_id(spec, side);
    for (size_t i = 0; i < row_id.count; i++)
        if (columns_find(of->keys, row_id.items[i]) < 0)
            return NULL;
    if (row_id.count)
        return arena_printf(arena, "the %s side's row_id is its key, so all rows of a key would get one salt",
                            side_name(side));
    return NULL;
}

/* A hash table cannot spill. So the side must be small in each partition, and small in all unless its counts show that
 * no other key is hot. */
static bool fits_in_memory(const Demand *demand, Side side)
{
    int64_t rows = demand->spec->sides[side].rows, hottest = 0;
    for (size_t i = 0; i < demand->count; i++)
        hottest = MAX(hottest, demand->keys[i].rows[side]);
    /* Counts with no rest may be the head of a side of any size. */
    bool is_bounded =
        demand->counted[side] ? demand->tail_rows[side] > 0 : rows > 0 && rows <= MAX_UNCOUNTED_HASHED_ROWS;
    return is_bounded && hottest + rows / demand->spec->partitions <= MAX_HASHED_ROWS_PER_PARTITION;
}

/* Each of these completes a layout, and returns why it cannot be used, or NULL. */
typedef const char *LayOut(const Demand *demand, Layout *layout, Arena *arena);

static const char *lay_out_nulls(const Demand *demand, G_GNUC_UNUSED Layout *layout, G_GNUC_UNUSED Arena *arena)
{
    for (size_t i = 0; i < spec_keys(demand->spec).count; i++)
        if (!demand->spec->null_safe[i])
            return NULL;
    return "NULL keys match each other in this join, so they cannot go around it";
}

static const char *lay_out_distinct(const Demand *demand, Layout *layout, G_GNUC_UNUSED Arena *arena)
{
    layout->distinct_right = true;
    if (!spec_filters_left(demand->spec))
        return "only semi and anti joins ignore how many right rows a key has";
    return demand->spec->condition ? "the condition needs the right side's rows, not just its keys" : NULL;
}

static const char *lay_out_salt(const Demand *demand, Layout *layout, Arena *arena)
{
    const Spec *spec = demand->spec;
    layout->side = only_keys_of_right_matter(spec) ? SIDE_LEFT : strategies_hot_side(demand);
    layout->distinct_right = only_keys_of_right_matter(spec) && right_has_notable_key(demand);
    layout->hashes_copies = fits_in_memory(demand, side_other(layout->side));
    return cannot_split(spec, layout->side, arena);
}

static const char *lay_out_isolation(const Demand *demand, Layout *layout, G_GNUC_UNUSED Arena *arena)
{
    const Spec *spec = demand->spec;
    layout->distinct_right = only_keys_of_right_matter(spec);
    layout->side = layout->distinct_right ? SIDE_LEFT : strategies_hot_side(demand);
    if (spec->condition && !join_can_copy(spec->join_type, side_other(layout->side)))
        return "this join keeps rows of the side that would be broadcast, and under a condition only salt can find "
               "them";
    return NULL;
}

static const char *lay_out_grid(const Demand *demand, Layout *layout, Arena *arena)
{
    layout->side = SIDE_BOTH;
    if (only_keys_of_right_matter(demand->spec))
        return "a semi or anti join has no output product to spread; salt and distinct_keys cover it";
    const char *reason = cannot_split(demand->spec, SIDE_LEFT, arena);
    return reason ? reason : cannot_split(demand->spec, SIDE_RIGHT, arena);
}

static const char *cannot_merge(const Spec *spec, const Aggregate *aggregate, Arena *arena)
{
    Columns columns = spec->sides[SIDE_LEFT].columns;
    int index = aggregate->column ? columns_find(columns, aggregate->column) : -1;
    Type type = index < 0 ? (Type){TYPE_STRING} : columns.items[index].type;
    if (aggregate->function == AGGREGATE_COUNT_DISTINCT) {
        if (g_ascii_strcasecmp(aggregate->column, spec_distinct_column(spec)) != 0)
            return "distinct counts of pieces add up for only one column; Spark already spreads several by their "
                   "values";
        if (type.kind == TYPE_OTHER && g_regex_match_simple("collate", type.other_name, G_REGEX_CASELESS, 0))
            return "equal values of a collated column may hash to different pieces";
    }
    if (aggregate->function != AGGREGATE_SUM && aggregate->function != AGGREGATE_AVG)
        return NULL;
    if (index < 0)
        return arena_printf(arena, "merging sums needs the type of %s: give the left side's \"columns\"",
                            aggregate->column);
    if (!type_is_integer(type) && !type_holds_real(type) && type.kind != TYPE_DECIMAL)
        return arena_printf(arena, "%s is not a number: cast it first", aggregate->column);
    if (aggregate->function == AGGREGATE_AVG && type.kind == TYPE_DECIMAL && type.precision > MAX_AVERAGED_PRECISION)
        return arena_printf(arena, "a merged avg of %s would lose digits: ask for its sum and count", type_name(type));
    return NULL;
}

static const char *lay_out_two_stages(const Demand *demand, Layout *layout, Arena *arena)
{
    layout->side = SIDE_LEFT;
    const char *reason = cannot_split(demand->spec, SIDE_LEFT, arena);
    for (size_t i = 0; i < demand->spec->aggregate_count && !reason; i++)
        reason = cannot_merge(demand->spec, &demand->spec->aggregates[i], arena);
    return reason;
}

static const char *lay_out_window(const Demand *demand, Layout *layout, Arena *arena)
{
    if (!demand->spec->top.limit)
        return NULL;
    layout->side = SIDE_LEFT;
    return cannot_split(demand->spec, SIDE_LEFT, arena);
}

static const struct {
    Operation operation;
    Strategy strategy;
    LayOut *lay_out;
} strategies[] = {
    {OPERATION_JOIN, STRATEGY_HANDLE_NULLS, lay_out_nulls},
    {OPERATION_JOIN, STRATEGY_DISTINCT_KEYS, lay_out_distinct},
    {OPERATION_JOIN, STRATEGY_SALT, lay_out_salt},
    {OPERATION_JOIN, STRATEGY_SALT_2D, lay_out_grid},
    {OPERATION_JOIN, STRATEGY_ISOLATE_BROADCAST, lay_out_isolation},
    {OPERATION_AGGREGATE, STRATEGY_TWO_STAGE_AGGREGATE, lay_out_two_stages},
    {OPERATION_WINDOW, STRATEGY_REWRITE_WINDOW, lay_out_window},
};

Option strategies_fill(const Demand *demand, Layout layout, Arena *arena)
{
    Option option = {layout};
    bool lists_keys = layout.side != SIDE_NONE || layout.strategy == STRATEGY_REWRITE_WINDOW;
    if (lists_keys && !placement_make(demand, layout, arena, &option.table))
        return (Option){layout, arena_printf(arena, "target_rows would make over %d pieces: raise it", MAX_SALTS)};
    option.prediction = predict(demand, layout, option.table);
    return option;
}

Options strategies_work_out(const Demand *demand, Arena *arena)
{
    Options options = {{strategies_fill(demand, (Layout){STRATEGY_NONE, SIDE_NONE}, arena)}, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++) {
        if (strategies[i].operation != demand->spec->operation)
            continue;
        Layout layout = {strategies[i].strategy, SIDE_NONE};
        const char *reason = strategies[i].lay_out(demand, &layout, arena);
        options.items[options.count++] = reason ? (Option){layout, reason} : strategies_fill(demand, layout, arena);
    }
    return options;
}

const Option *strategies_find(const Options *options, Strategy strategy)
{
    for (size_t i = 0; i < options->count; i++)
        if (options->items[i].layout.strategy == strategy)
            return &options->items[i];
    return NULL;
}

static bool collects(const Spec *spec)
{
    for (size_t i = 0; i < spec->aggregate_count; i++)
        if (spec->aggregates[i].function == AGGREGATE_COLLECT_SET)
            return true;
    return false;
}

static bool copies_needlessly(const Demand *demand, const Options *options, const Option *option)
{
    const Option *grid = strategies_find(options, STRATEGY_SALT_2D);
    if (!grid || grid->unavailable)
        return false;
    double saved = (double)option->prediction.load.extra_rows - grid->prediction.load.extra_rows;
    return saved > NOTABLE_COPIES * all_rows(demand);
}

/* Isolation reads each input twice, and leaves hot rows in the tasks that read them, where an exploding join would be
 * as skewed as before. It beats a balanced salting only when it skips nearly all of the shuffle. */
static bool isolation_pays(const Demand *demand, const Option *isolation, const Option *plain)
{
    return isolation && !isolation->unavailable && !demand->explodes &&
           demand->counted[side_other(isolation->layout.side)] && isolation->prediction.balanced &&
           isolation->prediction.mean_work <= (1 - MOSTLY_HOT) * plain->prediction.mean_work;
}

static bool worth_considering(const Demand *demand, const Options *options, const Option *option)
{
    if (option->unavailable || copies_needlessly(demand, options, option))
        return false;
    return option->layout.strategy != STRATEGY_ISOLATE_BROADCAST || !demand->explodes;
}

/* The simplest that is balanced, or else that does about as well as any. */
const Option *strategies_pick(const Demand *demand, const Options *options)
{
    const Option *plain = &options->items[0], *isolation = strategies_find(options, STRATEGY_ISOLATE_BROADCAST);
    if (demand->spec->operation == OPERATION_AGGREGATE && !collects(demand->spec))
        return plain;
    double best_peak = plain->prediction.peak_work;
    for (const Option *option = plain; option < plain + options->count; option++)
        if (worth_considering(demand, options, option))
            best_peak = MIN(best_peak, option->prediction.peak_work);
    for (const Option *option = plain; option < plain + options->count; option++) {
        if (option->layout.strategy == STRATEGY_SALT && isolation_pays(demand, isolation, plain))
            return isolation;
        if (worth_considering(demand, options, option) &&
            (option->prediction.balanced || option->prediction.peak_work <= ABOUT_AS_GOOD * best_peak))
            return option;
    }
    return plain;
}
