/* Recursive descent. What Spark might read in another way than we would is refused, never guessed at. */
#include "parsers/spec/condition.h"

#include <string.h>

enum { MAX_TERMS = 1000, MAX_DEPTH = 100 };

typedef struct {
    const char *at;
    Arena *arena;
    int terms, depth;
} Parser;

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static void skip_spaces(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
}

/* Takes a symbol, or a whole word in any letter case. */
static bool take(Parser *parser, const char *token)
{
    skip_spaces(parser);
    size_t length = strlen(token);
    if (g_ascii_strncasecmp(parser->at, token, length) != 0)
        return false;
    if (is_name_character(*token) && (is_name_character(parser->at[length]) || parser->at[length] == '.'))
        return false;
    parser->at += length;
    return true;
}

static const Term *add(Parser *parser, Term term)
{
    return ++parser->terms > MAX_TERMS ? NULL : arena_copy(parser->arena, &term, 1, sizeof term);
}

static const Term *unary(Parser *parser, TermKind kind, const Term *operand)
{
    return operand ? add(parser, (Term){kind, {operand}}) : NULL;
}

static const Term *binary(Parser *parser, TermKind kind, const Term *a, const Term *b, unsigned orders)
{
    return a && b ? add(parser, (Term){kind, {a, b}, orders}) : NULL;
}

static const Term *literal(Parser *parser, Type type, const char *text, size_t length)
{
    Term term = {TERM_LITERAL, .type = type};
    return value_parse(type, text, length, parser->arena, &term.value) ? add(parser, term) : NULL;
}

/* Two quotes in a row, and most backslashes, mean different things in different versions of Spark. */
static const Term *parse_quoted(Parser *parser, TypeKind kind)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *parser->at;
    const char *at = parser->at + 1;
    for (; *at != quote; at++) {
        if (!*at || (*at == '\\' && (!*++at || !strchr("\\'\"", *at))))
            return NULL;
        g_string_append_c(text, *at);
    }
    const Term *term = literal(parser, (Type){kind}, arena_strdup(parser->arena, text->str), text->len);
    if (term)
        parser->at = at + 1;
    return term;
}

static const Term *parse_number(Parser *parser)
{
    const char *start = parser->at, *digits = start + (*start == '-');
    size_t whole = strspn(digits, "0123456789");
    bool has_point = digits[whole] == '.';
    size_t scale = has_point ? strspn(digits + whole + 1, "0123456789") : 0;
    const char *end = digits + whole + has_point + scale;
    bool is_long = !has_point && g_ascii_toupper(*end) == 'L';
    if (whole + scale > DECIMAL_LONG_PRECISION || is_name_character(end[is_long]))
        return NULL;
    parser->at = end + is_long;
    Type type = has_point ? (Type){TYPE_DECIMAL, DECIMAL_LONG_PRECISION, scale} : (Type){TYPE_BIGINT};
    return literal(parser, type, start, end - start);
}

static const char *parse_name(Parser *parser)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *at = parser->at;
    if (*at == '`') {
        for (at++; *at != '`' || *++at == '`'; at++) {
            if (!*at)
                return NULL;
            g_string_append_c(name, *at);
        }
    } else {
        while (is_name_character(*at))
            g_string_append_c(name, *at++);
    }
    if (!name->len || *at == '(')
        return NULL;
    parser->at = at;
    return arena_strdup(parser->arena, name->str);
}

static const Term *parse_column(Parser *parser)
{
    Term term = {TERM_COLUMN, .name = parse_name(parser)};
    if (term.name && *parser->at == '.') {
        parser->at++;
        term.qualifier = term.name;
        term.name = parse_name(parser);
    }
    return term.name ? add(parser, term) : NULL;
}

/* DATE and TIMESTAMP are also names of columns. */
static bool take_before_quote(Parser *parser, const char *word)
{
    const char *start = parser->at;
    if (take(parser, word)) {
        skip_spaces(parser);
        if (*parser->at == '\'')
            return true;
    }
    parser->at = start;
    return false;
}

static const Term *parse_or(Parser *parser);

