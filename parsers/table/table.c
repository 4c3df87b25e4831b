/* The table reader's buffer, and its choice of format.
 * No packaged library does this job: libcsv copies each field, byte by byte, and knows neither Spark's backslashes
 * nor NULL from the empty string; jansson builds a whole document, at a thirtieth of the speed needed. */
#include <errno.h>
#include <string.h>

#include "parsers/codec/codec.h"
#include "parsers/table/format.h"

typedef struct {
    Source base;
    Source *input;
    GIConv converter;
    char pending[16384];
    size_t pending_bytes;
} Utf16Source;

static gssize utf16_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    Utf16Source *utf16 = (Utf16Source *)source;
    char *out = buffer;
    while (out == buffer) {
        gssize count = source_read_fully(utf16->input, utf16->pending + utf16->pending_bytes,
                                         sizeof utf16->pending - utf16->pending_bytes, error);
        if (count < 0 || count + utf16->pending_bytes == 0)
            return count;
        char *in = utf16->pending;
        gsize in_left = utf16->pending_bytes + count;
        g_iconv(utf16->converter, &in, &in_left, &out, &capacity);
        if (in == utf16->pending) {
            error_set(error, ERROR_BAD_INPUT,
                      "the file starts as UTF-16 but is cut or corrupt: save it again as UTF-8");
            return -1;
        }
        memmove(utf16->pending, in, in_left);
        utf16->pending_bytes = in_left;
    }
    return out - (char *)buffer;
}

static void utf16_close(Source *source)
{
    g_iconv_close(((Utf16Source *)source)->converter);
}

static Source *utf16_open(Source *input)
{
    Utf16Source *utf16 = g_new(Utf16Source, 1);
    *utf16 = (Utf16Source){{.read = utf16_read, .close = utf16_close}, input, g_iconv_open("UTF-8", "UTF-16")};
    return &utf16->base;
}

bool table_refill(Table *table, GError **error)
{
    size_t length = table->end - table->at.next;
    if ((int64_t)length >= MIN(table->limits->line_bytes, 2 * GIB)) {
        limit_error_set(error, "line_bytes", table->limits->line_bytes);
        g_prefix_error(
            error, "line %" G_GINT64_FORMAT " is too long, or has a quote that is never closed: ", table->at.next_line);
        return false;
    }
    if (!limits_still_wanted(table->limits, error))
        return false;
    memmove(table->buffer, table->at.next, length);
    if (length > table->capacity / 2) {
        table->capacity *= 2;
        table->buffer = g_realloc(table->buffer, table->capacity + TABLE_PADDING_BYTES);
    }
    gssize count = 1;
    /* A converter needs room for a whole character. */
    while (count > 0 && table->capacity - length >= 4) {
        count = source_read(table->text ? table->text : table->decoded, table->buffer + length,
                            table->capacity - length, error);
        length += MAX(count, 0);
    }
    table->at.next = table->buffer;
    table->end = table->buffer + length;
    memset(table->end, '\n', TABLE_PADDING_BYTES);
    table->exhausted = count == 0;
    if (table->exhausted && table->decoded->damage)
        return fail(error, ERROR_BAD_INPUT, "the compressed file is damaged (%s): send all of it again",
                    table->decoded->damage);
    return count >= 0;
}

Field table_keep_text(Table *table, const char *text, size_t length)
{
    table->has_unescaped = true;
    return (Field){g_string_chunk_insert_len(table->unescaped, text, length), length, FIELD_QUOTED};
}

bool table_set_columns(Table *table, const Field *names, size_t count, GError **error)
{
    if (count > TABLE_MAX_COLUMNS)
        return fail(error, ERROR_TOO_LARGE, "the table has more than %d columns", TABLE_MAX_COLUMNS);
    table->columns = (Columns){arena_array(table->arena, Column, count), count};
    table->fields = table->batch = arena_array(table->arena, Field, MAX(count, TABLE_BATCH_FIELDS));
    if (table->read_row == table_read_delimited && !table->padded && !table_is_raw(table))
        table->batch_rows = MAX(TABLE_BATCH_FIELDS / count, 1);
    table->habits = arena_array(table->arena, Habits, count);
    table->has_header = names != NULL;
    Columns expected = table->options.expected;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        Field name = names ? names[i] : (Field){0};
        if (names && !g_utf8_validate_len(name.text, name.length, NULL))
            return fail(error, ERROR_BAD_INPUT,
                        "line %" G_GINT64_FORMAT ": the header is not UTF-8 text: save the table as CSV in UTF-8",
                        table->at.line);
        char *text = names                     ? arena_strndup(table->arena, name.text, name.length)
                     : expected.count == count ? arena_strdup(table->arena, expected.items[i].name)
                                               : arena_printf(table->arena, "_c%zu", i);
        if (*text && !g_hash_table_add(seen, text))
            return fail(error, ERROR_BAD_INPUT,
                        "line %" G_GINT64_FORMAT ": two columns are named \"%.80s\": rename one", table->at.line, text);
        table->columns.items[i].name = text;
        table->has_quoted_header |= name.kind == FIELD_QUOTED;
    }
    return true;
}

bool table_is_header(const Table *table, const Field *fields)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        Field field = field_trim(fields[i]);
        const char *name = table->columns.items[i].name;
        if (field.length != strlen(name) || g_ascii_strncasecmp(field.text, name, field.length) != 0)
            return false;
    }
    return table->has_header;
}

