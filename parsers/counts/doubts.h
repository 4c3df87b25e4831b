/* spark-sql and Hive print keys raw, and a CSV writer may use the same tabs. So in a file that does not say which
 * wrote it, three spellings of a text key have two meanings each. A hot key that is spelled so is refused. */
#pragma once

#include "model/counts.h"
#include "parsers/counts/columns.h"

typedef enum { SPELLED_BLANK, SPELLED_NULL, SPELLED_IN_QUOTES, SPELLING_COUNT } Spelling;

typedef struct {
    int64_t rows, first_line;
} Doubt;

typedef struct {
    Doubt by_column[MAX_KEY_COLUMNS][SPELLING_COUNT];
    bool is_csv; /* something in it is quoted as only a CSV writer would */
} Doubts;

/* A field of this key column, in a key of so many rows. A blank one must be of the table's last row. */
void doubts_note(Doubts *doubts, size_t column, Field field, int64_t rows, int64_t line);
/* Once the counts have their types. `all_rows` is the most that the counted table is known to have. */
bool doubts_settle(const Doubts *doubts, int64_t all_rows, Counts *counts, GError **error);
