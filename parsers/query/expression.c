/* Recursive descent over the forms that Catalyst's `toString` prints. Each operand is first read as such a form; if
 * that does not end where an operand may end, it is a literal, which runs to the next such place and holds no column.
 */
#include "parsers/query/expression.h"

enum {
    MAX_DEPTH = 300,     /* a chain of ANDs nests once for each term */
    STEPS_PER_BYTE = 40, /* bounds the work on text that is built to make the parser go back */
    MAX_RETRIES = 16,    /* of a text whose literals hold stray brackets */
};

typedef struct {
    Lineage *lineage;
    const char *at, *end;
    int depth;
    int64_t steps_left;
    const char *searched_from, *next_mark; /* no reference's `#` lies between these */
    bool has_one_reference;
    /* A `)` in a literal may end it or belong to it. The one with the number `doubted` is taken the less likely way. */
    int brackets_seen, doubted;
} Parser;

/* What may follow an operand; "" is the end of the text. Each list ends with NULL. */
typedef const char *const *Stops;
#define STOPS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const binary_operators[] = {" = ", " AND ", " OR ", " + ",  " - ",  " * ",   " / ",
                                               " % ", " < ",   " <= ", " > ",  " >= ", " <=> ", " div ",
                                               " & ", " | ",   " ^ ",  " << ", " >> ", " >>> ", NULL};

static Expression *parse_operand(Parser *parser, Stops stops);

static Slice rest(const Parser *parser)
{
    return (Slice){parser->at, parser->end - parser->at};
}

static bool is_next(const Parser *parser, const char *word)
{
    if (parser->at == parser->end)
        return !*word;
    return *parser->at == *word && slice_has_prefix(rest(parser), word);
}

static bool take(Parser *parser, const char *word)
{
    bool found = is_next(parser, word);
    parser->at += found ? strlen(word) : 0;
    return found;
}

static const char *find_stop(const Parser *parser, Stops stops)
{
    while (*stops && !is_next(parser, *stops))
        stops++;
    return *stops;
}

static Expression *make(Parser *parser, ExpressionKind kind, Slice name, Expression *operands)
{
    Expression *made = arena_array(lineage_scratch(parser->lineage), Expression, 1);
    *made = (Expression){kind, name, .operands = operands};
    made->is_constant = kind != EXPRESSION_COLUMN && kind != EXPRESSION_UNKNOWN && !expression_is_random(made);
    EACH_OPERAND(operand, made)
    made->is_constant &= operand->is_constant;
    return made;
}

static Expression *make_pair(Parser *parser, ExpressionKind kind, Slice name, Expression *first, Expression *second)
{
    if (!first || !second)
        return NULL;
    first->next = second;
    return make(parser, kind, name, first);
}

/* Only `None` keeps its text: Spark prints that for an optional argument that was not given. */
static Expression *make_literal(Parser *parser, Slice text)
{
    return make(parser, EXPRESSION_LITERAL, slice_is(text, "None") ? text : (Slice){0}, NULL);
}

static Expression *parse_literal(Parser *parser, Stops stops)
{
    const char *start = parser->at;
    /* `Subquery scalar-subquery#7, [id=#31]` stands for one value. */
    if (is_next(parser, "Subquery ") || is_next(parser, "ReusedSubquery ")) {
        Slice after = slice_after(rest(parser), "]");
        parser->at = after.at ? after.at : parser->at;
    }
    for (int open = 0; parser->steps_left-- > 0; parser->at++) {
        bool may_stop = open == 0;
        if (is_next(parser, ")") || is_next(parser, "]"))
            may_stop ^= ++parser->brackets_seen == parser->doubted;
        if ((may_stop || parser->at == parser->end) && find_stop(parser, stops))
            return make_literal(parser, (Slice){start, parser->at - start});
        if (parser->at == parser->end)
            return NULL;
        Reference reference;
        if (*parser->at == '#' && reference_at(start, rest(parser), &reference) &&
            lineage_may_be_column(parser->lineage, &reference))
            return NULL;
        /* A bracket that no other closes before the next column is only a character, as in ':('. */
        if (*parser->at == '(' || *parser->at == '[')
            open += bracket_closes_before_column(rest(parser));
        else if (*parser->at == ')' || *parser->at == ']')
            open -= open > 0;
    }
    return NULL;
}

static Expression *make_column(Parser *parser, Column *column, const Reference *reference)
{
    Expression *made = make(parser, EXPRESSION_COLUMN, (Slice){0}, NULL);
    made->column = column;
    parser->at = reference->end;
    return made;
}

static bool is_identifier(Slice name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!is_word_byte(name.at[i]))
            return false;
    return name.length > 0;
}

