#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/cli/cli.h"
#include "api/cli/following.h"
#include "api/http/listener.h"
#include "api/http/log.h"
#include "api/http/server.h"
#include "base/http_client.h"
#include "service/fleet/follower.h"
#include "service/fleet/retention.h"
#include "service/notices/webhook.h"
#include "service/runs/runs.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"

enum { MIN_EXPIRY_PAUSE_MS = 1000, MAX_EXPIRY_PAUSE_MS = 3600 * 1000, DRAIN_PAUSE_MS = 10, WRITERS_TURN_MS = 10 };
enum { UPKEEP_PAUSE_MS = 1000, CUT_OFF_SECONDS = 3 };

typedef struct {
    char *address, *database, *cert_path, *key_path;
    char *cert, *key, *token, *read_token, *job_token;
    char *webhook, *public_url;
    Following following;
} Options;

static void options_clear(Options *options)
{
    char *owned[] = {options->address,   options->database, options->cert_path, options->key_path,
                     options->cert,      options->key,      options->token,     options->read_token,
                     options->job_token, options->webhook,  options->public_url};
    for (size_t i = 0; i < G_N_ELEMENTS(owned); i++)
        g_free(owned[i]);
    following_clear(&options->following);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool read_secrets(Options *options, GError **error)
{
    options->token = cli_read_secret("UNSKEW_TOKEN");
    options->read_token = cli_read_secret("UNSKEW_READ_TOKEN");
    if (options->read_token && (!options->token || g_str_equal(options->token, options->read_token)))
        return fail(error, ERROR_USAGE, "UNSKEW_READ_TOKEN needs a different UNSKEW_TOKEN beside it");
    options->job_token = cli_read_secret("UNSKEW_JOB_TOKEN");
    if (options->job_token && (!options->token || g_str_equal(options->job_token, options->token) ||
                               g_strcmp0(options->job_token, options->read_token) == 0))
        return fail(error, ERROR_USAGE,
                    "UNSKEW_JOB_TOKEN needs UNSKEW_TOKEN beside it, and must differ from the others");
    if (!options->cert_path != !options->key_path)
        return fail(error, ERROR_USAGE, "TLS needs both --tls-cert and --tls-key");
    return !options->cert_path || (g_file_get_contents(options->cert_path, &options->cert, NULL, error) &&
                                   g_file_get_contents(options->key_path, &options->key, NULL, error));
}

static bool prepare_webhook(Options *options, Settings *settings, GError **error)
{
    if (options->webhook && !http_check_url(options->webhook, error)) {
        g_prefix_error(error, "--webhook: ");
        return false;
    }
    if (options->public_url && !http_check_url(options->public_url, error)) {
        g_prefix_error(error, "--public-url: ");
        return false;
    }
    for (size_t end = options->public_url ? strlen(options->public_url) : 0;
         end && options->public_url[end - 1] == '/';)
        options->public_url[--end] = '\0';
    settings->webhook_url = options->webhook;
    settings->public_url = options->public_url;
    return true;
}

static void log_webhook_failure(const GError *error, bool is_final)
{
    log_event("webhook_failed", json_pack("{s:s, s:b}", "error", error->message, "given_up", is_final));
}

/* Each of these sets something up on first use, which threads would otherwise race for. */
static void set_up_libraries(void)
{
    json_object_seed(0);
    g_error_free(g_error_new_literal(UNSKEW_ERROR, ERROR_INTERNAL, g_get_tmp_dir()));
}

/* Returns the signals that stop the service. They are blocked before any thread starts, for this one to wait on. */
static sigset_t prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    set_up_libraries();
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    return stops;
}

static bool is_signalled_within(const sigset_t *stops, int64_t milliseconds)
{
    const struct timespec wait = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return sigtimedwait(stops, NULL, &wait) > 0;
}

/* Upkeep that fails, as on a full disk, is no reason to refuse readers. */
static void log_upkeep_failure(const GError *error)
{
    log_event("upkeep_failed", json_pack("{s:s}", "error", error->message));
}

static void rediagnose_some(const Service *service, Rediagnosis *progress)
{
    g_autoptr(GError) error = NULL;
    if (!runs_rediagnose_some(service, progress, &error)) {
        log_upkeep_failure(error);
        progress->is_done = true;
    } else if (progress->is_done && progress->runs) {
        log_event("rediagnosed", json_pack("{s:I}", "runs", (json_int_t)progress->runs));
    }
}

static void expire(const Service *service)
{
    g_autoptr(GError) error = NULL;
    Expired expired;
    if (!retention_expire(service, &expired, &error))
        log_upkeep_failure(error);
    else if (expired.runs || expired.snapshots || expired.plan_versions)
        log_event("expired",
                  json_pack("{s:I, s:I, s:I}", "runs", (json_int_t)expired.runs, "snapshots",
                            (json_int_t)expired.snapshots, "plan_versions", (json_int_t)expired.plan_versions));
}

