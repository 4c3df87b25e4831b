/* Keys stay text until the last row is read: only then are their types known, whether inferred from all of them or
 * stated by a member that follows "head". */
#include "parsers/counts/counts.h"

#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/calendar.h"
#include "parsers/counts/columns.h"
#include "parsers/counts/doubts.h"
#include "parsers/counts/struct_columns.h"
#include "parsers/counts/top_keys.h"
#include "parsers/table/pairs.h"
#include "parsers/table/type_guess.h"

enum { MAX_KEY_BYTES = 1 << 20, FIELD_PREFIX_BYTES = 4 };

typedef struct {
    Table *table;
    Counts *counts;
    CountColumns columns;
    size_t key_width; /* differs from the number of key columns where one column holds a JSON array */
    GArray *gathered; /* of Field: that array's values, or key columns that lie apart */
    TypeGuess guesses[MAX_KEY_COLUMNS];
    TopKeys *top;
    uint64_t seed; /* random, so that no list of keys is made to collide */
    char *packed;  /* the key of the current row: each field's length and kind, then its text */
    int64_t listed_rows, listed_keys, listed_null_rows;
    int64_t repeats;
    bool lacks_offset; /* some timestamp does */
    Doubts *doubts;    /* NULL unless the table may be raw */
} Reader;

static G_GNUC_NO_INLINE bool read_unusual_count(Reader *reader, const Field *fields, int64_t *rows, GError **error)
{
    Field field = fields[reader->columns.count];
    Value value;
    const char *problem = table_convert(reader->table, reader->columns.count, field, (Type){TYPE_BIGINT}, NULL, &value);
    /* Unlike a key, a count may be rounded: 1.9E+09. */
    if (problem && (memchr(field.text, 'e', field.length) || memchr(field.text, 'E', field.length)))
        problem = table_convert(reader->table, reader->columns.count, field,
                                (Type){TYPE_DECIMAL, DECIMAL_LONG_PRECISION}, NULL, &value)
                      ? problem
                      : NULL;
    if (!problem && (value.is_null || value.integer < 0 || value.integer > COUNTS_MAX_ROWS - reader->listed_rows))
        problem = value.is_null ? "is empty, but every key needs its count" : "is not a possible number of rows";
    if (problem)
        return table_fail_value(error, table_line(reader->table),
                                table_columns(reader->table).items[reader->columns.count].name, field, problem);
    *rows = value.integer;
    return true;
}

static inline bool read_count(Reader *reader, const Field *fields, int64_t *rows, GError **error)
{
    return G_LIKELY(field_short_number(&fields[reader->columns.count], rows) &&
                    *rows <= COUNTS_MAX_ROWS - reader->listed_rows) ||
           read_unusual_count(reader, fields, rows, error);
}

#define fail_at(line, error, format, ...) fail(error, ERROR_BAD_INPUT, "line %" PRId64 ": " format, line, ##__VA_ARGS__)
#define fail_line(reader, ...) fail_at(table_line((reader)->table), __VA_ARGS__)

/* The row's key, as fields side by side. */
static bool gather_key(Reader *reader, const Field *fields, const Field **found, GError **error)
{
    size_t width = reader->columns.key_count;
    const Field *key = &fields[reader->columns.keys[0]];
    if (G_UNLIKELY(reader->columns.keys[width - 1] - reader->columns.keys[0] >= width)) {
        g_array_set_size(reader->gathered, 0);
        for (size_t i = 0; i < width; i++)
            g_array_append_val(reader->gathered, fields[reader->columns.keys[i]]);
        key = (const Field *)reader->gathered->data;
    } else if (G_UNLIKELY(key->kind == FIELD_JSON && key->text[0] == '[' && width == 1)) {
        if (!table_split_array(reader->table, *key, reader->gathered) || reader->gathered->len > MAX_KEY_COLUMNS)
            return fail_line(reader, error, "the key is not a list of 1 to %d values", MAX_KEY_COLUMNS);
        width = reader->gathered->len;
        key = (const Field *)reader->gathered->data;
    }
    if (G_UNLIKELY(reader->key_width && width != reader->key_width))
        return fail_line(reader, error, "the key has %zu value(s), but the first has %zu", width, reader->key_width);
    reader->key_width = width;
    *found = key;
    return true;
}