/* Remembers where it is, so that a long list of literals is searched once. */
static bool next_reference(Parser *parser, Reference *reference)
{
    if (!parser->next_mark || parser->at < parser->searched_from || parser->at > parser->next_mark) {
        parser->searched_from = parser->at;
        parser->next_mark = reference_next(parser->at, rest(parser), reference)
                                ? reference->name.at + reference->name.length
                                : parser->end;
    }
    return reference_at(parser->at, slice_from(rest(parser), parser->next_mark), reference);
}

static Expression *parse_column(Parser *parser)
{
    Reference reference;
    if (!next_reference(parser, &reference))
        return NULL;
    Column *column = lineage_find(parser->lineage, &reference);
    /* Spark folds an expression without columns into a literal, so its only reference is a real one. So is one of our
     * cures' own, which an aggregate may define without printing it. */
    if (!column && is_identifier(reference.name) &&
        (parser->has_one_reference || name_is_helper(reference.name.at, reference.name.length)))
        column = lineage_assume(parser->lineage, &reference);
    return column ? make_column(parser, column, &reference) : NULL;
}

/* Up to and past the closing bracket. `*first` is NULL if there are none. */
static bool parse_arguments(Parser *parser, Expression **first)
{
    *first = NULL;
    if (take(parser, ")"))
        return true;
    for (Expression **link = first; (*link = parse_operand(parser, STOPS(", ", ")"))); link = &(*link)->next)
        if (!take(parser, ", "))
            return take(parser, ")");
    return false;
}

static Expression *parse_cast(Parser *parser, Slice name)
{
    Expression *operand = parse_operand(parser, STOPS(" as "));
    if (!operand || !take(parser, " as "))
        return NULL;
    Expression *cast = make(parser, EXPRESSION_CAST, name, operand);
    cast->detail = plan_inside((Slice){parser->at - 1, rest(parser).length + 1}, ' ');
    parser->at += cast->detail.length;
    bool is_type = !slice_has(cast->detail, ", ") && !slice_has(cast->detail, "#");
    return is_type && take(parser, ")") ? cast : NULL;
}

/* With the package, class or kind that Spark prints before a user's function: `UDF:clean`, `HiveSimpleUDF#a.B`. */
static Slice function_name(Slice text)
{
    size_t length = 0;
    while (length < text.length &&
           (is_word_byte(text.at[length]) || (length && text.at[length] && strchr(".:$", text.at[length])) ||
            (text.at[length] == '#' && length + 1 < text.length && g_ascii_isalpha(text.at[length + 1]))))
        length++;
    return (Slice){text.at, length};
}

static Expression *parse_call(Parser *parser)
{
    Slice name = is_next(parser, "<lambda>(") ? (Slice){parser->at, strlen("<lambda>")} : function_name(rest(parser));
    parser->at += name.length;
    if (!name.length || !take(parser, "("))
        return NULL;
    if (slice_is(name, "cast") || slice_is(name, "ansi_cast") || slice_is(name, "try_cast"))
        return parse_cast(parser, slice_is(name, "try_cast") ? name : slice_of("cast"));
    /* An optional setting, such as a time zone. */
    if (slice_is(name, "Some"))
        return parse_literal(parser, STOPS(")")) && take(parser, ")") ? make(parser, EXPRESSION_LITERAL, name, NULL)
                                                                      : NULL;
    Expression *arguments;
    if (!parse_arguments(parser, &arguments))
        return NULL;
    /* A Python function has an id of its own. */
    Reference id;
    if (reference_at(parser->at, rest(parser), &id))
        parser->at = id.end;
    if (take(parser, " FILTER (WHERE ")) {
        Expression *call = make(parser, EXPRESSION_CALL, name, arguments);
        call->detail = slice_of(" FILTER (WHERE ?)");
        return parse_operand(parser, STOPS(")")) && take(parser, ")") ? call : NULL;
    }
    return make(parser, EXPRESSION_CALL, name, arguments);
}

static Expression *parse_binary(Parser *parser)
{
    Expression *left = parse_operand(parser, binary_operators);
    const char *symbol = left ? find_stop(parser, binary_operators) : NULL;
    if (!symbol)
        return NULL;
    take(parser, symbol);
    Expression *right = parse_operand(parser, STOPS(")"));
    return take(parser, ")") ? make_pair(parser, EXPRESSION_BINARY, slice_trim(slice_of(symbol)), left, right) : NULL;
}

static Expression *parse_if(Parser *parser, Stops stops)
{
    Expression *condition = parse_operand(parser, STOPS(") "));
    Expression *then = condition && take(parser, ") ") ? parse_operand(parser, STOPS(" else ")) : NULL;
    if (!then || !take(parser, " else "))
        return NULL;
    then->next = parse_operand(parser, stops);
    return then->next ? make_pair(parser, EXPRESSION_IF, (Slice){0}, condition, then) : NULL;
}

