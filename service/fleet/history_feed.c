/* The logs that a Spark History Server knows, through its REST API. Each attempt of an application is a log.
 *
 * The API has no offset. It lists the latest to end first, so the next page is asked for by the last one's end. */
#include <inttypes.h>
#include <unistd.h>

#include "base/http_client.h"
#include "base/json.h"
#include "base/spool.h"
#include "service/fleet/feed.h"

#define API_PATH "/api/v1"

enum {
    PAGE_APPLICATIONS = 500,
    MAX_PAGE_BYTES = 64 * MIB,
    /* Most listings stop this far before the latest end that was known, as the server finds logs in no set order. */
    OVERLAP_MS = 3600 * 1000,
    WHOLE_LISTING_US = 600 * G_USEC_PER_SEC, /* and this often, one goes on to the oldest */
    STATUS_UNAUTHORIZED = 401,
    STATUS_TOO_MANY_REQUESTS = 429,
    STATUS_BAD_GATEWAY = 502,
};

typedef struct {
    Feed base;
    char *applications_url, *token, *user, *password;
    int64_t latest_end_ms;
    int64_t whole_listing_due_us;
} HistoryFeed;

typedef struct {
    HistoryFeed *feed;
    const Service *service;
    GPtrArray *logs;
    int64_t latest_end_ms;
} Listing;

/* ERROR_BUSY if no other request would fare better. */
static bool fetch(HistoryFeed *feed, const Limits *limits, HttpCall call, GError **error)
{
    call.token = feed->token;
    call.user = feed->user;
    call.password = feed->password;
    call.idle_seconds = limits->idle_seconds;
    call.stop = limits->is_abandoned;
    HttpOutcome outcome;
    g_autoptr(GError) cause = NULL;
    if (http_call(&call, &outcome, &cause))
        return true;
    feed->base.asked_pause_ms = MIN(outcome.retry_after_seconds, INT32_MAX) * 1000;
    int status = outcome.status;
    if (status == STATUS_UNAUTHORIZED)
        return fail(error, ERROR_BUSY, "%s; check UNSKEW_HISTORY_SERVER_TOKEN, or _USER and _PASSWORD", cause->message);
    bool is_down = !status || status == STATUS_TOO_MANY_REQUESTS || status >= STATUS_BAD_GATEWAY;
    return fail(error, is_down ? ERROR_BUSY : cause->code, "%s", cause->message);
}

static bool receive_page(void *text, const void *bytes, size_t length, GError **error)
{
    g_string_append_len(text, bytes, (gssize)length);
    return ((GString *)text)->len <= MAX_PAGE_BYTES ||
           fail(error, ERROR_TOO_LARGE, "a page of the list of applications is over %d bytes", MAX_PAGE_BYTES);
}

