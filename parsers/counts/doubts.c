#include "parsers/counts/doubts.h"

#include <inttypes.h>

static const char *const meanings[SPELLING_COUNT] = {
    [SPELLED_BLANK] = "an empty key is the empty string if spark-sql or Hive printed it, and NULL in CSV",
    [SPELLED_NULL] = "NULL is a missing key if spark-sql printed it, and a string in CSV",
    [SPELLED_IN_QUOTES] = "the quotes are part of the key if spark-sql or Hive printed it, and not in CSV",
};

static bool needed_its_quotes(Field field)
{
    return !field.length || memchr(field.text, '\t', field.length) || memchr(field.text, '\n', field.length);
}

void doubts_note(Doubts *doubts, size_t column, Field field, int64_t rows, int64_t line)
{
    Spelling spelling;
    if (field.kind == FIELD_QUOTED)
        spelling = SPELLED_IN_QUOTES;
    else if (field_is_null_word(field))
        spelling = SPELLED_NULL;
    else if (field_is_blank(field))
        spelling = SPELLED_BLANK;
    else
        return;
    doubts->is_csv |= spelling == SPELLED_IN_QUOTES && needed_its_quotes(field);
    Doubt *doubt = &doubts->by_column[column][spelling];
    *doubt = (Doubt){doubt->rows + rows, doubt->first_line ?: line};
}

bool doubts_settle(const Doubts *doubts, int64_t all_rows, Counts *counts, GError **error)
{
    for (size_t column = 0; !doubts->is_csv && column < counts->keys.count; column++)
        for (Spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
            Doubt doubt = doubts->by_column[column][spelling];
            bool is_hot = counts_is_hot(doubt.rows, all_rows);
            if (counts->keys.items[column].type.kind != TYPE_STRING) {
                counts->doubtful_as_text |= (uint64_t)(is_hot && spelling == SPELLED_BLANK) << column;
            } else if (is_hot) {
                return fail(error, ERROR_BAD_INPUT, "line %" PRId64 ": %s: " SAY_THE_DIALECT, doubt.first_line,
                            meanings[spelling]);
            } else if (doubt.rows) {
                counts_warn(counts, "line %" PRId64 ": %s; it has few rows, and was read as CSV", doubt.first_line,
                            meanings[spelling]);
            }
        }
    return true;
}
