/* What the table reader's formats share. Only this folder includes it. */
#pragma once

#include "parsers/table/table.h"

enum {
    TABLE_BLOCK_BYTES = 1 << 19,
    TABLE_PADDING_BYTES = 128, /* newlines after the buffered text, so that scans need no bounds check */
    TABLE_BATCH_FIELDS = 512,
    TABLE_MAX_COLUMNS = 20000,
    TABLE_SAMPLE_ROWS = 300, /* read ahead to learn the layout, and how numbers and dates are spelled */
};

typedef enum {
    ROW_READ,
    ROW_SKIPPED,    /* a line that holds no data */
    ROW_INCOMPLETE, /* it runs past the buffered text; nothing was consumed */
    ROW_END,
    ROW_FAILED,
} RowStatus;

typedef enum {
    QUOTING_UNKNOWN,
    QUOTING_DOUBLED,   /* RFC 4180 */
    QUOTING_BACKSLASH, /* Spark's default */
} Quoting;

/* What a column's first rows show of its spelling; 0 where they do not. */
typedef struct {
    char decimal_mark; /* '.' or ',' */
    char date_order;   /* 'd' for day first, 'm' for month first */
} Habits;

/* All that reading a row changes, so that looking ahead can be undone. */
typedef struct {
    char *next;
    int64_t next_line, line;
    bool closed;  /* show(): after a ruler. JSON: after the last row */
    bool was_cut; /* see table_was_cut */
} Position;

struct Table {
    RowStatus (*read_row)(Table *table, GError **error);
    Position at;
    char *end;
    bool exhausted; /* nothing follows `end` */
    Field *fields;  /* of the current row, within `batch` */
    Field *batch;
    size_t batch_rows; /* that it has room for; 0 if the format reads no batches */
    size_t rows_ahead; /* in it, after the current one */
    Columns columns;
    Habits *habits;
    Arena *arena;
    GStringChunk *unescaped; /* of the current row; cleared when `has_unescaped` */
    bool has_unescaped;
    TableOptions options;
    const Limits *limits;
    Source *decoded, *text; /* `text` converts `decoded` from UTF-16, or is NULL */
    char *buffer;
    size_t capacity;

    /* Delimited text and show() */
    char separator;
    Quoting quoting;
    bool padded; /* spaces follow each separator */
    bool has_header, has_quoted_header;
    GArray *cells, *other_cells; /* of Field, for a row of any width */
    GArray *borders;             /* of int: where the ruler has its crosses */
    const char *null_word;

    /* JSON */
    char rows_closer; /* ']' or '}' if the rows are inside a container */
    bool rows_are_arrays, looking_for_columns;
    json_t *envelope;
    GHashTable *column_numbers;
    GArray *found_columns;
    size_t assumed_columns; /* the last of them */
};

/* Each looks at the buffered text, then sets the columns and `read_row`. */
bool table_open_delimited(Table *table, GError **error);
bool table_open_json(Table *table, GError **error);
bool table_open_shown(Table *table, const char *ruler, GError **error);
bool table_looks_like_json(const Table *table);
const char *table_find_ruler(const Table *table); /* NULL if the text is not a drawn table */

/* Splits the delimited row at the position into `cells`, whatever their number. */
RowStatus table_split_row(Table *table, GError **error);
RowStatus table_read_delimited(Table *table, GError **error);
/* Splits the next rows, as far as each is one line of the table's width with no escape. Does not count their lines. */
size_t table_split_plain_rows(Table *table, Field *fields, size_t most);

/* Passes over the comma, remarks and byte-order marks that come between rows. */
void table_skip_to_json_row(Table *table);

/* Keeps the unread text and adds to it. Pointers into the buffer become invalid. */
bool table_refill(Table *table, GError **error);
/* Names the columns; `names` is NULL to number them. */
bool table_set_columns(Table *table, const Field *names, size_t count, GError **error);
bool table_is_header(const Table *table, const Field *fields);
Field table_keep_text(Table *table, const char *text, size_t length); /* until the next row */
void table_learn_habits(Table *table);

#define fail_row(table, error, format, ...) \
    (error_set(error, ERROR_BAD_INPUT, "line %" G_GINT64_FORMAT ": " format, (table)->at.line, ##__VA_ARGS__), \
     ROW_FAILED)

static inline Field field_trim(Field field)
{
    while (field.length && g_ascii_isspace(field.text[0])) {
        field.text++;
        field.length--;
    }
    while (field.length && g_ascii_isspace(field.text[field.length - 1]))
        field.length--;
    return field;
}

/* Whether values are printed as they are, with no quoting. */
static inline bool table_is_raw(const Table *table)
{
    return table->options.dialect == DIALECT_SPARK_SQL || table->options.dialect == DIALECT_HIVE;
}

#define UTF8_BOM "\xEF\xBB\xBF"

/* The end of the line that `text` is in. */
static inline const char *line_end(const char *text)
{
    while (*text != '\n' && *text != '\r')
        text++;
    return text;
}

/* The start of the next line. NULL if the buffered text does not show where that is. */
static inline char *after_line_end(const Table *table, const char *line_break)
{
    const char *next = line_break + 1 + (line_break[0] == '\r' && line_break[1] == '\n');
    return next <= table->end ? (char *)next : table->exhausted ? table->end : NULL;
}
