/* Stores a snapshot together with the plans that rest on it; declared in hot_keys.h.
 * Planning takes far longer than other writes should wait, so it is done outside the write transaction, and large
 * results are written ahead as loose bodies. The commit checks that what each plan was made from still stands; those
 * of which that is not so are planned again. Memory: the counts, one plan, and STAGED_BYTES of JSON. */
#include <pthread.h>

#include "service/keys/catalog.h"
#include "service/keys/succession.h"
#include "storage/plan_versions.h"
#include "storage/snapshots.h"

enum {
    STAGED_BYTES = 256 * KIB, /* written and synced in a few milliseconds */
    OPEN_ROUNDS = 4,          /* after so many were overtaken by other writes, those wait, so that a refresh ends */
};

typedef struct {
    const Service *service;
    HotKeyTable *table;
    GHashTable *plans; /* of Replanned, by name */
    GPtrArray *unstaged;
    size_t unstaged_bytes;
    GArray *staged_bodies;
    size_t durable_bodies; /* the first of them. The numbers of others may be given out again if their commit fails */
} Refreshing;

/* Each snapshot follows from the one before, so a table has one refresh at a time. */
static pthread_mutex_t turns_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
static GList *busy_tables;

static void take_turn(const char *table)
{
    pthread_mutex_lock(&turns_lock);
    while (g_list_find_custom(busy_tables, table, (GCompareFunc)g_strcmp0))
        pthread_cond_wait(&turn_ended, &turns_lock);
    busy_tables = g_list_prepend(busy_tables, (char *)table);
    pthread_mutex_unlock(&turns_lock);
}

static void end_turn(const char *table)
{
    pthread_mutex_lock(&turns_lock);
    busy_tables = g_list_remove(busy_tables, table);
    pthread_cond_broadcast(&turn_ended);
    pthread_mutex_unlock(&turns_lock);
}

static bool follow_last_snapshot(const Service *service, const char *name, bool redefine, HotKeyTable *table,
                                 GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    g_autoptr(Counts) previous = NULL;
    Snapshot last = {0};
    if (!transaction || !snapshot_load(transaction, name, 0, DRIFT_COMPARED_KEYS, &previous, &last, error) ||
        (previous && !redefine && !succession_admit(name, previous, &table->counts, error)))
        return false;
    Arena *arena = table->counts->arena;
    table->snapshot = (Snapshot){arena_strdup(arena, name), last.version + 1, {catalog_now_ms()}};
    table->drift = drift_between(previous, table->counts, arena);
    return true;
}

static bool is_up_to_date(const Refreshing *refreshing, Transaction *transaction, const PlanSummary *stored,
                          Arena *arena)
{
    const Replanned *plan = g_hash_table_lookup(refreshing->plans, stored->name);
    if (!plan || plan->previous_body != stored->body)
        return false;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        if (!stored->tables[side] || g_str_equal(stored->tables[side], refreshing->table->snapshot.table))
            continue;
        Snapshots newest = snapshots_list(transaction, stored->tables[side], 0, 1, arena);
        if (plan->snapshot_versions[side] != (newest.count ? newest.items[0].version : 0))
            return false;
    }
    return true;
}

/* Also sets the table's `plan_names`. */
static Names find_outdated(const Refreshing *refreshing, Transaction *transaction)
{
    HotKeyTable *table = refreshing->table;
    Arena *arena = table->counts->arena;
    PlanSummaries plans = plan_versions_depending(transaction, (Names){0}, (Names){&table->snapshot.table, 1}, arena);
    Names outdated = {arena_array(arena, const char *, plans.count)};
    table->plan_names = (Names){arena_array(arena, const char *, plans.count), plans.count};
    for (size_t i = 0; i < plans.count; i++) {
        table->plan_names.items[i] = plans.items[i].name;
        if (!is_up_to_date(refreshing, transaction, &plans.items[i], arena))
            outdated.items[outdated.count++] = plans.items[i].name;
    }
    return outdated;
}

static bool replan(Refreshing *refreshing, Transaction *transaction, const char *name, GError **error)
{
    Replanned *plan = NULL;
    if (!plans_replan(refreshing->service, transaction, name, refreshing->table, &plan, error)) {
        g_prefix_error(error, "nothing was stored, as the plan \"%s\" cannot be refreshed: ", name);
        return false;
    }
    if (plan) {
        g_hash_table_insert(refreshing->plans, (char *)name, plan);
        g_ptr_array_add(refreshing->unstaged, plan);
        refreshing->unstaged_bytes += strlen(plan->body_text);
    }
    return true;
}

