/* Only the follower's thread changes it, under the lock, which it never holds while it reads or writes. */
#include "service/fleet/follower.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/deadline.h"
#include "service/fleet/intake.h"
#include "service/fleet/ledger.h"
#include "service/keys/catalog.h"

enum {
    /* A growing log is read whole each time, so it rests this many times as long as that took. Listings do likewise. */
    REST_FACTOR = 10,
    MAX_BACKOFF_MS = 300 * 1000,
    TRIES_BEFORE_REPORT = 3, /* a log that is renamed while it is read fails once or twice */
    /* A log may be unreadable only because it is young: lz4 writes nothing until a block is full, and a copy begins
     * empty. It is reported once it has lain unchanged for so long. */
    UNFINISHED_DOUBT_MS = 600 * 1000,
    FINISHED_DOUBT_MS = 2000,
};

struct Follower {
    Service service; /* with limits that point to `is_stopping` */
    Feed *feed;
    int64_t period_ms;
    EventLogger *log;
    pthread_t thread;
    bool has_thread;
    sem_t stop_signal;
    atomic_bool is_stopping;
    FollowedSource source; /* its id is 0 until the ledger is loaded */

    pthread_mutex_t lock;
    Ledger *ledger;
    bool is_recording; /* a log has been read, and counts as waiting until that is saved and logged */
    char *error;
    int64_t started_ms, listed_ms, reads, failures;
};

static int64_t backoff_ms(const Follower *follower, int failures)
{
    int64_t pause_ms = follower->period_ms;
    for (int i = 1; i < failures && pause_ms < MAX_BACKOFF_MS; i++)
        pause_ms *= 2;
    return MAX(MIN(pause_ms, MAX_BACKOFF_MS), follower->period_ms);
}

static json_t *valid_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* Takes over `fields`. `name` is a log's, or NULL. */
static void tell(const Follower *follower, const char *event, const char *name, json_t *fields)
{
    json_t *line =
        json_pack("{s:o, s:o*}", "source", valid_text(follower->feed->location), "log", name ? valid_text(name) : NULL);
    json_object_update_new(line, fields);
    follower->log(event, line);
}

static void replace_text(char **field, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*field);
    *field = copy;
}

static bool open_source(Follower *follower, FollowedSource *source, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(follower->service.database, error);
    if (!transaction)
        return false;
    followed_source_open(transaction, follower->feed->location, follower->started_ms, source);
    return transaction_commit(transaction, error);
}

static bool load_ledger(Follower *follower, GError **error)
{
    FollowedSource source = follower->source;
    g_autoptr(Transaction) transaction =
        open_source(follower, &source, error) ? database_read(follower->service.database, error) : NULL;
    if (!transaction)
        return false;
    g_autoptr(GArray) records = followed_logs_load(transaction, &source);
    pthread_mutex_lock(&follower->lock);
    for (guint i = 0; i < records->len; i++)
        ledger_restore(follower->ledger, g_array_index(records, FollowedLog, i));
    pthread_mutex_unlock(&follower->lock);
    if (!transaction_check(transaction, error))
        return false;
    follower->source = source;
    return true;
}

static bool save_record(const Follower *follower, const FollowedLog *record, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(follower->service.database, error);
    if (!transaction)
        return false;
    followed_log_put(transaction, &follower->source, record);
    return transaction_commit(transaction, error);
}

static bool delete_records(const Follower *follower, const GPtrArray *names, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(follower->service.database, error);
    if (!transaction)
        return false;
    for (guint i = 0; i < names->len; i++)
        followed_log_delete(transaction, &follower->source, names->pdata[i]);
    return transaction_commit(transaction, error);
}