static bool is_total_row(const Reader *reader, const Field *key, int64_t rows)
{
    return G_UNLIKELY(rows == reader->listed_rows) && !table_is_json(reader->table) && is_total_label(*key);
}

static size_t source_column(const Reader *reader, size_t key_column)
{
    return reader->columns.keys[MIN(key_column, reader->columns.key_count - 1)];
}

static G_GNUC_NO_INLINE void tally_nulls(Reader *reader, const Field *key, int64_t rows)
{
    reader->listed_null_rows += rows;
    for (size_t i = 0; reader->doubts && i < reader->key_width; i++)
        if (key[i].kind == FIELD_NULL)
            doubts_note(reader->doubts, i, key[i], rows, table_line(reader->table));
}

/* What every row tells, whether or not its key is kept. Returns the key's hash. */
static inline uint64_t tally_key(Reader *reader, const Field *key, int64_t rows)
{
    uint64_t hash = reader->seed;
    bool has_null = false;
    for (size_t i = 0; i < reader->key_width; i++) {
        Field field = {key[i].text, key[i].length, key[i].kind};
        type_guess_add(&reader->guesses[i], reader->table, source_column(reader, i), field);
        hash = XXH3_64bits_withSeed(field.text, field.length, hash);
        has_null |= field.kind == FIELD_NULL;
    }
    if (G_UNLIKELY(has_null))
        tally_nulls(reader, key, rows);
    reader->listed_rows += rows;
    reader->listed_keys++;
    return hash;
}

static bool pack_key(Reader *reader, const Field *key, int64_t line, size_t *length, GError **error)
{
    char *out = reader->packed;
    for (size_t i = 0; i < reader->key_width; i++) {
        if (key[i].kind == FIELD_JSON && (key[i].text[0] == '[' || key[i].text[0] == '{'))
            return fail_at(line, error, "a key cannot be an object or hold a list: give each of its values a column");
        if (out - reader->packed + key[i].length > MAX_KEY_BYTES)
            return fail_at(line, error, "the key is longer than %d bytes", MAX_KEY_BYTES);
        uint32_t prefix = key[i].length << 2 | key[i].kind;
        out = mempcpy(mempcpy(out, &prefix, FIELD_PREFIX_BYTES), key[i].text, key[i].length);
    }
    *length = out - reader->packed;
    return true;
}

static Field unpack_field(const char **packed)
{
    uint32_t prefix;
    memcpy(&prefix, *packed, FIELD_PREFIX_BYTES);
    Field field = {*packed + FIELD_PREFIX_BYTES, prefix >> 2, prefix & 3};
    *packed = field.text + field.length;
    return field;
}

static G_GNUC_NO_INLINE bool keep_key(Reader *reader, const Field *key, uint64_t hash, int64_t rows, int64_t line,
                                      GError **error)
{
    size_t length;
    if (!pack_key(reader, key, line, &length, error))
        return false;
    int64_t first_line = top_keys_add(reader->top, hash, reader->packed, length, rows, line);
    if (!first_line)
        return true;
    reader->listed_keys--;
    /* Parts this small of other keys have been let go, so their sums would be wrong. */
    if (rows <= reader->top->floor_rows)
        return fail_at(line, error,
                       "the key of line %" PRId64
                       " comes again, among too many keys to add up: group by the key, so that each has one row",
                       first_line);
    if (!reader->repeats++)
        counts_warn(reader->counts,
                    "some keys are listed more than once (lines %" PRId64 " and %" PRId64
                    "); their counts were added up",
                    first_line, line);
    return true;
}

