/* The details in the text of a plan's nodes. */
#pragma once

#include "model/query.h"
#include "parsers/query/text.h"

/* A node's strings, as they stand in the JSON. */
typedef struct {
    Slice name, description, location, schema, format;
} NodeText;

/* Fills in the nodes of a linked query, from one text for each, and what the query writes. */
void operators_read(Query *query, const NodeText *texts, Arena *arena);
/* The last step of that alone. */
void operators_read_target(Query *query, const NodeText *texts, Arena *arena);
/* All of a node's description that tells anything but what the query writes. The rest changes from run to run. */
Slice operator_telling_text(const PlanNode *node, Slice description);
/* Sets what a query writes, if this node is one that writes. */
void operator_add_target(QueryOrigin *origin, const NodeText *text, Arena *arena);
