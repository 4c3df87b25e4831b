/* A head is a blob, hottest key first, because every report reads the start of one and JSON would take too long.
 * For each key: its rows, its values, whether it has a spelling, and that. All numbers are 8 bytes, little-endian.
 * A value is a byte for whether it is NULL, then its bits, or its length and bytes. */
#include "storage/snapshots.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMN_DETAILS = 7, COLUMN_HEAD };

static const Type spelling_type = {TYPE_STRING};

static void put_number(GString *blob, int64_t number)
{
    number = GINT64_TO_LE(number);
    g_string_append_len(blob, (const char *)&number, sizeof number);
}

static void put_value(GString *blob, Type type, Value value)
{
    g_string_append_c(blob, value.is_null);
    if (value.is_null)
        return;
    put_number(blob, type_holds_bytes(type) ? value.length : value.integer);
    g_string_append_len(blob, value.length ? value.bytes : "", value.length);
}

static GString *encode_head(const Counts *counts)
{
    GString *blob = g_string_new(NULL);
    for (size_t i = 0; i < counts->head_count; i++) {
        const KeyCount *count = &counts->head[i];
        put_number(blob, count->rows);
        for (size_t column = 0; column < counts->keys.count; column++)
            put_value(blob, counts->keys.items[column].type, count->key[column]);
        g_string_append_c(blob, count->spelling != NULL);
        for (size_t column = 0; count->spelling && column < counts->keys.count; column++)
            put_value(blob, spelling_type, count->spelling[column]);
    }
    return blob;
}

typedef struct {
    const char *next;
    size_t left;
    bool overrun;
} Blob;

static const char *take_bytes(Blob *blob, size_t length)
{
    blob->overrun |= length > blob->left;
    if (blob->overrun)
        return NULL;
    blob->next += length;
    blob->left -= length;
    return blob->next - length;
}

static bool take_flag(Blob *blob)
{
    const char *byte = take_bytes(blob, 1);
    return byte && *byte;
}