static Expression *parse_case(Parser *parser)
{
    Expression *first = NULL, **link = &first;
    while (take(parser, " WHEN ")) {
        Expression *condition = *link = parse_operand(parser, STOPS(" THEN "));
        if (!condition || !take(parser, " THEN "))
            return NULL;
        condition->next = parse_operand(parser, STOPS(" WHEN ", " ELSE ", " END"));
        if (!condition->next)
            return NULL;
        link = &condition->next->next;
    }
    if (take(parser, " ELSE ") && !(*link = parse_operand(parser, STOPS(" END"))))
        return NULL;
    return first && take(parser, " END") ? make(parser, EXPRESSION_CASE, (Slice){0}, first) : NULL;
}

static Expression *parse_primary(Parser *parser, Stops stops)
{
    static const char *const prefixes[] = {"NOT ", "-", "~", "distinct ", NULL};
    Expression *column = parse_column(parser);
    if (column)
        return column;
    if (take(parser, "("))
        return parse_binary(parser);
    if (take(parser, "if ("))
        return parse_if(parser, stops);
    if (is_next(parser, "CASE WHEN ") && take(parser, "CASE"))
        return parse_case(parser);
    const char *prefix = find_stop(parser, prefixes);
    if (!prefix)
        return parse_call(parser);
    take(parser, prefix);
    Expression *operand = parse_operand(parser, stops);
    return operand ? make(parser, EXPRESSION_PREFIX, slice_of(prefix), operand) : NULL;
}

/* `IN (1,2)`, whose items have no space between them. */
static Expression *parse_in(Parser *parser, Expression *tested)
{
    for (Expression **link = &tested->next; (*link = parse_operand(parser, STOPS(",", ")"))); link = &(*link)->next)
        if (!take(parser, ","))
            return take(parser, ")") ? make(parser, EXPRESSION_MATCH, slice_of("IN"), tested) : NULL;
    return NULL;
}

/* `INSET 1, 2, 3` has no brackets, so it takes all the literals that follow. */
static Expression *parse_set(Parser *parser, Expression *tested, Stops stops)
{
    Expression *values = parse_literal(parser, stops);
    for (const char *end = parser->at; values && take(parser, ", "); end = parser->at)
        if (!parse_literal(parser, stops)) {
            parser->at = end;
            break;
        }
    return make_pair(parser, EXPRESSION_MATCH, slice_of("IN"), tested, values);
}

/* What follows a value and applies to it; the value itself if nothing does. */
static Expression *parse_suffix(Parser *parser, Expression *value, Stops stops)
{
    if (take(parser, ".")) {
        Slice field = slice_word(rest(parser));
        parser->at += field.length;
        return field.length ? make(parser, EXPRESSION_FIELD, field, value) : NULL;
    }
    if (take(parser, "[")) {
        Expression *index = parse_operand(parser, STOPS("]"));
        return take(parser, "]") ? make_pair(parser, EXPRESSION_INDEX, (Slice){0}, value, index) : NULL;
    }
    if (take(parser, " IN ("))
        return parse_in(parser, value);
    if (take(parser, " INSET "))
        return parse_set(parser, value, stops);
    const char *match = find_stop(parser, STOPS(" LIKE ", " RLIKE "));
    if (match && take(parser, match))
        return make_pair(parser, EXPRESSION_MATCH, slice_trim(slice_of(match)), value, parse_operand(parser, stops));
    return value;
}

static Expression *parse_form(Parser *parser, Stops stops)
{
    Expression *value = parse_primary(parser, stops), *before = NULL;
    for (int depth = parser->depth; value && value != before; depth++) {
        before = value;
        value = depth < MAX_DEPTH ? parse_suffix(parser, value, stops) : NULL;
    }
    return value;
}

static Expression *parse_operand(Parser *parser, Stops stops)
{
    if (parser->depth == MAX_DEPTH || parser->steps_left-- <= 0)
        return NULL;
    const char *start = parser->at;
    int brackets_seen = parser->brackets_seen;
    parser->depth++;
    Expression *operand = parse_form(parser, stops);
    parser->depth--;
    if (!operand || !find_stop(parser, stops)) {
        parser->at = start;
        parser->brackets_seen = brackets_seen;
        operand = parse_literal(parser, stops);
    }
    if (operand)
        operand->text = slice_between(start, parser->at);
    return operand;
}

