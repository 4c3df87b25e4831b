#include "api/http/routes.h"
#include "api/render/verdict.h"
#include "service/code/validation_code.h"
#include "service/history/totals.h"
#include "service/kernel/validate.h"
#include "service/plans/plans.h"

static bool post_validation(Request *request, GError **error)
{
    SampleSources samples = {.names = {"the left sample", "the right sample"}};
    int as_text = request_query_choice(request, "format", "json|text", error);
    if (as_text < 0 || !request_form(request, (const char *[]){"left", "right", NULL}, samples.sources, error))
        return false;
    g_autoptr(Verdict) verdict =
        validate_stored_plan(request_service(request), request_path(request, "name"), &samples, error);
    if (!verdict)
        return false;
    return as_text ? reply_text(request, 200, TEXT_PLAIN, render_verdict_text(verdict))
                   : reply_json(request, 200, verdict_to_json(verdict, VERDICT_FULL));
}

static bool get_validations(Request *request, GError **error)
{
    Page page;
    if (!request_page(request, &page, error) ||
        !totals_of_list(request_service(request), LIST_VALIDATIONS, request_path(request, "name"), &page.total, error))
        return false;
    json_t *verdicts =
        validate_list_verdicts(request_service(request), request_path(request, "name"), page.offset, page.fetch, error);
    return verdicts && reply_page(request, &page, "validations", verdicts);
}

static StoredPlan *load_plan(const Request *request, GError **error)
{
    return plans_load(request_service(request), request_path(request, "name"), 0, error);
}

static bool get_sampler(Request *request, GError **error)
{
    g_autoptr(StoredPlan) stored = load_plan(request, error);
    return stored && reply_text(request, 200, TEXT_PLAIN, validation_code_sampler(stored->plan->spec));
}

static bool get_check(Request *request, GError **error)
{
    g_autoptr(StoredPlan) stored = load_plan(request, error);
    GString *code = stored ? validation_code_check(stored->plan, error) : NULL;
    return code && reply_text(request, 200, TEXT_PLAIN, code);
}

const Route validation_routes[] = {
    {"POST", "/v1/plans/{name}/validations", post_validation, ROUTE_WRITES | ROUTE_HEAVY | ROUTE_COMPUTES, "format"},
    {"GET", "/v1/plans/{name}/validations", get_validations, 0, PAGE_PARAMETERS},
    {"GET", "/v1/plans/{name}/sampler", get_sampler},
    {"GET", "/v1/plans/{name}/check", get_check},
    {0},
};