static bool list_feed(Follower *follower, GError **error)
{
    int64_t now_ms = catalog_now_ms();
    g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)feed_log_free);
    bool is_whole;
    if (!follower->feed->list(follower->feed, &follower->service, logs, &is_whole, error))
        return false;
    pthread_mutex_lock(&follower->lock);
    ledger_take_listing(follower->ledger, logs, is_whole, now_ms);
    g_autoptr(GPtrArray) forgotten = ledger_forget_missing(follower->ledger, now_ms);
    follower->listed_ms = now_ms;
    pthread_mutex_unlock(&follower->lock);
    return !forgotten->len || delete_records(follower, forgotten, error);
}

/* The note_ functions change an entry under the lock, and return whether its record is to be saved. */

static void mark_read(LedgerEntry *entry)
{
    replace_text(&entry->record.stamp, entry->listed->stamp);
    entry->failures = 0;
}

static void put_off(const Follower *follower, LedgerEntry *entry)
{
    entry->failures++;
    entry->not_before_ms = catalog_now_ms() + backoff_ms(follower, entry->failures);
}

static void report_once(Follower *follower, LedgerEntry *entry, const GError *failure)
{
    bool is_known = entry->record.error != NULL;
    replace_text(&entry->record.error, failure->message);
    if (is_known)
        return;
    entry->record.error_ms = catalog_now_ms();
    follower->failures++;
    tell(follower, "log_unreadable", entry->record.name, json_pack("{s:s}", "error", failure->message));
}

static bool note_success(Follower *follower, LedgerEntry *entry, const Intake *intake)
{
    g_clear_pointer(&entry->record.error, g_free);
    replace_text(&entry->record.partial_run, intake->is_whole ? NULL : intake->run_id);
    bool may_be_cut = follower->feed->may_cut_logs && entry->listed->is_finished && !intake->is_whole;
    if (may_be_cut && entry->failures + 1 < TRIES_BEFORE_REPORT)
        put_off(follower, entry);
    else
        mark_read(entry);
    entry->is_other_file = !intake->runs;
    return !entry->is_other_file;
}

static bool note_bad_log(Follower *follower, LedgerEntry *entry, const Intake *intake)
{
    const FeedLog *log = entry->listed;
    mark_read(entry);
    if (intake->failure->code == ERROR_BAD_INPUT && !intake->runs) {
        entry->is_other_file = log->may_be_other_file;
        if (entry->is_other_file)
            return false;
        int64_t doubt_ms = log->is_finished ? FINISHED_DOUBT_MS : UNFINISHED_DOUBT_MS;
        if (ABS(catalog_now_ms() - log->changed_ms) < doubt_ms) {
            entry->doubt_ends_ms = log->changed_ms + doubt_ms;
            return false;
        }
    }
    report_once(follower, entry, intake->failure);
    return true;
}

static bool note_intake(Follower *follower, LedgerEntry *entry, const Intake *intake)
{
    const GError *failure = intake->failure;
    entry->doubt_ends_ms = 0;
    if (!failure)
        return note_success(follower, entry, intake);
    if (failure->code == ERROR_BAD_INPUT || failure->code == ERROR_TOO_LARGE)
        return note_bad_log(follower, entry, intake);
    if (failure->code == ERROR_NOT_FOUND)
        return false;
    put_off(follower, entry);
    if (failure->code != ERROR_IO || entry->failures < TRIES_BEFORE_REPORT || entry->record.error)
        return false;
    report_once(follower, entry, failure);
    return true;
}

static bool is_fault_of_log(const GError *failure)
{
    ErrorCode code = failure->code;
    return code == ERROR_BAD_INPUT || code == ERROR_TOO_LARGE || code == ERROR_IO || code == ERROR_NOT_FOUND;
}

static bool record_intake(const Follower *follower, const LedgerEntry *entry, const Intake *intake, int64_t took_ms,
                          GError **error)
{
    if (!save_record(follower, &entry->record, error))
        return false;
    if (intake->runs)
        tell(follower, "log_read", entry->record.name,
             json_pack("{s:s*, s:i, s:b, s:b, s:I}", "run", intake->runs == 1 ? intake->run_id : NULL, "runs",
                       intake->runs, "new", intake->is_new, "complete", intake->is_whole, "duration_ms",
                       (json_int_t)took_ms));
    return true;
}

