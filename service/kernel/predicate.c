#include "service/kernel/predicate.h"

#include "parsers/spec/condition.h"

/* In this order AND is the least of its operands, and OR the greatest. */
typedef enum { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE } Truth;

typedef struct {
    const Vector *column; /* NULL for a literal */
    Side side;
    Type type;
    Value value;
    __int128_t unit __attribute__((aligned(8), packed)); /* the integer that stands for 1: 100 in a decimal(9,2) */
} Operand;

typedef enum { AS_INTEGERS, AS_THEY_ARE, AS_EXACT_NUMBERS, AS_DOUBLES } Coercion;

struct Predicate {
    bool is_arbitrary;
    TermKind kind;
    const Predicate *parts[2];
    Operand operands[2];
    Coercion coercion;
    unsigned orders;
};

typedef struct {
    const Inputs *inputs;
    Arena *arena;
    GError **error;
} Binder;

static bool names_side(const Spec *spec, Side side, const char *qualifier)
{
    return !qualifier || g_ascii_strcasecmp(qualifier, spec->sides[side].alias) == 0;
}

static bool bind_column(const Binder *binder, const Term *term, Operand *operand)
{
    const Spec *spec = binder->inputs->spec;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const Sample *sample = binder->inputs->sides[side].sample;
        int column = names_side(spec, side, term->qualifier) ? columns_find(sample->columns, term->name) : -1;
        if (column < 0)
            continue;
        if (operand->column)
            return fail(binder->error, ERROR_BAD_INPUT, "both sides have a column %.100s", term->name);
        *operand = (Operand){&sample->vectors[column], side, sample->vectors[column].type};
    }
    if (!operand->column)
        return fail(binder->error, ERROR_BAD_INPUT,
                    "no sample has a column %.100s%s%.100s (the sides are called %.100s and %.100s)",
                    term->qualifier ?: "", term->qualifier ? "." : "", term->name, spec->sides[SIDE_LEFT].alias,
                    spec->sides[SIDE_RIGHT].alias);
    return true;
}

static bool bind_operand(const Binder *binder, const Term *term, Operand *operand)
{
    *operand = (Operand){.type = term->type, .value = term->value};
    if (term->kind != TERM_COLUMN && term->kind != TERM_LITERAL)
        return fail(binder->error, ERROR_BAD_INPUT, "it compares the result of a comparison");
    if (term->kind == TERM_COLUMN && !bind_column(binder, term, operand))
        return false;
    operand->unit = 1;
    for (int i = 0; operand->type.kind == TYPE_DECIMAL && i < operand->type.scale; i++)
        operand->unit *= 10;
    return true;
}

