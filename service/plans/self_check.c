/* The samples are made up. Every listed key is in them, so that no salt goes untried; and since a table can be stale,
 * the plan is run again with the listed keys missing from each side in turn. */
#include "service/plans/self_check.h"

#include "service/kernel/problems.h"

enum { ROWS_FOR_A_PIECE = 4, MOST_ROWS_OF_A_KEY = 4096, COUNTED_KEYS = 30, MADE_UP_KEYS = 9, FEW_VALUES = 7 };
/* Under a condition, every pair of a key's rows is tested. */
enum { MOST_ROWS_UNDER_A_CONDITION = 48 };
/* Each row holds its key, however long that is. */
enum { MOST_BYTES_OF_A_KEY = 65536 };

typedef struct {
    const Spec *spec;
    Side side;
    Arena *arena;
    Sample *sample;
} Maker;

/* Different numbers give different values, as far as the type has room. */
static Value made_up_value(Type type, int64_t number, Arena *arena)
{
    if (type.kind == TYPE_BOOLEAN || type.kind == TYPE_TINYINT || type.kind == TYPE_SMALLINT)
        return (Value){.integer = number % (type.kind == TYPE_BOOLEAN ? 2 : INT8_MAX)};
    if (type_holds_real(type))
        return (Value){.real = (double)number / 4};
    if (!type_holds_bytes(type))
        return (Value){.integer = number};
    const char *text = arena_printf(arena, "%" G_GINT64_FORMAT, number);
    return (Value){.bytes = text, .length = strlen(text)};
}

static void add_column(GArray *columns, const SpecSide *side, const char *name)
{
    int stated = name ? columns_find(side->columns, name) : -1;
    Type type = stated >= 0 ? side->columns.items[stated].type : (Type){TYPE_BIGINT};
    /* Spark sums text too, by casting it; the steps are the same. */
    Column column = {name, type_holds_real(type) || type.kind == TYPE_DECIMAL ? type : (Type){TYPE_BIGINT}};
    if (name && columns_find((Columns){(Column *)columns->data, columns->len}, name) < 0)
        g_array_append_val(columns, column);
}

/* The keys, the columns that the spec names, and one that tells rows apart. */
static Sample *start_sample(const Spec *spec, Side side)
{
    const SpecSide *stated = &spec->sides[side];
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(Column));
    g_array_append_vals(columns, stated->keys.items, stated->keys.count);
    add_column(columns, stated, "_unskew_row");
    for (size_t i = 0; i < stated->row_id.count; i++)
        add_column(columns, stated, stated->row_id.items[i]);
    for (size_t i = 0; i < spec->aggregate_count; i++)
        add_column(columns, stated, spec->aggregates[i].column);
    for (size_t i = 0; i < spec->top.order_count; i++)
        add_column(columns, stated, spec->top.order_by[i].column);
    return sample_new((Columns){(Column *)columns->data, columns->len});
}

/* A row id differs from row to row; the other columns repeat, and are sometimes NULL. */
static Value made_up_field(const Maker *maker, size_t column, size_t row)
{
    const SpecSide *side = &maker->spec->sides[maker->side];
    bool is_id = column <= side->keys.count + side->row_id.count;
    int64_t number = is_id ? (int64_t)row : (int64_t)(hash_word(row, column) % FEW_VALUES);
    return number || is_id ? made_up_value(maker->sample->columns.items[column].type, number, maker->arena)
                           : NULL_VALUE;
}

/* The last row comes twice. */
static void add_rows(const Maker *maker, const Value *key, int64_t count)
{
    Sample *sample = maker->sample;
    size_t key_count = spec_keys(maker->spec).count;
    g_autofree Value *values = g_new(Value, sample->columns.count);
    for (int64_t i = 0; i < count; i++) {
        for (size_t column = 0; column < sample->columns.count; column++)
            values[column] = column < key_count ? key[column] : made_up_field(maker, column, sample->rows);
        sample_append(sample, values);
    }
    if (count > 0)
        sample_append(sample, values);
}

static void add_listed_keys(const Maker *maker, SaltTable table)
{
    int64_t most = maker->spec->condition ? MOST_ROWS_UNDER_A_CONDITION : MOST_ROWS_OF_A_KEY;
    for (size_t i = 0; i < table.count; i++) {
        const HotKey *hot = &table.items[i];
        int64_t rows = MIN((int64_t)hot->pieces[maker->side] * ROWS_FOR_A_PIECE, most), key_bytes = 1;
        for (size_t column = 0; column < spec_keys(maker->spec).count; column++)
            key_bytes += hot->key[column].length;
        add_rows(maker, hot->key, MIN(rows, ROWS_FOR_A_PIECE + MOST_BYTES_OF_A_KEY / key_bytes));
    }
}

