#include "parsers/query/lineage.h"

enum { LONGEST_NAME = 255, MAX_KEYS = 64, MAX_STEPS = 200 };

#define UNNAMED "expression"

typedef struct {
    int64_t id;
    Slice name;       /* absent if it may hold a literal */
    Slice expression; /* absent for a leaf's column */
    const char *table;
    Slice schema;
    KeyFlag flags;
} Column;

struct Lineage {
    Arena *arena, *scratch;
    GHashTable *columns;
};

Lineage *lineage_new(Arena *arena)
{
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){arena, arena_new(), g_hash_table_new(g_int64_hash, g_int64_equal)};
    return lineage;
}

void lineage_free(Lineage *lineage)
{
    g_hash_table_unref(lineage->columns);
    arena_free(lineage->scratch);
    g_free(lineage);
}

static const Column *find(const Lineage *lineage, int64_t id)
{
    return g_hash_table_lookup(lineage->columns, &id);
}

static void define(Lineage *lineage, Column column)
{
    if (!find(lineage, column.id))
        g_hash_table_add(lineage->columns, arena_copy(lineage->scratch, &column, 1, sizeof column));
}

/* Spark names an unnamed column after its expression, literals and all. */
static Slice safe_name(Slice name)
{
    bool is_expression = slice_has(name, "(") || slice_has(name, "[") || slice_starts(name, "CASE ");
    return is_expression || !name.length || name.length > LONGEST_NAME ? (Slice){0} : name;
}

void lineage_add_columns(Lineage *lineage, Slice list, const char *table, Slice schema, KeyFlag flags)
{
    for (Attribute attribute; plan_next_attribute(&list, &attribute);) {
        Slice name = slice_starts(attribute.before, ",") ? slice_after(attribute.before, ",") : attribute.before;
        name = slice_trim(name);
        /* A stored table's columns are names, however they look. */
        bool is_stored = schema.at && name.length > 0 && name.length <= LONGEST_NAME;
        define(lineage, (Column){attribute.id, is_stored ? name : safe_name(name), {0}, table, schema, flags});
    }
}

void lineage_add_aliases(Lineage *lineage, Slice list)
{
    for (Slice item; slice_has(list, " AS ") && plan_next_item(&list, &item);) {
        Slice target = {0};
        for (Slice rest = item; (rest = slice_after(rest, " AS ")).at;)
            target = rest;
        Attribute alias;
        if (!target.at || !plan_is_attribute(target, &alias))
            continue;
        Slice expression = {item.at, item.length - target.length - strlen(" AS ")};
        bool names_a_literal =
            expression.length == alias.before.length && memcmp(expression.at, alias.before.at, expression.length) == 0;
        define(lineage, (Column){alias.id, names_a_literal ? (Slice){0} : safe_name(alias.before), expression});
    }
}

/* Takes off what Spark wraps around a key, noting the outermost cast's type. */
static Slice unwrap(Slice text, Slice *type)
{
    static const char *const neutral[] = {"knownfloatingpointnormalized", "normalizenanandzero", "knownnotnull",
                                          "promote_precision"};
    for (int step = 0; step < MAX_STEPS; step++) {
        Slice inner = plan_arguments(text, "cast");
        inner = inner.at ? inner : plan_arguments(text, "ansi_cast");
        Slice target = {0};
        for (Slice rest = inner; (rest = slice_after(rest, " as ")).at;)
            target = rest;
        if (target.at) {
            inner.length -= target.length + strlen(" as ");
            *type = type->at ? *type : target;
        }
        for (size_t i = 0; !inner.at && i < G_N_ELEMENTS(neutral); i++)
            inner = plan_arguments(text, neutral[i]);
        if (!inner.at)
            break;
        text = inner;
    }
    return text;
}

static Slice type_in_schema(Slice schema, Slice name)
{
    int depth = 0;
    Slice rest = {0};
    for (size_t i = 0; schema.at && !rest.at && i + name.length + 2 < schema.length; i++) {
        const char *field = schema.at + i + 1;
        depth += (field[-1] == '<') - (field[-1] == '>');
        if (depth == 1 && strchr("<,", field[-1]) && field[name.length] == ':' &&
            memcmp(field, name.at, name.length) == 0)
            rest = (Slice){field + name.length + 1, schema.length - i - name.length - 2};
    }
    Slice type = slice_word(rest);
    if (slice_starts(rest, "decimal("))
        type.length += MIN(plan_inside(rest, '(').length + 2, rest.length - type.length);
    return type;
}

