/* What is kept of an expression: its text without literals, and a hash of that over stored columns. */
#include "base/hash.h"
#include "parsers/query/expression.h"

enum {
    LONGEST_TEXT = 300, /* it goes in a title */
    MAX_DEPTH = 1000,   /* of expressions within the columns that they use */
};

typedef struct {
    Lineage *lineage;
    GString *out;
    int depth;
    bool is_masked, is_unknown;
} Printer;

static void print(Printer *printer, const Expression *expression);

static void print_text(Printer *printer, const char *text)
{
    g_string_append(printer->out, text);
}

static void print_slice(Printer *printer, Slice text)
{
    g_string_append_len(printer->out, text.at, text.length);
}

static void print_mask(Printer *printer)
{
    print_text(printer, "?");
    printer->is_masked = true;
}

static void print_column(Printer *printer, Column *column)
{
    if (column_has_users_name(column)) {
        bool is_plain = slice_word(column->name).length == column->name.length;
        print_text(printer, is_plain ? "" : "`");
        for (size_t i = 0; i < column->name.length; i++)
            g_string_append_len(printer->out, column->name.at[i] == '`' ? "``" : column->name.at + i,
                                1 + (column->name.at[i] == '`'));
        print_text(printer, is_plain ? "" : "`");
    } else if (column_expression(printer->lineage, column)) {
        print(printer, column->expression);
    } else {
        printer->is_unknown = true;
    }
}

static bool starts_with_column(const Expression *expression)
{
    while (expression->operands && expression->kind != EXPRESSION_IF)
        expression = expression->operands;
    return expression->kind == EXPRESSION_COLUMN;
}

/* In `concat(key(, id#1, ))` the function `key` is a literal's start. None can end right before a column, so any other
 * name is shown only if it is Spark's own. */
static bool is_surely_function(const Expression *call)
{
    static const char *const functions[] = {"abs",
                                            "add_months",
                                            "array",
                                            "array_contains",
                                            "avg",
                                            "base64",
                                            "CEIL",
                                            "coalesce",
                                            "collect_list",
                                            "collect_set",
                                            "concat",
                                            "concat_ws",
                                            "conv",
                                            "count",
                                            "crc32",
                                            "date_add",
                                            "date_format",
                                            "date_sub",
                                            "date_trunc",
                                            "datediff",
                                            "dense_rank",
                                            "element_at",
                                            "elt",
                                            "explode",
                                            "FLOOR",
                                            "format_string",
                                            "from_unixtime",
                                            "greatest",
                                            "hash",
                                            "hex",
                                            "instr",
                                            "isnotnull",
                                            "isnull",
                                            "least",
                                            "locate",
                                            "lower",
                                            "lpad",
                                            "make_date",
                                            "map",
                                            "max",
                                            "md5",
                                            "min",
                                            "months_between",
                                            "named_struct",
                                            "ntile",
                                            "pmod",
                                            "POWER",
                                            "rank",
                                            "regexp_extract",
                                            "regexp_replace",
                                            "replace",
                                            "round",
                                            "row_number",
                                            "rpad",
                                            "sequence",
                                            "sha1",
                                            "sha2",
                                            "split",
                                            "struct",
                                            "substring",
                                            "sum",
                                            "trim",
                                            "upper",
                                            "xxhash64",
                                            NULL};
    return starts_with_column(call) || expression_is_random(call) || slice_is_among(call->name, functions);
}

/* Spark prints some of a function's own settings as if they were arguments. */
static bool is_setting(const Expression *call, const Expression *argument)
{
    static const char *const seeded[] = {"hash", "xxhash64", "rand", "randn", "uuid", NULL};
    static const char *const trims[] = {"trim", "ltrim", "rtrim", NULL};
    static const char *const collectors[] = {"collect_list", "collect_set", NULL};
    if (argument->kind != EXPRESSION_LITERAL)
        return false;
    return slice_is(argument->name, "Some") || slice_is_among(call->name, collectors) ||
           (!argument->next && slice_is_among(call->name, seeded)) ||
           (slice_is(argument->name, "None") && slice_is_among(call->name, trims));
}

static void print_list(Printer *printer, const Expression *call, const Expression *first)
{
    const char *separator = "";
    print_text(printer, "(");
    for (const Expression *item = first; item; item = item->next) {
        if (is_setting(call, item))
            continue;
        print_text(printer, separator);
        print(printer, item);
        separator = ", ";
    }
    print_text(printer, ")");
}

static void print_call(Printer *printer, const Expression *call)
{
    if (is_surely_function(call))
        print_slice(printer, call->name);
    else
        print_mask(printer);
    print_list(printer, call, call->operands);
    print_slice(printer, call->detail);
    printer->is_masked |= call->detail.length > 0 || expression_is_random(call);
}

/* In brackets, if it would otherwise bind to its neighbours. */
static void print_tight(Printer *printer, const Expression *operand)
{
    const Expression *shown = expression_unwrap(operand);
    bool is_loose =
        !shown->is_constant &&
        (shown->kind == EXPRESSION_BINARY || shown->kind == EXPRESSION_MATCH || shown->kind == EXPRESSION_PREFIX ||
         (shown->kind == EXPRESSION_COLUMN && !column_has_users_name(shown->column)));
    print_text(printer, is_loose ? "(" : "");
    print(printer, shown);
    print_text(printer, is_loose ? ")" : "");
}

