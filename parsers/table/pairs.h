/* The quick way through a long table of two columns, whose lines differ only in a key and a small number after it, as
 * in CSV or JSON Lines. It gives what table_next would, and may be mixed with it freely. */
#pragma once

#include "parsers/table/table.h"

enum { PAIRS_CHUNK_BYTES = 8192, PAIRS_MOST = PAIRS_CHUNK_BYTES / 4, PAIRS_LARGEST_NUMBER = 9999999 };

typedef struct {
    uint16_t start, length; /* of its key, in the chunk */
    uint32_t number;
} Pair;

typedef struct {
    const char *chunk;
    FieldKind kind;         /* of each key; never FIELD_NULL */
    bool has_plain_numbers; /* each key is 1 to 16 digits, and starts with no zero */
    int64_t first_line;
    size_t count;
    size_t pause; /* if there are none: how many rows to take from table_next before trying again */
    Pair items[PAIRS_MOST];
} Pairs;

static inline Field pairs_key(const Pairs *pairs, size_t row)
{
    return (Field){pairs->chunk + pairs->items[row].start, pairs->items[row].length, pairs->kind};
}

/* Reads the next rows, one on each line, or none. They are valid until the table is read again. */
void table_next_pairs(Table *table, size_t key_column, size_t number_column, Pairs *pairs);