/* Any line of text with a comma in it could be a header, and must not replace a table by an empty one. */
static bool accept_no_rows(Reader *reader, GError **error)
{
    Columns columns = table_columns(reader->table);
    if (columns.count && count_name_sureness(columns.items[reader->columns.count].name) <= 0)
        return fail_line(reader, error, "no rows follow, and no column is named \"count\": is this a table of counts?");
    counts_warn(reader->counts, "no keys are listed");
    return true;
}

static inline bool add_row(Reader *reader, const Field *fields, GError **error)
{
    const Field *key;
    int64_t rows = 0;
    if (!read_count(reader, fields, &rows, error) || !gather_key(reader, fields, &key, error))
        return false;
    if (!rows || is_total_row(reader, key, rows))
        return true;
    uint64_t hash = tally_key(reader, key, rows);
    return !top_keys_wants(reader->top, hash, rows) ||
           keep_key(reader, key, hash, rows, table_line(reader->table), error);
}

/* As add_row, for the cold tail of a long list. Keys are kept in a second pass, so that their cache misses overlap. */
static __attribute__((flatten)) bool add_pairs(Reader *reader, const Pairs *pairs, GError **error)
{
    TypeGuess *guess = &reader->guesses[0];
    for (size_t i = 0; i < pairs->count && !type_guess_is_settled(guess, pairs->has_plain_numbers); i++)
        if (pairs->items[i].number)
            type_guess_add(guess, reader->table, source_column(reader, 0), pairs_key(pairs, i));
    uint64_t hashes[PAIRS_MOST];
    uint16_t wanted[PAIRS_MOST];
    size_t wanted_count = 0;
    int64_t rows = 0, keys = 0;
    for (size_t i = 0; i < pairs->count; i++) {
        Pair pair = pairs->items[i];
        uint64_t hash = XXH3_64bits_withSeed(pairs->chunk + pair.start, pair.length, reader->seed);
        rows += pair.number;
        keys += pair.number > 0;
        if (G_UNLIKELY(top_keys_wants(reader->top, hash, pair.number)) && pair.number) {
            top_keys_expect(reader->top, hash);
            hashes[wanted_count] = hash;
            wanted[wanted_count++] = i;
        }
    }
    reader->listed_rows += rows;
    reader->listed_keys += keys;
    for (size_t i = 0; i < wanted_count; i++) {
        Field key = pairs_key(pairs, wanted[i]);
        if (!keep_key(reader, &key, hashes[i], pairs->items[wanted[i]].number, pairs->first_line + wanted[i], error))
            return false;
    }
    return true;
}

/* Once the rows so far outnumber what a pair can hold, none can be a line of their total. */
static bool may_read_pairs(const Reader *reader)
{
    return reader->key_width == 1 && reader->listed_rows > PAIRS_LARGEST_NUMBER &&
           reader->listed_rows < COUNTS_MAX_ROWS - (int64_t)PAIRS_MOST * PAIRS_LARGEST_NUMBER;
}

static bool read_rows(Reader *reader, const Limits *limits, GError **error)
{
    g_autofree Pairs *pairs = g_new0(Pairs, 1);
    int64_t lines = 0;
    while (lines <= limits->count_rows) {
        if (!pairs->pause && may_read_pairs(reader))
            table_next_pairs(reader->table, reader->columns.keys[0], reader->columns.count, pairs);
        if (pairs->count) {
            if (!add_pairs(reader, pairs, error))
                return false;
            lines += (int64_t)pairs->count;
            pairs->count = pairs->pause = 0;
            continue;
        }
        const Field *fields = table_next(reader->table, error);
        if (!fields) {
            top_keys_finish(reader->top);
            return !*error && (lines || accept_no_rows(reader, error));
        }
        if (!add_row(reader, fields, error))
            return false;
        lines++;
        pairs->pause -= pairs->pause > 0;
    }
    return fail_limit(error, limits, count_rows);
}

