/* The plugin's two calls. Planning and the kernel's checks come before the transaction that stores their result. */
#include <pthread.h>

#include "parsers/plugin/report.h"
#include "service/cures/assembly.h"
#include "service/cures/cures.h"
#include "service/cures/judge.h"
#include "service/cures/tables.h"
#include "service/diagnose/diagnose.h"
#include "service/runs/runs.h"
#include "storage/cures.h"

enum {
    MOST_REPLY_BYTES = 12 * MIB, /* the plugin reads 16 MiB */
    RUN_LOCKS = 64,
};
/* An operator that has not run for this long is gone from its job. A yearly one is not. */
static const int64_t FORGET_AFTER_MS = INT64_C(400) * 24 * 3600 * 1000;

typedef struct {
    Observations observations;
    Cure cure;
    Outcome outcome;
    bool has_changed;
} Docket;

static GString *answer(const Service *service, const char *job, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return NULL;
    g_autoptr(json_t) name = json_string(job);
    g_autofree char *quoted = json_dumps(name, JSON_ENCODE_ANY);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "{\"protocol\":%d,\"job\":%s,\"cures\":[", PLUGIN_PROTOCOL, quoted);
    stored_cures_append_orders(transaction, job, MOST_REPLY_BYTES, text);
    g_string_append(text, "]}\n");
    return transaction_check(transaction, error) ? g_steal_pointer(&text) : NULL;
}

GString *cures_fetch(const Service *service, const char *job, const char *app_name, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    if (job && !job_name_check(job, error))
        return NULL;
    return answer(service, job ? job : runs_default_job(&(Run){.app_name = app_name}, arena), error);
}

/* Where a query has grown slower, the cure that had least to save answers for it first. */
static int by_time_to_save(const void *a, const void *b)
{
    int64_t left = ((const Docket *)a)->cure.before.task_ms, right = ((const Docket *)b)->cure.before.task_ms;
    return (left > right) - (left < right);
}

static GArray *load_dockets(const Service *service, const PluginReport *report, const char *job, const GArray *groups,
                            GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return NULL;
    g_autoptr(GArray) dockets = g_array_new(false, false, sizeof(Docket));
    for (guint i = 0; i < groups->len; i++) {
        Observations group = g_array_index(groups, Observations, i);
        const char *id = group.items[0].reported->fingerprint;
        Docket docket = {group, stored_cure(transaction, job, id, report->arena),
                         stored_outcome(transaction, report->run->id, id, report->arena)};
        g_array_append_val(dockets, docket);
    }
    g_array_sort(dockets, by_time_to_save);
    return transaction_check(transaction, error) ? g_steal_pointer(&dockets) : NULL;
}

static bool judge_cures(const Service *service, const PluginReport *report, const char *job, const GArray *groups,
                        GError **error)
{
    g_autoptr(GArray) dockets = load_dockets(service, report, job, groups, error);
    if (!dockets)
        return false;
    g_autoptr(GHashTable) charged = g_hash_table_new(NULL, NULL);
    const Hearing hearing = {report, report->run->id, report->arena, charged};
    bool has_changes = false;
    for (guint i = 0; i < dockets->len; i++) {
        Docket *docket = &g_array_index(dockets, Docket, i);
        docket->has_changed = judge_operator(&hearing, docket->observations, &docket->cure, &docket->outcome);
        has_changes |= docket->has_changed;
    }
    if (!has_changes)
        return true;

    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    for (guint i = 0; i < dockets->len; i++) {
        const Docket *docket = &g_array_index(dockets, Docket, i);
        if (!docket->has_changed)
            continue;
        stored_cure_put(transaction, &docket->cure);
        stored_outcome_put(transaction, report->run->id, &docket->outcome);
    }
    /* A driver's clock may be far ahead. */
    int64_t now_ms = MIN(report->time_ms, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
    stored_cures_forget_unseen(transaction, job, now_ms - FORGET_AFTER_MS);
    return transaction_commit(transaction, error);
}

static const char *take_in(const Service *service, const PluginReport *report, const char *job, GError **error)
{
    bool is_repeat;
    job = assembly_add(service, report, job, &is_repeat, error);
    if (!job || is_repeat)
        return job;
    g_autoptr(Report) diagnosis = diagnose_run(report->run, service->settings.medium_ms, service->settings.high_ms);
    diagnose_set_job(diagnosis, job);
    g_autoptr(GArray) groups = observations_find(report, diagnosis);
    bool is_done =
        judge_cures(service, report, job, groups, error) && tables_feed(service, report, diagnosis, groups, error);
    return is_done ? job : NULL;
}

GString *cures_take_report(const Service *service, Source *body, const char *job, GError **error)
{
    if (job && !job_name_check(job, error))
        return NULL;
    g_autoptr(PluginReport) report = plugin_report_read(body, &service->limits, error);
    if (!report)
        return NULL;
    /* A plugin that has waited in vain sends its next report while the last is still being taken in. */
    static pthread_mutex_t run_locks[RUN_LOCKS] = {[0 ... RUN_LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_t *lock = &run_locks[g_str_hash(report->run->id) % RUN_LOCKS];
    pthread_mutex_lock(lock);
    job = take_in(service, report, job, error);
    pthread_mutex_unlock(lock);
    return job ? answer(service, job, error) : NULL;
}