/* Of each three, one is on both sides and one on each side alone. Then keys with NULL in one column, and in all. */
static void add_made_up_keys(const Maker *maker)
{
    Columns keys = spec_keys(maker->spec);
    Value key[SPEC_MAX_KEYS];
    for (size_t number = 0; number <= MADE_UP_KEYS + keys.count; number++) {
        for (size_t i = 0; i < keys.count; i++) {
            bool is_null = number == MADE_UP_KEYS + i || number == MADE_UP_KEYS + keys.count;
            key[i] = is_null ? NULL_VALUE : made_up_value(keys.items[i].type, 1000001 + (int64_t)number, maker->arena);
        }
        if (number >= MADE_UP_KEYS || number % 3 != maker->side)
            add_rows(maker, key, 2);
    }
}

static bool is_listed(Columns keys, SaltTable table, const Value *key)
{
    for (size_t i = 0; i < table.count; i++)
        if (key_equal(keys, table.items[i].key, key))
            return true;
    return false;
}

/* Real keys that the plan left out. Those before them in the head are mostly the listed ones. */
static void add_counted_keys(const Maker *maker, const Counts *counts, SaltTable table)
{
    for (size_t i = table.count; counts && i < MIN(counts->head_count, table.count + COUNTED_KEYS); i++)
        if (!is_listed(counts->keys, table, counts->head[i].key))
            add_rows(maker, counts->head[i].key, MIN(counts->head[i].rows, 2));
}

static Sample *make_sample(const Plan *plan, Side side, Counts *const counts[2], bool has_listed_keys)
{
    g_autoptr(Arena) arena = arena_new();
    Maker maker = {plan->spec, side, arena, start_sample(plan->spec, side)};
    if (has_listed_keys)
        add_listed_keys(&maker, plan->table);
    add_counted_keys(&maker, counts[SIDE_LEFT], plan->table);
    add_counted_keys(&maker, counts[SIDE_RIGHT], plan->table);
    add_made_up_keys(&maker);
    return maker.sample;
}

static bool check_once(const Plan *plan, Counts *const counts[2], Side lacks_listed_keys, GError **error)
{
    const Spec *spec = plan->spec;
    g_autoptr(Sample) left = make_sample(plan, SIDE_LEFT, counts, lacks_listed_keys != SIDE_LEFT);
    g_autoptr(Sample) right = spec->operation == OPERATION_JOIN
                                  ? make_sample(plan, SIDE_RIGHT, counts, lacks_listed_keys != SIDE_RIGHT)
                                  : NULL;
    g_autoptr(Inputs) inputs = inputs_new(spec, (Sample *[]){left, right}, error);
    if (!inputs)
        return false;
    inputs_bind(inputs, spec);
    g_autoptr(Verdict) verdict = verdict_new(plan);
    const Predicate *predicate = spec->condition ? predicate_arbitrary(verdict->arena) : NULL;
    g_autoptr(Comparison) comparison = comparison_run(plan, inputs, predicate, &default_limits, error);
    if (!comparison)
        return false;
    report_wrong_rows(verdict, comparison);
    const Problem *problems = verdict->problems;
    return verdict->equivalent ||
           fail(error, ERROR_BAD_INPUT, "the plan failed its self-check, so it is not served. %s",
                problems[PROBLEM_ROWS_LOST].detail ?: problems[PROBLEM_ROWS_MULTIPLIED].detail);
}

bool self_check_plan(const Plan *plan, const Counts *left, const Counts *right, GError **error)
{
    const Spec *spec = plan->spec;
    if (plan->layout.strategy == STRATEGY_MANUAL)
        return true;
    /* Counts that do not fit the keys were refused by the planner already. */
    g_autoptr(Counts) left_keys = left ? counts_retype(left, spec->sides[SIDE_LEFT].keys, NULL) : NULL;
    g_autoptr(Counts) right_keys = right ? counts_retype(right, spec->sides[SIDE_RIGHT].keys, NULL) : NULL;
    Counts *const counts[] = {left_keys, right_keys};
    if (!check_once(plan, counts, SIDE_NONE, error))
        return false;
    return spec->operation != OPERATION_JOIN ||
           (check_once(plan, counts, SIDE_LEFT, error) && check_once(plan, counts, SIDE_RIGHT, error));
}
