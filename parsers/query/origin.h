/* Where a query stands in the user's job, from the event that starts it. Texts are as they stand in the JSON. */
#pragma once

#include "model/query.h"
#include "parsers/query/text.h"

/* `description` is the user's, or else Spark's short call site; `details` is the stack. */
QueryOrigin origin_read(Slice description, Slice details, Arena *arena);
/* Sets the call site, unless it is known, from one like "save at /jobs/main.py:11" that is in the user's code. */
void origin_add_call_site(QueryOrigin *origin, Slice short_form, Arena *arena);
/* Sets what it writes, unless that is known, from the decoded text of an operator that writes. */
void origin_add_target(QueryOrigin *origin, Slice write, Arena *arena);
/* Fills what `origin` lacks from the statement that it runs for. */
void origin_inherit(QueryOrigin *origin, const QueryOrigin *outer);
