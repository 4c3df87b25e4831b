/* Who may ask. With a token, whoever shows it. Without one the service is on loopback, where the danger is another
 * site's page in the user's browser: it shows in Origin or, once its name has been rebound to 127.0.0.1, in Host. */
#include <arpa/inet.h>

#include "api/http/internal.h"

enum { DIGEST_BYTES = 32 };

static void digest(const char *text, guint8 bytes[DIGEST_BYTES])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, bytes, &(gsize){DIGEST_BYTES});
}

/* Digests are compared whole, so the time taken does not show how much of a guess was right. */
static bool token_matches(const char *shown, const char *token)
{
    if (!shown || !token)
        return false;
    guint8 shown_digest[DIGEST_BYTES], token_digest[DIGEST_BYTES];
    digest(shown, shown_digest);
    digest(token, token_digest);
    volatile guint8 difference = 0;
    for (int i = 0; i < DIGEST_BYTES; i++)
        difference |= shown_digest[i] ^ token_digest[i];
    return difference == 0;
}

static const char *bearer_token(const Request *request)
{
    static const char scheme[] = "Bearer ";
    const char *header = request_header(request, "Authorization");
    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

static bool token_admits(Request *request)
{
    unsigned flags = request->route ? request->route->flags : 0;
    const char *shown = bearer_token(request);
    if ((flags & ROUTE_PUBLIC) || token_matches(shown, request->config->token))
        return true;
    if (token_matches(shown, request->config->job_token))
        return (flags & ROUTE_FOR_JOBS) ||
               reply_problem(request, MHD_HTTP_FORBIDDEN,
                             "this token only reports runs and fetches cures; use the one in UNSKEW_TOKEN");
    if (token_matches(shown, request->config->read_token))
        return !(flags & ROUTE_WRITES) ||
               reply_problem(request, MHD_HTTP_FORBIDDEN, "this token only reads; use the one in UNSKEW_TOKEN");
    reply_problem(request, MHD_HTTP_UNAUTHORIZED, "%s; send the header `Authorization: Bearer TOKEN`",
                  shown ? "the token is wrong" : "this service needs a token");
    reply_header(request, "WWW-Authenticate", "Bearer realm=\"unskew\"");
    return false;
}

static bool is_loopback_host(const char *host)
{
    if (g_str_has_prefix(host, "[::1]"))
        return true;
    g_autofree char *name = g_ascii_strdown(host, strcspn(host, ":"));
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return g_str_has_prefix(name, "127.");
    return g_str_equal(name, "localhost");
}

static bool site_admits(Request *request)
{
    const char *host = request_header(request, "Host"), *origin = request_header(request, "Origin");
    if (host && !is_loopback_host(host))
        return reply_problem(request, MHD_HTTP_FORBIDDEN,
                             "without a token the service answers only as localhost or 127.0.0.1; set UNSKEW_TOKEN to "
                             "reach it by another name");
    if (origin && g_ascii_strcasecmp(origin, request_origin(request)) != 0)
        return reply_problem(request, MHD_HTTP_FORBIDDEN, "requests from other sites' pages are refused");
    return true;
}

bool request_may_write(const Request *request)
{
    return !request->config->token || token_matches(bearer_token(request), request->config->token);
}

bool guard_admits(Request *request)
{
    return request->config->token ? token_admits(request) : site_admits(request);
}
