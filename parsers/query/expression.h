/* Spark's expressions, read back from the text of a plan.
 *
 * That text is ambiguous: neither names nor literals are quoted. So a column is recognised only by a name and id that
 * the plan defines, and whatever holds no column is a literal. */
#pragma once

#include "parsers/query/lineage.h"

typedef enum {
    EXPRESSION_UNKNOWN, /* not understood, or cut off */
    EXPRESSION_LITERAL,
    EXPRESSION_COLUMN,
    EXPRESSION_CALL,   /* `name` is the function */
    EXPRESSION_CAST,   /* `name` is cast or try_cast, and `detail` the type */
    EXPRESSION_BINARY, /* `name` is the operator */
    EXPRESSION_PREFIX, /* `name` is "NOT ", "-", "~" or "distinct " */
    EXPRESSION_MATCH,  /* `name` is IN, LIKE or RLIKE; the first operand is what is tested */
    EXPRESSION_IF,
    EXPRESSION_CASE,  /* conditions and values by turns, then what ELSE gives */
    EXPRESSION_FIELD, /* `name` is the struct's field */
    EXPRESSION_INDEX,
} ExpressionKind;

struct Expression {
    ExpressionKind kind;
    Slice name, detail;
    Slice text; /* of an operand or a whole expression, literals and all: never to be kept */
    Column *column;
    Expression *operands, *next; /* the first operand, and this one's sibling */
    bool is_constant;            /* it holds no column and nothing random, so it may be a misread literal */
    bool descending, nulls_last; /* of a list's item that is a sort order */
    bool is_ordered;
};

#define EACH_OPERAND(operand, expression) \
    for (const Expression *operand = (expression)->operands; operand; operand = operand->next)

/* Neither fails: what they cannot read is EXPRESSION_UNKNOWN. Results last as long as the lineage. */
const Expression *expression_parse(Lineage *lineage, Slice text);
/* The first item, or NULL for an empty list. `*is_cut` is set if Spark left items out. */
const Expression *expression_parse_list(Lineage *lineage, Slice text, bool *is_cut);

/* How a column is computed; NULL if it is stored or hidden. */
const Expression *column_expression(Lineage *lineage, Column *column);

bool expression_calls(const Expression *expression, const char *function);
bool expression_is_random(const Expression *expression); /* a call that gives each row another value */
/* Without what Spark wraps around a value for its own purposes. */
const Expression *expression_unwrap(const Expression *expression);

/* expression_text.c */

/* As SQL would write it, with `?` for each literal. NULL if a part is unknown. Sets `*is_masked` if it lacks anything.
 */
const char *expression_text(Lineage *lineage, const Expression *expression, bool *is_masked);
/* See PlanKey.lineage. A column of unknown origin counts as one of the table with this `source`. */
uint64_t expression_lineage(Lineage *lineage, const Expression *expression, uint64_t source);
