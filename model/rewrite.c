/* The operators of each strategy. Every one is right for any salt table, so a stale table never costs a row. */
#include "model/rewrite.h"

/* A step's name for each side. */
#define NAMED(prefix, side) ((side) == SIDE_LEFT ? prefix "left" : prefix "right")

/* With no word on its tasks, a side of fewer rows than this may have too few, and costs little to shuffle again. A
 * grid's work is in its output, so there a larger input is still worth dealing. */
enum { SMALL_SIDE_ROWS = 1000000, SMALL_GRID_SIDE_ROWS = 20000000 };

int32_t salt_table_most_pieces(SaltTable table, Side side)
{
    int32_t most = 1;
    for (size_t i = 0; i < table.count; i++)
        most = MAX(most, table.items[i].pieces[side]);
    return most;
}

int32_t rewrite_dealt_tasks(const Rewrite *rewrite, Side side)
{
    int32_t pieces = salt_table_most_pieces(rewrite->table, side);
    return (rewrite->spec->partitions + pieces - 1) / pieces * pieces;
}

bool look_up_trims(const Spec *spec, size_t key_column)
{
    return spec->operation == OPERATION_JOIN && spec_keys(spec).items[key_column].type.kind == TYPE_STRING;
}

bool look_up_trims_any(const Spec *spec)
{
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        if (look_up_trims(spec, i))
            return true;
    return false;
}

static Value as_looked_up(const Spec *spec, const Value *key, size_t column)
{
    Value value = key[column];
    if (look_up_trims(spec, column))
        while (value.length && value.bytes[value.length - 1] == ' ')
            value.length--;
    return value;
}

int look_up_compare(const Spec *spec, const Value *a, const Value *b)
{
    Columns keys = spec_keys(spec);
    int order = 0;
    for (size_t i = 0; i < keys.count && !order; i++)
        order = value_compare(keys.items[i].type, as_looked_up(spec, a, i), as_looked_up(spec, b, i));
    return order;
}

static Step *add(Rewrite *rewrite, StepKind kind, const char *name, const Step *first, const Step *second)
{
    g_assert(rewrite->step_count < REWRITE_MAX_STEPS);
    Step *step = &rewrite->steps[rewrite->step_count];
    *step = (Step){.kind = kind, .index = rewrite->step_count++, .inputs = {first, second}, .name = name};
    step->side = first ? first->side : (Side)step->index;
    step->broadcast = step->hashed = SIDE_NONE;
    return step;
}

static const Step *input(const Rewrite *rewrite, Side side)
{
    return &rewrite->steps[side];
}

/* Made once, however many steps use it. */
static const Step *listed(Rewrite *rewrite, Side side)
{
    for (size_t i = 0; i < rewrite->step_count; i++)
        if (rewrite->steps[i].kind == STEP_LISTED && rewrite->steps[i].side == side)
            return &rewrite->steps[i];
    return add(rewrite, STEP_LISTED, NAMED("hot_", side), input(rewrite, side), NULL);
}

static const Step *unlisted(Rewrite *rewrite, Side side)
{
    return add(rewrite, STEP_UNLISTED, NAMED("cold_", side), input(rewrite, side), NULL);
}

static Step *distinct_keys(Rewrite *rewrite, const Step *rows)
{
    return add(rewrite, STEP_DISTINCT_KEYS, rows->side == SIDE_LEFT ? "left_keys" : "right_keys", rows, NULL);
}

static const Step *distinct_right(Rewrite *rewrite, const Step *rows)
{
    Step *keys = distinct_keys(rewrite, rows);
    keys->comment = "This join asks only whether a key exists, so one right row for each key is enough.";
    return keys;
}

static Step *join(Rewrite *rewrite, const char *name, const Step *left, const Step *right)
{
    Step *step = add(rewrite, STEP_JOIN, name, left, right);
    step->side = SIDE_BOTH;
    step->join_type = rewrite->spec->join_type;
    return step;
}

static const Step *union_all(Rewrite *rewrite, const char *name, const Step *first, const Step *second)
{
    return add(rewrite, STEP_UNION, name, first, second);
}

