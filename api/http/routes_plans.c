#include "api/http/routes.h"
#include "api/render/catalog.h"
#include "api/render/plan.h"
#include "service/code/code.h"
#include "service/history/totals.h"
#include "service/plans/planner/planner.h"

static StoredPlan *load_plan(Request *request, GError **error)
{
    int64_t version = 0;
    if (!request_query_int(request, "version", 1, INT64_MAX, &version, error))
        return NULL;
    return plans_load(request_service(request), request_path(request, "name"), version, error);
}

static bool reply_taken_text(Request *request, const char *content_type, char *text)
{
    g_autofree char *owned = text;
    return owned && reply_text(request, 200, content_type, g_string_new(owned));
}

static bool put_plan(Request *request, GError **error)
{
    g_autoptr(json_t) spec = planner_read_spec_json(request_body(request), error);
    FindingScope scope = {request_query(request, "job"), request_query(request, "run")};
    bool is_new = false;
    g_autoptr(StoredPlan) stored =
        spec ? plans_put(request_service(request), request_path(request, "name"), spec, scope, &is_new, error) : NULL;
    return stored && reply_json(request, is_new ? 201 : 200, render_stored_plan_json(stored));
}

static bool get_plan(Request *request, GError **error)
{
    int as_text = request_query_choice(request, "format", "json|text", error);
    g_autoptr(StoredPlan) stored = as_text < 0 ? NULL : load_plan(request, error);
    if (!stored)
        return false;
    return as_text ? reply_taken_text(request, TEXT_PLAIN, render_plan_text(stored->plan))
                   : reply_json(request, 200, render_stored_plan_json(stored));
}

static bool delete_plan(Request *request, GError **error)
{
    return plans_delete(request_service(request), request_path(request, "name"), error) && reply_empty(request);
}

static bool reply_summaries(Request *request, const char *name, const char *list_name, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Page page;
    PlanSummaries plans;
    return request_page(request, &page, error) &&
           plans_list(request_service(request), name, page.offset, page.fetch, arena, &plans, error) &&
           totals_of_list(request_service(request), LIST_PLANS, name, &page.total, error) &&
           reply_page(request, &page, list_name, render_plan_summaries_json(plans));
}

static bool list_plans(Request *request, GError **error)
{
    return reply_summaries(request, NULL, "plans", error);
}

static bool get_history(Request *request, GError **error)
{
    return reply_summaries(request, request_path(request, "name"), "versions", error);
}

static char *salts_url(Request *request)
{
    const char *given = request_query(request, "salts_url");
    if (given)
        return g_strdup(given);
    g_autofree char *name = g_uri_escape_string(request_path(request, "name"), NULL, false);
    return g_strdup_printf("%s/v1/plans/%s/salts", request_base_url(request), name);
}

static bool get_code(Request *request, GError **error)
{
    int language = request_query_choice(request, "lang", "pyspark|scala|sql", error);
    int embedded = language < 0 ? -1 : request_query_choice(request, "salts", "live|embedded", error);
    int helpers = embedded < 0 ? -1 : request_query_choice(request, "helpers", HELPERS_CHOICES, error);
    g_autoptr(StoredPlan) stored = helpers < 0 ? NULL : load_plan(request, error);
    g_autofree char *url = embedded ? NULL : salts_url(request);
    return stored && reply_taken_text(request, TEXT_PLAIN,
                                      code_generate(stored->plan, (CodeOptions){language, url, helpers}, error));
}

static bool get_salts(Request *request, GError **error)
{
    int as_csv = request_query_choice(request, "format", "json|csv", error);
    g_autoptr(StoredPlan) stored = as_csv < 0 ? NULL : load_plan(request, error);
    if (!stored)
        return false;
    if (as_csv)
        return reply_taken_text(request, "text/csv; charset=utf-8", render_salts_csv(stored->plan));
    return reply_json(request, 200, render_with_age(render_salts_json(stored->plan), stored->summary.age));
}

const Route plan_routes[] = {
    {"GET", "/v1/plans", list_plans, 0, PAGE_PARAMETERS},
    {"PUT", "/v1/plans/{name}", put_plan, ROUTE_WRITES, "job run"},
    {"GET", "/v1/plans/{name}", get_plan, 0, "version format"},
    {"DELETE", "/v1/plans/{name}", delete_plan, ROUTE_WRITES, ""},
    {"GET", "/v1/plans/{name}/history", get_history, 0, PAGE_PARAMETERS},
    {"GET", "/v1/plans/{name}/code", get_code, 0, "helpers lang salts salts_url version"},
    {"GET", "/v1/plans/{name}/salts", get_salts, 0, "format version"},
    {0},
};
