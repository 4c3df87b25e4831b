/* The web page. Its files hold no data, so they need no token: the page asks for one when the API does. */
#include "api/http/routes.h"
#include "base/embedded.h"
#include "base/error.h"

enum { HTTP_OK = 200 };

static const struct {
    const char *suffix, *content_type;
} file_kinds[] = {
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static bool get_page(Request *request, G_GNUC_UNUSED GError **error)
{
    return reply_embedded(request, "text/html; charset=utf-8", "api/web/index.html");
}

/* The name is looked up whole among the embedded files, so `..` leads nowhere. */
static bool reply_file(Request *request, const char *name, GError **error)
{
    g_autofree char *path = g_strconcat("api/web/", name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(file_kinds); i++)
        if (g_str_has_suffix(path, file_kinds[i].suffix) && embedded_find(path))
            return reply_embedded(request, file_kinds[i].content_type, path);
    return fail(error, ERROR_NOT_FOUND, "the page has no file \"%.200s\": load the page again", name);
}

static bool get_file(Request *request, GError **error)
{
    return reply_file(request, request_path(request, "file"), error);
}

static bool get_folder_file(Request *request, GError **error)
{
    g_autofree char *name = g_strconcat(request_path(request, "folder"), "/", request_path(request, "file"), NULL);
    return reply_file(request, name, error);
}

/* So that a client can try a token, and offer only what it may do. */
static bool get_access(Request *request, G_GNUC_UNUSED GError **error)
{
    return reply_json(request, HTTP_OK, json_pack("{s:b}", "may_write", request_may_write(request)));
}

const Route page_routes[] = {
    {"GET", "/v1/access", get_access},
    {"GET", "/", get_page, ROUTE_PUBLIC},
    {"GET", "/web/{file}", get_file, ROUTE_PUBLIC},
    {"GET", "/web/{folder}/{file}", get_folder_file, ROUTE_PUBLIC},
    {0},
};