static bool is_exact_number(Type type)
{
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

static bool is_number(Type type)
{
    return is_exact_number(type) || type_holds_real(type);
}

/* As in Spark, '2024-01-31' beside a date is a date. */
static bool adopt_type(const Binder *binder, Operand *literal, const Operand *other)
{
    Value value;
    if (literal->column || (literal->type.kind != TYPE_STRING && is_number(other->type)) ||
        (other->type.kind == TYPE_STRING && !literal->value.is_null) ||
        !value_convert(literal->type, literal->value, other->type, binder->arena, &value))
        return false;
    *literal = (Operand){.type = other->type, .value = value, .unit = other->unit};
    return true;
}

static bool choose_coercion(const Binder *binder, Predicate *test)
{
    Operand *a = &test->operands[0], *b = &test->operands[1];
    bool alike = type_equal(a->type, b->type) || adopt_type(binder, a, b) || adopt_type(binder, b, a);
    if (alike && a->type.kind != TYPE_OTHER)
        test->coercion = type_holds_bytes(a->type) || type_holds_real(a->type) ? AS_THEY_ARE : AS_INTEGERS;
    else if (is_exact_number(a->type) && is_exact_number(b->type))
        test->coercion = AS_EXACT_NUMBERS;
    else if (is_number(a->type) && is_number(b->type))
        test->coercion = AS_DOUBLES;
    else
        return fail(binder->error, ERROR_BAD_INPUT,
                    "it compares %s with %s (if those are not the types, state them under `columns`)",
                    type_name(a->type), type_name(b->type));
    return true;
}

static const Predicate *bind(const Binder *binder, const Term *term)
{
    Predicate *test = arena_array(binder->arena, Predicate, 1);
    *test = (Predicate){.kind = term->kind, .orders = term->orders};
    if (term->kind == TERM_COLUMN || term->kind == TERM_LITERAL) {
        Term truth = {TERM_LITERAL, .type = {TYPE_BOOLEAN}, .value = {.integer = true}};
        return bind(binder, &(Term){TERM_COMPARE, {term, &truth}, ORDER_EQUAL});
    }
    bool is_logic = term->kind == TERM_NOT || term->kind == TERM_AND || term->kind == TERM_OR;
    for (size_t i = 0; i < 2 && term->operands[i]; i++) {
        if (is_logic)
            test->parts[i] = bind(binder, term->operands[i]);
        if (is_logic ? !test->parts[i] : !bind_operand(binder, term->operands[i], &test->operands[i]))
            return NULL;
    }
    return is_logic || term->kind == TERM_IS_NULL || choose_coercion(binder, test) ? test : NULL;
}

const Predicate *predicate_new(const Inputs *inputs, Arena *arena, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const Term *term = condition_parse(inputs->spec->condition, arena, &cause);
    const Predicate *predicate = term ? bind(&(Binder){inputs, arena, &cause}, term) : NULL;
    if (predicate)
        return predicate;
    return fail_null(error, ERROR_BAD_INPUT,
                     "the kernel cannot run this condition, so nothing was validated: %s. It runs comparisons of "
                     "columns and literals with AND, OR, NOT, IN, BETWEEN and IS NULL; the full-size check runs any "
                     "condition, on Spark",
                     cause->message);
}

const Predicate *predicate_arbitrary(Arena *arena)
{
    return arena_copy(arena, &(Predicate){.is_arbitrary = true}, 1, sizeof(Predicate));
}

int64_t predicate_comparisons(const Predicate *predicate)
{
    if (!predicate->parts[0])
        return 1;
    int64_t second = predicate->parts[1] ? predicate_comparisons(predicate->parts[1]) : 0;
    return predicate_comparisons(predicate->parts[0]) + second;
}

static inline Value operand_value(const Operand *operand, const Row rows[2])
{
    return operand->column ? vector_value(operand->column, rows[operand->side]) : operand->value;
}

static Value as_double(const Operand *operand, Value value)
{
    if (type_holds_real(operand->type))
        return value;
    return (Value){.real = (double)value_unscaled(operand->type, value) / (double)operand->unit};
}

/* Whole parts first, since two decimals at one scale may not fit 128 bits. */
static int compare_exactly(const Operand operands[2], Value a, Value b)
{
    __int128_t first = value_unscaled(operands[0].type, a), second = value_unscaled(operands[1].type, b);
    __int128_t first_unit = operands[0].unit, second_unit = operands[1].unit, unit = MAX(first_unit, second_unit);
    if (first_unit == second_unit)
        return COMPARE(first, second);
    if (first / first_unit != second / second_unit)
        return COMPARE(first / first_unit, second / second_unit);
    return COMPARE(first % first_unit * (unit / first_unit), second % second_unit * (unit / second_unit));
}

static int order_of(const Predicate *test, Value a, Value b)
{
    const Operand *operands = test->operands;
    if (test->coercion == AS_THEY_ARE)
        return value_compare(operands->type, a, b);
    if (test->coercion == AS_DOUBLES)
        return value_compare((Type){TYPE_DOUBLE}, as_double(&operands[0], a), as_double(&operands[1], b));
    return compare_exactly(operands, a, b);
}

static Truth truth_of(bool holds)
{
    return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

static Truth compare(const Predicate *test, const Row rows[2])
{
    Value a = operand_value(&test->operands[0], rows), b = operand_value(&test->operands[1], rows);
    if (a.is_null || b.is_null)
        return test->kind == TERM_SAME ? truth_of(a.is_null && b.is_null) : TRUTH_UNKNOWN;
    int order = test->coercion == AS_INTEGERS ? COMPARE(a.integer, b.integer) : order_of(test, a, b);
    if (test->kind == TERM_SAME)
        return truth_of(order == 0);
    return truth_of(test->orders & (order < 0 ? ORDER_LESS : order > 0 ? ORDER_GREATER : ORDER_EQUAL));
}

static Truth evaluate(const Predicate *test, const Row rows[2])
{
    if (test->kind == TERM_IS_NULL)
        return truth_of(operand_value(test->operands, rows).is_null);
    if (!test->parts[0])
        return compare(test, rows);
    Truth first = evaluate(test->parts[0], rows);
    if (test->kind == TERM_NOT)
        return TRUTH_TRUE - first;
    if (first == truth_of(test->kind == TERM_OR))
        return first;
    Truth second = evaluate(test->parts[1], rows);
    return test->kind == TERM_OR ? MAX(first, second) : MIN(first, second);
}

bool predicate_holds(const Predicate *predicate, Row left, Row right)
{
    if (predicate->is_arbitrary)
        return hash_word(left, 1) % 4 && hash_word(right, 2) % 4 && hash_word(left, right) % 2;
    return evaluate(predicate, (Row[]){left, right}) == TRUTH_TRUE;
}
