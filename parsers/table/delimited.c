/* Splits rows of delimited text. Plain rows are found in batches, 64 bytes at a time; any other takes the slow path.
 * Spark escapes a quote with a backslash and RFC 4180 doubles it, so the first row that fits only one decides. */
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "parsers/table/format.h"

enum { LANES = 64, LOOKAHEAD_BYTES = TABLE_BLOCK_BYTES / 8 };

typedef struct {
    RowStatus status; /* ROW_READ, ROW_INCOMPLETE, or ROW_FAILED if the quotes do not fit the quoting */
    char *next;
    int64_t lines;
    bool has_escapes; /* a quoted cell holds a backslash or a quote */
} Split;

static inline Field bare_field(const char *start, const char *end)
{
    if (G_UNLIKELY(start == end || (memcmp(start, "\\N", 2) == 0 && end - start == 2)))
        return (Field){start, 0, FIELD_NULL};
    return (Field){start, end - start, FIELD_BARE};
}

static Field raw_field(Dialect dialect, const char *start, const char *end)
{
    Field field = {start, end - start, FIELD_BARE};
    bool is_null =
        dialect == DIALECT_SPARK_SQL ? field_is_null_word(field) : field.length == 2 && memcmp(start, "\\N", 2) == 0;
    return is_null ? (Field){start, 0, FIELD_NULL} : field;
}

static const char *skip_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

/* `text` follows the opening quote. NULL if it cannot be closed, with the status to say why. */
static const char *find_closing_quote(const Table *table, const char *text, Quoting quoting, Split *split)
{
    for (; text < table->end; text++) {
        if (*text == '"' && (quoting == QUOTING_BACKSLASH || text[1] != '"'))
            return text;
        split->lines += *text == '\n';
        split->has_escapes |= *text == '"' || *text == '\\';
        if (*text == (quoting == QUOTING_BACKSLASH ? '\\' : '"') && (text[1] == '"' || text[1] == *text))
            text++;
    }
    split->status = table->exhausted ? ROW_FAILED : ROW_INCOMPLETE;
    return NULL;
}

/* Leaves escapes as they are. */
static Split split_cells(const Table *table, const char *text, Quoting quoting, GArray *cells)
{
    Split split = {ROW_READ, .lines = 1};
    g_array_set_size(cells, 0);
    if (memcmp(text, UTF8_BOM, 3) == 0) /* of a concatenated file */
        text += 3;
    for (;; text++) {
        const char *start = table->padded ? skip_spaces(text) : text;
        Field cell;
        if (*start == '"' && !table_is_raw(table)) {
            text = find_closing_quote(table, start + 1, quoting, &split);
            if (!text)
                return split;
            cell = (Field){start + 1, text - start - 1, FIELD_QUOTED};
            text = skip_spaces(text + 1);
        } else {
            for (text = start; *text != table->separator && *text != '\n' && *text != '\r';)
                text++;
            const char *end = table->padded ? start + field_trim((Field){start, text - start}).length : text;
            cell = table_is_raw(table) ? raw_field(table->options.dialect, start, end) : bare_field(start, end);
        }
        if (cells->len <= TABLE_MAX_COLUMNS)
            g_array_append_val(cells, cell);
        if (*text != table->separator)
            break;
    }
    if (*text != '\n' && *text != '\r')
        split.status = ROW_FAILED;
    else if (!(split.next = after_line_end(table, text)))
        split.status = ROW_INCOMPLETE;
    return split;
}

/* Spark doubles every backslash between quotes. */
static bool has_lone_backslash(const GArray *cells)
{
    for (size_t i = 0; i < cells->len; i++) {
        Field cell = g_array_index(cells, Field, i);
        for (size_t at = 0; cell.kind == FIELD_QUOTED && at < cell.length; at++)
            if (cell.text[at] == '\\' && cell.text[++at] != '\\' && cell.text[at] != '"')
                return true;
    }
    return false;
}

/* Higher for the likelier reading of a row. */
static int64_t plausibility(const Table *table, Split split, const GArray *cells)
{
    if (split.status != ROW_READ)
        return split.status == ROW_INCOMPLETE;
    return (cells->len == table->columns.count ? INT64_C(1) << 40 : INT64_C(1) << 39) - split.lines;
}

