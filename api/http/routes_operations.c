/* Routes for those who run the service. */
#include "api/http/internal.h"
#include "service/fleet/upkeep.h"

static bool get_health(Request *request, G_GNUC_UNUSED GError **error)
{
    return reply_json(request, 200, json_pack("{s:s, s:s}", "status", "ok", "version", UNSKEW_VERSION));
}

static void print_gauge(GString *text, const char *name, const char *help, double value)
{
    metrics_print_heading(text, name, "gauge", help);
    metrics_print_sample(text, name, NULL, NULL, value);
}

static void print_jobs(GString *text, const Overview *overview)
{
    print_gauge(text, "unskew_runs", "Runs stored.", overview->run_count);
    print_gauge(text, "unskew_jobs", "Jobs with a stored run.", overview->job_count);
    const char *name = "unskew_job_lost_seconds";
    metrics_print_heading(text, name, "gauge", "Time that a run of the job now loses to skew.");
    for (size_t i = 0; i < overview->jobs.count; i++)
        metrics_print_sample(text, name, "spark_job", overview->jobs.items[i].name,
                             overview->jobs.items[i].lost_ms / 1e3);
}

static void print_tables(GString *text, const Snapshots *tables)
{
    const char *name = "unskew_hot_key_table_age_seconds";
    metrics_print_heading(text, name, "gauge", "Time since the table's newest counts.");
    int64_t stale = 0;
    for (size_t i = 0; i < tables->count; i++) {
        metrics_print_sample(text, name, "table", tables->items[i].table, tables->items[i].age.age_ms / 1e3);
        stale += tables->items[i].age.stale;
    }
    print_gauge(text, "unskew_stale_hot_key_tables", "Hot-key tables older than --stale-after-hours.", stale);
}

static void print_plans(GString *text, const PlanSummaries *plans)
{
    int64_t stale = 0, to_redeploy = 0;
    for (size_t i = 0; i < plans->count; i++) {
        stale += plans->items[i].age.stale;
        to_redeploy += plans->items[i].needs_redeploy;
    }
    print_gauge(text, "unskew_plans", "Plans stored.", plans->count);
    print_gauge(text, "unskew_stale_plans", "Plans that rest on stale counts.", stale);
    print_gauge(text, "unskew_plans_needing_redeploy", "Plans that another strategy would now improve.", to_redeploy);
}

/* A failing database is when the request counts matter most, so they are served regardless. */
static bool get_metrics(Request *request, G_GNUC_UNUSED GError **error)
{
    GString *text = g_string_new(NULL);
    metrics_print_requests(request->config->metrics, text);
    sources_print_metrics(request, text);
    Overview overview;
    bool is_readable = upkeep_overview(request_service(request), request->arena, &overview, NULL);
    print_gauge(text, "unskew_database_readable", "Whether the database could be read just now.", is_readable);
    if (is_readable) {
        print_jobs(text, &overview);
        print_tables(text, &overview.tables);
        print_plans(text, &overview.plans);
    }
    return reply_text(request, 200, "text/plain; version=0.0.4; charset=utf-8", text);
}

static bool get_openapi(Request *request, G_GNUC_UNUSED GError **error)
{
    return reply_embedded(request, "application/yaml", "openapi.yaml");
}

const Route operations_routes[] = {
    {"GET", "/healthz", get_health, ROUTE_PUBLIC},
    {"GET", "/metrics", get_metrics},
    {"GET", "/openapi.yaml", get_openapi, ROUTE_PUBLIC},
    {0},
};
