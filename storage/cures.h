/* A job's cures, and what came of them in each run. What is read lies in the caller's arena. Failure stays on the
 * transaction. */
#pragma once

#include "model/cure.h"
#include "storage/database.h"

/* If there is none, a blank one that is ready to be stored, whose `run_id` is NULL. */
Cure stored_cure(Transaction *transaction, const char *job, const char *id, Arena *arena);
/* Those that have this id, or this finding. */
Cures stored_cures_named(Transaction *transaction, const char *job, const char *name, Arena *arena);
Cures stored_cures(Transaction *transaction, const char *job, int64_t offset, int64_t limit, Arena *arena);
void stored_cures_sum(Transaction *transaction, const char *job, int64_t *count, int64_t *saved_ms);
/* Appends the orders that are served, with commas between: the newest, as many as fit in `most_bytes`. */
void stored_cures_append_orders(Transaction *transaction, const char *job, size_t most_bytes, GString *out);

/* Does nothing if the stored record has changed since `cure` was read. */
void stored_cure_put(Transaction *transaction, const Cure *cure);
/* Keeps those that are pinned or stopped. */
void stored_cures_forget_unseen(Transaction *transaction, const char *job, int64_t since_ms);

/* If there is none, a blank one. */
Outcome stored_outcome(Transaction *transaction, const char *run_id, const char *cure_id, Arena *arena);
/* Appends to an array of Outcome. */
void stored_outcomes(Transaction *transaction, const char *run_id, int64_t limit, Arena *arena, GArray *outcomes);
/* One without a summary is deleted. */
void stored_outcome_put(Transaction *transaction, const char *run_id, const Outcome *outcome);