static const char *keep_type(Lineage *lineage, Slice type)
{
    static const char *const known[] = {"boolean", "tinyint", "smallint", "int",       "bigint",        "float",
                                        "double",  "string",  "date",     "timestamp", "timestamp_ntz", "binary"};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (type.at && type.length == strlen(known[i]) && memcmp(type.at, known[i], type.length) == 0)
            return known[i];
    Slice digits = plan_arguments(type, "decimal");
    if (!digits.length || digits.length > strlen("38,38") || strspn(digits.at, "0123456789,") != digits.length)
        return NULL;
    return arena_strndup(lineage->arena, type.at, type.length);
}

static const char *keep_name(Lineage *lineage, Slice name)
{
    return name.at ? arena_strndup(lineage->arena, name.at, name.length) : UNNAMED;
}

static Slice name_of(const Lineage *lineage, const Attribute *attribute)
{
    const Column *column = find(lineage, attribute->id);
    return column ? column->name : safe_name(attribute->before);
}

/* Spark computes a grouping or window key in a column of its own, which the user's DataFrame does not have. */
static bool is_users_name(Slice name)
{
    return name.at && !slice_starts(name, "_groupingexpression") && !slice_starts(name, "_nondeterministic") &&
           !(slice_starts(name, "_w") && name.length > 2 && json_is_digit(name.at[name.length - 1]) &&
             name.length <= strlen("_we99"));
}

const char *lineage_column_name(Lineage *lineage, Slice text)
{
    Attribute attribute;
    Slice name = plan_is_attribute(text, &attribute) ? name_of(lineage, &attribute) : (Slice){0};
    return is_users_name(name) ? keep_name(lineage, name) : NULL;
}

/* Follows renamings and casts down from `*text`, which becomes the expression that computes the value. Returns the
 * last column on the way; `*id` is its id, or stays as it is if `*text` was no column to begin with. */
static const Column *follow(const Lineage *lineage, Slice *text, int64_t *id, Slice *type)
{
    const Column *column = NULL;
    Attribute attribute;
    for (int step = 0; step < MAX_STEPS && plan_is_attribute(unwrap(*text, type), &attribute); step++) {
        *type = !type->at && attribute.is_bigint ? slice_of("bigint") : *type;
        *id = attribute.id;
        column = find(lineage, attribute.id);
        *text = column ? column->expression : (Slice){0};
    }
    return column;
}

typedef struct {
    const PlanKeys *keys;
    PlanKey *key;
    int steps;
    bool uses_key, uses_other;
} Trace;

/* Visits all that goes into a computed key. */
static void trace(const Lineage *lineage, Slice expression, Trace *state)
{
    PlanKey *key = state->key;
    if (slice_has(expression, "hash(") || slice_has(expression, "hash64(") || slice_has(expression, "crc32("))
        key->flags |= KEY_HASHED;
    if (slice_has(expression, "pmod(") || slice_has(expression, " % "))
        key->flags |= KEY_REMAINDER;
    if (slice_has(expression, "rand(") || slice_has(expression, "random(") || slice_has(expression, "uuid(") ||
        slice_has(expression, "monotonically_increasing_id(") || slice_has(expression, "SPARK_PARTITION_ID("))
        key->flags |= KEY_RANDOM;
    for (Attribute attribute; plan_next_attribute(&expression, &attribute);) {
        const Column *column = find(lineage, attribute.id);
        bool is_key = false;
        for (const PlanKey *other = state->keys->items; other < state->keys->items + state->keys->count; other++)
            is_key |= other != key && other->id == attribute.id;
        state->uses_key |= is_key;
        if (is_key)
            continue;
        if (column && column->expression.at && ++state->steps < MAX_STEPS) {
            trace(lineage, column->expression, state);
            continue;
        }
        state->uses_other = true;
        key->flags |= column ? column->flags : 0;
        key->table = key->table || !column ? key->table : column->table;
    }
}