/* An item that is only a reference is a column, whatever its name: an aggregate's output, say. */
static Expression *parse_bare_column(Parser *parser, Stops stops)
{
    Reference reference;
    if (!next_reference(parser, &reference) || !is_whole_name(reference.name))
        return NULL;
    parser->at = reference.end;
    Column *column = find_stop(parser, stops) ? lineage_assume(parser->lineage, &reference) : NULL;
    return column ? make_column(parser, column, &reference) : NULL;
}

static Expression *parse_item(Parser *parser)
{
    Stops stops = STOPS(", ", "", " ASC NULLS ", " DESC NULLS ");
    const char *start = parser->at;
    Expression *item = parse_operand(parser, stops);
    if (!item || item->is_constant) {
        const char *end = parser->at;
        parser->at = start;
        Expression *column = parse_bare_column(parser, stops);
        if (column && (!item || parser->at == end))
            item = column;
        else
            parser->at = end;
    }
    if (!item)
        return NULL;
    item->descending = take(parser, " DESC NULLS ");
    item->is_ordered = item->descending || take(parser, " ASC NULLS ");
    item->nulls_last = item->is_ordered && take(parser, "LAST");
    return !item->is_ordered || item->nulls_last || take(parser, "FIRST") ? item : NULL;
}

static Expression *parse_items(Parser *parser)
{
    Expression *first = NULL;
    for (Expression **link = &first; (*link = parse_item(parser)); link = &(*link)->next)
        if (!take(parser, ", "))
            return parser->at == parser->end ? first : NULL;
    return NULL;
}

static Expression *parse_whole(Parser *parser)
{
    return parse_operand(parser, STOPS(""));
}

static bool has_one_reference(Slice text)
{
    Reference first, other;
    if (!reference_next(text.at, text, &first))
        return false;
    for (other = first; reference_next(text.at, slice_from(text, other.end), &other);)
        if (other.id != first.id)
            return false;
    return true;
}

static Expression *parse_with_retries(Lineage *lineage, Slice text, Expression *parse(Parser *parser))
{
    Parser parser = {lineage, .end = text.at + text.length, .steps_left = STEPS_PER_BYTE * (text.length + 1),
                     .has_one_reference = has_one_reference(text)};
    for (; parser.doubted <= MAX_RETRIES && parser.steps_left > 0; parser.doubted++) {
        parser.at = text.at;
        parser.brackets_seen = 0;
        Expression *parsed = parse(&parser);
        if (parsed)
            return parsed;
    }
    Expression *unknown = make(&parser, EXPRESSION_UNKNOWN, (Slice){0}, NULL);
    unknown->text = text;
    return unknown;
}

const Expression *expression_parse(Lineage *lineage, Slice text)
{
    return parse_with_retries(lineage, text.at ? text : slice_of(""), parse_whole);
}

const Expression *expression_parse_list(Lineage *lineage, Slice text, bool *is_cut)
{
    *is_cut |= plan_drop_cut_mark(&text);
    if (!text.length)
        return NULL;
    Expression *first = parse_with_retries(lineage, text, parse_items);
    if (first->kind != EXPRESSION_UNKNOWN)
        return first;
    /* By brackets alone, so that one odd item leaves the others known. */
    Expression **link = &first;
    for (Slice item; plan_next_item(&text, &item);)
        for (*link = parse_with_retries(lineage, item, parse_items); *link;)
            link = &(*link)->next;
    return first;
}

const Expression *column_expression(Lineage *lineage, Column *column)
{
    if (column->text.at && !column->expression) {
        const PlanNode *reader = lineage_enter(lineage, column->node);
        column->expression = expression_parse(lineage, column->text);
        lineage_enter(lineage, reader);
    }
    return column->expression;
}

bool expression_calls(const Expression *expression, const char *function)
{
    return expression->kind == EXPRESSION_CALL && slice_equals(expression->name, function);
}

bool expression_is_random(const Expression *expression)
{
    static const char *const functions[] = {"rand",
                                            "randn",
                                            "random",
                                            "uuid",
                                            "uniform",
                                            "randstr",
                                            "monotonically_increasing_id",
                                            "SPARK_PARTITION_ID",
                                            "spark_partition_id",
                                            NULL};
    return expression->kind == EXPRESSION_CALL && slice_is_among(expression->name, functions);
}

const Expression *expression_unwrap(const Expression *expression)
{
    static const char *const wrappers[] = {"knownfloatingpointnormalized",
                                           "normalizenanandzero",
                                           "knownnotnull",
                                           "knownnullable",
                                           "promote_precision",
                                           "CheckOverflow",
                                           NULL};
    while (expression->kind == EXPRESSION_CALL && expression->operands && slice_is_among(expression->name, wrappers))
        expression = expression->operands;
    return expression;
}
