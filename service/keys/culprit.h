/* Names the keys behind a report's findings, from counts. Both functions set Finding.culprit. */
#pragma once

#include "model/counts.h"
#include "model/report.h"
#include "service/service.h"

/* For counts of no stated table: they go to the hot side of each finding whose key columns have their names, or else
 * to the worst finding with as many. ERROR_BAD_INPUT if findings have keys, but none can have these. */
bool culprits_from_counts(Report *report, const Counts *counts, GError **error);
/* From the findings' hot-key tables, as they were nearest to the run. Opens a read transaction of its own. */
bool culprits_from_tables(const Service *service, Report *report, GError **error);
