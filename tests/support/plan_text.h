/* Plans for tests, from the text of their operators. */
#pragma once

#include "base/arena.h"
#include "model/query.h"

/* One operator on each line, indented by a space for each level, as its `simpleString`. */
Query *query_from_text(const char *text, Arena *arena);
