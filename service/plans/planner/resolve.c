#include "service/plans/planner/resolve.h"

#include "parsers/spec/spec.h"

typedef struct {
    Type type;
    KeyTypeSource source;
} Evidence;

static const Column *find_column(const SpecSide *side, const char *name)
{
    int index = columns_find(side->columns, name);
    return index < 0 ? NULL : &side->columns.items[index];
}

static bool has_keys(Columns columns, Columns keys)
{
    for (size_t i = 0; i < keys.count; i++)
        if (columns_find(columns, keys.items[i].name) < 0)
            return false;
    return true;
}

static void take_from_counts(Spec *spec, SpecSide *side, const Counts *counts)
{
    if (counts->rows_stated || counts->rows > side->rows)
        side->rows = counts->rows;
    if (!side->columns.count && has_keys(counts->columns, side->keys))
        side->columns = columns_copy(counts->columns, spec->arena);
}

static Evidence key_evidence(const SpecSide *side, const Counts *counts, size_t key)
{
    const char *name = side->keys.items[key].name;
    const Column *column = find_column(side, name), *counted = NULL;
    if (counts && counts->keys.count == side->keys.count) {
        int named = columns_find(counts->keys, name);
        counted = &counts->keys.items[named >= 0 ? (size_t)named : key];
    }
    if (counted && counts->types_stated)
        return (Evidence){counted->type, KEY_TYPE_STATED};
    if (column)
        return (Evidence){column->type, KEY_TYPE_STATED};
    if (counted && counts->head_count)
        return (Evidence){counted->type, KEY_TYPE_INFERRED};
    return (Evidence){{TYPE_STRING}, KEY_TYPE_UNKNOWN};
}

/* False where the answer depends on Spark's settings or on its rules for decimals. */
static bool common_type(Evidence a, Evidence b, Evidence *common)
{
    *common = a.source >= b.source ? a : b;
    if (a.source != b.source || type_equal(a.type, b.type))
        return true;
    if (type_is_integer(a.type) && type_is_integer(b.type))
        common->type.kind = MAX(a.type.kind, b.type.kind);
    else if (a.source == KEY_TYPE_INFERRED)
        common->type = (Type){TYPE_STRING};
    else
        return false;
    return true;
}

/* A key's type decides which rows count as one key, so it may not contradict the columns. */
static bool agree_with_columns(Plan *plan, size_t key, Evidence *chosen, GError **error)
{
    const Spec *spec = plan->spec;
    const Column *columns[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const SpecSide *of = &spec->sides[side < spec_side_count(spec) ? side : SIDE_LEFT];
        columns[side] = find_column(of, of->keys.items[key].name);
        if (columns[side] && columns[side]->type.kind == TYPE_OTHER)
            return fail(error, ERROR_BAD_INPUT, "the key %.80s is %.80s, which cannot be planned: cast it first",
                        columns[side]->name, type_name(columns[side]->type));
    }
    if (!columns[SIDE_LEFT] || !columns[SIDE_RIGHT])
        return true;
    const char *name = columns[SIDE_LEFT]->name;
    Type left = columns[SIDE_LEFT]->type, right = columns[SIDE_RIGHT]->type;
    Evidence common;
    if (common_type((Evidence){left, KEY_TYPE_STATED}, (Evidence){right, KEY_TYPE_STATED}, &common)) {
        if (!type_equal(common.type, chosen->type))
            names_add(&plan->warnings, plan->arena, "By its columns, Spark hashes %s as %s, not %s; the plan does too.",
                      name, type_name(common.type), type_name(chosen->type));
        *chosen = common;
    } else if (chosen->type.kind == TYPE_STRING) {
        return fail(error, ERROR_BAD_INPUT,
                    "the key %.80s is %s on the left and %s on the right, which Spark does not compare as strings: "
                    "give the type that it casts them to",
                    name, type_name(left), type_name(right));
    }
    return true;
}

