/* Chooses and refreshes plans. Time is about linear in the keys of the counts' heads plus the partitions. */
#pragma once

#include "base/source.h"
#include "model/counts.h"
#include "model/plan.h"

/* A spec's text as JSON, with the line of any mistake. */
json_t *planner_read_spec_json(Source *source, GError **error);
/* `finding` is only kept as text: its fields must have been merged in already. */
Spec *planner_parse_spec(const json_t *json, GError **error);
/* Both of those, for the command line, where a `finding` cannot be looked up. */
Spec *planner_read_spec(const char *path, GError **error);

/* Version 1 of a plan, unnamed. Either counts may be NULL, and need not have the spec's key types or names.
 * ERROR_BAD_INPUT says why the strategy that was asked for cannot be used. */
Plan *planner_plan(const Spec *spec, const Counts *left, const Counts *right, GError **error);

/* What a refresh found. */
typedef struct {
    bool changed; /* new salts were worth a new version */
    Load stale;   /* of the deployed salts on today's counts */
} Refresh;

/* The deployed plan on today's counts, with the same name, layout and key types, so that its code stays valid.
 * It has new salts and the next version if refresh->changed, and otherwise the deployed salts and version;
 * either way its figures, alternatives and needs_redeploy are today's. `spec` is the one that it was planned from. */
Plan *planner_refresh(const Spec *spec, const Plan *deployed, const Counts *left, const Counts *right, Refresh *refresh,
                      GError **error);

/* For storage; nothing is lost. */
json_t *plan_to_stored_json(const Plan *plan);
Plan *plan_from_stored_json(const json_t *json, GError **error);
