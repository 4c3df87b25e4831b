#include "service/keys/hot_keys.h"

#include <inttypes.h>

#include "parsers/counts/counts.h"
#include "parsers/table/parts.h"
#include "service/keys/catalog.h"
#include "storage/plan_versions.h"
#include "storage/snapshots.h"

#define KIND "hot-key table"

Counts *hot_keys_read_path(const char *path, const Limits *limits, GError **error)
{
    g_autoptr(Source) source = parts_open(path, error);
    if (!source)
        return NULL;
    Counts *counts = counts_read(source, limits, error);
    if (!counts)
        g_prefix_error(error, "%s: ", path);
    return counts;
}

void hot_key_table_free(HotKeyTable *table)
{
    if (table)
        counts_free(table->counts);
    g_free(table);
}

static bool replace_by_retyped(Counts **counts, Columns keys, GError **error)
{
    Counts *retyped = counts_retype(*counts, keys, error);
    if (retyped) {
        counts_free(*counts);
        *counts = retyped;
    }
    return retyped != NULL;
}

static bool state_key_types(Counts **counts, const char *const *names, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Columns keys = columns_copy((*counts)->keys, arena);
    if (g_strv_length((char **)names) != keys.count)
        return fail(error, ERROR_BAD_INPUT, "the counts have %zu key column(s): give key_type once for each",
                    keys.count);
    for (size_t i = 0; i < keys.count; i++)
        if (!type_parse(names[i], arena, &keys.items[i].type) || keys.items[i].type.kind == TYPE_OTHER)
            return fail(error, ERROR_USAGE,
                        "key_type \"%.80s\" is not a key's type, such as int, string or decimal(10,2)", names[i]);
    return replace_by_retyped(counts, keys, error);
}

static bool state_rows(Counts *counts, int64_t rows, GError **error)
{
    if (rows < counts->rows)
        return fail(error, ERROR_BAD_INPUT, "rows is %" PRId64 ", but the counts alone make %" PRId64, rows,
                    counts->rows);
    if (rows > counts->rows) {
        counts->rows = rows;
        counts->tail_keys = -1;
        counts_set_tail(counts, -1, counts->tail_max_rows);
    }
    counts->rows_stated = true;
    return true;
}

static bool have_same_key_names(const Counts *a, const Counts *b)
{
    for (size_t i = 0; i < a->keys.count; i++)
        if (columns_find(b->keys, a->keys.items[i].name) < 0)
            return false;
    return a->keys.count == b->keys.count;
}

/* A plain list that follows the probe's full form keeps the types and columns which that stated. */
static void inherit(Counts **counts, const Counts *previous)
{
    if (!previous || ((*counts)->head_count && !have_same_key_names(*counts, previous)))
        return;
    if (!(*counts)->types_stated && previous->types_stated && !replace_by_retyped(counts, previous->keys, NULL))
        counts_warn(*counts, "the keys do not fit the types that the last snapshot stated, so theirs were inferred");
    if (!(*counts)->columns.count)
        (*counts)->columns = columns_copy(previous->columns, (*counts)->arena);
}

static Names find_plan_names(Transaction *transaction, const char *table, Arena *arena)
{
    PlanSummaries plans = plan_versions_depending(transaction, (Names){0}, (Names){&table, 1}, arena);
    Names names = {arena_array(arena, const char *, plans.count), plans.count};
    for (size_t i = 0; i < plans.count; i++)
        names.items[i] = plans.items[i].name;
    return names;
}

static bool refresh_plans(const Service *service, Transaction *transaction, HotKeyTable *table, GError **error)
{
    Arena *arena = table->counts->arena;
    table->plan_names = find_plan_names(transaction, table->snapshot.table, arena);
    table->refreshed = arena_array(arena, RefreshedPlan, table->plan_names.count);
    for (size_t i = 0; i < table->plan_names.count; i++)
        if (!plans_refresh(service, transaction, table->plan_names.items[i], arena, &table->refreshed[i], error)) {
            g_prefix_error(error,
                           "nothing was stored, as the plan \"%s\" cannot be refreshed: ", table->plan_names.items[i]);
            return false;
        }
    return true;
}

