#include "service/kernel/sample_text.h"

#include "parsers/spec/condition.h"

typedef struct {
    const Table *table;
    size_t place;
    const Sample *sample;
    const Vector *text;
    const char *ambiguity; /* why the last type that was tried did not fit, if only for that */
    Row ambiguous_row;
} TextColumn;

static bool term_names(const Term *term, const char *name)
{
    if (!term)
        return false;
    if (term->kind == TERM_COLUMN)
        return g_ascii_strcasecmp(term->name, name) == 0;
    return term_names(term->operands[0], name) || term_names(term->operands[1], name);
}

static bool query_uses(const Spec *spec, const Term *condition, const char *name)
{
    bool uses = term_names(condition, name);
    for (size_t i = 0; i < spec->aggregate_count; i++)
        uses |= spec->aggregates[i].column && g_ascii_strcasecmp(spec->aggregates[i].column, name) == 0;
    for (size_t i = 0; i < spec->top.order_count; i++)
        uses |= g_ascii_strcasecmp(spec->top.order_by[i].column, name) == 0;
    return uses;
}

/* Text such as 007 is a code, not a number. */
static bool is_code(Value text)
{
    return text.length > 1 && text.bytes[0] == '0' && g_ascii_isdigit(text.bytes[1]);
}

/* As Spark writes a date or a timestamp, in which the order of the text is that of time. */
static Value sortable_text(Type type, Value value, GString *text)
{
    g_string_truncate(text, 0);
    value_append_text(text, type, value);
    g_strdelimit(text->str, "T", ' ');
    return (Value){.bytes = text->str, .length = text->len - (type.kind == TYPE_TIMESTAMP)};
}

/* The column in another type, as a sample of its own. NULL unless every value fits, and one is not NULL. */
static Sample *read_as(TextColumn *column, Type type)
{
    bool is_number = type.kind == TYPE_DOUBLE, has_value = false;
    g_autoptr(Sample) read = sample_new((Columns){&(Column){"", {is_number ? TYPE_DOUBLE : TYPE_STRING}}, 1});
    g_autoptr(GString) scratch = g_string_new(NULL);
    const char *ambiguity = NULL;
    for (Row row = 0; row < column->sample->rows; row++) {
        Value text = vector_value(column->text, row), value = NULL_VALUE;
        Field field = {text.bytes, text.length, text.is_null ? FIELD_NULL : FIELD_BARE};
        const char *problem = table_convert(column->table, column->place, field, type, NULL, &value);
        if ((problem && !table_problem_is_ambiguity(problem)) || (is_number && is_code(text)))
            return NULL;
        if (problem && !ambiguity) {
            ambiguity = problem;
            column->ambiguous_row = row;
        }
        has_value |= !value.is_null;
        if (!is_number && !value.is_null)
            value = sortable_text(type, value, scratch);
        sample_append(read, &value);
    }
    column->ambiguity = ambiguity;
    return has_value && !ambiguity ? g_steal_pointer(&read) : NULL;
}

static bool is_iso_throughout(const TextColumn *column)
{
    for (Row row = 0; row < column->sample->rows; row++) {
        Value text = vector_value(column->text, row);
        bool starts_so = text.length >= strlen("2024-01-31") && text.bytes[4] == '-' && text.bytes[7] == '-';
        if (!text.is_null && (!starts_so || g_ascii_toupper(text.bytes[text.length - 1]) == 'M'))
            return false;
    }
    return true;
}

static Sample *interpret(TextColumn *column)
{
    Sample *read = read_as(column, (Type){TYPE_DOUBLE});
    if (read || column->ambiguity || is_iso_throughout(column))
        return read;
    read = read_as(column, (Type){TYPE_DATE});
    return read || column->ambiguity ? read : read_as(column, (Type){TYPE_TIMESTAMP});
}

bool sample_interpret_text(const Spec *spec, Side side, const Table *table, const size_t *places, Sample *sample,
                           GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Term *condition = spec->condition ? condition_parse(spec->condition, arena, NULL) : NULL;
    for (size_t i = 0; i < sample->columns.count; i++) {
        const char *name = sample->columns.items[i].name;
        Vector *vector = &sample->vectors[i];
        if (!vector->inferred || !vector->bytes || columns_find(spec->sides[side].keys, name) >= 0 ||
            !query_uses(spec, condition, name))
            continue;
        TextColumn column = {table, places[i], sample, vector};
        g_autoptr(Sample) read = interpret(&column);
        if (column.ambiguity) {
            Value text = vector_value(vector, column.ambiguous_row);
            return fail(error, ERROR_BAD_INPUT,
                        "row %u: \"%.*s\" in column %.80s %s, or state the column as a string under `columns`",
                        column.ambiguous_row + 1, (int)text.length, text.bytes, name, column.ambiguity);
        }
        if (!read)
            continue;
        Vector text = *vector;
        *vector = read->vectors[0];
        read->vectors[0] = text;
        vector->inferred = true;
        sample->columns.items[i].type = vector->type;
    }
    return true;
}
