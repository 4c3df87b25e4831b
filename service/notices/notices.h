/* What the webhook is told. A notice is queued in the transaction that makes its change, so that a crash can neither
 * lose it nor queue it twice. */
#pragma once

#include "base/json.h"
#include "model/reading.h"
#include "service/service.h"

typedef struct Transaction Transaction;

/* skew.c: call it once the run is stored. It queues one notice for all that is new or worse in the run. */
void notices_of_run(const Service *service, Transaction *transaction, const RunReadings *run, bool is_backlog);

/* stale_plans.c: queues one notice for the plans that have gone stale since the last call. */
bool notices_of_plans(const Service *service, GError **error);

/* message.c */

/* Slack shows a message of many lines folded, so the rest are only counted. `details` has them all. */
enum { LINES_IN_NOTICE = 10 };

/* `lines` are plain text. Takes over `details`, whose members the notice has beside its `text`. */
void notice_queue(Transaction *transaction, const char *event, const char *heading, const GPtrArray *lines,
                  json_t *details);
