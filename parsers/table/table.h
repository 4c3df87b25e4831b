/* Streams the rows of a table saved as text: delimited (CSV, TSV), JSON, JSON Lines or df.show() output, compressed
 * or not. The format is recognised by content. Titles, empty rows and repeated headers are passed over.
 * Memory: one block of input, or the longest row. Nothing is allocated for a row. */
#pragma once

#include <string.h>

#include "base/limits.h"
#include "base/source.h"
#include "model/dialect.h"
#include "model/value.h"

typedef enum {
    FIELD_BARE,   /* text that was not quoted */
    FIELD_QUOTED, /* with its quotes and escapes undone */
    FIELD_NULL,   /* nothing between separators, \N, show()'s NULL, JSON's null or a missing member */
    FIELD_JSON,   /* the text of a JSON number, boolean, array or object */
} FieldKind;

typedef struct {
    const char *text; /* with no closing NUL */
    uint32_t length;
    FieldKind kind;
} Field;

/* Nothing between two separators, as against \N. For a field of the last row of delimited text. */
static inline bool field_is_blank(Field field)
{
    return field.kind == FIELD_NULL && field.text[0] != '\\';
}

static inline bool field_is_null_word(Field field)
{
    return field.kind == FIELD_BARE && field.length == 4 && memcmp(field.text, "NULL", 4) == 0;
}

typedef struct {
    /* Columns that the caller expects, if it knows any. They single out the header among title rows, name the
     * columns of a file that has no header, and stand for members that JSON rows leave out when NULL. */
    Columns expected;
    /* For a table of counts: how surely a name (up to 3) is that of the count. That too singles out the header, and
     * lets the file do without one, or be a JSON object of keys and counts. Unnamed columns are _c0, _c1... */
    int (*count_name_sureness)(const char *name);
    Dialect dialect; /* the file's own `dialect=` line overrides it */
} TableOptions;

typedef struct Table Table;

/* Reads as far as the header. Borrows `raw` and `limits`; `options` may be NULL. */
Table *table_open(Source *raw, const TableOptions *options, const Limits *limits, GError **error);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

Columns table_columns(const Table *table); /* in the file's order, all typed as strings; see columns_find */

/* One field for each column, valid until the next call. NULL at the end, or with *error set (`error` is required).
 * Input that was cut short or is corrupt is an error. Messages start "line N: ". */
const Field *table_next(Table *table, GError **error);
int64_t table_line(const Table *table); /* where the last row began, from 1 */

/* The next eight characters as digits, the first in the low byte. An unquoted field of the last row may be read past
 * its end like this, since the buffer is padded. */
static inline uint64_t load_digits(const char *text)
{
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return GUINT64_FROM_LE(bytes) ^ 0x3030303030303030;
}

/* Bits in the byte of the first that is no digit, and in none before it. */
static inline uint64_t non_digits(uint64_t digits)
{
    return (digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
}

static inline int64_t digits_value(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (int64_t)((digits * 10000 + (digits >> 32)) & 0xffffffff);
}

/* The quick way with the commonest field of the last row: 1 to 16 digits, unquoted. False for any other. */
static inline bool field_short_number(const Field *field, int64_t *number)
{
    uint32_t length = field->length;
    if (length - 1 >= 16 || field->kind == FIELD_QUOTED)
        return false;
    uint64_t leading = load_digits(field->text) << 8 * (-length % 8);
    if (length <= 8) {
        *number = digits_value(leading);
        return !non_digits(leading);
    }
    uint64_t last = load_digits(field->text + length - 8);
    *number = digits_value(leading) * 100000000 + digits_value(last);
    return !(non_digits(leading) | non_digits(last));
}

/* A field of the last row as a value of `column`. Beyond value_parse, it takes what people and spreadsheets write
 * where that has one meaning: padding, thousands separators, decimal commas, other date orders, the word NULL in a
 * column that is not text. Strings borrow the field (see value_copy). An error names line, column and value. */
bool table_value(Table *table, const Field *field, const Column *column, Arena *arena, Value *value, GError **error);

/* The same for a field kept from an earlier row. Returns NULL, or what is wrong: "is not a date". */
const char *table_convert(const Table *table, size_t column, Field field, Type type, Arena *arena, Value *value);
/* Whether that is of a spelling with two meanings, such as 01/02/2024. */
bool table_problem_is_ambiguity(const char *problem);
/* Sets the error that table_value would, and returns false. */
bool table_fail_value(GError **error, int64_t line, const char *column, Field field, const char *problem);

/* Replaces `elements` (of Field) with those of a JSON array in the last row. False if it is malformed. */
bool table_split_array(Table *table, Field array, GArray *elements);
/* Whether it was read as CSV, although its separator and bare header are also what spark-sql or Hive would print. */
bool table_may_be_raw(const Table *table);
/* Whether a column is in none of the first JSON rows, and was added only because it was expected. */
bool table_column_is_assumed(const Table *table, size_t column);
bool table_is_json(const Table *table); /* where quotes, unlike CSV's, say that a value is a string */

/* For JSON rows inside an object, as in {"rows": 9, "head": [...]}: its other members, all of them once the last row
 * is read. Otherwise NULL. */
const json_t *table_envelope(const Table *table);
bool table_was_cut(const Table *table); /* at the end: whether show() said "only showing top N rows" */
