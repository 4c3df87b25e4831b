#include "api/http/reply_report.h"
#include "api/http/routes.h"
#include "api/render/history.h"
#include "api/render/report.h"
#include "service/keys/culprit.h"

#define GATE_PARAMETERS "fail_on max_ratio baseline format"

enum { HTTP_OK = 200, HTTP_CREATED = 201, HTTP_CONFLICT = 409 };

/* Returns the format, or -1. */
static int read_gate_parameters(Request *request, GateRules *rules, GError **error)
{
    if (!gate_rules_parse(request_query(request, "fail_on"), request_query(request, "max_ratio"),
                          request_query(request, "baseline"), rules, error))
        return -1;
    return request_query_choice(request, "format", REPORT_FORMATS, error);
}

static Analysis *load_run(Request *request, GError **error)
{
    return runs_load(request_service(request), request_path(request, "id"), error);
}

static bool is_form(const Request *request)
{
    const char *type = request_header(request, "Content-Type");
    return type && g_str_has_prefix(type, "multipart/form-data");
}

static bool post_run(Request *request, GError **error)
{
    const Service *service = request_service(request);
    GateRules rules;
    int format = read_gate_parameters(request, &rules, error);
    if (format < 0)
        return false;
    bool is_new;
    const Filing filing = {request_query(request, "job"), request_query_all(request, "label")};
    g_autoptr(Analysis) analysis = runs_store(service, request_body(request), &filing, &is_new, error);
    if (!analysis) {
        if (is_form(request))
            g_prefix_error(error, "send the log itself, as curl --data-binary @FILE does, and not in a form: ");
        return false;
    }
    const Gate *gate = NULL;
    if (!culprits_from_tables(service, analysis->report, error) ||
        (rules.given && !(gate = gate_stored_run(service, analysis->report, &rules, error)))) {
        g_prefix_error(error, "the run is stored as %s, but ", analysis->run->id);
        return false;
    }
    int status = gate && gate->status != GATE_PASSED ? HTTP_CONFLICT : is_new ? HTTP_CREATED : HTTP_OK;
    reply_header(request, "Location", "/v1/runs/%s", analysis->run->id);
    return reply_report(request, status, format, analysis->report, gate);
}

static bool get_runs(Request *request, GError **error)
{
    Page page;
    if (!request_page(request, &page, error))
        return false;
    const RunFilter filter = {request_query(request, "job"), request_query(request, "label"), page.offset, page.fetch};
    g_autoptr(Arena) arena = arena_new();
    RunList runs;
    return runs_list(request_service(request), &filter, arena, &runs, error) &&
           reply_page(request, &page, "runs", run_list_json(&runs));
}

static bool get_run(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const RunSummary *run = runs_summary(request_service(request), request_path(request, "id"), arena, error);
    return run && reply_json(request, HTTP_OK, run_summary_json(run));
}

static bool delete_run(Request *request, GError **error)
{
    return runs_delete(request_service(request), request_path(request, "id"), error) && reply_empty(request);
}

static bool get_stages(Request *request, GError **error)
{
    int format = request_query_choice(request, "format", PROSE_FORMATS, error);
    g_autoptr(Analysis) analysis = format < 0 ? NULL : load_run(request, error);
    if (!analysis)
        return false;
    Prose prose = prose_in(format);
    stages_append(prose.out, analysis->run, format);
    return format == OUTPUT_JSON ? reply_text(request, HTTP_OK, "application/json", prose.out)
                                 : reply_prose(request, HTTP_OK, &prose);
}

static bool get_advice(Request *request, GError **error)
{
    int format = request_query_choice(request, "format", REPORT_FORMATS, error);
    g_autoptr(Analysis) analysis = format < 0 ? NULL : load_run(request, error);
    return analysis && culprits_from_tables(request_service(request), analysis->report, error) &&
           reply_report(request, HTTP_OK, format, analysis->report, NULL);
}

static bool get_gate(Request *request, GError **error)
{
    GateRules rules;
    int format = read_gate_parameters(request, &rules, error);
    g_autoptr(Analysis) analysis = format < 0 ? NULL : load_run(request, error);
    const Gate *gate = analysis ? gate_stored_run(request_service(request), analysis->report, &rules, error) : NULL;
    return gate && reply_gate(request, gate->status == GATE_PASSED ? HTTP_OK : HTTP_CONFLICT, format, gate);
}

static bool get_comparison(Request *request, GError **error)
{
    int format = request_query_choice(request, "format", PROSE_FORMATS, error);
    if (format < 0)
        return false;
    const char *baseline = request_query(request, "baseline");
    g_autoptr(RunComparison) comparison = compare_stored_runs(request_service(request), request_path(request, "id"),
                                                              baseline ? baseline : "previous", error);
    if (!comparison)
        return false;
    if (format == OUTPUT_JSON)
        return reply_json(request, HTTP_OK, run_comparison_json(comparison));
    Prose prose = prose_in(format);
    run_comparison_append(&prose, comparison);
    return reply_prose(request, HTTP_OK, &prose);
}

const Route run_routes[] = {
    {"POST", "/v1/runs", post_run, ROUTE_WRITES | ROUTE_HEAVY, "job label* " GATE_PARAMETERS},
    {"GET", "/v1/runs", get_runs, 0, "job label " PAGE_PARAMETERS},
    {"GET", "/v1/runs/{id}", get_run},
    {"DELETE", "/v1/runs/{id}", delete_run, ROUTE_WRITES},
    {"GET", "/v1/runs/{id}/stages", get_stages, 0, "format"},
    {"GET", "/v1/runs/{id}/advice", get_advice, 0, "format"},
    {"GET", "/v1/runs/{id}/gate", get_gate, 0, GATE_PARAMETERS},
    {"GET", "/v1/runs/{id}/compare", get_comparison, 0, "baseline format"},
    {0},
};
