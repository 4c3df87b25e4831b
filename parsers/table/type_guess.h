/* Infers a key column's type from the text of all its values. What could be an identifier (007, +44) stays a string. */
#pragma once

#include "parsers/table/table.h"

typedef struct {
    unsigned ruled_out; /* a bit for each candidate type */
    bool has_value;     /* other than NULL, the word NULL and blanks */
} TypeGuess;

enum { GUESS_NUMBERS = 0x03, GUESS_BOOLEAN = 0x10, GUESS_ALL = 0x1f };

void type_guess_examine(TypeGuess *guess, const Table *table, size_t column, Field field);

/* Whether more values can change nothing, given whether they are all plain numbers. */
static inline bool type_guess_is_settled(const TypeGuess *guess, bool by_plain_numbers)
{
    bool known_numeric = guess->has_value && (guess->ruled_out | GUESS_NUMBERS) == GUESS_ALL;
    return guess->ruled_out == GUESS_ALL || (known_numeric && by_plain_numbers);
}

/* For a field of the table's last row. `column` is the one whose habits of spelling apply. */
static inline void type_guess_add(TypeGuess *guess, const Table *table, size_t column, Field field)
{
    int64_t number;
    if (!type_guess_is_settled(guess, false) &&
        !type_guess_is_settled(guess, field_short_number(&field, &number) && field.text[0] != '0'))
        type_guess_examine(guess, table, column, field);
}

Type type_guess_result(const TypeGuess *guess);
