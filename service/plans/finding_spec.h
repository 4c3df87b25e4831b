/* Fills in a spec from what a log showed. */
#pragma once

#include "base/json.h"
#include "model/report.h"

/* The finding's operator as a spec, overridden by the fields of `given`.
 * ERROR_BAD_INPUT if the log leaves out something without which the result would differ, and so does `given`. */
json_t *finding_spec(const Finding *finding, const json_t *given, GError **error);