static void keep_up_until_signalled(const Service *service, Rediagnosis *rediagnosis, const sigset_t *stops)
{
    while (!rediagnosis->is_done) {
        rediagnose_some(service, rediagnosis);
        if (is_signalled_within(stops, WRITERS_TURN_MS))
            return;
    }
    int64_t retain_ms = service->settings.retain_ms;
    int64_t pause_ms = retain_ms ? CLAMP(retain_ms, MIN_EXPIRY_PAUSE_MS, MAX_EXPIRY_PAUSE_MS) : MAX_EXPIRY_PAUSE_MS;
    int64_t expiry_due_us = 0;
    do {
        if (g_get_monotonic_time() >= expiry_due_us) {
            expire(service);
            expiry_due_us = g_get_monotonic_time() + pause_ms * G_TIME_SPAN_MILLISECOND;
        }
        retention_finish_erasing(service);
    } while (!is_signalled_within(stops, UPKEEP_PAUSE_MS));
}

static void exit_at_once(G_GNUC_UNUSED int signal_number)
{
    _exit(EXIT_FINE);
}

/* Work that is cut off stops when it next looks. The database loses nothing if some step does not look in time. */
static void finish_requests(Server *server, const sigset_t *stops)
{
    while (!server_is_idle(server)) {
        if (is_signalled_within(stops, DRAIN_PAUSE_MS)) {
            signal(SIGALRM, exit_at_once);
            alarm(CUT_OFF_SECONDS);
            return;
        }
    }
}

static bool serve(Options *options, const Service *service, int listener, GError **error)
{
    /* The newest runs are right from the first request; a large store catches up while it serves. */
    Rediagnosis rediagnosis = {0};
    rediagnose_some(service, &rediagnosis);
    sigset_t stops = prepare_process();
    g_autofree char *url = listener_url(listener, options->cert != NULL);
    g_autoptr(Metrics) metrics = metrics_new();
    g_autoptr(GPtrArray) followers = following_followers(&options->following, service);
    const ServerConfig config = {
        service, options->token, options->read_token, options->job_token, options->cert, options->key, url,
        metrics, followers};
    Server *server = server_start(&config, listener, error);
    if (!server)
        return false;
    log_event("listening", json_pack("{s:s, s:s}", "url", url, "version", UNSKEW_VERSION));
    for (guint i = 0; i < followers->len; i++)
        follower_start(followers->pdata[i]);
    Webhook *webhook = webhook_start(service, log_webhook_failure);
    keep_up_until_signalled(service, &rediagnosis, &stops);

    for (guint i = 0; i < followers->len; i++)
        follower_begin_stop(followers->pdata[i]);
    server_begin_drain(server);
    log_event("draining", NULL);
    finish_requests(server, &stops);
    server_stop(server);
    g_ptr_array_set_size(followers, 0);
    g_clear_pointer(&webhook, webhook_stop);
    log_event("stopped", NULL);
    return true;
}

int command_serve(int argc, char **argv)
{
    g_auto(Options) options = {0};
    const GOptionEntry flags[] = {
        FLAG_TEXT("listen", &options.address, "HOST:PORT", "The address to listen on (" DEFAULT_ADDRESS ")"),
        FLAG_TEXT("db", &options.database, "FILE", "The database, made if it is missing (" DEFAULT_DATABASE ")"),
        FLAG_TEXT("tls-cert", &options.cert_path, "FILE", "Serve HTTPS with this PEM certificate chain"),
        FLAG_TEXT("tls-key", &options.key_path, "FILE", "The certificate's PEM key"),
        FLAG_TEXT("webhook", &options.webhook, "URL", "Post new or worse skew, and stale plans, to this address"),
        FLAG_TEXT("public-url", &options.public_url, "URL", "Where people reach this service, for the webhook's links"),
        FOLLOWING_FLAGS(&options.following),
        {0},
    };
    const Usage usage = {
        .summary = "Runs the HTTP service and its web page, until SIGTERM or SIGINT.",
        .examples =
            "Each option has a variable: --tls-cert is UNSKEW_TLS_CERT. Tokens are variables only:\n"
            "  UNSKEW_TOKEN         the bearer token; required on any address but loopback\n"
            "  UNSKEW_READ_TOKEN    a second token, which can only read\n"
            "  UNSKEW_JOB_TOKEN     a third, for the Spark plugin, which can only report runs and fetch cures\n"
            "  UNSKEW_HISTORY_SERVER_TOKEN, or _USER and _PASSWORD    what a History Server is shown\n\n"
            "Examples:\n"
            "  unskew serve\n"
            "  unskew serve --watch /tmp/spark-events --history-server http://history:18080\n"
            "  UNSKEW_TOKEN=$(cat token) unskew serve --listen 0.0.0.0:8443 --tls-cert cert.pem --tls-key key.pem\n",
        .flags = flags,
        .flags_have_variables = true,
        .takes_severity_bands = true,
        .takes_ages = true,
    };
    g_autoptr(GError) error = NULL;
    Service service;
    if (!cli_parse(&usage, argc, argv, &service, NULL, &error) || !read_secrets(&options, &error) ||
        !prepare_webhook(&options, &service.settings, &error) || !following_prepare(&options.following, &error))
        return cli_fail(error);
    int listener = listener_open(options.address ? options.address : DEFAULT_ADDRESS, !options.token, &error);
    bool served = listener >= 0 &&
                  service_open_database(&service, options.database ? options.database : DEFAULT_DATABASE, &error) &&
                  serve(&options, &service, listener, &error);
    service_close_database(&service);
    return served ? EXIT_FINE : cli_fail(error);
}
