/* What has outlived the retention period, and what is in use however old it is. */
#pragma once

#include "storage/database.h"

bool baseline_was_asked_since(Transaction *transaction, const char *job, const char *baseline, int64_t time_ms);
void baseline_note_asked(Transaction *transaction, const char *job, const char *baseline, int64_t now_ms);

GPtrArray *expired_run_ids(Transaction *transaction, int64_t cutoff_ms);
/* Each deletes up to `limit` that are superseded, and returns how many. */
int64_t expire_snapshots(Transaction *transaction, int64_t cutoff_ms, int64_t limit);
int64_t expire_plan_versions(Transaction *transaction, int64_t cutoff_ms, int64_t limit);