static void infer_key_columns(Reader *reader)
{
    Counts *counts = reader->counts;
    size_t width = MAX(reader->key_width, reader->columns.key_count);
    if (!width) { /* an empty JSON array */
        counts->keys = columns_copy((Columns){&(Column){"key"}, 1}, counts->arena);
        return;
    }
    counts->keys = (Columns){arena_array(counts->arena, Column, width), width};
    for (size_t i = 0; i < width; i++) {
        const char *name = table_columns(reader->table).items[source_column(reader, i)].name;
        bool named = *name && width == reader->columns.key_count;
        counts->keys.items[i] =
            (Column){named ? arena_strdup(counts->arena, name) : arena_printf(counts->arena, "_c%zu", i),
                     type_guess_result(&reader->guesses[i])};
    }
}

/* Rows may name their key's values, as members in any order. */
static void order_as_listed(Reader *reader)
{
    Columns stated = reader->counts->keys, listed = table_columns(reader->table);
    Column *ordered = arena_array(reader->counts->arena, Column, stated.count);
    if (stated.count != reader->columns.key_count)
        return;
    for (size_t i = 0; i < stated.count; i++) {
        int named = columns_find(stated, listed.items[reader->columns.keys[i]].name);
        if (named < 0)
            return;
        ordered[i] = stated.items[named];
    }
    reader->counts->keys.items = ordered;
}

static bool set_key_columns(Reader *reader, GError **error)
{
    Counts *counts = reader->counts;
    const json_t *envelope = table_envelope(reader->table), *keys = json_object_get(envelope, "keys");
    if (!keys) {
        infer_key_columns(reader);
        return true;
    }
    if (!columns_from_json(keys, "keys", counts->arena, &counts->keys, error))
        return false;
    order_as_listed(reader);
    counts->types_stated = !json_is_true(json_object_get(envelope, "types_inferred"));
    if (!counts->keys.count || counts->keys.count > MAX_KEY_COLUMNS ||
        (reader->key_width && counts->keys.count != reader->key_width))
        return fail(error, ERROR_BAD_INPUT, "\"keys\" names %zu column(s), but each key has %zu value(s)",
                    counts->keys.count, reader->key_width);
    for (size_t i = 0; i < counts->keys.count; i++)
        if (counts->keys.items[i].type.kind == TYPE_OTHER)
            return fail(error, ERROR_BAD_INPUT,
                        "the key %.80s is %.80s, whose hash is not supported: count and join on plain columns",
                        counts->keys.items[i].name, counts->keys.items[i].type.other_name);
    return true;
}

static bool is_spelled_so(Type type, Value value, Field field, GString *scratch)
{
    if (value.is_null)
        return field.kind == FIELD_NULL;
    g_string_truncate(scratch, 0);
    value_append_text(scratch, type, value);
    return scratch->len == field.length && memcmp(scratch->str, field.text, field.length) == 0;
}

static bool type_key(Reader *reader, const TopKey *kept, GString *scratch, KeyCount *count, GError **error)
{
    Counts *counts = reader->counts;
    const char *packed = reader->top->bytes->str + kept->offset;
    Value key[MAX_KEY_COLUMNS] = {0}, spelling[MAX_KEY_COLUMNS];
    bool respelled = false, listed_as_null = false;
    for (size_t i = 0; i < counts->keys.count; i++) {
        Field field = unpack_field(&packed);
        const Column *column = &counts->keys.items[i];
        const char *problem =
            table_convert(reader->table, source_column(reader, i), field, column->type, counts->arena, &key[i]);
        if (problem)
            return table_fail_value(error, kept->line, column->name, field, problem);
        /* Among numbers or dates, spark-sql's NULL is no string even if the column turns out to be text. */
        bool is_null = field.kind == FIELD_NULL || (reader->doubts && key[i].is_null && field_is_null_word(field));
        spelling[i] = is_null ? NULL_VALUE : (Value){.bytes = field.text, .length = field.length};
        respelled |= !counts->types_stated && !is_spelled_so(column->type, key[i], field, scratch);
        listed_as_null |= field.kind == FIELD_NULL;
        Moment moment;
        if (column->type.kind == TYPE_TIMESTAMP && calendar_parse(field.text, field.length, &moment))
            reader->lacks_offset |= !moment.has_offset;
    }
    *count = (KeyCount){key_copy(counts->keys, key, counts->arena), kept->rows};
    if (!listed_as_null && key_has_null(counts->keys, key))
        reader->listed_null_rows += kept->rows;
    if (respelled) {
        for (size_t i = 0; i < counts->keys.count; i++)
            spelling[i] = value_copy((Type){TYPE_STRING}, spelling[i], counts->arena);
        count->spelling = arena_copy(counts->arena, spelling, counts->keys.count, sizeof *spelling);
    }
    return true;
}

