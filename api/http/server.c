/* libmicrohttpd calls on_request once with the headers, once for each chunk of the body, and once at its end; then
 * on_complete, however the request ended. All are on the connection's thread. A POST or PUT has its handler on a
 * second thread, and only that one touches the Request until it is joined. */
#include "api/http/server.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "api/http/body.h"
#include "api/http/internal.h"
#include "api/http/log.h"
#include "api/http/places.h"
#include "base/deadline.h"
#include "service/fleet/retention.h"

enum {
    CONNECTION_BYTES = 128 * 1024, /* holds the headers; a chunk of the body is up to half of it */
    SPARE_CONNECTIONS = 64,        /* accepted past the limit, to be told to retry */
    CLIENT_CHECK_MS = 100,         /* between looks at whether the client of a running handler is still there */
    LINGER_IDLE_SECONDS = 2,
    SLOW_BYTES_PER_SECOND = 32 * 1024,
    STATUS_CLIENT_LEFT = 499, /* for the log, as nginx has it */
};

/* Some clients put ChaCha20 first, which GnuTLS decrypts several times slower than AES-GCM, so the server chooses. */
#define TLS_PRIORITIES \
    "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1:%SERVER_PRECEDENCE:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CIPHER-ALL"

struct Server {
    const ServerConfig *config;
    const Limits *limits;
    struct MHD_Daemon *daemon;
    int listener;
    Places *places;
    atomic_int connections, requests, uploads;
    _Atomic int64_t place_wanted_until_us; /* set when an upload is turned away */
    atomic_bool is_draining, is_cut_off;
};

typedef struct {
    Server *server;
    Request *request;
    int64_t started_us, body_bytes;
    Body *body; /* NULL unless the handler has a thread that is yet to be joined */
    pthread_t handler_thread;
    bool holds_place, is_recorded;
    int64_t linger_until_us;  /* after an early reply, the body is read and dropped until then */
    int64_t waiting_since_us; /* for the client's next bytes */
    int64_t lag_us;           /* how far the client is behind SLOW_BYTES_PER_SECOND */
} Exchange;

static void set_timeout(const Exchange *exchange, int64_t seconds)
{
    MHD_set_connection_option(exchange->request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              (unsigned)MIN(seconds, INT32_MAX / 1000));
}

static int64_t idle_us(const Server *server)
{
    return MIN(server->limits->idle_seconds, INT32_MAX) * G_USEC_PER_SEC;
}

static json_t *printable(const char *text)
{
    g_autofree char *start = g_strndup(text, 300);
    g_autofree char *escaped = g_uri_escape_string(start, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "%", FALSE);
    return json_string(escaped);
}

/* The log has no query, header or body, and no refusal's detail, which may quote the input. */
static void record(Exchange *exchange, int status)
{
    if (exchange->is_recorded)
        return;
    exchange->is_recorded = true;
    const Request *request = exchange->request;
    int64_t duration_us = g_get_monotonic_time() - exchange->started_us;
    metrics_count_request(request->config->metrics, request->route, status, duration_us / 1e6, exchange->body_bytes);

    char client[NI_MAXHOST] = "";
    const struct sockaddr *address =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    socklen_t length = address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    getnameinfo(address, length, client, sizeof client, NULL, 0, NI_NUMERICHOST);
    json_int_t reply_bytes = status == request->status ? reply_length(request) : 0;
    log_event("request", json_pack("{s:s, s:o, s:o, s:i, s:f, s:I, s:I, s:s*}", "client", client, "method",
                                   printable(request->method), "path", printable(request->target), "status", status,
                                   "duration_ms", duration_us / 1e3, "bytes_in", (json_int_t)exchange->body_bytes,
                                   "bytes_out", reply_bytes, "error", status >= 500 ? request->problem : NULL));
}

static void release_place(Exchange *exchange)
{
    if (exchange->holds_place)
        places_release(exchange->server->places, exchange->request->route);
    exchange->holds_place = false;
}