static bool resolve_key(Plan *plan, const Counts *const counts[2], size_t key, GError **error)
{
    Spec *spec = plan->spec;
    const char *name = spec_keys(spec).items[key].name;
    Evidence chosen = {spec_keys(spec).items[key].type, spec->key_source[key]};
    if (chosen.source == KEY_TYPE_UNKNOWN) {
        Evidence left = key_evidence(&spec->sides[SIDE_LEFT], counts[SIDE_LEFT], key);
        Evidence right = key_evidence(&spec->sides[SIDE_RIGHT], counts[SIDE_RIGHT], key);
        if (!common_type(left, right, &chosen))
            return fail(error, ERROR_BAD_INPUT,
                        "the key %.80s is %.80s on the left and %.80s on the right: give it the \"type\" that Spark "
                        "casts both to, which explain() shows",
                        name, type_name(left.type), type_name(right.type));
    }
    if (!agree_with_columns(plan, key, &chosen, error))
        return false;
    if (chosen.type.kind == TYPE_OTHER)
        return fail(error, ERROR_BAD_INPUT, "the key %.80s is %.80s, which cannot be planned: cast it first", name,
                    type_name(chosen.type));
    spec->sides[SIDE_LEFT].keys.items[key].type = spec->sides[SIDE_RIGHT].keys.items[key].type = chosen.type;
    spec->key_source[key] = MAX(chosen.source, KEY_TYPE_INFERRED);
    if (chosen.source != KEY_TYPE_STATED)
        names_add(&plan->assumptions, plan->arena,
                  "The type of %s is not stated, and is taken to be %s. With another type, pieces land elsewhere.",
                  name, type_name(chosen.type));
    return true;
}

static bool check_column(const Spec *spec, Side side, const char *name, const char *role, GError **error)
{
    if (!name || !spec->sides[side].columns.count || find_column(&spec->sides[side], name))
        return true;
    return fail(error, ERROR_BAD_INPUT, "%s \"%.80s\" is not among the %s side's columns", role, name, side_name(side));
}

static bool check_side(const Spec *spec, Side side, GError **error)
{
    const SpecSide *of = &spec->sides[side];
    for (size_t i = 0; i < of->keys.count; i++)
        if (!check_column(spec, side, of->keys.items[i].name, "the key", error))
            return false;
    for (size_t i = 0; i < of->row_id.count; i++) {
        const Column *column = find_column(of, of->row_id.items[i]);
        if (!check_column(spec, side, of->row_id.items[i], "the row_id", error))
            return false;
        if (column && !type_is_hashable(column->type))
            return fail(error, ERROR_BAD_INPUT, "the row_id \"%.80s\" is %.80s, which Spark cannot hash", column->name,
                        type_name(column->type));
    }
    return true;
}

static bool check_new_name(const Spec *spec, const char *name, GError **error)
{
    const SpecSide *side = &spec->sides[SIDE_LEFT];
    if (!name ||
        columns_find(spec->operation == OPERATION_WINDOW && side->columns.count ? side->columns : side->keys, name) < 0)
        return true;
    return fail(error, ERROR_BAD_INPUT, "the result has a column \"%.80s\" already: choose another \"as\"", name);
}

static bool check_named_columns(const Spec *spec, GError **error)
{
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++)
        if (!check_side(spec, side, error))
            return false;
    for (size_t i = 0; i < spec->aggregate_count; i++)
        if (!check_column(spec, SIDE_LEFT, spec->aggregates[i].column, "the aggregated column", error) ||
            !check_new_name(spec, spec->aggregates[i].as, error))
            return false;
    for (size_t i = 0; i < spec->top.order_count; i++)
        if (!check_column(spec, SIDE_LEFT, spec->top.order_by[i].column, "the order_by column", error))
            return false;
    return check_new_name(spec, spec->top.as, error) &&
           check_column(spec, spec->manual.salted_side, spec->manual.column, "the manual column", error);
}

/* A list without a header, or with a word such as "key" in it, names no column. */
static void check_counted_column(Plan *plan, Side side, const Counts *counts)
{
    const Columns *keys = &plan->spec->sides[side].keys;
    if (!counts->head_count || counts->keys.count != 1 || keys->count != 1)
        return;
    const char *counted = counts->keys.items[0].name;
    bool is_generic = counted[0] == '_' || g_ascii_strncasecmp(counted, "key", strlen("key")) == 0;
    if (!is_generic && columns_find(*keys, counted) < 0)
        names_add(&plan->warnings, plan->arena,
                  "The %s counts are of %.80s, but the key is %.80s; they were taken for it.", side_name(side), counted,
                  keys->items[0].name);
}

Plan *resolve_spec(const Spec *spec, const Counts *const counts[2], GError **error)
{
    if (counts[SIDE_RIGHT] && spec->operation != OPERATION_JOIN)
        return fail_null(error, ERROR_BAD_INPUT, "only a join has a right side: leave out its counts");
    g_autoptr(json_t) json = spec_to_json(spec);
    Spec *copy = spec_from_json(json, error);
    if (!copy)
        return NULL;
    g_autoptr(Plan) plan = plan_new(copy);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (counts[side]) {
            take_from_counts(copy, &copy->sides[side], counts[side]);
            check_counted_column(plan, side, counts[side]);
        }
    if (!check_named_columns(copy, error))
        return NULL;
    for (size_t i = 0; i < spec_keys(copy).count; i++)
        if (!resolve_key(plan, counts, i, error))
            return NULL;
    return g_steal_pointer(&plan);
}
