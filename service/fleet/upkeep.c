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

bool upkeep_expire(const Service *service, Expired *expired, GError **error)
{
    *expired = (Expired){0};
    if (!service->settings.retain_ms)
        return true;
    int64_t cutoff_ms = g_get_real_time() / 1000 - service->settings.retain_ms;
    expired->runs = runs_delete_stored_before(service, cutoff_ms, error);
    if (expired->runs < 0)
        return false;
    expired->snapshots = hot_keys_delete_superseded_before(service, cutoff_ms, error);
    return expired->snapshots >= 0;
}
