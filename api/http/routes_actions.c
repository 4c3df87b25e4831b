/* What a job's owners do about its findings: set what cures them, or accept them. */
#include "api/http/routes.h"
#include "api/render/job_settings.h"
#include "service/fleet/retention.h"
#include "service/history/accept.h"

enum { HTTP_OK = 200 };

static bool get_settings(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const JobSettings *file = job_settings_stored(request_service(request), request_path(request, "job"), arena, error);
    if (!file)
        return false;
    retention_note_baseline(request_service(request), request_path(request, "job"), "previous"); /* the same runs */
    return reply_text(request, HTTP_OK, TEXT_PLAIN, job_settings_text(file));
}

static bool reply_acceptances(Request *request, const Acceptances *list)
{
    json_t *entries = json_array();
    for (uint32_t i = 0; i < list->count; i++)
        json_array_append_new(entries, accept_show(&list->items[i]));
    return reply_json(request, HTTP_OK, json_pack("{s:o}", "accepted", entries));
}

static bool get_acceptances(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Acceptances *list = accept_list(request_service(request), request_path(request, "job"), arena, error);
    return list && reply_acceptances(request, list);
}

static bool put_acceptances(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Acceptances *list =
        accept_replace(request_service(request), request_path(request, "job"), request_body(request), arena, error);
    return list && reply_acceptances(request, list);
}

static bool put_acceptance(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Acceptance *acceptance = accept_finding(request_service(request), request_path(request, "job"),
                                                  request_path(request, "id"), request_body(request), arena, error);
    return acceptance && reply_json(request, HTTP_OK, accept_show(acceptance));
}

static bool delete_acceptance(Request *request, GError **error)
{
    return accept_withdraw(request_service(request), request_path(request, "job"), request_path(request, "id"),
                           error) &&
           reply_empty(request);
}

const Route action_routes[] = {
    {"GET", "/v1/jobs/{job}/settings", get_settings, ROUTE_HEAVY_READ},
    {"GET", "/v1/jobs/{job}/accepted", get_acceptances},
    {"PUT", "/v1/jobs/{job}/accepted", put_acceptances, ROUTE_WRITES},
    {"PUT", "/v1/jobs/{job}/accepted/{id}", put_acceptance, ROUTE_WRITES},
    {"DELETE", "/v1/jobs/{job}/accepted/{id}", delete_acceptance, ROUTE_WRITES},
    {0},
};
