/* The functions of an aggregate, a window or a generator. */
#pragma once

#include "parsers/query/lineage.h"

void calls_read_aggregate(PlanNode *node, Lineage *lineage, Slice list);
/* From the columns that the lineage has listed for the node. */
void calls_read_window(PlanNode *node, Lineage *lineage);
void calls_read_generator(PlanNode *node, Lineage *lineage, Slice call);
