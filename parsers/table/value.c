/* Values as people and spreadsheets write them. Each is respelled as Spark would write it, then read by value_parse.
 * Where a spelling has two meanings (1.000, 01/02/2024), the first rows of its column must show which. */
#include <string.h>
#include <time.h>

#include "parsers/table/format.h"

enum { MAX_RESPELLED_BYTES = 120 };

static const char ambiguous_number[] =
    "may have a thousands separator or a decimal mark: save numbers without thousands separators";
static const char ambiguous_date[] = "may be day-first or month-first: write dates as 2024-01-31";

/* A number's marks: where its whole part ends, and what they show of the decimal mark. */
typedef struct {
    bool well_formed;
    bool ambiguous;    /* one mark, before the last three digits */
    char decimal_mark; /* if ambiguous, that mark; 0 if nothing shows */
} NumberShape;

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* Whether digits and one kind of mark, up to `end`, are 1,234,567 or India's 12,34,567. */
static bool is_grouped(const char *text, const char *end, char *group_mark)
{
    size_t lead = strspn(text, "0123456789"), run = 3;
    *group_mark = text + lead < end ? text[lead] : '\0';
    if (!*group_mark)
        return true;
    if (!lead || lead > 3 || *text == '0' || !strchr(".,' _", *group_mark))
        return false;
    for (text += lead; text < end; text += 1 + run) {
        run = strspn(text + 1, "0123456789");
        if (*text != *group_mark || (run != 3 && (run != 2 || *group_mark != ',')))
            return false;
    }
    return run == 3;
}

static NumberShape number_shape(const char *text)
{
    text += *text == '-' || *text == '+';
    const char *end = text + strcspn(text, "eE"), *last = end;
    while (last > text && g_ascii_isdigit(last[-1]))
        last--;
    char mark = last > text && strchr(".,", last[-1]) ? last[-1] : '\0', group_mark;
    bool as_fraction = mark && is_grouped(text, last - 1, &group_mark) && group_mark != mark;
    bool as_whole = !*end && is_grouped(text, end, &group_mark);
    if (as_fraction)
        return (NumberShape){true, as_whole, mark};
    return (NumberShape){as_whole, false, mark ? other_mark(mark) : '\0'};
}

/* The day and month of 31/01/2024 and the like, in the order written. */
static bool scan_numeric_date(const char *text, struct tm *date, const char **rest)
{
    int parts[2];
    char mark = text[strspn(text, "0123456789")];
    for (int i = 0; i < 2; i++) {
        size_t digits = strspn(text, "0123456789");
        if (!digits || digits > 2 || text[digits] != mark || !mark || !strchr("/-.", mark))
            return false;
        parts[i] = (int)g_ascii_strtoll(text, NULL, 10);
        text += digits + 1;
    }
    *rest = strptime(text, "%Y", date);
    date->tm_mday = parts[0];
    date->tm_mon = parts[1] - 1;
    return *rest != NULL;
}

static char date_order(const char *text)
{
    struct tm date;
    const char *rest;
    if (!scan_numeric_date(text, &date, &rest))
        return '\0';
    return date.tm_mday > 12 || text[strspn(text, "0123456789")] == '.' ? 'd' : date.tm_mon >= 12 ? 'm' : '\0';
}

/* Copies a short field without its padding, with full-width digits and special spaces made plain. */
static bool plain_text(Field field, char text[MAX_RESPELLED_BYTES])
{
    if (field.length >= MAX_RESPELLED_BYTES || memchr(field.text, '\0', field.length))
        return false;
    *(char *)mempcpy(text, field.text, field.length) = '\0';
    if (!g_str_is_ascii(text)) {
        g_autofree char *normal = g_utf8_validate(text, -1, NULL) ? g_utf8_normalize(text, -1, G_NORMALIZE_NFKC) : NULL;
        if (!normal || g_strlcpy(text, normal, MAX_RESPELLED_BYTES) >= MAX_RESPELLED_BYTES)
            return false;
    }
    g_strstrip(text);
    return true;
}

