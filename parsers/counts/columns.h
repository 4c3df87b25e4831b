/* Which columns of a table of counts are the key, and which the count. */
#pragma once

#include "parsers/table/table.h"

enum { MAX_KEY_COLUMNS = 64 };

typedef struct {
    size_t count;
    size_t keys[MAX_KEY_COLUMNS], key_count; /* in order; none only if the table has no columns */
    bool ignores_some;                       /* after the count */
} CountColumns;

bool count_columns_choose(const Table *table, CountColumns *chosen, GError **error);
/* 3 for "count", 2 for "count(1)" and "Row Count", 1 for a name that a key might have as well, -1 for "user_id". */
int count_name_sureness(const char *name);
bool is_total_label(Field field); /* a spreadsheet's word for the sum of the rows above */
