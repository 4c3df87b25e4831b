#include "api/http/reply_report.h"
#include "api/http/routes.h"
#include "api/render/history.h"
#include "api/render/ranking.h"
#include "api/render/report.h"
#include "service/cures/cures.h"
#include "service/fleet/retention.h"
#include "service/history/totals.h"
#include "service/keys/culprit.h"
#include "service/runs/upload.h"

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
    const Service *service = request_service(request);
    g_autoptr(Analysis) analysis = runs_load(service, request_path(request, "id"), error);
    return analysis && cures_explain_report(service, analysis->report, error) ? g_steal_pointer(&analysis) : NULL;
}

static bool is_form(const Request *request)
{
    const char *type = request_header(request, "Content-Type");
    return type && g_str_has_prefix(type, "multipart/form-data");
}

static const Gate *gate_run(const Service *service, const Report *report, const GateRules *rules, GError **error)
{
    const Gate *gate = gate_stored_run(service, report, rules, error);
    if (gate)
        retention_note_baseline(service, report->job, rules->baseline);
    return gate;
}

/* Completes the report of a run that has just been stored. *gate is NULL unless there are rules. */
static bool judge_upload(const Service *service, Report *report, const GateRules *rules, const Gate **gate,
                         GError **error)
{
    *gate = NULL;
    if (cures_explain_report(service, report, error) && culprits_from_tables(service, report, error) &&
        (!rules->given ||
         ((*gate = gate_run(service, report, rules, error)) && gate_remember(service, *gate, true, error))))
        return true;
    g_prefix_error(error, "the run is stored as %s, but ", report->run->id);
    return false;
}

static int upload_status(const Upload *upload, bool has_passed)
{
    return !has_passed ? HTTP_CONFLICT : upload->has_new_run ? HTTP_CREATED : HTTP_OK;
}

static bool reply_only_run(Request *request, const Upload *upload, const GateRules *rules, int format, GError **error)
{
    Report *report = upload->only->report;
    const Gate *gate;
    if (!judge_upload(request_service(request), report, rules, &gate, error))
        return false;
    reply_header(request, "Location", "/v1/runs/%s", report->run->id);
    return reply_report(request, upload_status(upload, !gate || gate->status == GATE_PASSED), format, report, gate);
}

/* The runs are judged once all are stored, so that no baseline depends on the archive's order. */
static bool reply_several_runs(Request *request, const Upload *upload, const GateRules *rules, int format,
                               GError **error)
{
    const Service *service = request_service(request);
    g_autoptr(Ranking) ranking = ranking_new(format, false, true);
    bool has_passed = true;
    for (guint i = 0; i < upload->logs->len; i++) {
        const UploadedLog *log = &g_array_index(upload->logs, UploadedLog, i);
        if (!log->run_id) {
            ranking_add_unreadable(ranking, log->path, log->failure);
            has_passed &= !rules->given;
            continue;
        }
        g_autoptr(Analysis) analysis = runs_load(service, log->run_id, error);
        if (analysis)
            analysis->report->was_known = log->was_known;
        if (analysis && log->held_by)
            report_note_holder(analysis->report, log->held_by);
        const Gate *gate;
        if (!analysis || !judge_upload(service, analysis->report, rules, &gate, error))
            return false;
        has_passed &= !gate || gate->status == GATE_PASSED;
        if (!gate && format == OUTPUT_JUNIT)
            gate = gate_by_default(analysis->report);
        ranking_add(ranking, log->path, analysis->report, gate);
    }
    return reply_text(request, upload_status(upload, has_passed), format_media_type(format), ranking_render(ranking));
}

static bool post_run(Request *request, GError **error)
{
    GateRules rules;
    int format = read_gate_parameters(request, &rules, error);
    int if_held = format < 0 ? -1 : request_query_choice(request, "if_held", "move|keep", error);
    if (if_held < 0)
        return false;
    const Filing filing = {request_query(request, "job"), request_query_all(request, "label"),
                           .leaves_held_run = if_held == 1};
    g_autoptr(Upload) upload = upload_store(request_service(request), request_body(request), &filing, error);
    if (!upload) {
        if (is_form(request))
            g_prefix_error(error, "send the log itself, as curl --data-binary @FILE does, and not in a form: ");
        return false;
    }
    return (upload->only ? reply_only_run : reply_several_runs)(request, upload, &rules, format, error);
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
           totals_of_runs(request_service(request), &filter, &page.total, error) &&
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
    const Gate *gate = analysis ? gate_run(request_service(request), analysis->report, &rules, error) : NULL;
    /* A full disk must not keep the verdict from the caller. */
    if (gate && request_may_write(request))
        gate_remember(request_service(request), gate, false, NULL);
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
    retention_note_baseline(request_service(request), comparison->run.job, baseline);
    if (format == OUTPUT_JSON)
        return reply_json(request, HTTP_OK, run_comparison_json(comparison));
    Prose prose = prose_in(format);
    run_comparison_append(&prose, comparison);
    return reply_prose(request, HTTP_OK, &prose);
}

const Route run_routes[] = {
    {"POST", "/v1/runs", post_run, ROUTE_WRITES | ROUTE_HEAVY, "job label* if_held " GATE_PARAMETERS},
    {"GET", "/v1/runs", get_runs, 0, "job label " PAGE_PARAMETERS},
    {"GET", "/v1/runs/{id}", get_run},
    {"DELETE", "/v1/runs/{id}", delete_run, ROUTE_WRITES},
    {"GET", "/v1/runs/{id}/advice", get_advice, ROUTE_HEAVY_READ, "format"},
    {"GET", "/v1/runs/{id}/gate", get_gate, ROUTE_HEAVY_READ, GATE_PARAMETERS},
    {"GET", "/v1/runs/{id}/compare", get_comparison, ROUTE_HEAVY_READ, "baseline format"},
    {0},
};
