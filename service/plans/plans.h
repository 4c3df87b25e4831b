/* Stored plans and their versions. Each has passed the self-check. Lists lie in the caller's arena. */
#pragma once

#include "model/report.h"
#include "model/snapshot.h"
#include "service/runs/finding.h"

typedef struct {
    Plan *plan; /* with its name and version; its arena holds the rest */
    PlanSummary summary;
    json_t *spec; /* as it was put, with what its finding filled in */
} StoredPlan;

void stored_plan_free(StoredPlan *stored);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredPlan, stored_plan_free)

/* Plans a spec on the newest counts. The same spec again makes a new version only if that is worth it.
 * Its `finding` is looked up within `scope`. */
StoredPlan *plans_put(const Service *service, const char *name, const json_t *spec, FindingScope scope, bool *is_new,
                      GError **error);
/* Version 0 is the current one. */
StoredPlan *plans_load(const Service *service, const char *name, int64_t version, GError **error);
bool plans_delete(const Service *service, const char *name, GError **error);

/* The versions of one plan, newest first; or, if `name` is NULL, the current one of each plan. */
bool plans_list(const Service *service, const char *name, int64_t offset, int64_t limit, Arena *arena,
                PlanSummaries *plans, GError **error);
/* The current plans made from one of the report's operators, or from its hot-key tables. */
bool plans_of_report(const Service *service, const Report *report, Arena *arena, PlanSummaries *plans, GError **error);
