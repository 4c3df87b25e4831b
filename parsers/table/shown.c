/* Tables drawn with bars and rulers: the output of df.show(), Beeline or Markdown, with a shell's chatter around it. */
#include <string.h>

#include "parsers/table/format.h"

enum { SHOW_CUT_WIDTH = 20 }; /* show() cuts longer values to this, dots included */

static Field line_at(const char *text)
{
    return field_trim((Field){text, line_end(text) - text});
}

static bool is_ruler(Field line)
{
    return line.length >= 3 && (line.text[0] == '+' || line.text[0] == '|') &&
           strspn(line.text, "+-|: ") >= line.length &&
           (line.text[0] == '+' || g_strstr_len(line.text, line.length, "---"));
}

static bool is_barred(Field line)
{
    return line.length >= 2 && line.text[0] == '|';
}

const char *table_find_ruler(const Table *table)
{
    const char *text = table->at.next;
    Field previous = {0};
    for (int i = 0; i < TABLE_SAMPLE_ROWS && text && text < table->end; i++) {
        Field line = line_at(text);
        if ((is_ruler(previous) && is_barred(line)) || (is_barred(previous) && is_ruler(line)))
            return is_ruler(previous) ? previous.text : line.text;
        previous = line;
        text = after_line_end(table, line_end(text));
    }
    return NULL;
}

static void add_cell(Table *table, const char *start, const char *end)
{
    Field cell = field_trim((Field){start, end - start, FIELD_BARE});
    if (table->cells->len <= TABLE_MAX_COLUMNS)
        g_array_append_val(table->cells, cell);
}

static void split_at_bars(Table *table, Field line)
{
    g_array_set_size(table->cells, 0);
    const char *start = line.text + 1, *end = line.text + line.length;
    for (const char *bar; (bar = memchr(start, '|', end - start)); start = bar + 1)
        add_cell(table, start, bar);
}

/* For a row whose values hold bars: only those under the ruler's crosses divide it. */
static void split_at_borders(Table *table, Field line)
{
    g_array_set_size(table->cells, 0);
    const char *start = line.text + 1, *end = line.text + line.length;
    if (!g_utf8_validate_len(line.text, line.length, NULL))
        return;
    int column = 1;
    for (const char *next = start; next < end && table->cells->len < table->borders->len;
         next = g_utf8_next_char(next)) {
        if (*next == '|' && column == g_array_index(table->borders, int, table->cells->len)) {
            add_cell(table, start, next);
            start = next + 1;
        }
        gunichar character = g_utf8_get_char(next);
        column += character > 0xFFFF || g_unichar_iswide(character) ? 2 : 1;
    }
    if (start != end)
        g_array_set_size(table->cells, 0);
}

/* Splits the next line if it is a row. */
static RowStatus split_line(Table *table)
{
    if (table->at.next == table->end)
        return table->exhausted ? ROW_END : ROW_INCOMPLETE;
    const char *end = line_end(table->at.next);
    Field line = field_trim((Field){table->at.next, end - table->at.next});
    char *next = after_line_end(table, end);
    if (!next)
        return ROW_INCOMPLETE;
    table->at.next = next;
    table->at.line = table->at.next_line++;
    if (is_ruler(line) || !is_barred(line)) {
        table->at.was_cut |= g_strstr_len(line.text, line.length, "only showing top") != NULL;
        table->at.closed |= is_ruler(line);
        /* Text between rows is a row that lost its first bar, or the rest of a value. */
        return table->at.closed || !memchr(line.text, '|', line.length) ? ROW_SKIPPED : ROW_FAILED;
    }
    table->at.closed = false;
    split_at_bars(table, line);
    if (table->cells->len > table->borders->len)
        split_at_borders(table, line);
    return ROW_READ;
}

static bool was_shortened(const Table *table, size_t column, Field cell)
{
    const int *borders = (const int *)table->borders->data;
    return cell.length >= SHOW_CUT_WIDTH && memcmp(cell.text + cell.length - 3, "...", 3) == 0 &&
           borders[column] - (column ? borders[column - 1] : 0) > SHOW_CUT_WIDTH &&
           g_utf8_strlen(cell.text, cell.length) == SHOW_CUT_WIDTH;
}

static RowStatus read_shown_row(Table *table, GError **error)
{
    RowStatus status = split_line(table);
    if (status == ROW_FAILED || (status == ROW_READ && table->cells->len != table->columns.count))
        return fail_row(table, error,
                        "the row does not fit the table's %zu columns: paste all of it, or save the table as CSV",
                        table->columns.count);
    if (status != ROW_READ)
        return status;
    const Field *cells = (const Field *)table->cells->data;
    if (table_is_header(table, cells))
        return ROW_SKIPPED;
    for (size_t i = 0; i < table->columns.count; i++) {
        Field cell = cells[i];
        if (was_shortened(table, i, cell))
            return fail_row(table, error, "show() cut the value \"%.*s\" short: call it with truncate=False",
                            (int)cell.length, cell.text);
        bool is_null = cell.length == 4 && memcmp(cell.text, table->null_word, 4) == 0;
        table->fields[i] = (Field){cell.text, is_null ? 0 : cell.length, is_null ? FIELD_NULL : FIELD_BARE};
    }
    return ROW_READ;
}

bool table_open_shown(Table *table, const char *ruler, GError **error)
{
    table->separator = '|';
    table->read_row = read_shown_row;
    /* Spark prints NULL from 3.5, and null before. */
    table->null_word = memmem(table->at.next, table->end - table->at.next, "NULL", 4) ? "NULL" : "null";
    table->borders = g_array_new(false, false, sizeof(int));
    Field line = line_at(ruler);
    for (int i = 1; i < (int)line.length; i++)
        if (line.text[i] == '+' || line.text[i] == '|')
            g_array_append_val(table->borders, i);
    table->at.closed = true;
    RowStatus status;
    while ((status = split_line(table)) == ROW_SKIPPED)
        continue;
    if (status != ROW_READ || !table->cells->len || table->cells->len != table->borders->len)
        return fail(error, ERROR_BAD_INPUT,
                    "line %" G_GINT64_FORMAT ": the header does not fit its ruler: paste all of the table",
                    table->at.line);
    return table_set_columns(table, (const Field *)table->cells->data, table->cells->len, error);
}