static void learn_from(Field field, Habits *habits)
{
    char text[MAX_RESPELLED_BYTES];
    if (!plain_text(field, text))
        return;
    NumberShape shape = number_shape(text);
    if (shape.well_formed && !shape.ambiguous && !habits->decimal_mark)
        habits->decimal_mark = shape.decimal_mark;
    if (!habits->date_order)
        habits->date_order = date_order(text);
}

void table_learn_habits(Table *table)
{
    Position start = table->at;
    RowStatus status = ROW_READ;
    for (int row = 0; row < TABLE_SAMPLE_ROWS && (status == ROW_READ || status == ROW_SKIPPED); row++) {
        status = table->read_row(table, NULL);
        for (size_t i = 0; status == ROW_READ && i < table->columns.count; i++)
            learn_from(table->fields[i], &table->habits[i]);
    }
    table->at = start;
    /* A spreadsheet writes all columns alike. Where commas divide the columns, they are not its decimal mark. */
    bool commas = false, points = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        commas |= table->habits[i].decimal_mark == ',';
        points |= table->habits[i].decimal_mark == '.';
    }
    for (size_t i = 0; commas && !points && table->separator != ',' && i < table->columns.count; i++)
        table->habits[i].decimal_mark = ',';
}

/* 0 if it cannot be told. */
static char choose_decimal_mark(const Table *table, Habits habits, NumberShape shape, const char *text, Type type)
{
    if (!shape.ambiguous)
        return shape.decimal_mark ? shape.decimal_mark : '.';
    if (habits.decimal_mark)
        return habits.decimal_mark;
    if (shape.decimal_mark == ',' && (table->separator == ',' || table_is_json(table)))
        return '.';
    if (!type_is_integer(type))
        return shape.decimal_mark == '.' ? '.' : '\0';
    /* A whole number: 900.111 can only be thousands, but 900.000 may be 900. */
    if (!g_str_has_suffix(text, "000") || (shape.decimal_mark == ',' && table->separator != ';'))
        return other_mark(shape.decimal_mark);
    return '\0';
}

static const char *respell_number(const Table *table, Habits habits, Type type, char *text)
{
    NumberShape shape = number_shape(text);
    if (!shape.well_formed)
        return NULL;
    char mark = choose_decimal_mark(table, habits, shape, text, type), *out = text;
    if (!mark)
        return ambiguous_number;
    for (const char *in = text; *in; in++)
        if (*in == mark || !strchr(".,' _", *in))
            *out++ = *in == mark ? '.' : *in;
    *out = '\0';
    return NULL;
}

static const char *respell_date(Habits habits, char *text)
{
    static const char *const formats[] = {"%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y",
                                          "%b %d, %Y", "%b %d %Y", "%Y-%m-%d"};
    struct tm date = {0};
    const char *rest = NULL;
    if (scan_numeric_date(text, &date, &rest)) {
        char order = habits.date_order ? habits.date_order : date_order(text);
        if (!order && date.tm_mday != date.tm_mon + 1)
            return ambiguous_date;
        if (order == 'm')
            date = (struct tm){.tm_year = date.tm_year, .tm_mon = date.tm_mday - 1, .tm_mday = date.tm_mon + 1};
    }
    for (size_t i = 0; !rest && i < G_N_ELEMENTS(formats); i++)
        rest = strptime(text, formats[i], &date);
    if (!rest || date.tm_year + 1900 < 1000)
        return NULL;
    const char *after_clock = strptime(rest, " %I:%M:%S %p", &date);
    if (!after_clock) {
        date.tm_sec = 0;
        after_clock = strptime(rest, " %I:%M %p", &date);
    }
    g_autofree char *clock =
        after_clock ? g_strdup_printf(" %d:%02d:%02d%s", date.tm_hour, date.tm_min, date.tm_sec, after_clock)
                    : g_strdup(rest);
    g_snprintf(text, MAX_RESPELLED_BYTES, "%d-%d-%d%s", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday, clock);
    return NULL;
}

static bool is_numeric(Type type)
{
    return type.kind >= TYPE_TINYINT && type.kind <= TYPE_DECIMAL;
}

