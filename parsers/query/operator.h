/* What kind of operator a plan node is, and the details in its text. */
#pragma once

#include "parsers/query/lineage.h"

/* A node's strings, as they stand in the JSON. */
typedef struct {
    Slice name, description, location, schema, format;
} NodeText;

/* Fills the node's name, kind and details. Its children must have been read first. What the lineage must still be
 * able to see goes in `scratch`. */
void operator_read(PlanNode *node, const NodeText *text, Lineage *lineage, Arena *arena, Arena *scratch);
