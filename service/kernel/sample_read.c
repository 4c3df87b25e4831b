/* Tables to samples; declared in sample.h. A column of no stated type is held as bigint until a value shows that it
 * is not one, and as text from then on, so that the usual id columns cost no second pass. */
#include <string.h>

#include "parsers/table/type_guess.h"
#include "service/kernel/sample.h"
#include "service/kernel/sample_text.h"
#include "service/kernel/threads.h"

static const Type bigint_type = {TYPE_BIGINT}, string_type = {TYPE_STRING};

typedef struct {
    const Spec *spec;
    Side side;
    Source *source;
    const Limits *limits;
    Sample *sample;
    size_t *fields; /* for each of the sample's columns, its place in the file */
    GError *error;
} Reading;

static bool is_remainder_column(const Spec *spec, Side side, const char *name)
{
    const ManualSalting *manual = &spec->manual;
    return spec->strategy == STRATEGY_MANUAL && manual->salted_side == side && manual->function <= MANUAL_PMOD &&
           g_ascii_strcasecmp(manual->column, name) == 0;
}

static bool find_stated_type(const Spec *spec, Side side, const char *name, Type *type)
{
    const SpecSide *stated = &spec->sides[side];
    int column = columns_find(stated->columns, name), key = columns_find(stated->keys, name);
    if (column >= 0)
        *type = stated->columns.items[column].type;
    else if (key >= 0 && spec->key_source[key] != KEY_TYPE_UNKNOWN)
        *type = stated->keys.items[key].type;
    else if (is_remainder_column(spec, side, name))
        *type = bigint_type;
    else
        return false;
    return true;
}

/* The spec's columns come first and in its order, on which the hash of a whole row depends. */
static void start_sample(Reading *reading, Columns in_file)
{
    Columns stated = reading->spec->sides[reading->side].columns;
    g_autofree bool *taken = g_new0(bool, in_file.count);
    g_autofree bool *inferred = g_new0(bool, in_file.count);
    g_autofree Column *columns = g_new0(Column, in_file.count);
    reading->fields = g_new0(size_t, in_file.count);
    size_t count = 0;
    for (size_t i = 0; i < stated.count + in_file.count; i++) {
        int field = i < stated.count ? columns_find(in_file, stated.items[i].name) : (int)(i - stated.count);
        if (field < 0 || taken[field])
            continue;
        taken[field] = true;
        columns[count] = (Column){in_file.items[field].name, bigint_type};
        inferred[count] = !find_stated_type(reading->spec, reading->side, columns[count].name, &columns[count].type);
        reading->fields[count++] = field;
    }
    reading->sample = sample_new((Columns){columns, count});
    for (size_t i = 0; i < count; i++)
        reading->sample->vectors[i].inferred = inferred[i];
}

/* Only digits that print back the same, so that turning the column into text later loses nothing. */
static inline bool parse_plain_integer(const Field *field, Value *value)
{
    const char *digit = field->text, *end = digit + field->length;
    bool negative = digit < end && *digit == '-';
    digit += negative;
    if (digit == end || end - digit > 19 || (*digit == '0' && field->length > 1))
        return false;
    uint64_t magnitude = 0;
    for (; digit < end; digit++) {
        if (*digit < '0' || *digit > '9')
            return false;
        magnitude = magnitude * 10 + (*digit - '0');
    }
    *value = (Value){.integer = (int64_t)(negative ? -magnitude : magnitude)};
    return magnitude <= INT64_MAX;
}

/* As a spreadsheet may write one (1,000), or the word NULL. */
static bool may_be_integer(const Table *table, size_t place, Field field)
{
    TypeGuess guess = {.has_value = true};
    type_guess_add(&guess, table, place, field);
    return (field.kind == FIELD_BARE || field.length) && type_is_integer(type_guess_result(&guess));
}

