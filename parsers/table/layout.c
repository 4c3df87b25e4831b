/* Finds the separator and the header of delimited text, from its first rows. */
#include <string.h>

#include "parsers/table/format.h"

/* In the order that settles a tie: a comma is the likeliest to be part of a value. \x01 is Hive's. */
static const char separators[] = "\t\x01;|,";

enum { MAX_TITLE_ROWS = 50 };

typedef struct {
    Position at;
    size_t width; /* up to the last cell that is not blank */
    size_t cells; /* all of them */
    size_t known; /* the weight of its names that the caller expects */
    bool has_number, is_comment, follows_blank;
} RowShape;

typedef struct {
    char separator;
    RowShape rows[TABLE_SAMPLE_ROWS];
    size_t row_count;
    size_t usual_cells, usual_rows; /* the commonest number of cells above one, and how many rows have it */
    const RowShape *named;          /* the row with the most known names */
} Layout;

static bool is_number(Field cell)
{
    size_t digits = 0;
    for (size_t i = 0; i < cell.length; i++) {
        if (!g_ascii_isdigit(cell.text[i]) && !strchr("+-.,eE' \xC2\xA0", cell.text[i]))
            return false;
        digits += g_ascii_isdigit(cell.text[i]);
    }
    return digits && !g_ascii_isalpha(cell.text[0]);
}

static size_t weigh_name(const Table *table, GHashTable *expected, Field cell)
{
    g_autofree char *name = g_ascii_strdown(cell.text, cell.length);
    if (!table->options.count_name_sureness)
        return g_hash_table_contains(expected, name);
    int sureness = table->options.count_name_sureness(name);
    return sureness > 1 ? sureness : 0;
}

static void measure_row(const Table *table, GHashTable *expected, bool may_be_header, RowShape *row)
{
    row->cells = table->cells->len;
    row->is_comment = *row->at.next == '#';
    for (size_t i = 0; i < row->cells; i++) {
        Field cell = field_trim(g_array_index(table->cells, Field, i));
        if (!cell.length)
            continue;
        row->width = i + 1;
        row->has_number |= is_number(cell);
        row->known += may_be_header ? weigh_name(table, expected, cell) : 0;
    }
    /* "Rows,200" and "Row count" are titles. */
    if (table->options.count_name_sureness && (row->has_number || row->cells < 2 || row->width < 2))
        row->known = 0;
}

static void find_usual_width(Layout *layout)
{
    for (const RowShape *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        if (row->cells < 2 || row->cells == layout->usual_cells)
            continue;
        size_t alike = 0;
        for (size_t i = 0; i < layout->row_count; i++)
            alike += layout->rows[i].cells == row->cells;
        if (alike > layout->usual_rows) {
            layout->usual_rows = alike;
            layout->usual_cells = row->cells;
        }
    }
}

/* Of two rows that weigh the same, the first is a title unless data lies between them. */
static void find_named_row(Layout *layout)
{
    bool data_follows = false;
    for (const RowShape *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        size_t best = layout->named ? layout->named->known : 0;
        if (row->known > best || (best && row->known == best && !data_follows)) {
            layout->named = row;
            data_follows = false;
        } else {
            data_follows = true;
        }
    }
}

static void survey(Table *table, GHashTable *expected, char separator, Layout *layout)
{
    Position start = table->at;
    *layout = (Layout){.separator = separator};
    table->separator = separator;
    table->padded = !table_is_raw(table);
    table->quoting = QUOTING_UNKNOWN;
    for (bool follows_blank = false; layout->row_count < TABLE_SAMPLE_ROWS;) {
        RowShape row = {table->at, .follows_blank = follows_blank};
        RowStatus status = table_split_row(table, NULL);
        if (status == ROW_FAILED && !table->quoting) { /* reported when the row is read; either will do here */
            table->quoting = QUOTING_DOUBLED;
            continue;
        }
        if (status != ROW_READ)
            break;
        measure_row(table, expected, layout->row_count < MAX_TITLE_ROWS, &row);
        follows_blank = !row.width;
        if (row.width)
            layout->rows[layout->row_count++] = row;
    }
    table->at = start;
    table->quoting = QUOTING_UNKNOWN;
    find_usual_width(layout);
    find_named_row(layout);
}

