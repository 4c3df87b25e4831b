#include "parsers/table/type_guess.h"

#include <string.h>

/* Narrowest first. Whatever fits an even entry fits the next. */
static const TypeKind candidates[] = {TYPE_BIGINT, TYPE_DOUBLE, TYPE_DATE, TYPE_TIMESTAMP, TYPE_BOOLEAN};

static bool is_digits(const char *text, size_t length)
{
    bool digits = length > 0;
    for (size_t i = 0; i < length; i++)
        digits &= (unsigned char)(text[i] - '0') < 10;
    return digits;
}

/* A number that Spark would not have written so. */
static bool is_identifier(Field field)
{
    size_t signed_by = field.length && field.text[0] == '-';
    const char *text = field.text + signed_by;
    size_t length = field.length - signed_by;
    if (length > 1 && (text[0] == '+' || (text[0] == '0' && g_ascii_isdigit(text[1]))))
        return true;
    bool has_exponent = memchr(text, 'e', length) || memchr(text, 'E', length);
    return field.kind != FIELD_JSON && (has_exponent ? !memchr(text, '.', length) : memchr(text, '_', length) != NULL);
}

static bool fits(const Table *table, size_t column, Field field, TypeKind kind, Value *value)
{
    if (table_convert(table, column, field, (Type){kind}, NULL, value))
        return false;
    if (value->is_null)
        return true;
    if (kind == TYPE_BIGINT || kind == TYPE_DOUBLE)
        /* Digits that are too many for a bigint would be rounded in a double. */
        return !is_identifier(field) && (kind == TYPE_BIGINT || !is_digits(field.text + 1, field.length - 1));
    return kind == TYPE_BOOLEAN ? g_ascii_isalpha(field.text[0]) : field.kind != FIELD_JSON;
}

void type_guess_examine(TypeGuess *guess, const Table *table, size_t column, Field field)
{
    if (field.kind == FIELD_NULL)
        return;
    if (field.kind == FIELD_QUOTED && table_is_json(table) && field.length)
        guess->ruled_out |= GUESS_NUMBERS | GUESS_BOOLEAN;
    if (field.length <= DECIMAL_LONG_PRECISION && is_digits(field.text, field.length)) {
        guess->ruled_out |= field.length > 1 && field.text[0] == '0' ? GUESS_ALL : GUESS_ALL & ~GUESS_NUMBERS;
        guess->has_value = true;
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        Value value;
        if (guess->ruled_out >> i & 1)
            continue;
        if (fits(table, column, field, candidates[i], &value)) {
            if (!value.is_null) {
                guess->ruled_out |= GUESS_ALL & ~(3U << (i & ~1U));
                guess->has_value = true;
            }
            return;
        }
        guess->ruled_out |= 1U << i;
    }
}

Type type_guess_result(const TypeGuess *guess)
{
    for (size_t i = 0; guess->has_value && i < G_N_ELEMENTS(candidates); i++)
        if (!(guess->ruled_out >> i & 1))
            return (Type){candidates[i]};
    return (Type){TYPE_STRING};
}
