/* How many rows each key of a table has: the hottest keys one by one, and the rest in total. */
#pragma once

#include "model/value.h"

enum { COUNTS_HEAD_KEYS = 20000 }; /* the most that a head keeps */
#define COUNTS_MAX_ROWS INT64_C(999999999999999999)

typedef struct {
    const Value *key;
    int64_t rows;
    const Value *spelling; /* the key as strings, where inferring its type lost how it was written; else NULL */
} KeyCount;

typedef struct {
    Arena *arena; /* holds all that follows */
    Columns keys;
    bool types_stated; /* otherwise they were inferred from the keys' text */
    Columns columns;   /* of the counted table; none if unknown */
    int64_t rows;      /* of the head and the tail */
    bool rows_stated;  /* otherwise `rows` is the sum of a list that may have been cut short: a lower bound */
    int64_t null_rows; /* with a NULL in any key column, in the head or not */
    KeyCount *head;    /* distinct keys, most rows first, ties in key order; NULL is a key like any other */
    size_t head_count;
    int64_t tail_rows;     /* of keys outside the head */
    int64_t tail_keys;     /* how many those are; -1 if unknown */
    int64_t tail_max_rows; /* none of them has more */
    uint64_t
        doubtful_as_text; /* a bit for each key column whose hot NULL was a blank, and so may be '' if it is text */
    const char *run_id;   /* of the run whose own shuffle was counted; else NULL */
    const char **warnings;
    size_t warning_count;
} Counts;

Counts *counts_new(void);
void counts_free(Counts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counts, counts_free)

void counts_warn(Counts *counts, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Makes a head that was filled in any order what it must be: merges equal keys, and sorts. */
void counts_sort_head(Counts *counts);
/* Derives the tail from `rows` and a sorted head. `distinct_keys` is -1, and `dropped_rows` (the most rows of a key
 * that was seen but not kept) 0, if unknown. */
void counts_set_tail(Counts *counts, int64_t distinct_keys, int64_t dropped_rows);

/* Moves all but the hottest `most` keys into the tail. */
void counts_shorten_head(Counts *counts, size_t most);

/* With a thousandth of all rows: a little under what a plan salts at Spark's default of 200 partitions. */
bool counts_is_hot(int64_t rows, int64_t all_rows);
/* False for a list without a header, or with a word such as "key" in it. */
bool counts_name_their_keys(const Counts *counts);
/* Whether the head is known to list every key. */
bool counts_complete(const Counts *counts);

/* The same counts keyed by `keys`: columns are matched by name, else by position, and values converted.
 * Keys that become equal are merged, as when `keys` names only some of the columns.
 * ERROR_BAD_INPUT if the columns cannot be matched, or a key does not fit its type. */
Counts *counts_retype(const Counts *counts, Columns keys, GError **error);

/* Replaces *counts, or leaves them as they are on failure. */
bool counts_retype_in_place(Counts **counts, Columns keys, GError **error);

/* Finds keys in a head, which must outlive it. */
typedef struct CountsIndex CountsIndex;
CountsIndex *counts_index_new(const Counts *counts);
const KeyCount *counts_index_find(const CountsIndex *index, const Value *key); /* NULL if it is not listed */
void counts_index_free(CountsIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CountsIndex, counts_index_free)

/* The full form, with at most `head_limit` keys. The NULL key of a single column is given as `null_rows` alone. */
json_t *counts_to_json(const Counts *counts, size_t head_limit);