static bool pass_over_remnant(Follower *follower, LedgerEntry *entry)
{
    const Feed *feed = follower->feed;
    const FollowedLog *record = &entry->record;
    if (!feed->is_remnant || !record->stamp || record->error || !feed->is_remnant(entry->listed, record->stamp))
        return false;
    pthread_mutex_lock(&follower->lock);
    mark_read(entry);
    pthread_mutex_unlock(&follower->lock);
    return true;
}

/* Fails only where other logs would fail too. */
static bool read_entry(Follower *follower, LedgerEntry *entry, GError **error)
{
    const FeedLog *log = entry->listed;
    int64_t started_ms = catalog_now_ms();
    g_auto(Intake) intake = intake_log(&follower->service, follower->feed, log, entry->record.partial_run,
                                       log->changed_ms < follower->source.since_ms);
    int64_t took_ms = catalog_now_ms() - started_ms;
    /* A log that times out again and again, though listings work, must not keep the whole feed backing off. */
    if (g_error_matches(intake.failure, UNSKEW_ERROR, ERROR_BUSY) && entry->failures + 1 >= TRIES_BEFORE_REPORT &&
        !follower->feed->asked_pause_ms && !follower->is_stopping)
        intake.failure->code = ERROR_IO;

    pthread_mutex_lock(&follower->lock);
    entry->not_before_ms = started_ms + took_ms * (1 + REST_FACTOR);
    follower->is_recording = note_intake(follower, entry, &intake);
    follower->reads += !entry->is_other_file;
    pthread_mutex_unlock(&follower->lock);

    if (intake.failure && !is_fault_of_log(intake.failure))
        return fail(error, intake.failure->code, "%s", intake.failure->message);
    bool is_done = !follower->is_recording || record_intake(follower, entry, &intake, took_ms, error);
    pthread_mutex_lock(&follower->lock);
    follower->is_recording = false;
    pthread_mutex_unlock(&follower->lock);
    return is_done;
}

/* Lists the feed and reads what is due, but no longer than a period, so that new logs need not wait for a backlog.
 * Sets when the next round is due. */
static bool do_round(Follower *follower, int64_t *next_round_us, GError **error)
{
    if (!follower->source.id && !load_ledger(follower, error))
        return false;
    int64_t started_us = g_get_monotonic_time();
    if (!list_feed(follower, error))
        return false;
    int64_t listing_us = g_get_monotonic_time() - started_us;
    *next_round_us = started_us + MAX(follower->period_ms * G_TIME_SPAN_MILLISECOND, listing_us * (1 + REST_FACTOR));
    g_autoptr(GPtrArray) due = ledger_due(follower->ledger, follower->source.since_ms, catalog_now_ms());
    for (guint i = 0; i < due->len && !follower->is_stopping; i++) {
        if (!pass_over_remnant(follower, due->pdata[i]) && !read_entry(follower, due->pdata[i], error))
            return false;
        if (g_get_monotonic_time() >= *next_round_us)
            break;
    }
    return true;
}

/* `failure` is NULL after a round that worked. */
static void note_round(Follower *follower, const GError *failure)
{
    if (failure && g_strcmp0(follower->error, failure->message) != 0)
        tell(follower, "source_failed", NULL, json_pack("{s:s}", "error", failure->message));
    else if (!failure && follower->error)
        tell(follower, "source_recovered", NULL, json_object());
    pthread_mutex_lock(&follower->lock);
    replace_text(&follower->error, failure ? failure->message : NULL);
    follower->failures += failure != NULL;
    pthread_mutex_unlock(&follower->lock);
}