static int64_t take_number(Blob *blob)
{
    int64_t number = 0;
    const char *bytes = take_bytes(blob, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return GINT64_FROM_LE(number);
}

static Value take_value(Blob *blob, Type type, Arena *arena)
{
    if (take_flag(blob))
        return NULL_VALUE;
    int64_t number = take_number(blob);
    if (!type_holds_bytes(type))
        return (Value){.integer = number};
    const char *bytes = take_bytes(blob, number);
    return bytes ? value_copy(type, (Value){.bytes = bytes, .length = number}, arena) : NULL_VALUE;
}

static Value *take_key(Blob *blob, const Counts *counts, bool as_spelling)
{
    Value *key = arena_array(counts->arena, Value, counts->keys.count);
    for (size_t i = 0; i < counts->keys.count; i++)
        key[i] = take_value(blob, as_spelling ? spelling_type : counts->keys.items[i].type, counts->arena);
    return key;
}

static bool decode_head(Blob blob, size_t listed_keys, size_t limit, Counts *counts)
{
    counts->head_count = MIN(MIN(listed_keys, limit), blob.left);
    counts->head = arena_array(counts->arena, KeyCount, counts->head_count);
    counts->tail_rows = counts->rows;
    for (size_t i = 0; i < counts->head_count; i++) {
        KeyCount *count = &counts->head[i];
        count->rows = take_number(&blob);
        count->key = take_key(&blob, counts, false);
        count->spelling = take_flag(&blob) ? take_key(&blob, counts, true) : NULL;
        counts->tail_rows -= count->rows;
    }
    if (counts->head_count < listed_keys) {
        int64_t next_rows = take_number(&blob);
        counts->tail_max_rows = MAX(counts->tail_max_rows, next_rows);
        counts->tail_keys += counts->tail_keys < 0 ? 0 : (int64_t)(listed_keys - counts->head_count);
    }
    return !blob.overrun;
}

static char *encode_details(const Counts *counts)
{
    g_autoptr(json_t) json = counts_to_json(counts, 0);
    json_object_set_new(json, "tail_keys", json_integer(counts->tail_keys));
    json_object_set_new(json, "tail_max_rows", json_integer(counts->tail_max_rows));
    json_object_set_new(json, "doubtful_as_text", json_integer((json_int_t)counts->doubtful_as_text));
    if (counts->run_id)
        json_object_set_new(json, "run", json_string(counts->run_id));
    return json_dumps(json, JSON_COMPACT);
}

static bool decode_details(const char *text, Counts *counts)
{
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    counts->types_stated = json_is_false(json_object_get(json, "types_inferred"));
    counts->rows_stated = json_is_false(json_object_get(json, "rows_inferred"));
    counts->tail_keys = json_integer_value(json_object_get(json, "tail_keys"));
    counts->tail_max_rows = json_integer_value(json_object_get(json, "tail_max_rows"));
    counts->doubtful_as_text = json_integer_value(json_object_get(json, "doubtful_as_text"));
    counts->run_id = arena_strdup(counts->arena, json_string_value(json_object_get(json, "run")));
    const json_t *warnings = json_object_get(json, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        counts_warn(counts, "%s", json_string_value(json_array_get(warnings, i)));
    return columns_from_json(json_object_get(json, "keys"), "keys", counts->arena, &counts->keys, NULL) &&
           columns_from_json(json_object_get(json, "columns"), "columns", counts->arena, &counts->columns, NULL);
}

void snapshot_add(Transaction *transaction, Snapshot *snapshot, const Counts *counts)
{
    snapshot->rows = counts->rows;
    snapshot->null_rows = counts->null_rows;
    snapshot->listed_keys = (int64_t)counts->head_count;
    snapshot->top_key_rows = counts->head_count ? counts->head[0].rows : 0;
    g_autofree char *details = encode_details(counts);
    g_autoptr(GString) head = encode_head(counts);
    query_run(transaction, "add_snapshot", SQL_TEXT(snapshot->table), SQL_INT(snapshot->version),
              SQL_INT(snapshot->age.time_ms), SQL_INT(snapshot->rows), SQL_INT(snapshot->null_rows),
              SQL_INT(snapshot->listed_keys), SQL_INT(snapshot->top_key_rows), SQL_TEXT(details),
              SQL_BLOB(head->str, head->len));
}

static Snapshot read_snapshot(Statement *row, Arena *arena)
{
    return (Snapshot){
        .table = arena_strdup(arena, query_text(row, 0)),
        .version = query_int(row, 1),
        .age = {query_int(row, 2)},
        .rows = query_int(row, 3),
        .null_rows = query_int(row, 4),
        .listed_keys = query_int(row, 5),
        .top_key_rows = query_int(row, 6),
    };
}

bool snapshot_load(Transaction *transaction, const char *table, int64_t version, size_t head_limit, Counts **counts,
                   Snapshot *snapshot, GError **error)
{
    *counts = NULL;
    Statement *row = query_start(transaction, "load_snapshot", SQL_TEXT(table), SQL_INT(version));
    if (!query_next(row))
        return transaction_check(transaction, error);
    g_autoptr(Counts) loaded = counts_new();
    *snapshot = read_snapshot(row, loaded->arena);
    loaded->rows = snapshot->rows;
    loaded->null_rows = snapshot->null_rows;
    Blob head = {0};
    head.next = query_blob(row, COLUMN_HEAD, &head.left);
    if (!decode_details(query_text(row, COLUMN_DETAILS), loaded) ||
        !decode_head(head, snapshot->listed_keys, head_limit, loaded))
        return fail(error, ERROR_STORAGE, "the stored counts of %s are corrupt: restore a backup, or delete the table",
                    table);
    query_finish(row);
    *counts = g_steal_pointer(&loaded);
    return true;
}

Snapshots snapshots_list(Transaction *transaction, const char *table, int64_t offset, int64_t limit, Arena *arena)
{
    Statement *row = table
                         ? query_start(transaction, "list_snapshots", SQL_TEXT(table), SQL_INT(offset), SQL_INT(limit))
                         : query_start(transaction, "list_newest_snapshots", SQL_INT(offset), SQL_INT(limit));
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Snapshot));
    while (query_next(row)) {
        Snapshot snapshot = read_snapshot(row, arena);
        g_array_append_val(found, snapshot);
    }
    return (Snapshots){arena_copy(arena, found->data, found->len, sizeof(Snapshot)), found->len};
}

size_t snapshots_nearest(Transaction *transaction, const char *table, int64_t from_ms, int64_t to_ms, size_t most,
                         int64_t *versions)
{
    Statement *row = query_start(transaction, "list_nearest_snapshots", SQL_TEXT(table), SQL_INT(from_ms),
                                 SQL_INT(to_ms), SQL_INT((int64_t)most));
    size_t count = 0;
    while (query_next(row))
        versions[count++] = query_int(row, 0);
    return count;
}

int64_t snapshots_delete(Transaction *transaction, const char *table)
{
    return query_run(transaction, "delete_snapshots", SQL_TEXT(table));
}
