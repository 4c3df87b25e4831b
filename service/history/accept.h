/* Accepting findings: in the database for a job, or in a file that is kept beside it. */
#pragma once

#include "base/json.h"
#include "base/source.h"
#include "model/acceptance.h"
#include "service/service.h"

typedef struct Transaction Transaction;

/* All results lie in the arena. */
const Acceptances *accept_list(const Service *service, const char *job, Arena *arena, GError **error);
const Acceptances *accept_load(Transaction *transaction, const char *job, Arena *arena, GError **error);
/* Accepts the finding as it was in the job's newest run that has it. `terms` is {"reason": ..., "until": ...}. */
const Acceptance *accept_finding(const Service *service, const char *job, const char *finding_id, Source *terms,
                                 Arena *arena, GError **error);
/* Replaces all of a job's acceptances by those of a file. */
const Acceptances *accept_replace(const Service *service, const char *job, Source *file, Arena *arena, GError **error);
bool accept_withdraw(const Service *service, const char *job, const char *finding_id, GError **error);

const Acceptances *accept_read_path(const char *path, Arena *arena, GError **error);
/* Adds the finding to the file, which need not exist. A NULL `finding_id` stands for the report's only skew. */
const Acceptance *accept_in_file(const char *path, const Report *report, const char *finding_id, const char *reason,
                                 const char *until, GError **error);

/* As in the file, and whether each has expired. */
json_t *accept_show(const Acceptance *acceptance);
