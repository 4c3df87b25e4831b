/* Each job's accepted findings, as the JSON entries of its file. Failure stays on the transaction. */
#pragma once

#include "base/json.h"
#include "storage/database.h"

json_t *stored_acceptances(Transaction *transaction, const char *job); /* an array; a damaged entry is null */
void stored_acceptance_put(Transaction *transaction, const char *job, const char *finding, const json_t *entry);
/* All of the job's if `finding` is NULL. Returns how many. */
int64_t stored_acceptances_delete(Transaction *transaction, const char *job, const char *finding);