/* The quoting that the row at `*text` shows, if it shows one. Moves on to the next row, or to NULL. */
static Quoting quoting_of_row(Table *table, const char **text)
{
    Split doubled = split_cells(table, *text, QUOTING_DOUBLED, table->other_cells);
    int64_t for_doubled = plausibility(table, doubled, table->other_cells);
    Split backslash = split_cells(table, *text, QUOTING_BACKSLASH, table->other_cells);
    int64_t for_backslash = plausibility(table, backslash, table->other_cells);
    *text = doubled.next;
    if (for_doubled != for_backslash)
        return for_doubled > for_backslash ? QUOTING_DOUBLED : QUOTING_BACKSLASH;
    return backslash.next && has_lone_backslash(table->other_cells) ? QUOTING_DOUBLED : QUOTING_UNKNOWN;
}

static Quoting detect_quoting(Table *table)
{
    Quoting quoting = QUOTING_UNKNOWN;
    for (const char *text = table->at.next; !quoting && text && text < table->end;)
        quoting = quoting_of_row(table, &text);
    return quoting;
}

static Field unescape(Table *table, Field cell)
{
    char escape = table->quoting == QUOTING_BACKSLASH ? '\\' : '"';
    if (cell.kind != FIELD_QUOTED || !memchr(cell.text, escape, cell.length))
        return cell;
    Field plain = table_keep_text(table, cell.text, cell.length);
    char *out = (char *)plain.text;
    for (const char *in = cell.text, *end = in + cell.length; in < end; in++) {
        in += *in == escape && (in[1] == '"' || in[1] == escape);
        *out++ = *in;
    }
    plain.length = out - plain.text;
    return plain;
}

RowStatus table_split_row(Table *table, GError **error)
{
    if (table->at.next == table->end)
        return table->exhausted ? ROW_END : ROW_INCOMPLETE;
    table->at.line = table->at.next_line;
    Split split = split_cells(table, table->at.next, table->quoting, table->cells);
    if (split.has_escapes && !table->quoting) {
        if (!table->exhausted && table->end - table->at.next < LOOKAHEAD_BYTES)
            return ROW_INCOMPLETE;
        table->quoting = detect_quoting(table);
        if (!table->quoting && split.status == ROW_READ)
            return fail_row(table, error,
                            "\\\\ between quotes is one backslash if Spark wrote the file, and two otherwise, and no "
                            "other row shows which: save the table as JSON Lines");
        split = split_cells(table, table->at.next, table->quoting, table->cells);
    }
    if (split.status == ROW_FAILED)
        return fail_row(table, error, "a quoted value is not closed, or has text after its closing quote%s",
                        table_may_be_raw(table) ? ". If the quote is part of the value, " SAY_THE_DIALECT : "");
    if (split.status != ROW_READ)
        return split.status;
    for (size_t i = 0; split.has_escapes && i < table->cells->len; i++)
        g_array_index(table->cells, Field, i) = unescape(table, g_array_index(table->cells, Field, i));
    table->at.next = split.next;
    table->at.next_line += split.lines;
    return ROW_READ;
}

static bool are_blank(const Field *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (field_trim(cells[i]).length)
            return false;
    return true;
}

/* Quotes make an empty string, which is data, unless a spreadsheet has put them around every cell of the row. */
static bool is_empty_row(const Field *cells, size_t count)
{
    size_t quoted = 0;
    for (size_t i = 0; i < count; i++)
        quoted += cells[i].kind == FIELD_QUOTED;
    return (!quoted || (quoted == count && count > 1)) && are_blank(cells, count);
}

/* A code fence, or a rule under the header. */
static bool is_decoration(Field cell)
{
    return cell.kind == FIELD_BARE && cell.length >= 3 &&
           (strspn(cell.text, "-+=") >= cell.length || memcmp(cell.text, "```", 3) == 0);
}

/* What psql and spark-sql print after the last row. */
static bool is_footer(Field cell)
{
    g_autofree char *text = g_strndup(cell.text, cell.length);
    return cell.kind == FIELD_BARE && g_regex_match_simple("^(\\(\\d+ rows?\\)$|Time taken: \\d)", text, 0, 0);
}

/* Whether a quoted cell holds the end of a line of counts: a separator, digits and a line break. */
static bool swallows_a_count(const Table *table, const Field *cells, size_t count)
{
    for (const Field *cell = cells; cell < cells + count; cell++)
        for (size_t at = 0; cell->kind == FIELD_QUOTED && at < cell->length; at++) {
            if (cell->text[at] != table->separator)
                continue;
            size_t digits = strspn(cell->text + at + 1, "0123456789");
            char after = cell->text[at + 1 + digits];
            if (digits && (after == '\n' || after == '\r'))
                return true;
        }
    return false;
}

