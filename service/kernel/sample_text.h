/* What a sample's text means where the query compares, orders or adds it, and nobody stated its type. */
#pragma once

#include "parsers/table/table.h"
#include "service/kernel/sample.h"

/* Numbers become doubles, and dates are respelled as Spark writes them, so that they sort. `places` gives each
 * column's in the table. ERROR_BAD_INPUT if a column that the query uses has a spelling with two meanings. */
bool sample_interpret_text(const Spec *spec, Side side, const Table *table, const size_t *places, Sample *sample,
                           GError **error);
