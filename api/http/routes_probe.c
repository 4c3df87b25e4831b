#include "api/http/routes.h"
#include "service/code/probe.h"
#include "service/runs/finding.h"

static bool get_probe(Request *request, GError **error)
{
    int as_sql = request_query_choice(request, "lang", "pyspark|sql", error);
    if (as_sql < 0)
        return false;
    FindingScope scope = {request_query(request, "job"), request_query(request, "run"), .needs_only_tables = true};
    g_autoptr(Analysis) analysis = finding_load(request_service(request), request_path(request, "id"), scope, error);
    if (!analysis)
        return false;
    GString *code =
        probe_code(analysis->finding, as_sql ? LANGUAGE_SQL : LANGUAGE_PYSPARK, request_base_url(request), error);
    return code && reply_text(request, 200, TEXT_PLAIN, code);
}

const Route probe_routes[] = {
    {"GET", "/v1/findings/{id}/probe", get_probe, ROUTE_HEAVY_READ, "lang job run"},
    {0},
};
