/* An operator's keys and functions, from their expressions. */
#pragma once

#include "parsers/query/expression.h"

/* Sets `node->keys[which]`. The node's `inputs` must have their tables. */
void keys_read(PlanNode *node, size_t which, Lineage *lineage, const Expression *list);
/* Sets both lists: only a key's partner shows whether a cast is Spark's own. */
void keys_read_join(PlanNode *node, Lineage *lineage, const Expression *left, const Expression *right);
/* The columns in an expression, as `node->keys[0]`. */
void keys_read_columns(PlanNode *node, Lineage *lineage, const Expression *expression);

/* The name that the user's DataFrame has for it, if it is a column; else NULL. */
const char *keys_column_name(Lineage *lineage, const Column *column);
/* Whether a column that one of our cures added goes into it. */
bool expression_uses_helper(Lineage *lineage, const Expression *expression);
