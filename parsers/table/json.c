/* Rows in JSON: objects or arrays, one after another or in an array, which may be a member of an object (the
 * envelope); or the members of one object, as keys and counts. jansson reads escaped strings and the envelope.
 * The event log's cursor is no use here: it indexes a whole line first, and one line may hold all the rows. */
#include <string.h>

#include "parsers/table/format.h"

static const char *const rows_members[] = {"head",  "data",    "rows",   "records", "counts",
                                           "items", "results", "values", "hot_keys"};

enum { FEW_COLUMNS = 32 }; /* that are quicker to compare than to look up */

/* On a fault, `next` is left where it was found: at `end` if the text ran out. */
typedef struct {
    const char *next, *end;
    int64_t lines;
} Scanner;

static inline char peek(Scanner *scanner)
{
    for (; G_UNLIKELY((unsigned char)*scanner->next <= ' ') && scanner->next < scanner->end; scanner->next++) {
        if (!g_ascii_isspace(*scanner->next))
            break;
        scanner->lines += *scanner->next == '\n';
    }
    return *scanner->next;
}

static inline bool take(Scanner *scanner, char character)
{
    bool found = peek(scanner) == character;
    scanner->next += found;
    return found;
}

/* Leaves escapes as they are, and says whether there are any. */
static inline bool scan_string(Scanner *scanner, Field *field, bool *escaped)
{
    const char *start = scanner->next + 1, *next = start;
    for (; *next != '"'; next++) {
        if (G_UNLIKELY(*next == '\n')) {
            scanner->next = next;
            return false;
        }
        if (G_UNLIKELY(*next == '\\') && next[1] != '\n') {
            *escaped = true;
            next++;
        }
    }
    *field = (Field){start, next - start, FIELD_QUOTED};
    scanner->next = next + 1;
    return true;
}

static bool skip_container(Scanner *scanner)
{
    int64_t depth = 0;
    do {
        char character = peek(scanner);
        Field ignored;
        bool escaped;
        if (scanner->next >= scanner->end || (character == '"' && !scan_string(scanner, &ignored, &escaped)))
            return false;
        scanner->next += character != '"';
        depth += (character == '[' || character == '{') - (character == ']' || character == '}');
    } while (depth);
    return true;
}

/* Of the next eight bytes, without the branch for each that numbers of varied length would make unpredictable. */
static inline size_t leading_digits(const char *text)
{
    uint64_t others = non_digits(load_digits(text));
    return others ? __builtin_ctzll(others) / 8 : 8;
}

static bool is_word(Field field, const char *word)
{
    return field.length == strlen(word) && memcmp(field.text, word, field.length) == 0;
}

static inline __attribute__((always_inline)) bool scan_value(Scanner *scanner, Field *field, bool *escaped)
{
    char first = peek(scanner);
    const char *start = scanner->next, *next = start;
    if (first == '"')
        return scan_string(scanner, field, escaped);
    if (first == '[' || first == '{') {
        bool closed = skip_container(scanner);
        *field = (Field){start, scanner->next - start, FIELD_JSON};
        return closed;
    }
    next += leading_digits(next);
    while ((unsigned char)*next > ' ' && *next != ',' && (*next | ' ') != '}' && *next != '"') /* ] too */
        next++;
    scanner->next = next;
    *field = (Field){start, next - start, FIELD_JSON};
    if (G_LIKELY(g_ascii_isdigit(first) || first == '-'))
        return true;
    if (is_word(*field, "null"))
        *field = (Field){start, 0, FIELD_NULL};
    return field->kind == FIELD_NULL || is_word(*field, "true") || is_word(*field, "false") || is_word(*field, "NaN") ||
           is_word(*field, "Infinity");
}

