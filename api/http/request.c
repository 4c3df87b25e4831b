/* What a handler reads of a request: its path, query, headers and body. */
#include <inttypes.h>

#include "api/choice.h"
#include "api/http/internal.h"

enum { MAX_PARAMETERS = 200, MAX_PARAMETER_BYTES = 4096, DEFAULT_PAGE_ITEMS = 100, MAX_PAGE_ITEMS = 1000 };

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:[]"
#define PREFIX_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_~/"

Request *request_new(const ServerConfig *config, struct MHD_Connection *connection, const char *method,
                     const char *target)
{
    Arena *arena = arena_new();
    Request *request = arena_array(arena, Request, 1);
    *request = (Request){
        .config = config,
        .service = *config->service,
        .connection = connection,
        .arena = arena,
        .method = arena_strdup(arena, method),
        .target = arena_strdup(arena, target),
        .path_parts = g_array_new(FALSE, FALSE, sizeof(Pair)),
        .query = g_array_new(FALSE, FALSE, sizeof(Pair)),
        .form_fields = g_ptr_array_new_with_free_func((GDestroyNotify)source_free),
        .reply_headers = g_array_new(FALSE, FALSE, sizeof(Pair)),
    };
    request->service.limits.is_abandoned = &request->is_abandoned;
    return request;
}

void request_free(Request *request)
{
    g_array_unref(request->path_parts);
    g_array_unref(request->query);
    g_array_unref(request->reply_headers);
    g_ptr_array_unref(request->form_fields);
    source_free(request->body);
    source_free(request->reply_spool);
    if (request->reply)
        g_string_free(request->reply, TRUE);
    arena_free(request->arena);
}

const Service *request_service(const Request *request)
{
    return &request->service;
}

static const char *find_value(const GArray *pairs, const char *name)
{
    for (guint i = 0; i < pairs->len; i++)
        if (g_str_equal(g_array_index(pairs, Pair, i).name, name))
            return g_array_index(pairs, Pair, i).value;
    return NULL;
}

const char *request_path(const Request *request, const char *name)
{
    return find_value(request->path_parts, name);
}

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_origin(Request *request)
{
    const char *host = request_header(request, "Host");
    if (!host || !*host || host[strspn(host, HOST_CHARACTERS)])
        return request->config->url;
    bool tls = request->config->tls_cert || g_strcmp0(request_header(request, "X-Forwarded-Proto"), "https") == 0;
    return arena_printf(request->arena, "%s://%s", tls ? "https" : "http", host);
}

const char *request_base_url(Request *request)
{
    const char *prefix = request_header(request, "X-Forwarded-Prefix");
    if (!prefix || *prefix != '/' || prefix[strspn(prefix, PREFIX_CHARACTERS)])
        return request_origin(request);
    int length = (int)strlen(prefix) - g_str_has_suffix(prefix, "/");
    return arena_printf(request->arena, "%s%.*s", request_origin(request), length, prefix);
}

const char *request_decode(Request *request, const char *encoded, GError **error)
{
    g_autofree char *text = g_uri_unescape_string(encoded, NULL);
    if (!text || !g_utf8_validate(text, -1, NULL))
        return fail_null(error, ERROR_USAGE, "\"%.100s\" in the address is not percent-encoded UTF-8 text", encoded);
    if (strlen(text) > MAX_PARAMETER_BYTES)
        return fail_null(error, ERROR_USAGE, "\"%.40s...\" in the address is longer than %d bytes", encoded,
                         MAX_PARAMETER_BYTES);
    return arena_strdup(request->arena, text);
}

static enum MHD_Result collect_pair(void *pairs, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    Pair pair = {name, value ? value : ""};
    if (*pair.name || *pair.value)
        g_array_append_val(pairs, pair);
    return MHD_YES;
}

static bool add_parameter(Request *request, char **allowed, Pair pair, GError **error)
{
    g_autofree char *repeatable = g_strconcat(pair.name, "*", NULL);
    bool may_repeat = g_strv_contains((const char *const *)allowed, repeatable);
    if (strchr(pair.name, '*') || (!may_repeat && !g_strv_contains((const char *const *)allowed, pair.name))) {
        g_autofree char *listed = g_strjoinv(", ", allowed);
        g_autoptr(GString) names = g_string_new(*listed ? listed : "none");
        g_string_replace(names, "*", "", 0);
        return fail(error, ERROR_USAGE, "unknown parameter \"%.100s\"; this route takes: %s", pair.name, names->str);
    }
    if (!*pair.value)
        return fail(error, ERROR_USAGE, "the parameter %s is empty; give it a value or leave it out", pair.name);
    if (!may_repeat && request_query(request, pair.name))
        return fail(error, ERROR_USAGE, "the parameter %s is given twice", pair.name);
    g_array_append_val(request->query, pair);
    return true;
}

bool request_read_query(Request *request, GError **error)
{
    g_autoptr(GArray) sent = g_array_new(FALSE, FALSE, sizeof(Pair));
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, collect_pair, sent);
    if (sent->len > MAX_PARAMETERS)
        return fail(error, ERROR_USAGE, "the query has more than %d parameters", MAX_PARAMETERS);
    g_auto(GStrv) allowed = g_strsplit(request->route->parameters ? request->route->parameters : "", " ", -1);
    for (guint i = 0; i < sent->len; i++) {
        Pair pair = g_array_index(sent, Pair, i);
        pair.name = request_decode(request, pair.name, error);
        pair.value = pair.name ? request_decode(request, pair.value, error) : NULL;
        if (!pair.value || !add_parameter(request, allowed, pair, error))
            return false;
    }
    return true;
}

const char *request_query(const Request *request, const char *name)
{
    return find_value(request->query, name);
}

const char *const *request_query_all(Request *request, const char *name)
{
    const char **values = arena_array(request->arena, const char *, request->query->len + 1);
    size_t count = 0;
    for (guint i = 0; i < request->query->len; i++)
        if (g_str_equal(g_array_index(request->query, Pair, i).name, name))
            values[count++] = g_array_index(request->query, Pair, i).value;
    return values;
}

bool request_query_int(const Request *request, const char *name, int64_t min, int64_t max, int64_t *value,
                       GError **error)
{
    const char *text = request_query(request, name);
    if (!text)
        return true;
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, min, max, &number, NULL))
        return fail(error, ERROR_USAGE, "%s is \"%.100s\"; it must be a whole number from %" PRId64 " to %" PRId64,
                    name, text, min, max);
    *value = number;
    return true;
}

int request_query_choice(const Request *request, const char *name, const char *choices, GError **error)
{
    return choice_parse(name, request_query(request, name), choices, error);
}

bool request_page(const Request *request, Page *page, GError **error)
{
    *page = (Page){.limit = DEFAULT_PAGE_ITEMS};
    bool is_valid = request_query_int(request, "limit", 1, MAX_PAGE_ITEMS, &page->limit, error) &&
                    request_query_int(request, "offset", 0, INT32_MAX, &page->offset, error);
    page->fetch = page->limit + 1;
    return is_valid;
}

Source *request_body(Request *request)
{
    return request->body;
}