static void *run_handler(void *data)
{
    Exchange *exchange = data;
    Request *request = exchange->request;
    g_autoptr(GError) error = NULL;
    if (!request->route->handler(request, &error) || !request->status)
        reply_error(request, error);
    else if (g_str_equal(request->method, "DELETE"))
        retention_erase_deleted(request_service(request));
    release_place(exchange);
    if (exchange->body)
        body_stop_reading(exchange->body);
    return NULL;
}

static bool start_handler(Exchange *exchange)
{
    Server *server = exchange->server;
    exchange->waiting_since_us = g_get_monotonic_time();
    exchange->body = body_new();
    exchange->request->body = body_source(exchange->body);
    /* Half of the connections stay free for reads, however many uploads stall. */
    bool has_room = server->uploads++ < MAX(server->limits->connections / 2, 1);
    if (has_room && pthread_create(&exchange->handler_thread, NULL, run_handler, exchange) == 0)
        return true;
    server->uploads--;
    exchange->body = NULL;
    release_place(exchange);
    return reply_problem(exchange->request, MHD_HTTP_TOO_MANY_REQUESTS,
                         "too many uploads are under way; retry, or raise --max-connections");
}

static bool has_client_left(const Exchange *exchange)
{
    int fd = MHD_get_connection_info(exchange->request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return poll(&(struct pollfd){fd, POLLRDHUP}, 1, 0) > 0;
}

/* A log that has arrived whole is stored even if its client does not wait for the report. */
static void wait_for_handler(Exchange *exchange)
{
    Request *request = exchange->request;
    for (;;) {
        struct timespec deadline = deadline_after(CLIENT_CHECK_MS);
        if (pthread_timedjoin_np(exchange->handler_thread, NULL, &deadline) != ETIMEDOUT)
            return;
        if (exchange->server->is_cut_off || ((request->route->flags & ROUTE_COMPUTES) && has_client_left(exchange)))
            request->is_abandoned = true;
    }
}

/* Ends the body, with `failure` if it is not whole, and waits for the handler. */
static void join_handler(Exchange *exchange, GError *failure)
{
    body_end(exchange->body, failure);
    wait_for_handler(exchange);
    exchange->body = NULL;
    exchange->server->uploads--;
}

static uint64_t declared_bytes(const Request *request)
{
    const char *length = request_header(request, "Content-Length");
    return length ? g_ascii_strtoull(length, NULL, 10) : 0;
}

static bool read_request(Request *request, const Limits *limits, GError **error)
{
    for (guint i = 0; i < request->path_parts->len; i++) {
        Pair *part = &g_array_index(request->path_parts, Pair, i);
        part->value = request_decode(request, part->value, error);
        if (!part->value)
            return false;
    }
    if (declared_bytes(request) > (uint64_t)limits->body_bytes)
        return fail_limit(error, limits, body_bytes);
    return request_read_query(request, error);
}

/* Whether the request goes on to its handler; if not, it has its reply. */
static bool admit(Exchange *exchange)
{
    Server *server = exchange->server;
    Request *request = exchange->request;
    router_find(request);
    bool is_crowded = server->connections > server->limits->connections && !g_str_equal(request->target, "/healthz");
    if (server->is_draining || is_crowded) {
        reply_problem(request, MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
                      is_crowded ? "too many connections are open; retry, or raise --max-connections"
                                 : "the service is stopping; retry when it is back");
        reply_header(request, "Connection", "close");
        return false;
    }
    if (!guard_admits(request))
        return false;
    if (!request->route)
        return router_refuse(request);
    g_autoptr(GError) error = NULL;
    if (!read_request(request, server->limits, &error))
        return reply_error(request, error);
    exchange->holds_place = places_take(server->places, request->route, &error);
    if (!exchange->holds_place)
        return reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS, "%s", error->message);
    bool takes_body = g_str_equal(request->method, "POST") || g_str_equal(request->method, "PUT");
    return !takes_body || start_handler(exchange);
}

