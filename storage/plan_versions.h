/* Stored plans, a row for each version. As with all queries, check the transaction before trusting an empty result. */
#pragma once

#include "model/snapshot.h"
#include "storage/database.h"

typedef struct {
    PlanSummary summary;
    json_t *spec, *plan;
} PlanRow;

/* Stores a plan's JSON, which is loose until a version is saved with it. Returns its number. */
int64_t plan_body_add(Transaction *transaction, const char *plan_text, int64_t now_ms);
void plan_body_abandon(Transaction *transaction, int64_t body);
/* Deletes one body that was abandoned, replaced, or loose since before that time. False if there is none. */
bool plan_body_delete_loose(Transaction *transaction, int64_t before_ms);

/* Makes this the plan's current version. If it is that already, its figures and body are replaced. */
void plan_version_save(Transaction *transaction, const PlanSummary *plan, const char *spec_text);
void plan_source_save(Transaction *transaction, const PlanSummary *plan); /* its job and run, for all its versions */
/* Version 0 is the current one. False if there is none. The caller owns the JSON, which is NULL if corrupt. */
bool plan_version_load(Transaction *transaction, const char *name, int64_t version, Arena *arena, PlanRow *row);
/* Those of one plan, newest first; or, if `name` is NULL, the current one of each. */
PlanSummaries plan_versions_list(Transaction *transaction, const char *name, int64_t offset, int64_t limit,
                                 Arena *arena);
/* The current ones that were made from any of these findings, or use any of these hot-key tables. */
PlanSummaries plan_versions_depending(Transaction *transaction, Names findings, Names tables, Arena *arena);
bool plan_versions_delete(Transaction *transaction, const char *name); /* false if there were none */
