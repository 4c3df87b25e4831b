#include "parsers/query/keys.h"

enum {
    MAX_KEYS = 64,
    MAX_RENAMINGS = 200,
    MAX_TRACED = 1000, /* expressions that go into one key */
};

#define UNNAMED "expression"

/* A key while it is read. */
typedef struct {
    const Expression *whole; /* as it is hashed */
    const Expression *value; /* without the casts that Spark may have added */
    uint32_t flags;
} Term;

typedef struct {
    Term items[MAX_KEYS];
    uint32_t count;
} Terms;

static const char *keep(Lineage *lineage, Slice text)
{
    return arena_strndup(lineage_arena(lineage), text.at, text.length);
}

const char *keys_column_name(Lineage *lineage, const Column *column)
{
    return column && column_has_users_name(column) ? keep(lineage, column->name) : NULL;
}

/* Follows renamings down. Returns what computes the value, or a column that nothing does; `*last` is the last column on
 * the way, or NULL. */
static const Expression *follow(Lineage *lineage, const Expression *expression, Column **last)
{
    *last = NULL;
    expression = expression_unwrap(expression);
    for (int step = 0; step < MAX_RENAMINGS && expression->kind == EXPRESSION_COLUMN; step++) {
        *last = column_original(expression->column);
        if (!column_expression(lineage, *last))
            break;
        expression = expression_unwrap((*last)->expression);
    }
    return expression;
}

/* Spark has cast the operands of these to one type, which the result has too; in arithmetic, only if that is a whole
 * number's. */
static const Expression *operand_of_same_type(const Expression *expression)
{
    static const char *const names[] = {"coalesce", "lower", "upper", "trim", "ltrim", "rtrim",
                                        "abs",      "pmod",  "%",     "+",    "*",     NULL};
    if ((expression->kind != EXPRESSION_CALL && expression->kind != EXPRESSION_BINARY) ||
        !slice_is_among(expression->name, names))
        return NULL;
    const Expression *operand = expression->operands;
    while (operand && operand->is_constant)
        operand = operand->next;
    return operand;
}

/* Absent if the plan does not show it. */
static Slice type_of(Lineage *lineage, const Expression *expression)
{
    Slice type = {0};
    bool is_arithmetic = false;
    for (int step = 0; step < MAX_RENAMINGS && expression && !type.at; step++) {
        expression = expression_unwrap(expression);
        bool is_bigint = expression->kind == EXPRESSION_COLUMN && expression->column->is_bigint;
        Column *column;
        expression = follow(lineage, expression, &column);
        if (is_bigint || expression_calls(expression, "xxhash64"))
            type = slice_of("bigint");
        else if (expression->is_constant || (column && column->origin == COLUMN_GENERATED))
            break;
        else if (column && column->origin == COLUMN_STORED)
            type = lineage_stored_type(lineage, column);
        else if (expression_calls(expression, "hash"))
            type = slice_of("int");
        else if (expression->kind == EXPRESSION_CAST)
            type = expression->detail;
        is_arithmetic |= expression->kind == EXPRESSION_BINARY || expression_calls(expression, "pmod");
        expression = operand_of_same_type(expression);
    }
    bool is_whole_number = type.at && (slice_is(type, "int") || slice_is(type, "bigint"));
    return is_arithmetic && !is_whole_number ? (Slice){0} : type;
}

static const char *keep_type(Lineage *lineage, Slice type)
{
    static const char *const known[] = {"boolean", "tinyint", "smallint", "int",       "bigint",        "float",
                                        "double",  "string",  "date",     "timestamp", "timestamp_ntz", "binary"};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (slice_equals(type, known[i]))
            return known[i];
    return slice_starts(type, "decimal(") && type.length <= strlen("decimal(38,38)") ? keep(lineage, type) : NULL;
}

/* Its place among the number types, narrowest first; -1 if it is none. */
static int number_rank(Slice type)
{
    static const char *const widening[] = {"tinyint", "smallint", "int", "bigint", "decimal", "float", "double"};
    for (size_t i = 0; i < G_N_ELEMENTS(widening); i++)
        if (slice_equals(slice_word(type), widening[i]))
            return i;
    return -1;
}

/* Whether Spark itself would add this cast to a comparison. */
static bool is_coercion(Slice from, Slice to)
{
    if (slice_is(from, "string"))
        return !slice_starts(to, "string");
    if (slice_starts(to, "timestamp"))
        return slice_is(from, "date") || slice_starts(from, "timestamp");
    return number_rank(from) >= 0 && number_rank(from) <= number_rank(to);
}

static const Expression *without_coercions(Lineage *lineage, const Expression *expression)
{
    expression = expression_unwrap(expression);
    while (expression->kind == EXPRESSION_CAST && slice_is(expression->name, "cast") &&
           is_coercion(type_of(lineage, expression->operands), expression->detail))
        expression = expression_unwrap(expression->operands);
    return expression;
}