static bool build_head(Reader *reader, GError **error)
{
    Counts *counts = reader->counts;
    g_autoptr(GString) scratch = g_string_new(NULL);
    counts->head = arena_array(counts->arena, KeyCount, reader->top->count + 1); /* and perhaps NULL */
    for (counts->head_count = 0; counts->head_count < reader->top->count; counts->head_count++)
        if (!type_key(reader, &reader->top->keys[counts->head_count], scratch, &counts->head[counts->head_count],
                      error))
            return false;
    return true;
}

/* Keys are distinct as they are written. If inferred types would make two equal (1.10 and 1.1), they are strings. */
static bool build_distinct_head(Reader *reader, GError **error)
{
    Counts *counts = reader->counts;
    Reader as_text = *reader;
    if (!build_head(reader, error))
        return false;
    bool respelled = false;
    for (size_t i = 0; i < counts->head_count; i++)
        respelled |= counts->head[i].spelling != NULL;
    if (!respelled)
        return true;
    Counts typed = *counts;
    counts->keys = columns_copy(typed.keys, counts->arena);
    for (size_t i = 0; i < counts->keys.count; i++)
        counts->keys.items[i].type = (Type){TYPE_STRING};
    if (!build_head(&as_text, error))
        return false;
    counts_sort_head(counts);
    counts_sort_head(&typed);
    if (typed.head_count == counts->head_count)
        *counts = typed;
    else
        *reader = as_text;
    return true;
}

/* Leaves *number alone if the member is absent. */
static bool read_total(const json_t *envelope, const char *name, int64_t least, int64_t *number, GError **error)
{
    const json_t *json = json_object_get(envelope, name);
    if (!json || json_is_null(json))
        return true;
    Value value;
    if (!value_from_json((Type){TYPE_DECIMAL, DECIMAL_LONG_PRECISION}, json, NULL, &value) || value.integer < 0)
        return fail(error, ERROR_BAD_INPUT, "\"%s\" must be a whole number, and not negative", name);
    if (value.integer < least)
        return fail(error, ERROR_BAD_INPUT,
                    "\"%s\" is %" PRId64 ", but the listed keys alone make %" PRId64 ": count both from the same data",
                    name, value.integer, least);
    *number = value.integer;
    return true;
}

/* The NULL key of a single column may be given by "null_rows" alone. */
static void add_null_key(Reader *reader)
{
    Counts *counts = reader->counts;
    int64_t unlisted = counts->null_rows - reader->listed_null_rows;
    if (counts->keys.count > 1 || !unlisted)
        return;
    counts->head[counts->head_count++] = (KeyCount){key_copy(counts->keys, &NULL_VALUE, counts->arena), unlisted};
    reader->listed_rows += unlisted;
    reader->listed_keys += !reader->listed_null_rows;
}

static bool read_columns(const json_t *columns, Counts *counts, GError **error)
{
    if (json_is_object(columns))
        return struct_columns_read(columns, counts->arena, &counts->columns, error);
    return !columns || json_is_null(columns) ||
           columns_from_json(columns, "columns", counts->arena, &counts->columns, error);
}