static void stage(Refreshing *refreshing, Transaction *transaction)
{
    for (size_t i = 0; i < refreshing->unstaged->len; i++) {
        Replanned *plan = refreshing->unstaged->pdata[i];
        plan->outcome.summary.body = plan_body_add(transaction, plan->body_text, catalog_now_ms());
        g_array_append_val(refreshing->staged_bodies, plan->outcome.summary.body);
        g_clear_pointer(&plan->body_text, g_free);
    }
    g_ptr_array_set_size(refreshing->unstaged, 0);
    refreshing->unstaged_bytes = 0;
}

static bool replan_ahead(Refreshing *refreshing, const char *name, GError **error)
{
    Database *database = refreshing->service->database;
    g_autoptr(Transaction) transaction = database_read(database, error);
    if (!transaction || !replan(refreshing, transaction, name, error))
        return false;
    if (refreshing->unstaged_bytes < STAGED_BYTES)
        return true;
    transaction_end(transaction);
    transaction = database_write(database, error);
    if (!transaction)
        return false;
    stage(refreshing, transaction);
    if (!transaction_commit(transaction, error))
        return false;
    refreshing->durable_bodies = refreshing->staged_bodies->len;
    return true;
}

/* Those that have become a version's are not touched. */
static void abandon_staged(const Refreshing *refreshing, Transaction *transaction)
{
    for (size_t i = 0; i < refreshing->durable_bodies; i++)
        plan_body_abandon(transaction, g_array_index(refreshing->staged_bodies, int64_t, i));
}

static bool commit(Refreshing *refreshing, Transaction *transaction, Names outdated, GError **error)
{
    HotKeyTable *table = refreshing->table;
    for (size_t i = 0; i < outdated.count; i++)
        if (!replan(refreshing, transaction, outdated.items[i], error))
            return false;
    if (!transaction_check(transaction, error))
        return false;
    stage(refreshing, transaction);
    snapshot_add(transaction, &table->snapshot, table->counts);
    table->refreshed = arena_array(table->counts->arena, RefreshedPlan, table->plan_names.count);
    for (size_t i = 0; i < table->plan_names.count; i++) {
        const Replanned *plan = g_hash_table_lookup(refreshing->plans, table->plan_names.items[i]);
        plan_version_save(transaction, &plan->outcome.summary, plan->spec_text);
        table->refreshed[i] = plan->outcome;
    }
    abandon_staged(refreshing, transaction);
    return transaction_commit(transaction, error);
}

static bool replan_and_commit(Refreshing *refreshing, GError **error)
{
    for (int round = 0;; round++) {
        g_autoptr(Transaction) transaction = database_write(refreshing->service->database, error);
        if (!transaction)
            return false;
        Names outdated = find_outdated(refreshing, transaction);
        if (!outdated.count || round == OPEN_ROUNDS)
            return commit(refreshing, transaction, outdated, error);
        g_clear_pointer(&transaction, transaction_end);
        for (size_t i = 0; i < outdated.count; i++)
            if (!replan_ahead(refreshing, outdated.items[i], error))
                return false;
    }
}

static void undo_staging(const Refreshing *refreshing)
{
    g_autoptr(Transaction) transaction = database_write(refreshing->service->database, NULL);
    if (!transaction)
        return;
    abandon_staged(refreshing, transaction);
    transaction_commit(transaction, NULL);
}

static bool store_with_plans(const Service *service, HotKeyTable *table, GError **error)
{
    g_autoptr(GHashTable) plans = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) unstaged = g_ptr_array_new();
    g_autoptr(GArray) staged_bodies = g_array_new(false, false, sizeof(int64_t));
    Refreshing refreshing = {service, table, plans, unstaged, .staged_bodies = staged_bodies};
    bool is_stored = replan_and_commit(&refreshing, error);
    for (size_t i = 0; i < unstaged->len; i++)
        g_free(((Replanned *)unstaged->pdata[i])->body_text);
    if (!is_stored && refreshing.durable_bodies)
        undo_staging(&refreshing);
    if (staged_bodies->len)
        plans_sweep(service);
    return is_stored;
}

HotKeyTable *hot_keys_store(const Service *service, const char *name, Counts *counts, bool redefine, GError **error)
{
    g_autoptr(HotKeyTable) table = g_new0(HotKeyTable, 1);
    table->counts = counts;
    if (!catalog_check_name("hot-key table", name, error))
        return NULL;
    take_turn(name);
    bool is_stored =
        follow_last_snapshot(service, name, redefine, table, error) && store_with_plans(service, table, error);
    end_turn(name);
    return is_stored ? g_steal_pointer(&table) : NULL;
}
