/* One HTTP or HTTPS request to another service. Any thread may make one, and blocks until it is over.
 * Proxies come from http_proxy, https_proxy and no_proxy; SSL_CERT_FILE replaces the system's authorities. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *url;
    const char *json;            /* the body of a POST; NULL for a GET, which follows redirects */
    const char *token;           /* a bearer token, or NULL */
    const char *user, *password; /* basic authentication, or NULL */
    int64_t idle_seconds;        /* how long the other side may be silent */
    int64_t max_seconds;         /* for the whole request; 0 sets no bound */
    const atomic_bool *stop;     /* ends the request within a second of being set; may be NULL */
    /* Is given the body of a 2xx reply, piece by piece. NULL drops it. */
    bool (*receive)(void *context, const void *bytes, size_t length, GError **error);
    void *context;
} HttpCall;

typedef struct {
    int status;                  /* 0 if no reply came */
    int64_t retry_after_seconds; /* 0 unless the reply says */
} HttpOutcome;

/* Whether calls can be made to the address. For start-up, so that a mistake shows at once. */
bool http_check_url(const char *url, GError **error);
/* The address without its user, password, query and, unless `with_path`, its path: any of them can be a secret. */
char *http_public_url(const char *url, bool with_path);
/* True for a whole 2xx reply. Otherwise ERROR_IO, or what `receive` set. No message holds more of the address than
 * its host. `outcome` may be NULL. */
bool http_call(const HttpCall *call, HttpOutcome *outcome, GError **error);
