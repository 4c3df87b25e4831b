#include "service/plans/planner/demand.h"

#include <stdlib.h>

#include "base/units.h"

enum { EXPLOSION_FACTOR = 10, NOT_COUNTED = -1 };

static int by_key(const void *a, const void *b, void *demand)
{
    const Spec *spec = ((const Demand *)demand)->spec;
    const Value *a_key = ((const KeyDemand *)a)->key, *b_key = ((const KeyDemand *)b)->key;
    return look_up_compare(spec, a_key, b_key) ?: key_compare(spec_keys(spec), a_key, b_key);
}

static int by_rows(const void *a, const void *b, void *side)
{
    int64_t a_rows = ((const KeyDemand *)a)->rows[*(Side *)side], b_rows = ((const KeyDemand *)b)->rows[*(Side *)side];
    return (a_rows < b_rows) - (a_rows > b_rows);
}

static KeyDemand *add_key(Demand *demand, const Value *key, Arena *arena)
{
    const Spec *spec = demand->spec;
    KeyDemand *added = &demand->keys[demand->count++];
    *added = (KeyDemand){key_copy(spec_keys(spec), key, arena),
                         spec_key_hash(spec, key),
                         spec_key_can_match(spec, key),
                         {NOT_COUNTED, NOT_COUNTED}};
    return added;
}

/* Counts of several columns may give their NULLs only as a total. The worst case is that all are one key. */
static void add_side(Demand *demand, Side side, const Counts *counts, Arena *arena)
{
    bool lists_null = false;
    for (size_t i = 0; i < counts->head_count; i++) {
        add_key(demand, counts->head[i].key, arena)->rows[side] = counts->head[i].rows;
        lists_null |= key_has_null(counts->keys, counts->head[i].key);
    }
    if (lists_null || !counts->null_rows)
        return;
    Value nulls[SPEC_MAX_KEYS];
    for (size_t i = 0; i < counts->keys.count; i++)
        nulls[i] = NULL_VALUE;
    add_key(demand, nulls, arena)->rows[side] = counts->null_rows;
}

static void sort_and_merge(Demand *demand)
{
    Columns columns = spec_keys(demand->spec);
    KeyDemand *keys = demand->keys;
    g_qsort_with_data(keys, (int)demand->count, sizeof *keys, by_key, demand);
    size_t kept = 0;
    for (size_t i = 0; i < demand->count; i++) {
        if (!kept || !key_equal(columns, keys[kept - 1].key, keys[i].key))
            keys[kept++] = keys[i];
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            keys[kept - 1].rows[side] = MAX(keys[kept - 1].rows[side], keys[i].rows[side]);
    }
    demand->count = kept;
}

static double counted_rows(const KeyDemand *key)
{
    return (double)MAX(key->rows[SIDE_LEFT], 0) + MAX(key->rows[SIDE_RIGHT], 0);
}

static int64_t add_counts(int64_t a, int64_t b)
{
    return a == NOT_COUNTED || b == NOT_COUNTED ? MAX(a, b) : a + MIN(b, INT64_MAX - a);
}

/* Sorted keys that the look-up does not tell apart become one, which is spelt and hashed as the commonest of them. */
static void merge_spellings(Demand *demand)
{
    KeyDemand *keys = demand->keys;
    size_t kept = 0;
    for (size_t first = 0, next = 0; first < demand->count; first = next) {
        KeyDemand commonest = keys[first];
        int64_t rows[2] = {NOT_COUNTED, NOT_COUNTED};
        for (; next < demand->count && !look_up_compare(demand->spec, keys[first].key, keys[next].key); next++) {
            if (counted_rows(&keys[next]) > counted_rows(&commonest))
                commonest = keys[next];
            for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
                rows[side] = add_counts(rows[side], keys[next].rows[side]);
        }
        memcpy(commonest.rows, rows, sizeof rows);
        keys[kept++] = commonest;
    }
    demand->count = kept;
}

/* Keys that only the other side lists get a typical key's rows, the hottest first, while the side's total lasts. */
static void estimate_side(Demand *demand, Side side, const Counts *counts)
{
    const Spec *spec = demand->spec;
    double left_over = spec->sides[side].rows;
    bool total_known = left_over >= 0 && (!counts || counts->rows_stated || left_over > counts->rows);
    for (size_t i = 0; i < demand->count; i++)
        left_over -= MAX(demand->keys[i].rows[side], 0);
    int64_t typical = counts && counts->tail_keys > 0 ? MAX(1, counts->tail_rows / counts->tail_keys) : 1;

    Side other = side_other(side);
    g_qsort_with_data(demand->keys, (int)demand->count, sizeof *demand->keys, by_rows, &other);
    for (size_t i = 0; i < demand->count; i++) {
        KeyDemand *key = &demand->keys[i];
        if (key->rows[side] != NOT_COUNTED)
            continue;
        bool absent = side >= spec_side_count(spec) || (total_known && left_over < 1) ||
                      (key_has_null(spec_keys(spec), key->key) && (counts || !key->can_match));
        key->rows[side] = absent ? 0 : typical;
        left_over -= key->rows[side];
    }
    demand->tail_rows[side] = MAX(left_over, 0);
}