static const char *misfit(Type type)
{
    if (type_is_integer(type))
        return type.kind == TYPE_BIGINT ? "is not a whole number written in full"
                                        : "is not a whole number within the range of its type";
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return "is not true or false";
    case TYPE_DECIMAL:
        return "is not a number within the precision and scale of its type";
    case TYPE_BINARY:
        return "is not binary data in base64";
    case TYPE_DATE:
        return "is not a date such as 2024-01-31";
    default:
        return is_numeric(type) ? "is not a number" : "is not a time such as 2024-01-31 08:00:00";
    }
}

static const char *convert_respelled(const Table *table, size_t column, Field field, Type type, Arena *arena,
                                     Value *value)
{
    char text[MAX_RESPELLED_BYTES];
    if (!plain_text(field, text))
        return misfit(type);
    if (!*text || g_ascii_strcasecmp(text, "null") == 0) {
        *value = NULL_VALUE;
        return NULL;
    }
    const char *problem = NULL;
    if (field.kind == FIELD_JSON) {
        g_autoptr(json_t) json = json_loads(text, JSON_DECODE_ANY, NULL);
        return value_from_json(type, json, arena, value) ? NULL : misfit(type);
    }
    if (is_numeric(type))
        problem = respell_number(table, table->habits[column], type, text);
    else if (type.kind >= TYPE_DATE)
        problem = respell_date(table->habits[column], text);
    else if (type.kind == TYPE_BOOLEAN && (g_str_equal(text, "0") || g_str_equal(text, "1")))
        g_strlcpy(text, *text == '1' ? "true" : "false", sizeof text);
    return problem || value_parse(type, text, strlen(text), arena, value) ? problem : misfit(type);
}

static inline bool is_utf8(Field field)
{
    uint64_t bits = 0, word;
    size_t done = 0;
    for (; field.length - done >= sizeof word; done += sizeof word) {
        memcpy(&word, field.text + done, sizeof word);
        bits |= word;
    }
    for (; done < field.length; done++)
        bits |= (unsigned char)field.text[done];
    if (G_LIKELY(!(bits & UINT64_C(0x8080808080808080))))
        return true;
    /* GLib stops at a NUL, which Spark's strings may hold. */
    const char *next = field.text, *end = next + field.length;
    while (!g_utf8_validate_len(next, end - next, &next))
        if (*next++)
            return false;
    return true;
}

const char *table_convert(const Table *table, size_t column, Field field, Type type, Arena *arena, Value *value)
{
    if (field.kind == FIELD_NULL) {
        *value = NULL_VALUE;
        return NULL;
    }
    if (type.kind == TYPE_STRING || type.kind == TYPE_OTHER) {
        *value = (Value){.bytes = field.text, .length = field.length};
        return is_utf8(field) ? NULL : "is not UTF-8 text: save the file as UTF-8";
    }
    bool may_be_thousands = field.length > 4 && field.text[field.length - 4] == '.' && field.kind != FIELD_JSON &&
                            is_numeric(type) && table->habits[column].decimal_mark != '.';
    if (G_LIKELY(!may_be_thousands && value_parse(type, field.text, field.length, arena, value)))
        return NULL;
    return convert_respelled(table, column, field, type, arena, value);
}

bool table_problem_is_ambiguity(const char *problem)
{
    return problem == ambiguous_number || problem == ambiguous_date;
}

bool table_fail_value(GError **error, int64_t line, const char *column, Field field, const char *problem)
{
    return fail(error, ERROR_BAD_INPUT, "line %" G_GINT64_FORMAT ": \"%.*s\" in column %.80s %s", line,
                (int)MIN(field.length, 80), field.text, column, problem);
}

bool table_value(Table *table, const Field *field, const Column *column, Arena *arena, Value *value, GError **error)
{
    int64_t number;
    bool has_room = column->type.kind == TYPE_BIGINT || (column->type.kind == TYPE_INT && field->length <= 9);
    if (has_room && field_short_number(field, &number)) {
        *value = (Value){.integer = number};
        return true;
    }
    const char *problem = table_convert(table, field - table->fields, *field, column->type, arena, value);
    return G_LIKELY(!problem) || table_fail_value(error, table->at.line, column->name, *field, problem);
}