static enum MHD_Result send_reply(Exchange *exchange)
{
    record(exchange, exchange->request->status);
    return reply_send(exchange->request);
}

/* Closing with bytes unread would reset the connection, and many clients read nothing until they have sent all. */
static void send_early_and_linger(Exchange *exchange)
{
    record(exchange, exchange->request->status);
    reply_send_early(exchange->request);
    exchange->linger_until_us = g_get_monotonic_time() + idle_us(exchange->server);
    set_timeout(exchange, LINGER_IDLE_SECONDS);
}

/* It is a courtesy, which ends when others need the connection or the service is stopping. */
static bool may_linger(const Exchange *exchange)
{
    Server *server = exchange->server;
    return g_get_monotonic_time() < exchange->linger_until_us && !server->is_draining &&
           server->connections <= server->limits->connections * 3 / 4;
}

static enum MHD_Result on_headers(Exchange *exchange)
{
    if (admit(exchange))
        return MHD_YES;
    const Request *request = exchange->request;
    if (request->status == MHD_HTTP_TOO_MANY_REQUESTS && !(request->route->flags & ROUTE_HEAVY_READ))
        exchange->server->place_wanted_until_us = g_get_monotonic_time() + idle_us(exchange->server);
    if (request_header(request, "Expect"))
        return send_reply(exchange);
    if (declared_bytes(request) || request_header(request, "Transfer-Encoding"))
        send_early_and_linger(exchange);
    return MHD_YES;
}

/* An upload may trickle for as long as nobody needs its place. One gives way for each that was turned away. */
static bool must_give_way(Exchange *exchange, size_t length)
{
    Server *server = exchange->server;
    int64_t now_us = g_get_monotonic_time();
    int64_t earned_us = (int64_t)length * G_USEC_PER_SEC / SLOW_BYTES_PER_SECOND;
    exchange->lag_us = MAX(exchange->lag_us + now_us - exchange->waiting_since_us - earned_us, 0);
    return exchange->lag_us > idle_us(server) && atomic_exchange(&server->place_wanted_until_us, 0) > now_us;
}

static void give_way(Exchange *exchange)
{
    join_handler(exchange, g_error_new_literal(UNSKEW_ERROR, ERROR_BUSY, "the upload was too slow"));
    if (!exchange->request->problem)
        return;
    reply_problem(exchange->request, MHD_HTTP_REQUEST_TIMEOUT,
                  "the upload came at under %d KiB a second while others waited; send it again, or raise "
                  "--max-heavy-requests",
                  SLOW_BYTES_PER_SECOND / 1024);
}

static void give_to_handler(Exchange *exchange, const char *bytes, size_t length)
{
    const Limits *limits = exchange->server->limits;
    GError *failure = NULL;
    set_timeout(exchange, 0); /* the library would count time spent here as the client's silence */
    if (exchange->body_bytes > limits->body_bytes)
        limit_error_set(&failure, "body_bytes", limits->body_bytes);
    if (!failure && must_give_way(exchange, length))
        give_way(exchange);
    else if (failure || !body_give(exchange->body, bytes, length))
        join_handler(exchange, failure);
    exchange->waiting_since_us = g_get_monotonic_time();
    set_timeout(exchange, limits->idle_seconds);
    if (!exchange->body && exchange->request->problem)
        send_early_and_linger(exchange);
}