static bool set_totals(Reader *reader, GError **error)
{
    Counts *counts = reader->counts;
    const json_t *envelope = table_envelope(reader->table), *columns = json_object_get(envelope, "columns");
    /* Other programs' documents have "columns" too, of their own kind. */
    if (json_object_get(envelope, "keys") && !read_columns(columns, counts, error))
        return false;
    if (!read_total(envelope, "null_rows", 0, &counts->null_rows, error))
        return false;
    counts->null_rows = MAX(counts->null_rows, reader->listed_null_rows);
    add_null_key(reader);
    counts_sort_head(counts);
    int64_t distinct_keys = -1;
    counts->rows = -1;
    if (!read_total(envelope, "rows", MAX(reader->listed_rows, counts->null_rows), &counts->rows, error) ||
        !read_total(envelope, "distinct_keys", 0, &distinct_keys, error))
        return false;
    counts->rows_stated = counts->rows >= 0 && !json_is_true(json_object_get(envelope, "rows_inferred"));
    counts->rows = MAX(counts->rows, MAX(reader->listed_rows, counts->null_rows));
    counts_set_tail(counts, counts->rows > reader->listed_rows ? distinct_keys : reader->listed_keys,
                    reader->top->floor_rows);
    return true;
}

static bool settle_doubts(Reader *reader, int64_t all_rows, GError **error)
{
    if (!reader->doubts)
        return true;
    for (const TopKey *kept = reader->top->keys; kept < reader->top->keys + reader->top->count; kept++) {
        const char *packed = reader->top->bytes->str + kept->offset;
        for (size_t i = 0; i < reader->key_width; i++) {
            Field field = unpack_field(&packed);
            if (field.kind != FIELD_NULL)
                doubts_note(reader->doubts, i, field, kept->rows, kept->line);
        }
    }
    return doubts_settle(reader->doubts, MAX(all_rows, reader->counts->rows), reader->counts, error);
}

Counts *counts_read(Source *raw, const Limits *limits, GError **error)
{
    return counts_read_as(raw, DIALECT_UNKNOWN, 0, limits, error);
}

Counts *counts_read_as(Source *raw, Dialect dialect, int64_t all_rows, const Limits *limits, GError **error)
{
    TableOptions options = {.count_name_sureness = count_name_sureness, .dialect = dialect};
    g_autoptr(Table) table = table_open(raw, &options, limits, error);
    if (!table)
        return NULL;
    g_autoptr(Counts) counts = counts_new();
    g_autoptr(TopKeys) top = top_keys_new();
    g_autoptr(GArray) gathered = g_array_new(false, false, sizeof(Field));
    g_autofree char *packed = g_malloc(MAX_KEY_BYTES + FIELD_PREFIX_BYTES);
    Reader reader = {table, counts, .gathered = gathered, .top = top, .seed = g_random_int(), .packed = packed};
    g_autofree Doubts *doubts = table_may_be_raw(table) ? g_new0(Doubts, 1) : NULL;
    reader.doubts = doubts;
    GError *fault = NULL;
    if (!count_columns_choose(table, &reader.columns, &fault) || !read_rows(&reader, limits, &fault) ||
        !set_key_columns(&reader, &fault) || !build_distinct_head(&reader, &fault) || !set_totals(&reader, &fault) ||
        !settle_doubts(&reader, all_rows, &fault)) {
        g_propagate_error(error, fault);
        return NULL;
    }
    if (reader.columns.ignores_some)
        counts_warn(counts, "the columns after %.80s were not taken as keys",
                    table_columns(table).items[reader.columns.count].name);
    if (reader.lacks_offset)
        counts_warn(counts,
                    "timestamps with no offset were taken as UTC: if Spark's session has another zone, write offsets");
    if (table_was_cut(table))
        counts_warn(counts,
                    "show() printed only its top rows: unless they were sorted by count, hot keys may be missing");
    return g_steal_pointer(&counts);
}