/* Parses the text from which `field` was scanned. */
static json_t *load(Field field)
{
    size_t quotes = field.kind == FIELD_QUOTED;
    if (field.kind == FIELD_NULL)
        return json_null();
    return json_loadb(field.text - quotes, field.length + 2 * quotes, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

static bool unescape(Table *table, Field *field)
{
    g_autoptr(json_t) string = load(*field);
    if (string)
        *field = table_keep_text(table, json_string_value(string), json_string_length(string));
    return string != NULL;
}

static inline __attribute__((always_inline)) bool read_value(Table *table, Scanner *scanner, Field *field)
{
    bool escaped = false;
    return scan_value(scanner, field, &escaped) && (G_LIKELY(!escaped) || unescape(table, field));
}

static inline bool read_name(Table *table, Scanner *scanner, Field *name)
{
    return peek(scanner) == '"' && read_value(table, scanner, name) && take(scanner, ':');
}

static bool read_elements(Table *table, Scanner *scanner, GArray *elements)
{
    g_array_set_size(elements, 0);
    if (!take(scanner, '['))
        return false;
    do {
        Field element;
        if (elements->len > TABLE_MAX_COLUMNS || !read_value(table, scanner, &element))
            return false;
        g_array_append_val(elements, element);
    } while (take(scanner, ','));
    return take(scanner, ']');
}

bool table_split_array(Table *table, Field array, GArray *elements)
{
    Scanner scanner = {array.text, array.text + array.length};
    return read_elements(table, &scanner, elements);
}

static Scanner scanner_at(const Table *table)
{
    return (Scanner){table->at.next, table->end};
}

static void advance(Table *table, const Scanner *scanner)
{
    table->at.next = (char *)scanner->next;
    table->at.next_line += scanner->lines;
}

static RowStatus stumble(Table *table, const Scanner *scanner, GError **error)
{
    if (scanner->next >= table->end && !table->exhausted)
        return ROW_INCOMPLETE;
    table->at.line = table->at.next_line + scanner->lines;
    if (scanner->next >= table->end)
        return fail_row(table, error, "the JSON ends too soon: is the file cut short?");
    const char *from = MAX(table->at.next, scanner->next - 20);
    int length = (int)MIN(line_end(from) - from, 40);
    return fail_row(table, error, "not a row of valid JSON, near `%.*s`", length, from);
}

static int find_column(Table *table, Field name)
{
    const Field *names = (const Field *)table->found_columns->data;
    for (int i = 0; i < (int)MIN(table->found_columns->len, FEW_COLUMNS); i++)
        if (names[i].length == name.length && memcmp(names[i].text, name.text, name.length) == 0)
            return i;
    g_autofree char *folded = g_ascii_strdown(name.text, name.length);
    int number = GPOINTER_TO_INT(g_hash_table_lookup(table->column_numbers, folded));
    if (!number && table->looking_for_columns && table->found_columns->len <= TABLE_MAX_COLUMNS) {
        name.text = arena_strndup(table->arena, name.text, name.length);
        g_array_append_val(table->found_columns, name);
        g_hash_table_insert(table->column_numbers, g_steal_pointer(&folded),
                            GINT_TO_POINTER(table->found_columns->len));
    }
    return number - 1;
}

/* Rows mostly repeat their members in order, with nothing between a name and its colon. */
static inline bool take_name(Scanner *scanner, Field name)
{
    if (peek(scanner) != '"' || scanner->end - scanner->next < name.length + 3)
        return false;
    const char *text = scanner->next + 1;
    bool found = memcmp(text + name.length, "\":", 2) == 0 && memcmp(text, name.text, name.length) == 0;
    scanner->next += found ? name.length + 3 : 0;
    return found;
}

static RowStatus read_object_row(Table *table, Scanner *scanner, GError **error)
{
    const Field *names = (const Field *)table->found_columns->data;
    int width = (int)table->columns.count, column = 0;
    for (int i = 0; i < width; i++)
        table->fields[i] = (Field){scanner->next, 0, FIELD_NULL};
    if (!take(scanner, '{'))
        return stumble(table, scanner, error);
    if (take(scanner, '}'))
        return ROW_SKIPPED;
    do {
        Field name = {0}, unused;
        if (column >= width || !take_name(scanner, names[column])) {
            if (!read_name(table, scanner, &name))
                return stumble(table, scanner, error);
            column = find_column(table, name);
        }
        bool is_column = column >= 0 && !table->looking_for_columns;
        if (!read_value(table, scanner, is_column ? &table->fields[column] : &unused))
            return stumble(table, scanner, error);
        /* A caller that says which columns it expects has no use for others. */
        if (column < 0 && !table->looking_for_columns && !table->options.expected.count)
            return fail_row(
                table, error,
                "the member \"%.*s\" is in none of the first rows: write nulls too (ignoreNullFields=false)",
                (int)MIN(name.length, 80), name.text);
        column++;
    } while (take(scanner, ','));
    return take(scanner, '}') ? ROW_READ : stumble(table, scanner, error);
}

static RowStatus read_array_row(Table *table, Scanner *scanner, GError **error)
{
    if (!read_elements(table, scanner, table->cells))
        return stumble(table, scanner, error);
    if (table->looking_for_columns)
        return ROW_READ;
    if (table->cells->len != table->columns.count)
        return fail_row(table, error, "%u values, but the first row has %zu", table->cells->len, table->columns.count);
    memcpy(table->fields, table->cells->data, table->columns.count * sizeof(Field));
    return ROW_READ;
}

static RowStatus read_member_row(Table *table, Scanner *scanner, GError **error)
{
    if (!read_name(table, scanner, &table->fields[0]) || !read_value(table, scanner, &table->fields[1]))
        return stumble(table, scanner, error);
    if (!table->has_unescaped)
        table->fields[0].kind = FIELD_BARE; /* a name is quoted whatever the key's type */
    return ROW_READ;
}

static bool keep_member(Table *table, Scanner *scanner, Field name)
{
    Field value;
    bool escaped;
    if (!scan_value(scanner, &value, &escaped))
        return false;
    /* What jansson refuses is kept as text, for the caller to refuse by name if it needs that member. */
    json_t *json = load(value);
    return json_object_setn_new(table->envelope, name.text, name.length,
                                json ? json : json_stringn(value.text, value.length)) == 0;
}

/* From the end of the rows to the end of their document. */
static bool close_document(Table *table, Scanner *scanner)
{
    Field name;
    while (table->envelope && take(scanner, ','))
        if (!read_name(table, scanner, &name) || !keep_member(table, scanner, name))
            return false;
    return !table->envelope || take(scanner, '}');
}

/* A code fence or a comment, which runs to the end of its line. */
static bool starts_remark(char first)
{
    return first == '`' || first == '/' || first == '#';
}

void table_skip_to_json_row(Table *table)
{
    Scanner scanner = scanner_at(table);
    for (char first; (first = peek(&scanner)) != '{';) {
        if (starts_remark(first) && after_line_end(table, line_end(scanner.next)))
            scanner.next = line_end(scanner.next);
        else if (first == ',' || memcmp(scanner.next, UTF8_BOM, 3) == 0)
            scanner.next += first == ',' ? 1 : 3;
        else
            break;
    }
    advance(table, &scanner);
    table->at.line = table->at.next_line;
}

static RowStatus read_json_row(Table *table, GError **error)
{
    table_skip_to_json_row(table);
    Scanner scanner = scanner_at(table);
    if (table->end - scanner.next < 64 && !table->exhausted)
        return ROW_INCOMPLETE;
    if (scanner.next == table->end && (!table->rows_closer || table->at.closed))
        return ROW_END;
    RowStatus status = ROW_SKIPPED;
    if (table->at.closed) {
        if (table->envelope || table->rows_closer != ']' || !take(&scanner, '['))
            return fail_row(table, error, "more follows the end of the JSON document: send one at a time");
        table->at.closed = false;
    } else if (table->rows_closer && take(&scanner, table->rows_closer)) {
        if (!close_document(table, &scanner))
            return stumble(table, &scanner, error);
        table->at.closed = true;
    } else if (table->rows_closer == '}') {
        status = read_member_row(table, &scanner, error);
        if (status == ROW_READ && scanner.next == table->end) /* a number may go on */
            return stumble(table, &scanner, error);
    } else {
        status =
            table->rows_are_arrays ? read_array_row(table, &scanner, error) : read_object_row(table, &scanner, error);
    }
    if (status == ROW_READ || status == ROW_SKIPPED)
        advance(table, &scanner);
    return status;
}

static bool holds_rows(const Table *table, Field name, Scanner scanner)
{
    g_autofree char *text = g_ascii_strdown(name.text, name.length);
    bool named = false;
    for (size_t i = 0; i < G_N_ELEMENTS(rows_members); i++)
        named |= g_str_equal(text, rows_members[i]);
    if (!named || columns_find(table->options.expected, text) >= 0 || !take(&scanner, '['))
        return false;
    char first = peek(&scanner);
    return first == '{' || first == '[' || first == ']';
}

/* Moves into the rows if the object at the position is an envelope. */
static bool enter_envelope(Table *table)
{
    Scanner scanner = scanner_at(table);
    table->envelope = json_object();
    Field name;
    for (bool more = take(&scanner, '{'); more && read_name(table, &scanner, &name); more = take(&scanner, ',')) {
        if (holds_rows(table, name, scanner) && take(&scanner, '[')) {
            advance(table, &scanner);
            return true;
        }
        if (json_object_size(table->envelope) > TABLE_SAMPLE_ROWS || !keep_member(table, &scanner, name))
            break;
    }
    g_clear_pointer(&table->envelope, json_decref);
    return false;
}

/* {"17": 2758765, "4": 900111}, and not the one row {"key": 17, "count": 2758765}. */
static bool is_map_of_counts(Table *table)
{
    Scanner scanner = scanner_at(table);
    Field name, value;
    int members = 0;
    for (bool more = take(&scanner, '{'); more && members < TABLE_SAMPLE_ROWS && read_name(table, &scanner, &name);
         more = take(&scanner, ',')) {
        if (!read_value(table, &scanner, &value) || value.kind != FIELD_JSON || !g_ascii_isdigit(value.text[0]))
            return false;
        g_autofree char *text = g_strndup(name.text, name.length);
        if (++members <= 8 && table->options.count_name_sureness(text) > 1)
            return false;
    }
    return members > 0;
}

static void enter_rows(Table *table)
{
    Scanner scanner = scanner_at(table), after = scanner;
    if (take(&scanner, '[')) {
        char first = peek(&scanner);
        table->rows_closer = first == '{' || first == '[' || first == ']' ? ']' : 0;
    } else if (skip_container(&after) && peek(&after) == '{' &&
               !memmem(scanner.next, after.next - scanner.next, "\"head\"", 6)) {
        return;
    } else if (enter_envelope(table)) {
        table->rows_closer = ']';
        scanner = scanner_at(table);
    } else if (table->options.count_name_sureness && is_map_of_counts(table) && take(&scanner, '{')) {
        table->rows_closer = '}';
    }
    if (table->rows_closer)
        advance(table, &scanner);
    scanner = scanner_at(table);
    table->rows_are_arrays = peek(&scanner) == '[';
}

/* Spark leaves out members that are NULL, so the columns are those of all the buffered rows. */
static bool find_columns(Table *table, GError **error)
{
    table->looking_for_columns = true;
    RowStatus status;
    for (;;) {
        Position start = table->at;
        size_t rows = 0;
        do {
            status = read_json_row(table, error);
            rows += status == ROW_READ;
        } while (status == ROW_SKIPPED || (status == ROW_READ && !table->rows_are_arrays));
        table->at = start;
        if (rows || status != ROW_INCOMPLETE)
            break;
        if (!table_refill(table, error))
            return false;
    }
    size_t seen_columns = table->found_columns->len;
    for (size_t i = 0; i < table->options.expected.count; i++) {
        const char *name = table->options.expected.items[i].name;
        if (!table->exhausted || table->found_columns->len)
            find_column(table, (Field){name, strlen(name)});
    }
    table->looking_for_columns = false;
    if (status == ROW_FAILED)
        return false;
    if (table->rows_are_arrays)
        return table_set_columns(table, NULL, table->cells->len, error);
    table->assumed_columns = table->found_columns->len - seen_columns;
    return table_set_columns(table, (const Field *)table->found_columns->data, table->found_columns->len, error);
}

bool table_looks_like_json(const Table *table)
{
    Scanner scanner = scanner_at(table);
    while (starts_remark(peek(&scanner)))
        scanner.next = line_end(scanner.next);
    if (take(&scanner, '{'))
        return peek(&scanner) == '"' || peek(&scanner) == '}';
    /* "[0A FF],7" is a row of CSV. */
    Field value;
    bool escaped;
    return take(&scanner, '[') &&
           (strchr("{[]", peek(&scanner)) || (scan_value(&scanner, &value, &escaped) && peek(&scanner) == ','));
}

bool table_open_json(Table *table, GError **error)
{
    table->read_row = read_json_row;
    table->found_columns = g_array_new(false, false, sizeof(Field));
    table->column_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    table_skip_to_json_row(table);
    enter_rows(table);
    return table->rows_closer == '}' ? table_set_columns(table, NULL, 2, error) : find_columns(table, error);
}
