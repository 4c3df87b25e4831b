#include "service/fleet/retention.h"

#include "service/keys/catalog.h"
#include "storage/retention.h"
#include "storage/runs.h"

enum {
    BATCH = 50,            /* what one transaction deletes, while uploads wait */
    WRITERS_TURN_US = 500, /* between batches, since a lock is not handed to whoever has waited */
    NOTE_AGAIN_MS = 3600 * 1000,
};

static GPtrArray *list_expired_runs(const Service *service, int64_t cutoff_ms, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    g_autoptr(GPtrArray) ids = transaction ? expired_run_ids(transaction, cutoff_ms) : NULL;
    return ids && transaction_check(transaction, error) ? g_steal_pointer(&ids) : NULL;
}

/* These return how many they deleted, or -1. A run may have been posted again since it was listed. */
static int64_t delete_runs(const Service *service, char **ids, size_t count, int64_t cutoff_ms, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return -1;
    int64_t deleted = 0;
    for (size_t i = 0; i < count; i++) {
        const RunSummary *run = stored_run(transaction, ids[i], arena);
        if (run && run->stored_ms < cutoff_ms) {
            stored_run_delete(transaction, run);
            deleted++;
        }
    }
    return transaction_commit(transaction, error) ? deleted : -1;
}

typedef int64_t Expiry(Transaction *transaction, int64_t cutoff_ms, int64_t limit);

static int64_t delete_batch(const Service *service, Expiry *expiry, int64_t cutoff_ms, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return -1;
    int64_t deleted = expiry(transaction, cutoff_ms, BATCH);
    return transaction_commit(transaction, error) ? deleted : -1;
}

static bool expire_runs(const Service *service, int64_t cutoff_ms, int64_t *total, GError **error)
{
    g_autoptr(GPtrArray) ids = list_expired_runs(service, cutoff_ms, error);
    for (guint first = 0; ids && first < ids->len; first += BATCH) {
        int64_t count =
            delete_runs(service, (char **)ids->pdata + first, MIN(BATCH, ids->len - first), cutoff_ms, error);
        if (count < 0)
            return false;
        *total += count;
        g_usleep(WRITERS_TURN_US);
    }
    return ids != NULL;
}

static bool expire_all(const Service *service, Expiry *expiry, int64_t cutoff_ms, int64_t *total, GError **error)
{
    int64_t count;
    while ((count = delete_batch(service, expiry, cutoff_ms, error)) > 0) {
        *total += count;
        g_usleep(WRITERS_TURN_US);
    }
    return count == 0;
}

bool retention_expire(const Service *service, Expired *expired, GError **error)
{
    *expired = (Expired){0};
    if (!service->settings.retain_ms)
        return true;
    int64_t cutoff_ms = catalog_now_ms() - service->settings.retain_ms;
    bool is_done = expire_runs(service, cutoff_ms, &expired->runs, error) &&
                   expire_all(service, expire_snapshots, cutoff_ms, &expired->snapshots, error) &&
                   expire_all(service, expire_plan_versions, cutoff_ms, &expired->plan_versions, error);
    if (expired->runs || expired->snapshots || expired->plan_versions)
        retention_erase_deleted(service);
    return is_done;
}

static bool was_noted_lately(const Service *service, const char *job, const char *baseline)
{
    g_autoptr(Transaction) transaction = database_read(service->database, NULL);
    return transaction && baseline_was_asked_since(transaction, job, baseline, catalog_now_ms() - NOTE_AGAIN_MS);
}

void retention_note_baseline(const Service *service, const char *job, const char *baseline)
{
    if (!baseline || was_noted_lately(service, job, baseline))
        return;
    g_autoptr(Transaction) transaction = database_write(service->database, NULL);
    if (!transaction)
        return;
    baseline_note_asked(transaction, job, baseline, catalog_now_ms());
    transaction_commit(transaction, NULL);
}

void retention_erase_deleted(const Service *service)
{
    database_erase_deleted(service->database);
}

void retention_finish_erasing(const Service *service)
{
    database_finish_erasing(service->database);
}