static enum MHD_Result on_chunk(Exchange *exchange, const char *bytes, size_t length)
{
    if (exchange->linger_until_us)
        return may_linger(exchange) ? MHD_YES : MHD_NO;
    exchange->body_bytes += length;
    if (exchange->body) {
        give_to_handler(exchange, bytes, length);
        return MHD_YES;
    }
    return exchange->body_bytes <= exchange->server->limits->body_bytes ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_body_end(Exchange *exchange)
{
    if (exchange->linger_until_us)
        return MHD_NO;
    set_timeout(exchange, 0);
    if (exchange->body)
        join_handler(exchange, NULL);
    else if (!exchange->request->status)
        run_handler(exchange);
    set_timeout(exchange, exchange->server->limits->idle_seconds);
    return exchange->request->is_abandoned ? MHD_NO : send_reply(exchange);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *target, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *bytes, size_t *length, void **state)
{
    Server *server = data;
    Exchange *exchange = *state;
    if (!exchange) {
        server->requests++;
        *state = exchange = g_new(Exchange, 1);
        *exchange = (Exchange){server, request_new(server->config, connection, method, target), g_get_monotonic_time()};
        return on_headers(exchange);
    }
    size_t chunk_bytes = *length;
    *length = 0;
    return chunk_bytes ? on_chunk(exchange, bytes, chunk_bytes) : on_body_end(exchange);
}

static void on_complete(void *data, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode reason)
{
    Server *server = data;
    Exchange *exchange = g_steal_pointer(state);
    if (!exchange)
        return;
    if (exchange->body)
        join_handler(exchange, g_error_new_literal(UNSKEW_ERROR, ERROR_USAGE, "the upload was cut off"));
    if (reason == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED && !exchange->is_recorded) {
        reply_problem(exchange->request, MHD_HTTP_REQUEST_TIMEOUT,
                      "nothing arrived for %" PRId64 " seconds; send it again, or raise --max-idle-seconds",
                      server->limits->idle_seconds);
        record(exchange, MHD_HTTP_REQUEST_TIMEOUT);
        reply_send_early(exchange->request);
    }
    record(exchange, STATUS_CLIENT_LEFT);
    release_place(exchange);
    request_free(exchange->request);
    g_free(exchange);
    server->requests--;
}

static void on_connection(void *data, G_GNUC_UNUSED struct MHD_Connection *connection, G_GNUC_UNUSED void **state,
                          enum MHD_ConnectionNotificationCode change)
{
    Server *server = data;
    server->connections += change == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
}

static size_t keep_encoded(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection, char *text)
{
    return strlen(text);
}

static struct MHD_Daemon *start_daemon(Server *server)
{
    const ServerConfig *config = server->config;
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES},
        {MHD_OPTION_CONNECTION_LIMIT, MIN(server->limits->connections + SPARE_CONNECTIONS, INT32_MAX)},
        {MHD_OPTION_CONNECTION_TIMEOUT, MIN(server->limits->idle_seconds, INT32_MAX / 1000)},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_complete, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)keep_encoded},
        /* Without a certificate, the list ends here. */
        {config->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)config->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)config->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    return MHD_start_daemon(flags | (config->tls_cert ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request, server,
                            MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

Server *server_start(const ServerConfig *config, int listener, GError **error)
{
    Server *server = g_new(Server, 1);
    *server = (Server){.config = config, .limits = &config->service->limits, .listener = listener};
    server->places = places_new(server->limits);
    server->daemon = start_daemon(server);
    if (server->daemon)
        return server;
    places_free(server->places);
    g_free(server);
    if (config->tls_cert)
        return fail_null(error, ERROR_USAGE,
                         "--tls-cert and --tls-key must be a PEM certificate and its unencrypted key");
    return fail_null(error, ERROR_IO, "cannot start the HTTP server: %s", g_strerror(errno));
}

void server_begin_drain(Server *server)
{
    server->is_draining = true;
    MHD_quiesce_daemon(server->daemon);
    /* New clients would otherwise wait in the backlog. The library may use the descriptor until it stops. */
    shutdown(server->listener, SHUT_RDWR);
}

bool server_is_idle(Server *server)
{
    return server->requests == 0;
}

void server_stop(Server *server)
{
    server->is_cut_off = true;
    MHD_stop_daemon(server->daemon);
    if (server->is_draining)
        close(server->listener);
    places_free(server->places);
    g_free(server);
}
