/* Prints a plan's rewrite. PySpark and Scala define join(left, right), aggregate(left) or window(left), the Scala in
 * `object Unskew`; the SQL is one query. */
#pragma once

#include "model/plan.h"
#include "service/code/quote.h"

/* With a `salts_url` (of the plan's /salts), PySpark and Scala fetch their salts at start-up and fall back on the
 * embedded ones. Fails for a manual plan, and for SQL without the sides' `table` and `columns`. */
char *code_generate(const Plan *plan, Language language, const char *salts_url, GError **error);

/* The code of a spec whose strategy needs no counts, for advice: handle_nulls, distinct_keys, or rewrite_window with
 * "aggregates". NULL if the spec has no such code. The caller frees it. */
char *code_snippet(const json_t *spec_json, Language language);