/* `result`, and the rows of one side that matched nothing. */
static const Step *with_unmatched(Rewrite *rewrite, const Step *result, const Step *rows)
{
    Step *padded = add(rewrite, STEP_PAD, NAMED("padded_", rows->side), rows, NULL);
    padded->side = SIDE_BOTH;
    return union_all(rewrite, NAMED("with_", rows->side), result, padded);
}

static const Step *unmatched_hot_rows(Rewrite *rewrite, Side side)
{
    const Step *rows = listed(rewrite, side);
    const Step *other_keys = distinct_keys(rewrite, listed(rewrite, side_other(side)));
    Step *step = add(rewrite, STEP_UNMATCHED, NAMED("unmatched_", side), rows, other_keys);
    step->comment = "Hot rows whose key the other side lacks are kept once each.";
    return step;
}

static void route_nulls(Rewrite *rewrite)
{
    const Step *sides[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        sides[side] = add(rewrite, STEP_NON_NULL_KEYS, NAMED("keyed_", side), input(rewrite, side), NULL);
    const Step *result = join(rewrite, "joined", sides[SIDE_LEFT], sides[SIDE_RIGHT]);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (join_keeps_unmatched(rewrite->spec->join_type, side)) {
            Step *rows = add(rewrite, STEP_NULL_KEYS, NAMED("null_", side), input(rewrite, side), NULL);
            rows->comment = "A NULL key matches nothing, so its rows go around the join.";
            result = with_unmatched(rewrite, result, rows);
        }
}

/* The join of the hot rows may not keep unmatched rows of the side that it broadcasts. */
static JoinType keeping_only(const Spec *spec, Side side)
{
    if (spec_filters_left(spec))
        return spec->join_type;
    if (!join_keeps_unmatched(spec->join_type, side))
        return JOIN_INNER;
    return side == SIDE_LEFT ? JOIN_LEFT_OUTER : JOIN_RIGHT_OUTER;
}

static void isolate(Rewrite *rewrite, Layout layout)
{
    const Spec *spec = rewrite->spec;
    const Step *left = unlisted(rewrite, SIDE_LEFT), *right = unlisted(rewrite, SIDE_RIGHT);
    const Step *cold = join(rewrite, "cold_joined", left, right);

    left = listed(rewrite, SIDE_LEFT);
    right = listed(rewrite, SIDE_RIGHT);
    Step *hot = join(rewrite, "hot_joined", left, layout.distinct_right ? distinct_right(rewrite, right) : right);
    hot->join_type = keeping_only(spec, layout.side);
    hot->broadcast = side_other(layout.side);
    hot->comment = "Hot rows are joined where they lie, with no shuffle.";

    const Step *result = union_all(rewrite, "joined", cold, hot);
    if (join_keeps_unmatched(spec->join_type, hot->broadcast))
        with_unmatched(rewrite, result, unmatched_hot_rows(rewrite, hot->broadcast));
}

/* Without a row id, all of a task's rows of one key are in one piece, so a side needs as many tasks as pieces. */
static bool has_too_few_tasks(const Rewrite *rewrite, Layout layout, Side side)
{
    const SpecSide *of = &rewrite->spec->sides[side];
    if (spec_row_id(rewrite->spec, side).count)
        return false;
    if (of->tasks)
        return of->tasks < salt_table_most_pieces(rewrite->table, side);
    return of->rows < (layout.side == SIDE_BOTH ? SMALL_GRID_SIDE_ROWS : SMALL_SIDE_ROWS);
}

static Step *salt(Rewrite *rewrite, Layout layout, const Step *rows)
{
    Side side = rows->side;
    Step *step;
    if (layout.side != side_other(side) && has_too_few_tasks(rewrite, layout, side)) {
        rows = step = add(rewrite, STEP_DEAL, NAMED("dealt_", side), rows, NULL);
        step->comment = "A row's piece goes by its task, and this side may have too few tasks.";
    }
    if (layout.side == SIDE_BOTH) {
        step = add(rewrite, STEP_GRID, NAMED("salted_", side), rows, NULL);
        if (side == SIDE_LEFT)
            step->comment = "A hot row goes to one line of its key's grid, so each pair of rows meets in one cell.";
    } else if (layout.side == side) {
        step = add(rewrite, STEP_SALT, NAMED("salted_", side), rows, NULL);
        step->comment = "A hot row takes one of its key's salts. Every other row gets salt 0.";
    } else {
        step = add(rewrite, STEP_COPY, NAMED("copied_", side), rows, NULL);
        step->comment = "The other side has a copy of each hot row for each of those salts.";
    }
    step->salted = true;
    if (step->kind != STEP_COPY)
        step->row_id = spec_row_id(rewrite->spec, side);
    return step;
}

static Step *matches(Rewrite *rewrite, Side side, Step *const salted[2])
{
    Step *step = add(rewrite, STEP_MATCHES, NAMED("matched_", side), salted[side], salted[side_other(side)]);
    step->comment = "A copied row has a match if any of its copies has one.";
    /* On keys alone, it is enough to know which hot keys the other side has. */
    step->broadcast = rewrite->spec->condition ? SIDE_NONE : side_other(side);
    salted[side]->marked = true;
    return step;
}

/* One join of the query's own type, with no union, so that code keeps every column of the caller's as it is. */
static void salted_join(Rewrite *rewrite, Layout layout)
{
    const Spec *spec = rewrite->spec;
    const Step *rows[2] = {input(rewrite, SIDE_LEFT), input(rewrite, SIDE_RIGHT)};
    if (layout.distinct_right)
        rows[SIDE_RIGHT] = distinct_right(rewrite, rows[SIDE_RIGHT]);
    Side first = layout.side == SIDE_RIGHT ? SIDE_RIGHT : SIDE_LEFT, second = side_other(first);
    Step *salted[2];
    salted[first] = salt(rewrite, layout, rows[first]);
    salted[second] = salt(rewrite, layout, rows[second]);

    if (spec_filters_left(spec) && layout.side != SIDE_LEFT) {
        StepKind kind = spec->join_type == JOIN_LEFT_SEMI ? STEP_KEEP_MATCHED : STEP_DROP_MATCHED;
        add(rewrite, kind, "kept", rows[SIDE_LEFT], matches(rewrite, SIDE_LEFT, salted));
        return;
    }
    const Step *matched[2] = {NULL, NULL};
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (layout.side != side && join_keeps_unmatched(spec->join_type, side))
            matched[side] = matches(rewrite, side, salted);
    Step *joined = join(rewrite, "joined", salted[SIDE_LEFT], salted[SIDE_RIGHT]);
    joined->hashed = layout.hashes_copies ? second : SIDE_NONE;
    joined->matched[SIDE_LEFT] = matched[SIDE_LEFT];
    joined->matched[SIDE_RIGHT] = matched[SIDE_RIGHT];
    if (matched[SIDE_LEFT] || matched[SIDE_RIGHT])
        joined->comment = "Of the copies that meet nothing, one is kept, and only if its row has no match at all.";
}

/* As the user stated it, right or wrong. */
static void manual_join(Rewrite *rewrite)
{
    Step *sides[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        StepKind kind = side == rewrite->spec->manual.salted_side ? STEP_MANUAL_SALT : STEP_MANUAL_COPY;
        sides[side] = add(rewrite, kind, NAMED("salted_", side), input(rewrite, side), NULL);
        sides[side]->salted = true;
    }
    join(rewrite, "joined", sides[SIDE_LEFT], sides[SIDE_RIGHT]);
}

static void two_stage_aggregate(Rewrite *rewrite, Layout layout)
{
    const Step *salted = salt(rewrite, layout, input(rewrite, SIDE_LEFT));
    Step *partial = add(rewrite, STEP_PARTIAL_AGGREGATE, "pieces", salted, NULL);
    partial->salted = true;
    partial->comment = "Each piece is aggregated alone, and then a key's pieces are merged.";
    add(rewrite, STEP_FINAL_AGGREGATE, "merged", partial, NULL);
}

static void two_stage_top(Rewrite *rewrite, Layout layout)
{
    const Step *salted = salt(rewrite, layout, input(rewrite, SIDE_LEFT));
    Step *partial = add(rewrite, STEP_PARTIAL_TOP, "candidates", salted, NULL);
    partial->comment = "A row among the first of its key is also among the first of its piece.";
    add(rewrite, STEP_TOP, "ranked", partial, NULL);
}

static Step *attach_totals(Rewrite *rewrite, const char *name, const Step *rows)
{
    Step *totals = add(rewrite, STEP_AGGREGATE, "totals", rows, NULL);
    totals->comment = "Unlike a window, an aggregate combines a hot key's rows before the shuffle.";
    return add(rewrite, STEP_ATTACH, name, rows, totals);
}

static void aggregate_and_attach(Rewrite *rewrite)
{
    const Step *cold = add(rewrite, STEP_WINDOW, "cold_windowed", unlisted(rewrite, SIDE_LEFT), NULL);
    Step *hot = attach_totals(rewrite, "hot_windowed", listed(rewrite, SIDE_LEFT));
    hot->broadcast = SIDE_RIGHT;
    union_all(rewrite, "windowed", cold, hot);
}

static void plain(Rewrite *rewrite)
{
    const Spec *spec = rewrite->spec;
    const Step *left = input(rewrite, SIDE_LEFT);
    if (spec->operation == OPERATION_JOIN)
        join(rewrite, "joined", left, input(rewrite, SIDE_RIGHT));
    else if (spec->operation == OPERATION_AGGREGATE)
        add(rewrite, STEP_AGGREGATE, "totals", left, NULL);
    else
        add(rewrite, spec->top.limit ? STEP_TOP : STEP_WINDOW, "windowed", left, NULL);
}

Rewrite *rewrite_new(const Spec *spec, Layout layout, SaltTable table)
{
    Rewrite *rewrite = g_new0(Rewrite, 1);
    rewrite->spec = spec;
    rewrite->table = table;
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++)
        add(rewrite, STEP_INPUT, side_name(side), NULL, NULL);

    switch (layout.strategy) {
    case STRATEGY_HANDLE_NULLS:
        route_nulls(rewrite);
        break;
    case STRATEGY_DISTINCT_KEYS:
        join(rewrite, "joined", input(rewrite, SIDE_LEFT), distinct_right(rewrite, input(rewrite, SIDE_RIGHT)));
        break;
    case STRATEGY_ISOLATE_BROADCAST:
        isolate(rewrite, layout);
        break;
    case STRATEGY_SALT:
    case STRATEGY_SALT_2D:
        salted_join(rewrite, layout);
        break;
    case STRATEGY_MANUAL:
        manual_join(rewrite);
        break;
    case STRATEGY_TWO_STAGE_AGGREGATE:
        two_stage_aggregate(rewrite, layout);
        break;
    case STRATEGY_REWRITE_WINDOW:
        if (spec->top.limit)
            two_stage_top(rewrite, layout);
        else
            aggregate_and_attach(rewrite);
        break;
    default:
        plain(rewrite);
    }
    return rewrite;
}