/* Spark casts both sides only to compare two different types as numbers. */
static void drop_coercions(Lineage *lineage, Term *left, Term *right)
{
    const Expression *one = without_coercions(lineage, left->value), *other = without_coercions(lineage, right->value);
    if (left->value->kind == EXPRESSION_CAST && right->value->kind == EXPRESSION_CAST) {
        Slice one_type = type_of(lineage, one), other_type = type_of(lineage, other);
        bool is_same_type = one_type.length == other_type.length &&
                            (!one_type.length || memcmp(one_type.at, other_type.at, one_type.length) == 0);
        if (is_same_type || number_rank(left->value->detail) < 0 || one == left->value || other == right->value)
            return;
    }
    left->value = one;
    right->value = other;
}

/* `a <=> b` becomes the two keys `coalesce(a, 0), isnull(a)`. */
static bool is_null_safe_pair(Lineage *lineage, const Expression *first)
{
    const Expression *filled = expression_unwrap(first), *test = first->next;
    if (!test || !expression_calls(filled, "coalesce") || !expression_calls(test, "isnull") || !filled->operands ||
        !test->operands)
        return false;
    return expression_lineage(lineage, filled->operands, 0) == expression_lineage(lineage, test->operands, 0);
}

static void list_terms(PlanNode *node, Lineage *lineage, const Expression *list, Terms *terms)
{
    terms->count = 0;
    for (const Expression *item = list; item; item = item->next) {
        if (item->is_constant && !node_is_join(node))
            continue;
        if (terms->count == MAX_KEYS) {
            node->flags |= NODE_KEYS_CUT;
            break;
        }
        Term term = {item, .flags = (item->descending ? KEY_DESCENDING : 0) | (item->nulls_last ? KEY_NULLS_LAST : 0)};
        if (!item->is_constant && is_null_safe_pair(lineage, item)) {
            term = (Term){expression_unwrap(item)->operands, .flags = KEY_NULL_SAFE};
            item = item->next;
        }
        term.value = expression_unwrap(term.whole);
        terms->items[terms->count++] = term;
    }
}

/* A visit to all that goes into a key. */
typedef struct {
    Lineage *lineage;
    const PlanKeys *keys;
    PlanKey *key;
    int steps;
    bool uses_key, uses_other, uses_helper;
} Trace;

static bool is_other_key(const Trace *trace, const Column *column)
{
    for (uint32_t i = 0; i < trace->keys->count; i++)
        if (&trace->keys->items[i] != trace->key && trace->keys->items[i].id == column->id)
            return true;
    return false;
}

static bool counts_off(const Expression *generator)
{
    return generator->is_constant || (generator->operands && expression_calls(generator->operands, "sequence"));
}

static void trace_expression(Trace *trace, const Expression *expression);

static void trace_column(Trace *trace, Column *column)
{
    PlanKey *key = trace->key;
    trace->uses_helper |= column->is_helper;
    column = column_original(column);
    trace->uses_helper |= column->is_helper;
    if (is_other_key(trace, column)) {
        trace->uses_key = true;
    } else if (column->origin == COLUMN_COMPUTED) {
        trace_expression(trace, column_expression(trace->lineage, column));
    } else {
        trace->uses_other = true;
        if (column->origin == COLUMN_GENERATED)
            key->flags |= KEY_GENERATED | (counts_off(column_expression(trace->lineage, column)) ? KEY_COUNTED_OFF : 0);
        else if (column->origin == COLUMN_HIDDEN)
            key->flags |= KEY_UNKNOWN;
        else if (!key->table)
            key->table = column->node->table;
    }
}

static void trace_expression(Trace *trace, const Expression *expression)
{
    static const char *const hashes[] = {"hash", "xxhash64", "crc32", "murmur3hash", "gpumurmur3hash", NULL};
    PlanKey *key = trace->key;
    if (expression->is_constant)
        return;
    if (expression->kind == EXPRESSION_UNKNOWN || ++trace->steps > MAX_TRACED) {
        key->flags |= KEY_UNKNOWN;
        trace->uses_other = true;
        return;
    }
    if (expression->kind == EXPRESSION_COLUMN)
        trace_column(trace, expression->column);
    if (expression->kind == EXPRESSION_CALL && slice_is_among(expression->name, hashes))
        key->flags |= KEY_HASHED;
    if (expression_calls(expression, "pmod") ||
        (expression->kind == EXPRESSION_BINARY && slice_is(expression->name, "%")))
        key->flags |= KEY_REMAINDER;
    if (expression_is_random(expression))
        key->flags |= KEY_RANDOM;
    EACH_OPERAND(operand, expression)
    trace_expression(trace, operand);
}

bool expression_uses_helper(Lineage *lineage, const Expression *expression)
{
    Trace trace = {lineage, &(PlanKeys){0}, &(PlanKey){0}};
    trace_expression(&trace, expression);
    return trace.uses_helper;
}

static void trace_key(Lineage *lineage, const PlanKeys *keys, PlanKey *key, const Expression *value)
{
    Trace trace = {lineage, keys, key};
    trace_expression(&trace, value);
    if (trace.uses_key && !trace.uses_other && !(key->flags & KEY_RANDOM))
        key->flags |= KEY_FROM_OTHER_KEYS;
    if (trace.uses_helper)
        key->flags |= KEY_HELPER;
}

