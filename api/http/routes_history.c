#include "api/http/reply_report.h"
#include "api/http/routes.h"
#include "api/render/catalog.h"
#include "api/render/history.h"
#include "service/cures/cures.h"
#include "service/history/totals.h"
#include "service/keys/culprit.h"

enum { HTTP_OK = 200 };

static bool get_jobs(Request *request, GError **error)
{
    Page page;
    int order = request_query_choice(request, "sort", "lost|total|newest|name", error);
    if (order < 0 || !request_page(request, &page, error))
        return false;
    g_autoptr(Arena) arena = arena_new();
    JobList jobs;
    return runs_list_jobs(request_service(request), order, page.offset, page.fetch, arena, &jobs, error) &&
           totals_of_list(request_service(request), LIST_JOBS, NULL, &page.total, error) &&
           reply_page(request, &page, "jobs", job_list_json(&jobs));
}

static bool get_job(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const JobSummary *job = totals_of_job(request_service(request), request_path(request, "job"), arena, error);
    return job && reply_json(request, HTTP_OK, job_json(job));
}

static bool get_history(Request *request, GError **error)
{
    Page page;
    if (!request_page(request, &page, error))
        return false;
    const RunFilter filter = {request_path(request, "job"), request_query(request, "label"), page.offset, page.limit};
    g_autoptr(Arena) arena = arena_new();
    const History *history = history_of_job(request_service(request), &filter, arena, error);
    if (!history)
        return false;
    json_t *value = history_json(filter.job, history);
    page.total = history->total_runs;
    page_add_links(request, &page, history->runs.count, history->has_older_runs, value);
    return reply_json(request, HTTP_OK, value);
}

static bool get_job_advice(Request *request, GError **error)
{
    const Service *service = request_service(request);
    int format = request_query_choice(request, "format", REPORT_FORMATS, error);
    g_autoptr(Analysis) analysis = format < 0 ? NULL : runs_load_newest(service, request_path(request, "job"), error);
    PlanSummaries plans;
    if (!analysis || !cures_explain_report(service, analysis->report, error) ||
        !culprits_from_tables(service, analysis->report, error) ||
        !plans_of_report(service, analysis->report, analysis->report->arena, &plans, error))
        return false;
    if (format == OUTPUT_JUNIT)
        return reply_report(request, HTTP_OK, format, analysis->report, NULL);
    if (format == OUTPUT_JSON) {
        json_t *value = gated_report_json(analysis->report, NULL);
        json_object_set_new(value, "plans", render_plan_summaries_json(plans));
        return reply_json(request, HTTP_OK, value);
    }
    Prose prose = prose_in(format);
    gated_report_append(&prose, analysis->report, NULL);
    plan_summaries_append(&prose, plans);
    return reply_prose(request, HTTP_OK, &prose);
}

const Route history_routes[] = {
    {"GET", "/v1/jobs", get_jobs, 0, "sort " PAGE_PARAMETERS},
    {"GET", "/v1/jobs/{job}", get_job},
    {"GET", "/v1/jobs/{job}/history", get_history, 0, "label " PAGE_PARAMETERS},
    {"GET", "/v1/jobs/{job}/advice", get_job_advice, ROUTE_HEAVY_READ, "format"},
    {0},
};
