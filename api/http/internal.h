/* A request from the inside, and the steps that exchange.c takes it through. Handlers use request.h. */
#pragma once

#include <microhttpd.h>

#include "api/http/routes.h"
#include "api/http/server.h"
#include "base/arena.h"

typedef struct {
    const char *name, *value;
} Pair;

struct Request {
    const ServerConfig *config;
    Service service;          /* the server's, with limits that point to `is_abandoned` */
    atomic_bool is_abandoned; /* set by the connection's thread */
    struct MHD_Connection *connection;
    Arena *arena;
    const char *method, *target; /* the path as it was sent */
    const Route *route;
    GArray *path_parts, *query; /* of Pair */
    Source *body;
    GPtrArray *form_fields; /* of Source */

    int status; /* 0 until there is a reply */
    GString *reply;
    Source *reply_spool;   /* stands for `reply`, unless it is NULL */
    GArray *reply_headers; /* of Pair */
    const char *problem;   /* the detail of a reply that is a problem document */
};

Request *request_new(const ServerConfig *config, struct MHD_Connection *connection, const char *method,
                     const char *target);
void request_free(Request *request);
/* Percent-decodes; NULL unless the result is UTF-8 text. */
const char *request_decode(Request *request, const char *encoded, GError **error);
/* Reads the query, which must fit the route's parameters. */
bool request_read_query(Request *request, GError **error);

/* Sets the request's route and path parts, if any route fits. */
void router_find(Request *request);
/* Replies 404 or 405 to a request that has no route. */
bool router_refuse(Request *request);

/* Whether the client may do this; if not, there is a reply. */
bool guard_admits(Request *request);

void sources_print_metrics(Request *request, GString *text);

/* These replace any earlier reply, and return false. */
bool reply_problem(Request *request, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool reply_error(Request *request, const GError *error);

int64_t reply_length(const Request *request);
enum MHD_Result reply_send(Request *request);
/* Sends the reply while the body is still arriving. The connection is good for nothing else afterwards. */
void reply_send_early(Request *request);