bool rewrite_has(const Rewrite *rewrite, StepKind kind)
{
    for (size_t i = 0; i < rewrite->step_count; i++)
        if (rewrite->steps[i].kind == kind)
            return true;
    return false;
}

/* JOIN_UNKNOWN for a join of the query's own type. */
static JoinType type_if_other(const Rewrite *rewrite, const Step *step)
{
    return step->kind == STEP_JOIN && step->join_type != rewrite->spec->join_type ? step->join_type : JOIN_UNKNOWN;
}

bool rewrite_serves(const Rewrite *rewrite, Layout layout, JoinType type)
{
    Spec spec = *rewrite->spec;
    spec.join_type = type;
    bool broadcasts_left = layout.strategy == STRATEGY_ISOLATE_BROADCAST && layout.side == SIDE_RIGHT;
    if (spec_filters_left(&spec) ? broadcasts_left : layout.distinct_right)
        return false;
    g_autofree Rewrite *other = rewrite_new(&spec, layout, rewrite->table);
    bool is_same = other->step_count == rewrite->step_count;
    for (size_t i = 0; is_same && i < rewrite->step_count; i++) {
        const Step *a = &rewrite->steps[i], *b = &other->steps[i];
        is_same =
            a->kind == b->kind && g_str_equal(a->name, b->name) && type_if_other(rewrite, a) == type_if_other(other, b);
    }
    return is_same;
}
