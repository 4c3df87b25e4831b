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
    Dialect dialect = g_file_test(path, G_FILE_TEST_IS_DIR) ? DIALECT_CSV : DIALECT_UNKNOWN;
    Counts *counts = counts_read_as(source, dialect, 0, limits, error);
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
    return counts_retype_in_place(counts, keys, error);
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

static Names find_plan_names(Transaction *transaction, const char *table, Arena *arena)
{
    PlanSummaries plans = plan_versions_depending(transaction, (Names){0}, (Names){&table, 1}, arena);
    Names names = {arena_array(arena, const char *, plans.count), plans.count};
    for (size_t i = 0; i < plans.count; i++)
        names.items[i] = plans.items[i].name;
    return names;
}

HotKeyTable *hot_keys_post(const Service *service, const char *name, Source *source, const CountsNotes *notes,
                           GError **error)
{
    if (!catalog_check_name(KIND, name, error))
        return NULL;
    g_autoptr(Counts) counts = counts_read_as(source, notes->dialect, notes->rows, &service->limits, error);
    if (!counts || (*notes->key_types && !state_key_types(&counts, notes->key_types, error)) ||
        (notes->rows >= 0 && !state_rows(counts, notes->rows, error)))
        return NULL;
    return hot_keys_store(service, name, g_steal_pointer(&counts), notes->redefine, error);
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
