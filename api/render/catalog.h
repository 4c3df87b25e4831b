/* Hot-key tables and stored plans as JSON. The caller owns what is returned. */
#pragma once

#include "service/keys/hot_keys.h"
#include "service/plans/plans.h"

json_t *render_hot_key_table_json(const HotKeyTable *table, size_t head_limit);
json_t *render_snapshots_json(Snapshots snapshots);
json_t *render_plan_summaries_json(PlanSummaries plans);
json_t *render_stored_plan_json(const StoredPlan *stored);
/* Adds a plan's age, and whether it is stale, to its JSON or to that of its salts. */
json_t *render_with_age(json_t *json, Age age);
