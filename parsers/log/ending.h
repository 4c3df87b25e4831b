/* Follows jobs, queries and stages from start to end, to tell whether the application's work was done.
 * Memory: what is still open, and each stage whose end never came. */
#pragma once

#include "base/limits.h"
#include "parsers/log/event.h"

typedef struct EndingTracker EndingTracker;

/* What the text of a job's or query's error, still escaped, means for the run. */
Mishap mishap_of(Slice message);

EndingTracker *ending_tracker_new(const Limits *limits);
void ending_tracker_free(EndingTracker *tracker);
/* Takes every event but those of tasks. */
bool ending_tracker_fold(EndingTracker *tracker, const Event *event, const Update *stage_ids, GError **error);
/* Whether a job or a query has started and not ended. */
bool ending_tracker_is_busy(const EndingTracker *tracker);
Ending ending_tracker_finish(const EndingTracker *tracker);
