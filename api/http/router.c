/* Finds a request's route. A path is split before it is decoded, so a name may hold a slash as %2F. */
#include "api/http/internal.h"

static const Route *const tables[] = {operations_routes, run_routes,     stage_routes, action_routes,
                                      history_routes,    hot_key_routes, plan_routes,  validation_routes,
                                      probe_routes,      source_routes,  cure_routes,  page_routes};

/* Adds what stands at each {name}, still encoded, to the request's path parts. */
static bool match_path(Request *request, const char *pattern)
{
    g_array_set_size(request->path_parts, 0);
    const char *path = request->target;
    while (*pattern) {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        size_t name_length = strcspn(++pattern, "}"), length = strcspn(path, "/");
        if (!length)
            return false;
        Pair part = {arena_strndup(request->arena, pattern, name_length), arena_strndup(request->arena, path, length)};
        g_array_append_val(request->path_parts, part);
        pattern += name_length + 1;
        path += length;
    }
    return !*path || g_str_equal(path, "/");
}

void router_find(Request *request)
{
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && !request->route; i++)
        for (const Route *route = tables[i]; route->path && !request->route; route++)
            if (g_str_equal(route->method, method) && match_path(request, route->path))
                request->route = route;
}

bool router_refuse(Request *request)
{
    g_autoptr(GString) methods = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Route *route = tables[i]; route->path; route++)
            if (match_path(request, route->path))
                g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", route->method);
    if (!methods->len)
        return reply_problem(request, MHD_HTTP_NOT_FOUND, "there is nothing at %.200s; /openapi.yaml lists the routes",
                             request->target);
    reply_problem(request, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s takes %s, not %.20s", request->target, methods->str,
                  request->method);
    reply_header(request, "Allow", "%s", methods->str);
    return false;
}