static const Term *parse_operand(Parser *parser)
{
    if (take(parser, "(")) {
        const Term *inner = parse_or(parser);
        return inner && take(parser, ")") ? inner : NULL;
    }
    if (take(parser, "null"))
        return add(parser, (Term){TERM_LITERAL, .value = NULL_VALUE});
    bool truth = take(parser, "true");
    if (truth || take(parser, "false"))
        return add(parser, (Term){TERM_LITERAL, .type = {TYPE_BOOLEAN}, .value = {.integer = truth}});
    if (take_before_quote(parser, "date"))
        return parse_quoted(parser, TYPE_DATE);
    if (take_before_quote(parser, "timestamp"))
        return parse_quoted(parser, TYPE_TIMESTAMP);
    char first = *parser->at;
    if (first == '\'' || first == '"')
        return parse_quoted(parser, TYPE_STRING);
    return g_ascii_isdigit(parser->at[first == '-']) ? parse_number(parser) : parse_column(parser);
}

static const Term *parse_between(Parser *parser, const Term *operand)
{
    const Term *from = binary(parser, TERM_COMPARE, operand, parse_operand(parser), ORDER_GREATER | ORDER_EQUAL);
    if (!from || !take(parser, "and"))
        return NULL;
    const Term *to = binary(parser, TERM_COMPARE, operand, parse_operand(parser), ORDER_LESS | ORDER_EQUAL);
    return binary(parser, TERM_AND, from, to, 0);
}

static const Term *parse_in(Parser *parser, const Term *operand)
{
    if (!take(parser, "("))
        return NULL;
    const Term *any = binary(parser, TERM_COMPARE, operand, parse_operand(parser), ORDER_EQUAL);
    while (any && take(parser, ","))
        any =
            binary(parser, TERM_OR, any, binary(parser, TERM_COMPARE, operand, parse_operand(parser), ORDER_EQUAL), 0);
    return any && take(parser, ")") ? any : NULL;
}

static const Term *parse_test(Parser *parser, const Term *operand)
{
    bool is = take(parser, "is"), negated = take(parser, "not");
    const Term *test = NULL;
    if (!is && take(parser, "between"))
        test = parse_between(parser, operand);
    else if (!is && take(parser, "in"))
        test = parse_in(parser, operand);
    else if (is && take(parser, "null"))
        test = unary(parser, TERM_IS_NULL, operand);
    else if (!is && !negated)
        return operand;
    return negated ? unary(parser, TERM_NOT, test) : test;
}

static const Term *parse_comparison(Parser *parser)
{
    static const struct {
        const char *symbol;
        unsigned orders;
    } comparisons[] = {{"<=", ORDER_LESS | ORDER_EQUAL},
                       {">=", ORDER_GREATER | ORDER_EQUAL},
                       {"<>", ORDER_LESS | ORDER_GREATER},
                       {"!=", ORDER_LESS | ORDER_GREATER},
                       {"==", ORDER_EQUAL},
                       {"=", ORDER_EQUAL},
                       {"<", ORDER_LESS},
                       {">", ORDER_GREATER}};
    const Term *operand = parse_operand(parser);
    if (!operand)
        return NULL;
    if (take(parser, "<=>"))
        return binary(parser, TERM_SAME, operand, parse_operand(parser), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++)
        if (take(parser, comparisons[i].symbol))
            return binary(parser, TERM_COMPARE, operand, parse_operand(parser), comparisons[i].orders);
    return parse_test(parser, operand);
}

static const Term *parse_not(Parser *parser)
{
    if (++parser->depth > MAX_DEPTH)
        return NULL;
    const Term *term = take(parser, "not") ? unary(parser, TERM_NOT, parse_not(parser)) : parse_comparison(parser);
    parser->depth--;
    return term;
}

static const Term *parse_and(Parser *parser)
{
    const Term *term = parse_not(parser);
    while (term && take(parser, "and"))
        term = binary(parser, TERM_AND, term, parse_not(parser), 0);
    return term;
}

static const Term *parse_or(Parser *parser)
{
    const Term *term = parse_and(parser);
    while (term && take(parser, "or"))
        term = binary(parser, TERM_OR, term, parse_and(parser), 0);
    return term;
}

const Term *condition_parse(const char *sql, Arena *arena, GError **error)
{
    Parser parser = {sql, arena};
    const Term *term = parse_or(&parser);
    skip_spaces(&parser);
    if (term && !*parser.at)
        return term;
    if (parser.terms > MAX_TERMS || parser.depth > MAX_DEPTH)
        return fail_null(error, ERROR_BAD_INPUT, "it is too long or too deeply nested");
    if (!*parser.at)
        return fail_null(error, ERROR_BAD_INPUT, "it ends too soon");
    return fail_null(error, ERROR_BAD_INPUT, "it is not understood from \"%.40s\"", parser.at);
}