static const Column *first_column_in(const Expression *expression)
{
    if (expression->kind == EXPRESSION_COLUMN)
        return expression->column;
    EACH_OPERAND(operand, expression)
    {
        const Column *column = first_column_in(operand);
        if (column)
            return column;
    }
    return NULL;
}

static bool widens_integer(Lineage *lineage, const Term *term)
{
    int from = number_rank(type_of(lineage, term->value)), to = number_rank(type_of(lineage, term->whole));
    return from >= 0 && to <= number_rank(slice_of("bigint"));
}

static bool is_over_stored(const Expression *expression)
{
    if (expression->kind == EXPRESSION_COLUMN)
        return column_has_users_name(expression->column) && expression->column->origin == COLUMN_STORED;
    bool is_stored = true;
    EACH_OPERAND(operand, expression)
    is_stored = is_stored && is_over_stored(operand);
    return is_stored;
}

/* Spark drops a join's NULL keys by testing this, not the key itself. */
static const Expression *null_source(Lineage *lineage, const Expression *expression)
{
    static const char *const keep_null[] = {"lower", "upper", "trim", "ltrim", "rtrim", "substring", "md5", "sha1",
                                            "sha2",  "abs",   "year", "month", "lpad",  "rpad",      NULL};
    for (int step = 0; step < MAX_RENAMINGS; step++) {
        Column *column;
        const Expression *computation = follow(lineage, expression, &column);
        bool passes_null = computation->kind == EXPRESSION_CAST ||
                           (computation->kind == EXPRESSION_CALL && slice_is_among(computation->name, keep_null));
        if (!passes_null || !computation->operands)
            return computation;
        expression = computation->operands;
    }
    return expression;
}

static PlanKey read_key(Lineage *lineage, const Term *term, uint64_t source)
{
    PlanKey key = {.id = -1, .flags = term->flags};
    key.type = keep_type(lineage, type_of(lineage, term->whole));
    key.lineage = expression_lineage(lineage, term->value, source);
    key.null_lineage = expression_lineage(lineage, null_source(lineage, term->value), source);
    Column *last;
    const Expression *computation = follow(lineage, term->value, &last);
    key.id = last ? last->id : -1;
    key.name = keys_column_name(lineage, term->value->column);
    if (!key.name) {
        key.flags |= KEY_EXPRESSION;
        key.name = keys_column_name(lineage, first_column_in(computation));
    }
    key.name = key.name ? key.name : UNNAMED;
    if (term->value != expression_unwrap(term->whole) && !widens_integer(lineage, term))
        key.flags |= KEY_CAST;
    if (last && last->origin == COLUMN_STORED) {
        key.column = last->name.at ? keep(lineage, last->name) : NULL;
    } else if (computation->kind != EXPRESSION_COLUMN) {
        bool is_masked = false;
        key.expression = expression_text(lineage, computation, &is_masked);
        key.flags |= !key.expression ? KEY_UNKNOWN : is_masked ? KEY_MASKED : 0;
        key.flags |= key.expression && is_over_stored(computation) ? KEY_OVER_STORED : 0;
    }
    return key;
}

static PlanKeys read_keys(Lineage *lineage, const Terms *terms, uint64_t source)
{
    PlanKeys keys = {arena_array(lineage_arena(lineage), PlanKey, terms->count), terms->count};
    for (uint32_t i = 0; i < keys.count; i++)
        keys.items[i] = read_key(lineage, &terms->items[i], source);
    for (uint32_t i = 0; i < keys.count; i++)
        trace_key(lineage, &keys, &keys.items[i], terms->items[i].value);
    return keys;
}

void keys_read(PlanNode *node, size_t which, Lineage *lineage, const Expression *list)
{
    Terms terms;
    list_terms(node, lineage, list, &terms);
    node->keys[which] = read_keys(lineage, &terms, node->inputs[0].source);
}

void keys_read_join(PlanNode *node, Lineage *lineage, const Expression *left, const Expression *right)
{
    Terms terms[2];
    list_terms(node, lineage, left, &terms[SIDE_LEFT]);
    list_terms(node, lineage, right, &terms[SIDE_RIGHT]);
    for (uint32_t i = 0; i < MIN(terms[SIDE_LEFT].count, terms[SIDE_RIGHT].count); i++)
        drop_coercions(lineage, &terms[SIDE_LEFT].items[i], &terms[SIDE_RIGHT].items[i]);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        node->keys[side] = read_keys(lineage, &terms[side], node->inputs[side].source);
}

static void collect_columns(const Expression *expression, Terms *terms)
{
    if (expression->kind == EXPRESSION_COLUMN && terms->count < MAX_KEYS)
        terms->items[terms->count++] = (Term){expression, expression};
    EACH_OPERAND(operand, expression)
    collect_columns(operand, terms);
}

void keys_read_columns(PlanNode *node, Lineage *lineage, const Expression *expression)
{
    Terms terms = {0};
    collect_columns(expression, &terms);
    node->keys[0] = read_keys(lineage, &terms, node->inputs[0].source);
}
