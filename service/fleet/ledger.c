#include "service/fleet/ledger.h"

/* A disk that is not mounted, or a History Server that is starting, shows too little for a while. */
enum { FORGET_AFTER_MS = 24 * 3600 * 1000 };

struct Ledger {
    GHashTable *entries; /* by name */
    unsigned listings;
};

static void entry_free(void *data)
{
    LedgerEntry *entry = data;
    followed_log_clear(&entry->record);
    feed_log_free(entry->listed);
    g_free(entry);
}

Ledger *ledger_new(void)
{
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->entries);
    g_free(ledger);
}

static LedgerEntry *add_entry(Ledger *ledger, FollowedLog record)
{
    LedgerEntry *entry = g_new0(LedgerEntry, 1);
    entry->record = record;
    g_hash_table_replace(ledger->entries, record.name, entry);
    return entry;
}

void ledger_restore(Ledger *ledger, FollowedLog record)
{
    add_entry(ledger, record);
}

static bool is_unread(const LedgerEntry *entry)
{
    return entry->listed && g_strcmp0(entry->listed->stamp, entry->record.stamp) != 0;
}

static void take_log(Ledger *ledger, FeedLog *log, int64_t now_ms)
{
    LedgerEntry *entry = g_hash_table_lookup(ledger->entries, log->name);
    if (!entry)
        entry = add_entry(ledger, (FollowedLog){g_strdup(log->name)});
    if (!is_unread(entry))
        entry->waiting_since_ms = now_ms;
    if (log->is_finished && entry->listed && !entry->listed->is_finished) {
        entry->not_before_ms = 0;
        entry->failures = 0;
    }
    if (entry->doubt_ends_ms && now_ms >= entry->doubt_ends_ms)
        g_clear_pointer(&entry->record.stamp, g_free);
    feed_log_free(entry->listed);
    entry->listed = log;
    entry->listing = ledger->listings;
    entry->missing_since_ms = 0;
}

void ledger_take_listing(Ledger *ledger, GPtrArray *logs, bool is_whole, int64_t now_ms)
{
    ledger->listings++;
    for (guint i = 0; i < logs->len; i++)
        take_log(ledger, g_steal_pointer(&logs->pdata[i]), now_ms);
    g_ptr_array_set_size(logs, 0);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, ledger->entries);
    for (void *value; is_whole && g_hash_table_iter_next(&entries, NULL, &value);) {
        LedgerEntry *entry = value;
        if (entry->listing != ledger->listings && !entry->missing_since_ms) {
            g_clear_pointer(&entry->listed, feed_log_free);
            entry->missing_since_ms = now_ms;
        }
    }
}

GPtrArray *ledger_forget_missing(Ledger *ledger, int64_t now_ms)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, ledger->entries);
    for (void *value; g_hash_table_iter_next(&entries, NULL, &value);) {
        const LedgerEntry *entry = value;
        if (entry->missing_since_ms && now_ms - entry->missing_since_ms > FORGET_AFTER_MS) {
            g_ptr_array_add(names, g_strdup(entry->record.name));
            g_hash_table_iter_remove(&entries);
        }
    }
    return names;
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

typedef enum { TURN_FINISHED, TURN_GROWING, TURN_BACKLOG, TURN_RETRY } Turn;

static Turn turn_of(const LedgerEntry *entry, int64_t backlog_before_ms)
{
    if (entry->failures)
        return TURN_RETRY;
    if (entry->listed->changed_ms < backlog_before_ms)
        return TURN_BACKLOG;
    return entry->listed->is_finished ? TURN_FINISHED : TURN_GROWING;
}

/* New runs come in their order, as each is judged against the one before. Of a backlog, the newest matter most. */
static int compare_urgency(const void *a, const void *b, void *backlog_before_ms)
{
    const LedgerEntry *left = *(LedgerEntry *const *)a, *right = *(LedgerEntry *const *)b;
    Turn turn = turn_of(left, *(int64_t *)backlog_before_ms), other = turn_of(right, *(int64_t *)backlog_before_ms);
    if (turn != other)
        return compare_numbers(turn, other);
    if (turn == TURN_RETRY || turn == TURN_GROWING)
        return compare_numbers(left->not_before_ms, right->not_before_ms);
    int order = compare_numbers(left->listed->changed_ms, right->listed->changed_ms);
    order = order ? order : strcmp(left->record.name, right->record.name);
    return turn == TURN_BACKLOG ? -order : order;
}

GPtrArray *ledger_due(Ledger *ledger, int64_t backlog_before_ms, int64_t now_ms)
{
    GPtrArray *due = g_ptr_array_new();
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, ledger->entries);
    for (void *value; g_hash_table_iter_next(&entries, NULL, &value);)
        if (is_unread(value) && now_ms >= ((LedgerEntry *)value)->not_before_ms)
            g_ptr_array_add(due, value);
    g_ptr_array_sort_with_data(due, compare_urgency, &backlog_before_ms);
    return due;
}

static int compare_failures(const void *a, const void *b)
{
    const FollowedLog *left = &(*(LedgerEntry *const *)a)->record, *right = &(*(LedgerEntry *const *)b)->record;
    int order = compare_numbers(right->error_ms, left->error_ms);
    return order ? order : strcmp(left->name, right->name);
}

LedgerSummary ledger_summary(const Ledger *ledger)
{
    LedgerSummary summary = {.waiting_since_ms = INT64_MAX, .unreadable = g_ptr_array_new()};
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, ledger->entries);
    for (void *value; g_hash_table_iter_next(&entries, NULL, &value);) {
        const LedgerEntry *entry = value;
        if (!entry->listed)
            continue;
        summary.logs += !entry->is_other_file;
        if (entry->record.error)
            g_ptr_array_add(summary.unreadable, value);
        bool keeps_failing = entry->record.error && entry->failures;
        if (is_unread(entry) && !keeps_failing) {
            summary.waiting++;
            summary.waiting_since_ms = MIN(summary.waiting_since_ms, entry->waiting_since_ms);
        }
    }
    g_ptr_array_sort(summary.unreadable, compare_failures);
    return summary;
}