RowStatus table_read_delimited(Table *table, GError **error)
{
    RowStatus status = table_split_row(table, error);
    if (status != ROW_READ)
        return status;
    const Field *cells = (const Field *)table->cells->data;
    size_t count = table->cells->len, width = table->columns.count;
    if (table->options.count_name_sureness && table_may_be_raw(table) && swallows_a_count(table, cells, count))
        return fail_row(table, error,
                        "a quote opens here and closes on a later line. That is one key in CSV, and several if "
                        "spark-sql or Hive printed them: " SAY_THE_DIALECT);
    if (is_empty_row(cells, count) || (count < width && (is_decoration(cells[0]) || is_footer(cells[0]))))
        return ROW_SKIPPED;
    if (count < width)
        return fail_row(table, error,
                        "%zu value(s), but the table has %zu columns: is the file cut short, or are two tables mixed?",
                        count, width);
    if (!are_blank(cells + width, count - width))
        return fail_row(table, error,
                        "%zu values, but the table has %zu columns: put quotes around a value that holds the separator",
                        count, width);
    memcpy(table->fields, cells, width * sizeof *cells);
    return table_is_header(table, cells) ? ROW_SKIPPED : ROW_READ;
}

/* A bit for each of the next bytes that is a separator, a quote or a line break. */
static inline uint64_t find_marks(const char *text, char separator)
{
    uint64_t marks = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        __m128i breaks = _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\r'));
        __m128i others = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator)) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('"'));
        marks |= (uint64_t)_mm_movemask_epi8(breaks | others) << i;
    }
#else
    for (int i = 0; i < LANES; i++)
        marks |= (uint64_t)(text[i] == separator || text[i] == '"' || text[i] == '\n' || text[i] == '\r') << i;
#endif
    return marks;
}

typedef struct {
    const char *block;
    uint64_t marks; /* of the block, not yet taken */
    char separator;
} Marks;

static inline const char *next_mark(Marks *scan)
{
    while (!scan->marks) {
        scan->block += LANES;
        scan->marks = find_marks(scan->block, scan->separator);
    }
    const char *mark = scan->block + __builtin_ctzll(scan->marks);
    scan->marks &= scan->marks - 1;
    return mark;
}

/* Returns the mark that ends the field; NULL if it has quotes other than around plain text. */
static inline const char *take_plain_field(Marks *scan, const char *start, Field *field)
{
    const char *mark = next_mark(scan);
    if (G_LIKELY(*mark != '"')) {
        *field = bare_field(start, mark);
        return mark;
    }
    if (mark != start)
        return NULL;
    while (*(mark = next_mark(scan)) == scan->separator)
        continue;
    *field = (Field){start + 1, mark - start - 1, FIELD_QUOTED};
    if (*mark != '"' || memchr(field->text, '\\', field->length) || next_mark(scan) != mark + 1)
        return NULL;
    return mark + 1;
}

/* A quick test that passes every empty row and repeated header, and little else. */
static inline bool may_hold_no_data(const Table *table, const char *start, const Field *row, char header_initial)
{
    unsigned char initial = start[*start == '"'];
    if (initial <= '"' || *start == table->separator || initial == '\\' || initial == (unsigned char)UTF8_BOM[0])
        return table_is_header(table, row) || are_blank(row, table->columns.count) ||
               initial == (unsigned char)UTF8_BOM[0];
    return (initial | ' ') == header_initial && table_is_header(table, row);
}

size_t table_split_plain_rows(Table *table, Field *fields, size_t most)
{
    const char *next = table->at.next, *const end = table->end;
    const size_t width = table->columns.count;
    const char separator = table->separator, header_initial = (char)(table->columns.items->name[0] | ' ');
    Marks scan = {next, find_marks(next, separator), separator};
    size_t rows = 0;
    for (; rows < most; rows++, fields += width) {
        const char *mark = take_plain_field(&scan, next, fields);
        size_t taken = 1;
        for (; mark && *mark == separator && taken < width; taken++)
            mark = take_plain_field(&scan, mark + 1, &fields[taken]);
        if (!mark || taken < width || (*mark != '\n' && *mark != '\r') || mark + 1 >= end ||
            may_hold_no_data(table, next, fields, header_initial))
            break;
        next = (mark[0] == '\r' && mark[1] == '\n' ? next_mark(&scan) : mark) + 1;
    }
    table->at.next = (char *)next;
    return rows;
}