static void print_infix(Printer *printer, const Expression *expression)
{
    const Expression *right = expression->operands->next;
    print_tight(printer, expression->operands);
    g_string_append_printf(printer->out, " %.*s ", (int)expression->name.length, expression->name.at);
    if (!slice_is(expression->name, "IN")) {
        print_tight(printer, right);
        return;
    }
    /* The number of literals can change from day to day. */
    while (right->is_constant && right->next)
        right = right->next;
    print_list(printer, expression, right);
}

static void print_case(Printer *printer, const Expression *expression)
{
    bool is_value = false;
    print_text(printer, "CASE");
    EACH_OPERAND(operand, expression)
    {
        print_text(printer, is_value ? " THEN " : operand->next ? " WHEN " : " ELSE ");
        print(printer, operand);
        is_value = !is_value;
    }
    print_text(printer, " END");
}

static void print_form(Printer *printer, const Expression *expression)
{
    const Expression *first = expression->operands;
    switch (expression->kind) {
    case EXPRESSION_COLUMN:
        print_column(printer, expression->column);
        break;
    case EXPRESSION_CALL:
        print_call(printer, expression);
        break;
    case EXPRESSION_CAST:
        print_slice(printer, expression->name);
        print_text(printer, "(");
        print(printer, first);
        g_string_append_printf(printer->out, " as %.*s)", (int)expression->detail.length, expression->detail.at);
        break;
    case EXPRESSION_BINARY:
    case EXPRESSION_MATCH:
        print_infix(printer, expression);
        break;
    case EXPRESSION_PREFIX:
        print_slice(printer, expression->name);
        print_tight(printer, first);
        break;
    case EXPRESSION_IF:
        print_text(printer, "if");
        print_list(printer, expression, first);
        break;
    case EXPRESSION_CASE:
        print_case(printer, expression);
        break;
    case EXPRESSION_FIELD:
        print_tight(printer, first);
        print_text(printer, ".");
        print_slice(printer, expression->name);
        break;
    case EXPRESSION_INDEX:
        print_tight(printer, first);
        print_text(printer, "[");
        print(printer, first->next);
        print_text(printer, "]");
        break;
    default:
        printer->is_unknown = true;
    }
}

static void print(Printer *printer, const Expression *expression)
{
    printer->is_unknown |= printer->depth == MAX_DEPTH;
    if (printer->is_unknown || printer->out->len > LONGEST_TEXT)
        return;
    printer->depth++;
    if (expression->is_constant)
        print_mask(printer);
    else
        print_form(printer, expression_unwrap(expression));
    printer->depth--;
}

const char *expression_text(Lineage *lineage, const Expression *expression, bool *is_masked)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Printer printer = {lineage, out};
    print(&printer, expression);
    if (out->len > LONGEST_TEXT) {
        g_string_truncate(out, g_utf8_find_prev_char(out->str, out->str + LONGEST_TEXT) - out->str);
        g_string_append(out, "...");
        printer.is_masked = true;
    }
    *is_masked |= printer.is_masked;
    return printer.is_unknown ? NULL : arena_strndup(lineage_arena(lineage), out->str, out->len);
}

typedef struct {
    Lineage *lineage;
    uint64_t source;
    int depth;
} Hasher;

static uint64_t hash_expression(Hasher *hasher, const Expression *expression);

/* Rows from range() have no table to tell their columns apart, so the name that the user first gave one does. */
static bool is_made_up(const Column *column)
{
    enum { MOST_NODES_BETWEEN = 8 };
    const PlanNode *node = column->node, *last = node + node->size - 1;
    bool is_renaming = column->expression->kind == EXPRESSION_COLUMN;
    if (is_renaming || column->is_helper || !column_has_users_name(column) || node->size > MOST_NODES_BETWEEN)
        return false;
    while (node < last && !node_is_join(node))
        node++;
    return g_str_equal(node->name, "Range");
}

static uint64_t hash_column(Hasher *hasher, Column *column)
{
    column = column_original(column);
    if (!column->text.at)
        return hash_folded(column->name.at, column->name.length,
                           column->origin == COLUMN_STORED ? column->node->source : hasher->source);
    if (!column->lineage) {
        column->lineage = 1; /* ends a cycle */
        column->lineage = hash_expression(hasher, column_expression(hasher->lineage, column));
        if (is_made_up(column))
            column->lineage = hash_folded(column->name.at, column->name.length, column->lineage);
    }
    return column->lineage;
}

/* Between numbers, a cast comes and goes with the other side's type, and with the type that a cure states. */
static bool changes_keys(const Expression *cast)
{
    return slice_starts(cast->detail, "date") || slice_starts(cast->detail, "timestamp");
}

static uint64_t hash_expression(Hasher *hasher, const Expression *expression)
{
    expression = expression_unwrap(expression);
    if (expression->is_constant || hasher->depth == MAX_DEPTH)
        return EXPRESSION_LITERAL;
    hasher->depth++;
    uint64_t hash;
    if (expression->kind == EXPRESSION_COLUMN) {
        hash = hash_column(hasher, expression->column);
    } else if (expression->kind == EXPRESSION_CAST && !changes_keys(expression)) {
        hash = hash_expression(hasher, expression->operands);
    } else {
        hash = hash_folded(expression->name.at, expression->name.length, expression->kind);
        hash = hash_folded(expression->detail.at, expression->detail.length, hash);
        EACH_OPERAND(operand, expression)
        hash = operand->is_constant ? hash : hash_number(hash_expression(hasher, operand), hash);
    }
    hasher->depth--;
    return hash;
}

uint64_t expression_lineage(Lineage *lineage, const Expression *expression, uint64_t source)
{
    return hash_expression(&(Hasher){lineage, source}, expression);
}
