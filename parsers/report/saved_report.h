/* Reads back what `analyze --format json` or the advice route printed, as far as a gate's baseline needs it. */
#pragma once

#include "base/source.h"
#include "model/reading.h"

typedef struct SavedReports {
    RunReadings *items; /* one, or one for each application of a folder */
    uint32_t count;
} SavedReports;

const SavedReports *saved_reports_read(Source *source, Arena *arena, GError **error);
