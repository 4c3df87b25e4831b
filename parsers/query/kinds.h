/* What kind of operator a plan node is, by its name. */
#pragma once

#include "model/query.h"
#include "parsers/query/text.h"

/* Sets the node's name, kind and the flags that follow from them. Returns the name that Spark itself has for it. */
Slice kinds_identify(PlanNode *node, Slice node_name, Arena *arena);
