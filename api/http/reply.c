/* Replies: building them, and putting them on the wire. */
#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/http/internal.h"
#include "api/json_text.h"
#include "base/embedded.h"
#include "base/spool.h"

enum { RETRY_SECONDS = 5, SPOOL_BLOCK_BYTES = 256 * KIB };

static const Pair standing_headers[] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

void reply_header(Request *request, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Pair header = {name, arena_strdup(request->arena, g_strdelimit(value, "\r\n", ' '))};
    g_array_append_val(request->reply_headers, header);
}

bool reply_text(Request *request, int status, const char *content_type, GString *text)
{
    if (request->reply)
        g_string_free(request->reply, TRUE);
    g_clear_pointer(&request->reply_spool, source_free);
    request->status = status;
    request->reply = text;
    if (content_type)
        reply_header(request, "Content-Type", "%s", content_type);
    return true;
}

bool reply_spool(Request *request, int status, const char *content_type, Source *spool)
{
    reply_text(request, status, content_type, g_string_new(NULL));
    request->reply_spool = spool;
    return true;
}

int64_t reply_length(const Request *request)
{
    return request->reply_spool ? spool_length(request->reply_spool) : (int64_t)request->reply->len;
}

static void reply_document(Request *request, int status, const char *content_type, json_t *value)
{
    reply_text(request, status, content_type, json_text(value, false));
    json_decref(value);
}

bool reply_json(Request *request, int status, json_t *value)
{
    if (value)
        reply_document(request, status, "application/json", value);
    else
        reply_problem(request, MHD_HTTP_INTERNAL_SERVER_ERROR, "the reply could not be written as JSON");
    return true;
}

bool reply_embedded(Request *request, const char *content_type, const char *path)
{
    const EmbeddedFile *file = embedded_find(path);
    g_assert(file);
    return reply_text(request, MHD_HTTP_OK, content_type, g_string_new_len(file->text, file->length));
}

bool reply_empty(Request *request)
{
    return reply_text(request, MHD_HTTP_NO_CONTENT, NULL, g_string_new(NULL));
}

static json_t *page_path(const Request *request, int64_t offset)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_string_append_uri_escaped(path, request->target, "/%", FALSE);
    g_string_append_c(path, '?');
    for (guint i = 0; i < request->query->len; i++) {
        const Pair *pair = &g_array_index(request->query, Pair, i);
        if (g_str_equal(pair->name, "offset"))
            continue;
        g_string_append_printf(path, "%s=", pair->name);
        g_string_append_uri_escaped(path, pair->value, NULL, FALSE);
        g_string_append_c(path, '&');
    }
    g_string_append_printf(path, "offset=%" PRId64, offset);
    return json_string(path->str);
}

void page_add_links(const Request *request, const Page *page, int64_t shown, bool has_more, json_t *reply)
{
    int64_t previous = MAX(MIN(page->offset, page->total) - (shown && has_more ? shown : page->limit), 0);
    json_object_set_new(reply, "total", json_integer(page->total));
    json_object_set_new(reply, "previous", page->offset ? page_path(request, previous) : json_null());
    json_object_set_new(reply, "next", has_more ? page_path(request, page->offset + shown) : json_null());
}

bool reply_page(Request *request, const Page *page, const char *name, json_t *items)
{
    bool has_more = json_array_remove(items, page->limit) == 0;
    json_t *reply = json_pack("{s:o}", name, items);
    page_add_links(request, page, page->limit, has_more, reply);
    return reply_json(request, MHD_HTTP_OK, reply);
}

bool reply_problem(Request *request, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *detail = g_utf8_make_valid(text, -1);
    request->problem = arena_strdup(request->arena, detail);
    g_array_set_size(request->reply_headers, 0);
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        reply_header(request, "Retry-After", "%d", RETRY_SECONDS);
    reply_document(request, status, "application/problem+json",
                   json_pack("{s:s, s:s, s:i, s:s}", "type", "about:blank", "title", MHD_get_reason_phrase_for(status),
                             "status", status, "detail", detail));
    return false;
}

bool reply_error(Request *request, const GError *error)
{
    static const int statuses[] = {
        [ERROR_USAGE] = 400,     [ERROR_BAD_INPUT] = 422, [ERROR_NOT_FOUND] = 404, [ERROR_CONFLICT] = 409,
        [ERROR_TOO_LARGE] = 413, [ERROR_BUSY] = 503,      [ERROR_IO] = 500,        [ERROR_DISK_FULL] = 507,
        [ERROR_STORAGE] = 500,   [ERROR_INTERNAL] = 500,
    };
    ErrorCode code = error && error->domain == UNSKEW_ERROR ? error->code : ERROR_INTERNAL;
    return reply_problem(request, statuses[code], "%s", error ? error->message : "the request failed without a reason");
}

static const GArray *all_headers(Request *request)
{
    return g_array_append_vals(request->reply_headers, standing_headers, G_N_ELEMENTS(standing_headers));
}

static ssize_t read_spool(void *spool, uint64_t place, char *buffer, size_t capacity)
{
    ssize_t count = pread(((const Source *)spool)->fd, buffer, capacity, (off_t)place);
    return count > 0 ? count : MHD_CONTENT_READER_END_WITH_ERROR;
}

enum MHD_Result reply_send(Request *request)
{
    /* The request, and so its reply, lives until the library says that it is complete. */
    struct MHD_Response *response =
        request->reply_spool
            ? MHD_create_response_from_callback(reply_length(request), SPOOL_BLOCK_BYTES, read_spool,
                                                request->reply_spool, NULL)
            : MHD_create_response_from_buffer(request->reply->len, request->reply->str, MHD_RESPMEM_PERSISTENT);
    const GArray *headers = all_headers(request);
    for (guint i = 0; i < headers->len; i++)
        MHD_add_response_header(response, g_array_index(headers, Pair, i).name, g_array_index(headers, Pair, i).value);
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

/* libmicrohttpd cannot reply in mid-upload, and a client should not have to send gigabytes to learn that its first
 * bytes were wrong. A problem document fits the socket's empty buffer, so one write sends it. */
void reply_send_early(Request *request)
{
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %zu\r\n", request->status,
                    MHD_get_reason_phrase_for(request->status), request->reply->len);
    const GArray *headers = all_headers(request);
    for (guint i = 0; i < headers->len; i++)
        g_string_append_printf(message, "%s: %s\r\n", g_array_index(headers, Pair, i).name,
                               g_array_index(headers, Pair, i).value);
    g_string_append_printf(message, "\r\n%s", request->reply->str);

    struct MHD_Connection *connection = request->connection;
    if (request->config->tls_cert)
        gnutls_record_send(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
                           message->str, message->len);
    else
        send(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, message->str,
             message->len, MSG_NOSIGNAL);
}
