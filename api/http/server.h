/* The HTTP server: a thread for each connection, so that no slow client holds up another. */
#pragma once

#include "api/http/metrics.h"
#include "service/service.h"

/* Borrowed for as long as the server runs. */
typedef struct {
    const Service *service;
    const char *token, *read_token, *job_token; /* NULL if unset */
    const char *tls_cert, *tls_key;             /* PEM text; NULL for plain HTTP */
    const char *url;
    Metrics *metrics;
    const GPtrArray *followers;
} ServerConfig;

typedef struct Server Server;

/* Takes over the listening socket. */
Server *server_start(const ServerConfig *config, int listener, GError **error);
/* Takes no more requests; those under way go on. */
void server_begin_drain(Server *server);
bool server_is_idle(Server *server);
/* Cuts off whatever is still under way, and frees the server. */
void server_stop(Server *server);