static bool is_better(const Table *table, const Layout *a, const Layout *b)
{
    /* A title may speak of counts, so for those the shape of the rows tells more than any name. */
    if (table->options.count_name_sureness && a->usual_rows != b->usual_rows)
        return a->usual_rows > b->usual_rows;
    size_t a_known = a->named ? a->named->known : 0, b_known = b->named ? b->named->known : 0;
    if (a_known != b_known)
        return a_known > b_known;
    if (a_known && (a->named->cells == 1) != (b->named->cells == 1))
        return b->named->cells == 1;
    /* In a single column, the best separator is one that splits nothing. */
    return a_known && a->named->cells == 1 ? a->usual_rows < b->usual_rows : a->usual_rows > b->usual_rows;
}

/* Without known names: the first row of words that fills the table's width, after any title; failing that, the row
 * of words above the first numbers. NULL if there is none. */
static const RowShape *guess_header(const Layout *layout, const RowShape **first_data)
{
    const RowShape *header = NULL;
    size_t usual = MAX(layout->usual_cells, 1);
    for (const RowShape *row = layout->rows; row < layout->rows + MIN(layout->row_count, MAX_TITLE_ROWS); row++) {
        if (row->width < MIN(usual, 2) || (row->is_comment && !row->has_number))
            continue;
        if (row->has_number) {
            *first_data = row;
            break;
        }
        if (!header || header->cells != usual || row->width > header->width || row->follows_blank)
            header = row;
    }
    return header;
}

/* Whether a space follows every separator of the row just split without regard to padding. */
static bool is_padded(const GArray *cells)
{
    size_t spaced = 0;
    for (size_t i = 1; i < cells->len; i++) {
        Field cell = g_array_index(cells, Field, i);
        if (cell.kind == FIELD_QUOTED || (cell.length && cell.text[0] != ' '))
            return false;
        spaced += cell.length > 0;
    }
    return spaced > 0;
}

static bool read_first_row(Table *table, Position at, GError **error)
{
    table->at = at;
    table->padded = false;
    if (!table_is_raw(table) && table_split_row(table, NULL) == ROW_READ)
        table->padded = is_padded(table->cells);
    table->at = at;
    RowStatus status;
    while ((status = table_split_row(table, error)) == ROW_INCOMPLETE)
        if (!table_refill(table, error))
            return false;
    if (status == ROW_END)
        return fail(error, ERROR_BAD_INPUT, "the file has no header and no rows");
    return status == ROW_READ;
}

static bool read_header(Table *table, Position at, GError **error)
{
    if (!read_first_row(table, at, error))
        return false;
    Field *names = (Field *)table->cells->data;
    size_t width = 0;
    for (size_t i = 0; i < table->cells->len; i++) {
        names[i] = field_trim(names[i]);
        width = names[i].length ? i + 1 : width;
    }
    if (!width)
        return fail(error, ERROR_BAD_INPUT, "the file has no header and no rows");
    return table_set_columns(table, names, width, error);
}

static bool start_without_header(Table *table, const Layout *layout, const RowShape *first, GError **error)
{
    size_t width = 0;
    for (const RowShape *row = first; row < layout->rows + layout->row_count; row++)
        if (row->cells == first->cells)
            width = MAX(width, row->width);
    if (first->cells == table->options.expected.count)
        width = first->cells;
    else if (!table->options.count_name_sureness)
        return fail(error, ERROR_BAD_INPUT,
                    "line %" G_GINT64_FORMAT ": the table starts with data: add a header that names its columns",
                    first->at.next_line);
    if (!read_first_row(table, first->at, error))
        return false;
    table->at = first->at;
    return table_set_columns(table, NULL, width, error);
}