/* `ended_by_ms` is 0 for no bound. */
static json_t *fetch_page(const Listing *listing, const char *status, size_t limit, int64_t ended_by_ms, GError **error)
{
    g_autoptr(GString) url = g_string_new(listing->feed->applications_url);
    g_string_append_printf(url, "?status=%s&limit=%zu", status, limit);
    g_autoptr(GDateTime) end = ended_by_ms ? g_date_time_new_from_unix_utc(ended_by_ms / 1000) : NULL;
    if (end) {
        g_autofree char *seconds = g_date_time_format(end, "%Y-%m-%dT%H:%M:%S");
        g_string_append_printf(url, "&maxEndDate=%s.%03dGMT", seconds, (int)(ended_by_ms % 1000));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    const HttpCall call = {url->str, .receive = receive_page, .context = text};
    if (!fetch(listing->feed, &listing->service->limits, call, error))
        return NULL;
    g_autoptr(json_t) page = json_loadb(text->str, text->len, JSON_ALLOW_NUL, NULL);
    if (!json_is_array(page))
        return fail_null(error, ERROR_IO,
                         "the reply is no list of applications; give the address of the History Server's own page, "
                         "and check that no login page stands before it");
    return g_steal_pointer(&page);
}

static int64_t time_of(const json_t *attempt, const char *field)
{
    return MAX(json_integer_value(json_object_get(attempt, field)), 0);
}

/* The latest attempt comes first. */
static int64_t end_of(const json_t *application)
{
    return time_of(json_array_get(json_object_get(application, "attempts"), 0), "endTimeEpoch");
}

static void add_attempt(Listing *listing, const char *id, const json_t *attempt)
{
    const char *attempt_id = json_string_value(json_object_get(attempt, "attemptId"));
    g_autoptr(GString) name = g_string_append_uri_escaped(g_string_new(NULL), id, NULL, FALSE);
    if (attempt_id)
        g_string_append_uri_escaped(g_string_append_c(name, '/'), attempt_id, NULL, FALSE);
    FeedLog *log = g_new(FeedLog, 1);
    *log = (FeedLog){.name = g_strdup(name->str),
                     .locator = g_strdup_printf("%s/%s/logs", listing->feed->applications_url, name->str),
                     .changed_ms = time_of(attempt, "lastUpdatedEpoch"),
                     .is_finished = json_is_true(json_object_get(attempt, "completed"))};
    /* The server moves `lastUpdated` when an unfinished log has grown, and also when it compacts a finished one. */
    log->stamp = log->is_finished ? g_strdup_printf("ended %" PRId64, time_of(attempt, "endTimeEpoch"))
                                  : g_strdup_printf("updated %" PRId64, log->changed_ms);
    g_ptr_array_add(listing->logs, log);
}

static void add_applications(Listing *listing, const json_t *page)
{
    for (size_t i = 0; i < json_array_size(page); i++) {
        const json_t *application = json_array_get(page, i), *attempts = json_object_get(application, "attempts");
        const char *id = json_string_value(json_object_get(application, "id"));
        for (size_t j = 0; id && j < json_array_size(attempts); j++)
            add_attempt(listing, id, json_array_get(attempts, j));
        listing->latest_end_ms = MAX(listing->latest_end_ms, end_of(application));
    }
}

/* The end of the page's last application; 0 if the page is not in order of their ends. */
static int64_t earliest_end(const json_t *page)
{
    int64_t end_ms = INT64_MAX;
    for (size_t i = 0; i < json_array_size(page) && end_ms; i++) {
        int64_t next_ms = end_of(json_array_get(page, i));
        end_ms = next_ms <= end_ms ? next_ms : 0;
    }
    return end_ms;
}

/* Where the ends cannot lead on, as among running applications, the page grows instead. */
static bool list_pages(Listing *listing, const char *status, int64_t back_to_ms, bool *is_whole, GError **error)
{
    size_t limit = PAGE_APPLICATIONS;
    int64_t ended_by_ms = 0;
    for (;;) {
        g_autoptr(json_t) page = fetch_page(listing, status, limit, ended_by_ms, error);
        if (!page)
            return false;
        add_applications(listing, page);
        *is_whole = json_array_size(page) != limit;
        int64_t end_ms = earliest_end(page);
        if (*is_whole || (end_ms && end_ms < back_to_ms))
            return true;
        if (end_ms && (!ended_by_ms || end_ms < ended_by_ms))
            ended_by_ms = end_ms;
        else
            limit *= 2;
    }
}

/* The running ones come first, so that one which ends meanwhile is in both lists and not in neither. */
static bool list_logs(Feed *base, const Service *service, GPtrArray *logs, bool *is_whole, GError **error)
{
    HistoryFeed *feed = (HistoryFeed *)base;
    Listing listing = {feed, service, logs};
    int64_t back_to_ms = g_get_monotonic_time() < feed->whole_listing_due_us ? feed->latest_end_ms - OVERLAP_MS : 0;
    if (!list_pages(&listing, "running", 0, is_whole, error) ||
        !list_pages(&listing, "completed", back_to_ms, is_whole, error)) {
        feed->whole_listing_due_us = 0;
        return false;
    }
    feed->latest_end_ms = listing.latest_end_ms;
    if (!back_to_ms)
        feed->whole_listing_due_us = g_get_monotonic_time() + WHOLE_LISTING_US;
    return true;
}

typedef struct {
    Source *spool;
    const Limits *limits;
    int64_t bytes;
} Download;

static bool receive_log(void *context, const void *bytes, size_t length, GError **error)
{
    Download *download = context;
    download->bytes += (int64_t)length;
    if (download->bytes > download->limits->body_bytes)
        return fail_limit(error, download->limits, body_bytes);
    return spool_append(download->spool, bytes, length, error);
}

static bool holds_a_file(const Source *zip)
{
    char magic[4];
    return pread(zip->fd, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, "PK\3\4", sizeof magic) == 0;
}

static bool read_log(Feed *base, const Service *service, const FeedLog *log, const LogSink *sink, GError **error)
{
    const Limits *limits = &service->limits;
    g_autoptr(Source) zip = spool_new(error);
    Download download = {zip, limits};
    const HttpCall call = {log->locator, .receive = receive_log, .context = &download};
    if (!zip || !fetch((HistoryFeed *)base, limits, call, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (event_log_read_each(zip, NULL, limits, sink, &cause))
        return true;
    /* The server answers 200 with an empty zip if it cannot open the file, as just after Spark has renamed it. */
    if (cause->code == ERROR_BAD_INPUT && !holds_a_file(zip))
        return fail(error, ERROR_IO, "the History Server sent no zip with a log in it; its own log may say why");
    return fail(error, cause->code, "%s", cause->message);
}

static void close_feed(Feed *base)
{
    HistoryFeed *feed = (HistoryFeed *)base;
    g_free(feed->applications_url);
    g_free(feed->token);
    g_free(feed->user);
    g_free(feed->password);
}

static void drop_suffix(char *text, const char *suffix)
{
    if (g_str_has_suffix(text, suffix))
        text[strlen(text) - strlen(suffix)] = '\0';
}

/* Users copy the address from the server's page, or from its API. */
static char *server_root(const char *url)
{
    char *root = g_strndup(url, strcspn(url, "?#"));
    drop_suffix(root, "/");
    drop_suffix(root, API_PATH "/applications");
    drop_suffix(root, API_PATH);
    return root;
}

Feed *history_feed_new(const char *url, const Credentials *credentials, GError **error)
{
    if (!http_check_url(url, error))
        return NULL;
    if (credentials->token && credentials->user)
        return fail_null(error, ERROR_USAGE, "set UNSKEW_HISTORY_SERVER_TOKEN or _USER, not both");
    if (credentials->password && !credentials->user)
        return fail_null(error, ERROR_USAGE, "UNSKEW_HISTORY_SERVER_PASSWORD needs UNSKEW_HISTORY_SERVER_USER");
    g_autofree char *root = server_root(url);
    HistoryFeed *feed = g_new(HistoryFeed, 1);
    *feed = (HistoryFeed){
        .base = {"history_server", http_public_url(root, true), list_logs, read_log, close_feed, .may_cut_logs = true},
        .applications_url = g_strconcat(root, API_PATH "/applications", NULL),
        .token = g_strdup(credentials->token),
        .user = g_strdup(credentials->user),
        .password = g_strdup(credentials->password),
    };
    return &feed->base;
}