static inline bool read_value(Reading *reading, Table *table, const Field *field, size_t column, Arena *arena,
                              Value *value)
{
    Sample *sample = reading->sample;
    const Vector *vector = &sample->vectors[column];
    if (vector->type.kind == TYPE_BIGINT && field->kind != FIELD_NULL) {
        if (parse_plain_integer(field, value))
            return true;
        if (vector->inferred && !may_be_integer(table, reading->fields[column], *field))
            sample_retype(sample, column, string_type);
    }
    return table_value(table, field, &sample->columns.items[column], arena, value, &reading->error);
}

static bool within_limits(Reading *reading, int64_t bytes)
{
    const Limits *limits = reading->limits;
    if (reading->sample->rows > (size_t)MIN(limits->sample_rows, INT32_MAX))
        return fail_limit(&reading->error, limits, sample_rows);
    if (bytes > limits->sample_bytes)
        return fail_limit(&reading->error, limits, sample_bytes);
    return limits_still_wanted(limits, &reading->error);
}

static void read_rows(Reading *reading, Table *table)
{
    Sample *sample = reading->sample;
    g_autoptr(Arena) arena = arena_new();
    g_autofree Value *values = g_new(Value, sample->columns.count);
    int64_t bytes = 0;
    for (const Field *fields; (fields = table_next(table, &reading->error));) {
        for (size_t i = 0; i < sample->columns.count; i++) {
            if (!read_value(reading, table, &fields[reading->fields[i]], i, arena, &values[i]))
                return;
            bytes += (int64_t)(sizeof(int64_t) + sizeof(bool)) + values[i].length;
        }
        sample_append(sample, values);
        if (!within_limits(reading, bytes))
            return;
    }
}

/* Spark leaves NULL members out of JSON, so a missing key column shows only once all the rows are read. */
static bool check_keys_are_there(Reading *reading, const Table *table)
{
    const Sample *sample = reading->sample;
    Columns keys = reading->spec->sides[reading->side].keys;
    for (size_t i = 0; sample->rows && i < sample->columns.count; i++) {
        const char *name = sample->columns.items[i].name;
        if (columns_find(keys, name) >= 0 && table_column_is_assumed(table, reading->fields[i]) &&
            !memchr(sample->vectors[i].nulls, false, sample->rows))
            return fail(&reading->error, ERROR_BAD_INPUT,
                        "the %s sample has no column \"%.200s\" in any row. If all its keys are NULL, write them "
                        "(ignoreNullFields=false)",
                        side_name(reading->side), name);
    }
    return true;
}

static void read_side(void *data)
{
    Reading *reading = data;
    if (!reading->source)
        return;
    const SpecSide *stated = &reading->spec->sides[reading->side];
    TableOptions options = {.expected = stated->columns.count ? stated->columns : stated->keys};
    g_autoptr(Table) table = table_open(reading->source, &options, reading->limits, &reading->error);
    if (!table)
        return;
    start_sample(reading, table_columns(table));
    read_rows(reading, table);
    if (!reading->error && check_keys_are_there(reading, table))
        sample_interpret_text(reading->spec, reading->side, table, reading->fields, reading->sample, &reading->error);
    g_free(reading->fields);
}

bool samples_read(const Spec *spec, Source *const sources[2], const char *const names[2], const Limits *limits,
                  Sample *samples[2], GError **error)
{
    Reading readings[2] = {{spec, SIDE_LEFT, sources[SIDE_LEFT], limits},
                           {spec, SIDE_RIGHT, sources[SIDE_RIGHT], limits}};
    run_both(read_side, &readings[SIDE_LEFT], &readings[SIDE_RIGHT], sources[SIDE_RIGHT] != NULL);
    bool fine = true;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_autoptr(GError) failure = readings[side].error;
        samples[side] = readings[side].sample;
        if (failure && fine)
            fine = fail(error, failure->code, "%s: %s", names[side], failure->message);
    }
    return fine;
}