/* Whether Spark itself would add this cast to a comparison. Any other is the user's, and part of the key. */
static bool is_coercion(const char *from, const char *to)
{
    static const char *const widening[] = {"tinyint", "smallint", "int", "bigint", "decimal", "float", "double"};
    if (!to || g_str_equal(to, "string"))
        return false;
    if (!from)
        return !g_str_equal(to, "date");
    if (g_str_equal(from, "string") || g_str_has_prefix(to, "timestamp"))
        return g_str_equal(from, "string") || g_str_equal(from, "date") || g_str_has_prefix(from, "timestamp");
    bool reached_from = false;
    for (size_t i = 0; i < G_N_ELEMENTS(widening); i++) {
        reached_from |= g_str_has_prefix(from, widening[i]);
        if (g_str_has_prefix(to, widening[i]))
            return reached_from;
    }
    return false;
}

static Slice first_column_in(const Lineage *lineage, Slice expression)
{
    Attribute first;
    const Column *column = plan_next_attribute(&expression, &first) ? find(lineage, first.id) : NULL;
    return column && is_users_name(column->name) ? column->name : (Slice){0};
}

static PlanKey read_key(Lineage *lineage, Slice text, Slice *computation)
{
    PlanKey key = {.id = -1};
    Slice cast = {0}, type = {0}, bare = unwrap(text, &cast);
    *computation = bare;
    const Column *source = follow(lineage, computation, &key.id, &type);
    if (source && !source->expression.at) {
        key.table = source->table;
        key.flags |= source->flags;
        type = type.at || !source->name.at ? type : type_in_schema(source->schema, source->name);
    }
    key.type = keep_type(lineage, cast.at ? cast : type);
    Attribute attribute;
    Slice name = plan_is_attribute(bare, &attribute) ? name_of(lineage, &attribute) : (Slice){0};
    if (!is_users_name(name) || (cast.at && !is_coercion(keep_type(lineage, type), key.type)))
        key.flags |= KEY_EXPRESSION;
    key.name = keep_name(lineage, is_users_name(name) ? name : first_column_in(lineage, *computation));
    return key;
}

/* `a <=> b` becomes the two keys `coalesce(a, 0), isnull(a)`. Takes the second off the list. */
static bool take_null_safe(Slice *item, Slice *list)
{
    Slice ignored = {0}, rest = *list, next, column;
    Slice arguments = plan_arguments(unwrap(*item, &ignored), "coalesce");
    if (!plan_next_item(&arguments, &column) || !plan_next_item(&rest, &next))
        return false;
    Slice tested = plan_arguments(next, "isnull");
    if (!tested.at || tested.length != column.length || memcmp(tested.at, column.at, column.length) != 0)
        return false;
    *item = column;
    *list = rest;
    return true;
}

static uint32_t take_sort_order(Slice *item)
{
    uint32_t flags =
        !slice_drop_suffix(item, " NULLS FIRST") && slice_drop_suffix(item, " NULLS LAST") ? KEY_NULLS_LAST : 0;
    return flags | (!slice_drop_suffix(item, " ASC") && slice_drop_suffix(item, " DESC") ? KEY_DESCENDING : 0);
}

PlanKeys lineage_keys(Lineage *lineage, Slice list, uint32_t *node_flags)
{
    PlanKey items[MAX_KEYS];
    Slice computations[MAX_KEYS];
    PlanKeys keys = {items};
    for (Slice item; plan_next_item(&list, &item);) {
        if (slice_starts(item, "... ") || keys.count == MAX_KEYS) {
            *node_flags |= NODE_KEYS_CUT;
            break;
        }
        if (!slice_has(item, "#")) /* a literal, or the number of partitions */
            continue;
        uint32_t flags = take_sort_order(&item);
        flags |= take_null_safe(&item, &list) ? KEY_NULL_SAFE : 0;
        items[keys.count] = read_key(lineage, item, &computations[keys.count]);
        items[keys.count++].flags |= flags;
    }
    for (uint32_t i = 0; i < keys.count; i++) {
        Trace state = {&keys, &items[i]};
        trace(lineage, computations[i], &state);
        if (state.uses_key && !state.uses_other && !(items[i].flags & KEY_RANDOM))
            items[i].flags |= KEY_FROM_OTHER_KEYS;
    }
    keys.items = arena_copy(lineage->arena, items, keys.count, sizeof *items);
    return keys;
}
