/* The service's side of the Spark plugin (docs/cures.md, docs/plugin-protocol.md). Lists lie in the caller's arena,
 * and each function opens its own transactions. */
#pragma once

#include "base/source.h"
#include "model/cure.h"
#include "service/service.h"

/* Both give the JSON that answers the plugin. `job` may be NULL, for the application's own name. */
GString *cures_fetch(const Service *service, const char *job, const char *app_name, GError **error);
/* Stores the report's part of a run and its counts, and judges and plans the job's cures. */
GString *cures_take_report(const Service *service, Source *body, const char *job, GError **error);

typedef struct {
    Cures page; /* the last seen first */
    int64_t total, total_saved_ms;
} JobCures;

bool cures_of_job(const Service *service, const char *job, int64_t offset, int64_t limit, Arena *arena, JobCures *cures,
                  GError **error);
/* `name` is the id of a cure, or of its finding. `body` is {"control": "auto" | "pinned" | "stopped"}. */
const Cure *cures_control(const Service *service, const char *job, const char *name, Source *body, Arena *arena,
                          GError **error);

/* Adds what the plugin did in a stored run to its report. An operator that a cure made even becomes a finding of
 * severity info, as one does that AQE made even. A run without the plugin is left as it is. */
bool cures_explain_report(const Service *service, Report *report, GError **error);