static bool refuse_other_formats(const Table *table, GError **error)
{
    static const struct {
        const char *magic, *name;
    } formats[] = {{"PAR1\x15", "Parquet"},
                   {"ORC\n", "ORC"},
                   {"Obj\x01", "Avro"},
                   {"PK\x03\x04", "a zip or a workbook"},
                   {"\xD0\xCF\x11\xE0", "a workbook"}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (memcmp(table->buffer, formats[i].magic, strlen(formats[i].magic)) == 0)
            return fail(error, ERROR_BAD_INPUT, "the file is %s: save the table as CSV or JSON", formats[i].name);
    if (table->end - table->buffer > 1 && memchr(table->buffer, '\0', 2))
        return fail(error, ERROR_BAD_INPUT, "the file is not UTF-8 text: save the table as CSV or JSON in UTF-8");
    return true;
}

/* A first line such as "dialect=spark-sql". */
static bool take_dialect_line(Table *table, GError **error)
{
    static const char prefix[] = "dialect=";
    if (g_ascii_strncasecmp(table->at.next, prefix, strlen(prefix)) != 0)
        return true;
    const char *start = table->at.next + strlen(prefix), *end = line_end(start);
    g_autofree char *stated = g_strstrip(g_ascii_strdown(start, end - start));
    g_auto(GStrv) names = g_strsplit(DIALECT_NAMES, "|", -1);
    for (Dialect dialect = 0; names[dialect]; dialect++)
        if (g_str_equal(stated, names[dialect])) {
            table->options.dialect = dialect;
            table->at = (Position){after_line_end(table, end) ?: table->end, .next_line = 2};
            return true;
        }
    return fail(error, ERROR_BAD_INPUT, "line 1: the dialect \"%.40s\" is not one of " DIALECT_NAMES, stated);
}

static bool open_format(Table *table, GError **error)
{
    if (memcmp(table->at.next, UTF8_BOM, 3) == 0)
        table->at.next += 3;
    if (!take_dialect_line(table, error))
        return false;
    if (table->exhausted && !field_trim((Field){table->at.next, table->end - table->at.next}).length)
        return fail(error, ERROR_BAD_INPUT, "the file is empty: check that the export which wrote it succeeded");
    if (table_is_raw(table))
        return table_open_delimited(table, error);
    if (table_looks_like_json(table))
        return table_open_json(table, error);
    const char *ruler = table_find_ruler(table);
    return ruler ? table_open_shown(table, ruler, error) : table_open_delimited(table, error);
}

Table *table_open(Source *raw, const TableOptions *options, const Limits *limits, GError **error)
{
    g_autoptr(Table) table = g_new(Table, 1);
    *table = (Table){
        .arena = arena_new(),
        .unescaped = g_string_chunk_new(1024),
        .limits = limits,
        .decoded = codec_open(raw, limits, error),
        .buffer = g_malloc(TABLE_BLOCK_BYTES + TABLE_PADDING_BYTES),
        .capacity = TABLE_BLOCK_BYTES,
        .cells = g_array_new(false, false, sizeof(Field)),
        .other_cells = g_array_new(false, false, sizeof(Field)),
    };
    if (options)
        table->options = *options;
    table->end = table->buffer;
    table->at = (Position){table->buffer, .next_line = 1};
    const uint8_t *start;
    gssize length = table->decoded ? source_peek(table->decoded, 2, &start, error) : -1;
    if (length == 2 && (memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0))
        table->text = utf16_open(table->decoded);
    if (length < 0 || !table_refill(table, error) || !refuse_other_formats(table, error) || !open_format(table, error))
        return NULL;
    table_learn_habits(table);
    return g_steal_pointer(&table);
}

void table_free(Table *table)
{
    if (!table)
        return;
    source_free(table->text);
    source_free(table->decoded);
    g_free(table->buffer);
    g_string_chunk_free(table->unescaped);
    g_array_unref(table->cells);
    g_array_unref(table->other_cells);
    g_clear_pointer(&table->borders, g_array_unref);
    g_clear_pointer(&table->found_columns, g_array_unref);
    g_clear_pointer(&table->column_numbers, g_hash_table_unref);
    json_decref(table->envelope);
    arena_free(table->arena);
    g_free(table);
}

static G_GNUC_NO_INLINE const Field *read_more(Table *table, GError **error)
{
    table->fields = table->batch;
    for (;;) {
        if (G_UNLIKELY(table->has_unescaped)) {
            g_string_chunk_clear(table->unescaped);
            table->has_unescaped = false;
        }
        size_t rows = table->batch_rows ? table_split_plain_rows(table, table->batch, table->batch_rows) : 0;
        if (rows) {
            table->rows_ahead = rows - 1;
            table->at.line = table->at.next_line++;
            return table->fields;
        }
        RowStatus status = table->read_row(table, error);
        if (G_LIKELY(status == ROW_READ))
            return table->fields;
        if (status == ROW_END || status == ROW_FAILED || (status == ROW_INCOMPLETE && !table_refill(table, error)))
            return NULL;
    }
}

const Field *table_next(Table *table, GError **error)
{
    if (!table->rows_ahead)
        return read_more(table, error);
    table->rows_ahead--;
    table->at.line = table->at.next_line++;
    return table->fields += table->columns.count;
}

Columns table_columns(const Table *table)
{
    return table->columns;
}

int64_t table_line(const Table *table)
{
    return table->at.line;
}

bool table_may_be_raw(const Table *table)
{
    bool is_raw_separator = table->separator == '\t' || table->separator == '\x01';
    return is_raw_separator && table->options.dialect == DIALECT_UNKNOWN && !table->has_quoted_header;
}

bool table_column_is_assumed(const Table *table, size_t column)
{
    return column + table->assumed_columns >= table->columns.count;
}

bool table_is_json(const Table *table)
{
    return !table->separator;
}

const json_t *table_envelope(const Table *table)
{
    return table->envelope;
}

bool table_was_cut(const Table *table)
{
    return table->at.was_cut;
}
