/* The part of Spark SQL in which a join's condition can be run here: columns and literals compared by =, <=>, <>, <,
 * <=, >, >=, BETWEEN, IN and IS NULL, under AND, OR, NOT and parentheses. */
#pragma once

#include "model/value.h"

typedef enum {
    TERM_COLUMN,
    TERM_LITERAL,
    TERM_COMPARE,
    TERM_SAME, /* <=> */
    TERM_IS_NULL,
    TERM_NOT,
    TERM_AND,
    TERM_OR,
} TermKind;

enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4 };

typedef struct Term Term;
struct Term {
    TermKind kind;
    const Term *operands[2];
    unsigned orders;              /* TERM_COMPARE: the ORDER_ bits for which it is true */
    const char *qualifier, *name; /* TERM_COLUMN; the qualifier may be NULL */
    Type type;                    /* TERM_LITERAL */
    Value value;
};

/* The tree lies in `arena`, and is at most about a thousand terms deep. ERROR_BAD_INPUT says what was not understood.
 */
const Term *condition_parse(const char *sql, Arena *arena, GError **error);