static bool is_missing(Field cell)
{
    static const char *const words[] = {"", "null", "nan", "infinity", "-infinity"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (cell.length == strlen(words[i]) && g_ascii_strncasecmp(cell.text, words[i], cell.length) == 0)
            return true;
    return cell.kind == FIELD_NULL;
}

static bool is_bracketed(Field cell)
{
    return cell.length > 2 && strchr("([", cell.text[0]) && strchr(")]", cell.text[cell.length - 1]);
}

/* Whether the row just read has words only where the next rows have numbers, or in brackets. Reads those rows. */
static bool is_units_row(Table *table)
{
    size_t width = table->columns.count;
    g_autofree Field *first = g_memdup2(table->fields, width * sizeof *first);
    bool above_number = false;
    for (size_t i = 0; i < width; i++) {
        first[i] = field_trim(first[i]);
        if (is_number(first[i]))
            return false;
    }
    RowStatus status = ROW_READ;
    for (int row = 0; row < TABLE_SAMPLE_ROWS && (status == ROW_READ || status == ROW_SKIPPED); row++) {
        status = table->read_row(table, NULL);
        for (size_t i = 0; status == ROW_READ && i < width; i++) {
            Field cell = field_trim(table->fields[i]);
            if (is_missing(first[i]) || is_missing(cell))
                continue;
            if (is_number(cell))
                above_number = true;
            else if (!is_bracketed(first[i]))
                return false;
        }
    }
    return above_number;
}

/* Where types are inferred, such a row would pass for data and turn columns of numbers into text. */
static bool refuse_units_row(Table *table, GError **error)
{
    if (table->options.count_name_sureness || table->options.expected.count >= table->columns.count)
        return true;
    Position start = table->at;
    RowStatus status;
    while ((status = table->read_row(table, NULL)) == ROW_SKIPPED)
        continue;
    int64_t line = table->at.line;
    bool has_units = status == ROW_READ && is_units_row(table);
    table->at = start;
    if (!has_units)
        return true;
    return fail(error, ERROR_BAD_INPUT,
                "line %" G_GINT64_FORMAT ": words stand above columns of numbers, like a row of units: remove the "
                "row, or if it is data, list all of the side's \"columns\" in the spec",
                line);
}

/* Excel's "sep=;" line. */
static const char *take_separator_line(Table *table, char *declared)
{
    const char *text = table->at.next;
    if (g_ascii_strncasecmp(text, "sep=", 4) != 0 || line_end(text) != text + 5 || !text[4] || text[4] == '"')
        return table->options.dialect == DIALECT_SPARK_SQL ? "\t" : separators;
    *declared = text[4];
    table->at.next = after_line_end(table, text + 5);
    table->at.next_line++;
    return declared;
}

bool table_open_delimited(Table *table, GError **error)
{
    g_autoptr(GHashTable) expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < table->options.expected.count; i++)
        g_hash_table_add(expected, g_ascii_strdown(table->options.expected.items[i].name, -1));
    g_autofree Layout *layouts = g_new(Layout, sizeof separators);
    Layout *best = layouts;
    char declared[2] = "";
    const char *candidates = take_separator_line(table, declared);
    for (size_t i = 0; i == 0 || candidates[i]; i++) {
        survey(table, expected, candidates[i], &layouts[i]);
        if (is_better(table, &layouts[i], best))
            best = &layouts[i];
    }
    table->separator = best->separator;
    table->read_row = table_read_delimited;
    const RowShape *first_data = NULL, *header = best->named ? best->named : guess_header(best, &first_data);
    if (!header && first_data)
        return start_without_header(table, best, first_data, error);
    return read_header(table, header ? header->at : table->at, error) && refuse_units_row(table, error);
}