static void *follow(void *data)
{
    Follower *follower = data;
    int failed_rounds = 0;
    while (!follower->is_stopping) {
        g_autoptr(GError) failure = NULL;
        int64_t next_round_us = 0;
        follower->feed->asked_pause_ms = 0;
        failed_rounds = do_round(follower, &next_round_us, &failure) ? 0 : failed_rounds + 1;
        if (follower->is_stopping)
            break;
        note_round(follower, failure);
        int64_t pause_ms = (next_round_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (failure)
            pause_ms = MAX(backoff_ms(follower, failed_rounds), MIN(follower->feed->asked_pause_ms, MAX_BACKOFF_MS));
        struct timespec deadline = deadline_after(MAX(pause_ms, 0));
        sem_timedwait(&follower->stop_signal, &deadline);
    }
    return NULL;
}

/* Another version, or other limits, may read a log that these could not. */
static char *describe_reader(const Limits *limits)
{
    GString *reader = g_string_new(UNSKEW_VERSION);
#define X(field, value, meaning) \
    if (limits->field != (value)) \
        g_string_append_printf(reader, " " #field "=%" G_GINT64_FORMAT, limits->field);
    LIMITS(X)
#undef X
    return g_string_free(reader, FALSE);
}

Follower *follower_new(const Service *service, Feed *feed, int64_t period_ms, EventLogger *log)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){*service, feed, period_ms, log, .ledger = ledger_new(), .started_ms = catalog_now_ms()};
    follower->service.limits.is_abandoned = &follower->is_stopping;
    follower->source.reader = describe_reader(&service->limits);
    pthread_mutex_init(&follower->lock, NULL);
    sem_init(&follower->stop_signal, 0, 0);
    return follower;
}

void follower_start(Follower *follower)
{
    follower->has_thread = pthread_create(&follower->thread, NULL, follow, follower) == 0;
    if (!follower->has_thread) {
        g_autoptr(GError) failure = g_error_new_literal(UNSKEW_ERROR, ERROR_INTERNAL, "no thread could be started");
        note_round(follower, failure);
    }
}

void follower_begin_stop(Follower *follower)
{
    follower->is_stopping = true;
    sem_post(&follower->stop_signal);
}

void follower_free(Follower *follower)
{
    follower_begin_stop(follower);
    if (follower->has_thread)
        pthread_join(follower->thread, NULL);
    sem_destroy(&follower->stop_signal);
    pthread_mutex_destroy(&follower->lock);
    ledger_free(follower->ledger);
    feed_free(follower->feed);
    g_free((char *)follower->source.reader);
    g_free(follower->error);
    g_free(follower);
}

static const char *keep_valid(Arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return arena_strdup(arena, valid);
}

FollowerStatus follower_status(Follower *follower, Arena *arena)
{
    pthread_mutex_lock(&follower->lock);
    LedgerSummary summary = ledger_summary(follower->ledger);
    g_autoptr(GPtrArray) unreadable = summary.unreadable;
    int64_t known_ms = MIN(follower->listed_ms ? follower->listed_ms : follower->started_ms, summary.waiting_since_ms);
    FollowerStatus status = {
        .kind = follower->feed->kind,
        .location = keep_valid(arena, follower->feed->location),
        .error = arena_strdup(arena, follower->error),
        .listed_ms = follower->listed_ms,
        .lag_ms = MAX(catalog_now_ms() - known_ms, 0),
        .logs = summary.logs,
        .waiting = summary.waiting + follower->is_recording,
        .unreadable = unreadable->len,
        .reads = follower->reads,
        .failures = follower->failures,
        .latest_unreadable_count = MIN(unreadable->len, UNREADABLE_SHOWN),
    };
    status.latest_unreadable = arena_array(arena, UnreadableLog, status.latest_unreadable_count);
    for (size_t i = 0; i < status.latest_unreadable_count; i++) {
        const FollowedLog *record = &((LedgerEntry *)unreadable->pdata[i])->record;
        status.latest_unreadable[i] =
            (UnreadableLog){keep_valid(arena, record->name), keep_valid(arena, record->error), record->error_ms};
    }
    pthread_mutex_unlock(&follower->lock);
    return status;
}
