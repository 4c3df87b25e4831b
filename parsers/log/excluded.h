/* spark.eventLog.excludedPatterns, by which Spark 4.1 leaves whole kinds of events out of its log. */
#pragma once

#include "parsers/json/cursor.h"

/* A warning that names what the setting's value takes from a diagnosis; NULL if nothing. The caller frees it. */
char *excluded_events_warning(Slice value);
