/* Every field of any table is tried as every type, and what is accepted reads back from its own text. */
#include "parsers/table/table.h"

static Column columns[] = {
    {"id", {TYPE_BIGINT}},         {"small", {TYPE_SMALLINT}},      {"memo", {TYPE_STRING}}, {"real", {TYPE_FLOAT}},
    {"sum", {TYPE_DECIMAL, 9, 2}}, {"wide", {TYPE_DECIMAL, 38, 9}}, {"raw", {TYPE_BINARY}},  {"day", {TYPE_DATE}},
    {"at", {TYPE_TIMESTAMP}},      {"ratio", {TYPE_DOUBLE}},        {"ok", {TYPE_BOOLEAN}},
};

static void try_field(Table *table, size_t place, const Field *field, const Column *column, Arena *arena)
{
    Value value, again;
    bool accepted = table_value(table, field, column, arena, &value, NULL);
    g_assert_true(accepted == !table_convert(table, place, *field, column->type, arena, &again));
    if (!accepted || value.is_null)
        return;
    g_assert_true(value_equal(column->type, value, again));
    g_autoptr(GString) text = g_string_new(NULL);
    value_append_text(text, column->type, value);
    g_assert_true(value_parse(column->type, text->str, text->len, arena, &again) &&
                  value_equal(column->type, value, again));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Source) source = source_from_memory(bytes, length);
    g_autoptr(Table) table = table_open(source, &(TableOptions){{columns, 3}}, &default_limits, &error);
    for (const Field *fields; table && (fields = table_next(table, &error));)
        for (size_t i = 0; i < table_columns(table).count; i++)
            for (size_t j = 0; j < G_N_ELEMENTS(columns); j++)
                try_field(table, i, &fields[i], &columns[j], arena);
    return 0;
}