static bool explodes(const Demand *demand)
{
    double read = demand->tail_rows[SIDE_LEFT] + demand->tail_rows[SIDE_RIGHT], made = 0;
    for (size_t i = 0; i < demand->count; i++) {
        const KeyDemand *key = &demand->keys[i];
        read += (double)key->rows[SIDE_LEFT] + key->rows[SIDE_RIGHT];
        made += demand_output(demand, key, key->rows[SIDE_LEFT], key->rows[SIDE_RIGHT]);
    }
    return made > EXPLOSION_FACTOR * read;
}

static void note_assumptions(Plan *plan, Side side, const Counts *counts)
{
    const char *name = side_name(side);
    if (!counts) {
        names_add(&plan->assumptions, plan->arena, "The %s side has no counts, and is taken to have one row per key.",
                  name);
        return;
    }
    if (!counts->rows_stated && plan->spec->sides[side].rows == counts->rows)
        names_add(
            &plan->assumptions, plan->arena,
            "The %s side is taken to hold just the %s rows that its counts list; give its \"rows\" if it has more.",
            name, count_text(counts->rows));
    for (size_t i = 0; i < counts->warning_count; i++)
        names_add(&plan->warnings, plan->arena, "In the %s side's counts: %s", name, counts->warnings[i]);
}

static Demand *combine(Plan *plan, const Counts *const counts[2], SaltTable also)
{
    Demand *demand = arena_array(plan->arena, Demand, 1);
    size_t capacity = also.count;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        capacity += counts[side] ? counts[side]->head_count + 1 : 0;
    *demand = (Demand){plan->spec, arena_array(plan->arena, KeyDemand, capacity)};

    for (size_t i = 0; i < also.count; i++)
        add_key(demand, also.items[i].key, plan->arena);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (counts[side])
            add_side(demand, side, counts[side], plan->arena);
    sort_and_merge(demand);
    merge_spellings(demand);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        estimate_side(demand, side, counts[side]);
        demand->counted[side] = counts[side] != NULL;
        if (side < spec_side_count(plan->spec))
            note_assumptions(plan, side, counts[side]);
    }
    sort_and_merge(demand);
    demand->explodes = explodes(demand);
    return demand;
}

static bool retype(const Spec *spec, Side side, const Counts *counts, Counts **retyped, GError **error)
{
    if (!counts || (*retyped = counts_retype(counts, spec->sides[side].keys, error)))
        return true;
    g_prefix_error(error, "on the %s side, ", side_name(side));
    return false;
}

Demand *demand_new(Plan *plan, const Counts *const counts[2], SaltTable also, GError **error)
{
    g_autoptr(Counts) left = NULL, right = NULL;
    if (!retype(plan->spec, SIDE_LEFT, counts[SIDE_LEFT], &left, error) ||
        !retype(plan->spec, SIDE_RIGHT, counts[SIDE_RIGHT], &right, error))
        return NULL;
    return combine(plan, (const Counts *const[]){left, right}, also);
}

const KeyDemand *demand_find(const Demand *demand, const Value *key)
{
    for (size_t low = 0, high = demand->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = look_up_compare(demand->spec, key, demand->keys[middle].key);
        if (order == 0)
            return &demand->keys[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

int64_t demand_shuffled(const Demand *demand, Layout layout, const KeyDemand *key, Side side)
{
    bool keeps_nulls = join_keeps_unmatched(demand->spec->join_type, side) && layout.strategy != STRATEGY_HANDLE_NULLS;
    if (!key->can_match && !keeps_nulls)
        return 0;
    return side == SIDE_RIGHT && layout.distinct_right ? MIN(key->rows[side], 1) : key->rows[side];
}

double demand_output(const Demand *demand, const KeyDemand *key, double left_rows, double right_rows)
{
    const Spec *spec = demand->spec;
    if (spec->operation == OPERATION_AGGREGATE)
        return MIN(left_rows, 1);
    if (spec->operation == OPERATION_WINDOW)
        return spec->top.limit ? MIN(left_rows, spec->top.limit) : left_rows;
    if (!key->can_match || left_rows == 0 || right_rows == 0)
        return join_keeps_unmatched(spec->join_type, SIDE_LEFT) * left_rows +
               join_keeps_unmatched(spec->join_type, SIDE_RIGHT) * right_rows;
    if (spec_filters_left(spec))
        return spec->join_type == JOIN_LEFT_SEMI ? left_rows : 0;
    return left_rows * right_rows;
}
