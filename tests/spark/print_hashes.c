/* print-hashes TABLE COLUMNS_JSON: for each row, hash() and xxhash64() of each column, then of them all. */
#include <inttypes.h>
#include <stdio.h>

#include "model/spark_hash.h"
#include "parsers/table/table.h"

static void print_hashes(Columns columns, const Value *key)
{
    printf("%" PRId32 " %" PRId64 " ", spark_hash_key(columns, key), spark_xxhash64_key(columns, key));
}

static bool print_rows(Table *table, Columns columns, Arena *arena, GError **error)
{
    Value *values = arena_array(arena, Value, columns.count);
    for (const Field *fields; (fields = table_next(table, error));) {
        for (size_t i = 0; i < columns.count; i++) {
            const Field *field = &fields[columns_find(table_columns(table), columns.items[i].name)];
            if (!table_value(table, field, &columns.items[i], arena, &values[i], error))
                return false;
            print_hashes((Columns){&columns.items[i], 1}, &values[i]);
        }
        print_hashes(columns, values);
        putchar('\n');
    }
    return !*error;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(json_t) json = json_loads(argv[2], 0, NULL);
    Columns columns;
    g_autoptr(Source) source =
        columns_from_json(json, "columns", arena, &columns, &error) ? source_open(argv[1], &error) : NULL;
    g_autoptr(Table) table = source ? table_open(source, &(TableOptions){columns}, &default_limits, &error) : NULL;
    if (table && print_rows(table, columns, arena, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
