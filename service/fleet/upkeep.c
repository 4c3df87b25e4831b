#include "service/fleet/upkeep.h"

#include "service/keys/hot_keys.h"
#include "service/plans/plans.h"
#include "service/runs/runs.h"

bool upkeep_overview(const Service *service, Arena *arena, Overview *overview, GError **error)
{
    return runs_count(service, &overview->run_count, &overview->job_count, error) &&
           runs_list_jobs(service, JOBS_BY_LOST, 0, OVERVIEW_JOBS, arena, &overview->jobs, error) &&
           hot_keys_list(service, NULL, 0, INT32_MAX, arena, &overview->tables, error) &&
           plans_list(service, NULL, 0, INT32_MAX, arena, &overview->plans, error);
}
