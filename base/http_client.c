/* libcurl is loaded on first use: linked, it and the 18 libraries that it needs add 3 ms to a start of 5 ms. */
#include "base/http_client.h"

#define CURL_DISABLE_TYPECHECK /* its macros would hide the pointers below */
#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libcurl.so.4"

enum { MAX_CONNECT_SECONDS = 10, MAX_REDIRECTS = 5, RECEIVE_BYTES = 256 * 1024 };

#define FUNCTIONS(X) \
    X(global_init) \
    X(easy_init) \
    X(easy_setopt) \
    X(easy_perform) \
    X(easy_getinfo) \
    X(easy_strerror) \
    X(easy_cleanup) \
    X(slist_append) \
    X(slist_free_all)

static struct {
#define X(name) __typeof__(curl_##name) *(name);
    FUNCTIONS(X)
#undef X
    bool is_loaded;
} curl;

static void load_once(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return;
#define X(name) curl.name = dlsym(library, "curl_" #name);
    FUNCTIONS(X)
#undef X
    curl.is_loaded = curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static bool load(GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return curl.is_loaded || fail(error, ERROR_IO, "cannot load " LIBRARY "; install libcurl (on Debian, libcurl4)");
}

bool http_check_url(const char *url, GError **error)
{
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = parts ? g_uri_get_scheme(parts) : "", *host = parts ? g_uri_get_host(parts) : NULL;
    if (!host || !*host || (!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https")) || strchr(url, ' '))
        return fail(error, ERROR_USAGE, "the address must be a URL that starts with http:// or https://");
    return load(error);
}

char *http_public_url(const char *url, bool with_path)
{
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!parts)
        return g_strdup("an address that is no URL");
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(parts), NULL, g_uri_get_host(parts), g_uri_get_port(parts),
                      with_path ? g_uri_get_path(parts) : "", NULL, NULL);
}

typedef struct {
    const HttpCall *call;
    CURL *handle;
    GError *failure;
} Transfer;

static int reply_status(const Transfer *transfer)
{
    long status = 0;
    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool is_success(int status)
{
    return status >= 200 && status < 300;
}

static size_t on_bytes(char *bytes, G_GNUC_UNUSED size_t one, size_t length, void *data)
{
    Transfer *transfer = data;
    const HttpCall *call = transfer->call;
    if (!is_success(reply_status(transfer)))
        return 0;
    return !call->receive || call->receive(call->context, bytes, length, &transfer->failure) ? length : 0;
}

static int on_progress(void *data, G_GNUC_UNUSED curl_off_t to_receive, G_GNUC_UNUSED curl_off_t received,
                       G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    const Transfer *transfer = data;
    return transfer->call->stop && *transfer->call->stop;
}

/* libcurl sends neither kind to another host after a redirect. */
static void set_credentials(CURL *handle, const HttpCall *call)
{
    if (call->token) {
        curl.easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl.easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, call->token);
    } else if (call->user) {
        curl.easy_setopt(handle, CURLOPT_USERNAME, call->user);
        curl.easy_setopt(handle, CURLOPT_PASSWORD, call->password ? call->password : "");
    }
}

static void set_options(Transfer *transfer)
{
    CURL *handle = transfer->handle;
    const HttpCall *call = transfer->call;
    curl.easy_setopt(handle, CURLOPT_URL, call->url);
    curl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "unskew/" UNSKEW_VERSION);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, call->json ? 0L : 1L);
    curl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)MIN(call->idle_seconds, MAX_CONNECT_SECONDS));
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)MIN(call->idle_seconds, INT32_MAX / 1000));
    curl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)MIN(call->max_seconds, INT32_MAX / 1000));
    curl.easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_bytes);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl.easy_setopt(handle, CURLOPT_CAINFO, authorities);
    set_credentials(handle, call);
}

static CURLcode perform(Transfer *transfer, HttpOutcome *outcome)
{
    set_options(transfer);
    struct curl_slist *headers = NULL;
    if (transfer->call->json) {
        headers = curl.slist_append(NULL, "Content-Type: application/json");
        curl.easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, headers);
        curl.easy_setopt(transfer->handle, CURLOPT_POSTFIELDS, transfer->call->json);
    }
    CURLcode code = curl.easy_perform(transfer->handle);
    curl_off_t retry_after = 0;
    curl.easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &retry_after);
    *outcome = (HttpOutcome){reply_status(transfer), MAX(retry_after, 0)};
    curl.easy_cleanup(transfer->handle);
    curl.slist_free_all(headers);
    return code;
}

bool http_call(const HttpCall *call, HttpOutcome *outcome, GError **error)
{
    HttpOutcome unwanted;
    if (!outcome)
        outcome = &unwanted;
    *outcome = (HttpOutcome){0};
    if (!http_check_url(call->url, error))
        return false;
    Transfer transfer = {call, curl.easy_init()};
    if (!transfer.handle)
        return fail(error, ERROR_IO, "libcurl cannot start a request");
    CURLcode code = perform(&transfer, outcome);
    if (transfer.failure) {
        g_propagate_error(error, transfer.failure);
        return false;
    }
    g_autofree char *host = http_public_url(call->url, false);
    if (outcome->status && !is_success(outcome->status))
        return fail(error, ERROR_IO, "%s answered with status %d", host, outcome->status);
    return code == CURLE_OK || fail(error, ERROR_IO, "the request to %s failed: %s", host, curl.easy_strerror(code));
}
