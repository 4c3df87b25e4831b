/* Follows rows up a plan, to tell what each operator takes in: a table as it is stored, some of it, or something made.
 */
#pragma once

#include "parsers/query/lineage.h"

typedef struct RowFlow RowFlow;

RowFlow *row_flow_new(const Query *query, Lineage *lineage);
void row_flow_free(RowFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowFlow, row_flow_free)

/* For each node, after its children: before its keys are read, this gives `node->inputs` their tables. */
void row_flow_begin(RowFlow *flow, PlanNode *node);
/* Then these set a filter's or a scan's `filter_shape` and `filter_number`. */
void row_flow_read_filter(RowFlow *flow, PlanNode *node, Slice condition);
void row_flow_read_pushed_filters(RowFlow *flow, PlanNode *node, Slice list);
/* And this sets the inputs' kinds. */
void row_flow_end(RowFlow *flow, PlanNode *node);
