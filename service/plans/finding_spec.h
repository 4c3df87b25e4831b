/* Fills in a spec from what a log showed. */
#pragma once

#include "base/json.h"
#include "model/report.h"

/* The finding's operator as a spec, with the fields of `given` added. ERROR_BAD_INPUT if those contradict the log, or
 * if both leave out something without which the result would differ. */
json_t *finding_spec(const Finding *finding, const json_t *given, GError **error);

/* A spec's "keys"; NULL unless the log shows them all, as plain columns. */
json_t *finding_keys_json(const Finding *finding);
/* Whether the log proves that a join's ON clause is just the equality of its keys. Spark moves a term that uses one
 * side below the join, where it looks like any filter, and a cast may be the user's as well as Spark's. */
bool finding_proves_on(const Finding *finding);