static bool store(const Service *service, const char *name, HotKeyTable *table, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    g_autoptr(Counts) previous = NULL;
    Snapshot last = {0};
    if (!transaction || !snapshot_load(transaction, name, 0, DRIFT_COMPARED_KEYS, &previous, &last, error))
        return false;
    inherit(&table->counts, previous);
    Arena *arena = table->counts->arena;
    table->snapshot = (Snapshot){arena_strdup(arena, name), last.version + 1, {catalog_now_ms()}};
    snapshot_add(transaction, &table->snapshot, table->counts);
    table->drift = drift_between(previous, table->counts, arena);
    return refresh_plans(service, transaction, table, error) && transaction_commit(transaction, error);
}

HotKeyTable *hot_keys_post(const Service *service, const char *name, Source *source, const CountsNotes *notes,
                           GError **error)
{
    g_autoptr(HotKeyTable) table = g_new0(HotKeyTable, 1);
    if (!catalog_check_name(KIND, name, error))
        return NULL;
    table->counts = counts_read(source, &service->limits, error);
    if (!table->counts || (*notes->key_types && !state_key_types(&table->counts, notes->key_types, error)) ||
        (notes->rows >= 0 && !state_rows(table->counts, notes->rows, error)))
        return NULL;
    return store(service, name, table, error) ? g_steal_pointer(&table) : NULL;
}

static bool load_drift(Transaction *transaction, HotKeyTable *table, GError **error)
{
    g_autoptr(Counts) previous = NULL;
    Snapshot now = table->snapshot, before;
    if (now.version > 1 &&
        !snapshot_load(transaction, now.table, now.version - 1, DRIFT_COMPARED_KEYS, &previous, &before, error))
        return false;
    table->drift = previous ? drift_between(previous, table->counts, table->counts->arena) : NULL;
    return true;
}

HotKeyTable *hot_keys_load(const Service *service, const char *name, int64_t version, GError **error)
{
    g_autoptr(HotKeyTable) table = g_new0(HotKeyTable, 1);
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction || !snapshot_load(transaction, name, version, SIZE_MAX, &table->counts, &table->snapshot, error))
        return NULL;
    if (!table->counts) {
        catalog_fail_missing(transaction, KIND, name, version, error);
        return NULL;
    }
    table->snapshot.age = catalog_age(service, table->snapshot.age.time_ms);
    table->plan_names = find_plan_names(transaction, name, table->counts->arena);
    return load_drift(transaction, table, error) && transaction_check(transaction, error) ? g_steal_pointer(&table)
                                                                                          : NULL;
}

bool hot_keys_list(const Service *service, const char *name, int64_t offset, int64_t limit, Arena *arena,
                   Snapshots *snapshots, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    if (name && !snapshots_list(transaction, name, 0, 1, arena).count)
        return catalog_fail_missing(transaction, KIND, name, 0, error);
    *snapshots = snapshots_list(transaction, name, offset, limit, arena);
    for (size_t i = 0; i < snapshots->count; i++)
        snapshots->items[i].age = catalog_age(service, snapshots->items[i].age.time_ms);
    return transaction_check(transaction, error);
}

bool hot_keys_delete(const Service *service, const char *name, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    if (!snapshots_delete(transaction, name))
        return catalog_fail_missing(transaction, KIND, name, 0, error);
    g_autoptr(Arena) arena = arena_new();
    Names plans = find_plan_names(transaction, name, arena);
    if (plans.count)
        return fail(error, ERROR_CONFLICT, "%zu plan(s) use this table, among them \"%s\": delete or change them first",
                    plans.count, plans.items[0]);
    return transaction_commit(transaction, error);
}

int64_t hot_keys_delete_superseded_before(const Service *service, int64_t time_ms, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return -1;
    int64_t deleted = snapshots_delete_superseded(transaction, time_ms);
    return transaction_commit(transaction, error) ? deleted : -1;
}
