/* Prints a plan's rewrite. PySpark and Scala define join(left, right, on, how), aggregate(left) or window(left), the
 * Scala in `object Unskew`; the SQL is one query. */
#pragma once

#include "model/plan.h"
#include "service/code/quote.h"

/* Where PySpark and Scala code finds the helpers that its steps call. */
#define HELPERS_CHOICES "embedded|imported|only"
typedef enum {
    HELPERS_EMBEDDED,
    HELPERS_IMPORTED, /* from a module that several plans share */
    HELPERS_ONLY,     /* that module, in place of the plan's code */
} Helpers;

typedef struct {
    Language language;
    const char *salts_url; /* of the plan's /salts: PySpark and Scala then fetch them, and fall back on their own */
    Helpers helpers;
} CodeOptions;

/* Fails for a manual plan, and for SQL without the sides' `table` or with `needs_on`. */
char *code_generate(const Plan *plan, CodeOptions options, GError **error);

/* The code of a spec that has no counts, for advice; its HOT_KEYS, if it has any, are empty. NULL if the spec has no
 * such code. The caller frees it. */
char *code_snippet(const json_t *spec_json, Language language);
