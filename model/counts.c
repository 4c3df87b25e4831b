#include "model/counts.h"

#include <stdlib.h>
#include <string.h>

#include "model/dialect.h"

enum { HOT_ONE_IN = 1000 };

Counts *counts_new(void)
{
    Arena *arena = arena_new();
    Counts *counts = arena_array(arena, Counts, 1);
    *counts = (Counts){.arena = arena, .tail_keys = -1};
    return counts;
}

void counts_free(Counts *counts)
{
    if (counts)
        arena_free(counts->arena);
}

void counts_warn(Counts *counts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char **warnings = arena_array(counts->arena, const char *, counts->warning_count + 1);
    for (size_t i = 0; i < counts->warning_count; i++)
        warnings[i] = counts->warnings[i];
    warnings[counts->warning_count++] = arena_strdup(counts->arena, text);
    counts->warnings = warnings;
}

static int by_key(const void *a, const void *b, void *keys)
{
    return key_compare(*(const Columns *)keys, ((const KeyCount *)a)->key, ((const KeyCount *)b)->key);
}

static int by_rows_then_key(const void *a, const void *b, void *keys)
{
    int64_t a_rows = ((const KeyCount *)a)->rows, b_rows = ((const KeyCount *)b)->rows;
    return a_rows != b_rows ? (a_rows < b_rows ? 1 : -1) : by_key(a, b, keys);
}

void counts_sort_head(Counts *counts)
{
    KeyCount *head = counts->head;
    g_qsort_with_data(head, (int)counts->head_count, sizeof *head, by_key, &counts->keys);
    size_t kept = 0;
    for (size_t i = 0; i < counts->head_count; i++) {
        if (kept && key_equal(counts->keys, head[kept - 1].key, head[i].key))
            head[kept - 1].rows += head[i].rows;
        else
            head[kept++] = head[i];
    }
    counts->head_count = kept;
    g_qsort_with_data(head, (int)kept, sizeof *head, by_rows_then_key, &counts->keys);
}

void counts_set_tail(Counts *counts, int64_t distinct_keys, int64_t dropped_rows)
{
    int64_t least_rows = counts->rows;
    counts->tail_rows = counts->rows;
    for (size_t i = 0; i < counts->head_count; i++) {
        counts->tail_rows -= counts->head[i].rows;
        /* NULL may be listed for being NULL, not for being hot. */
        if (!key_has_null(counts->keys, counts->head[i].key))
            least_rows = counts->head[i].rows;
    }
    counts->tail_max_rows = MIN(counts->tail_rows, dropped_rows ? dropped_rows : least_rows);
    if (!counts->tail_rows)
        counts->tail_keys = 0;
    else if (distinct_keys >= 0)
        counts->tail_keys = CLAMP(distinct_keys - (int64_t)counts->head_count, 1, counts->tail_rows);
}

void counts_shorten_head(Counts *counts, size_t most)
{
    while (counts->head_count > most) {
        int64_t rows = counts->head[--counts->head_count].rows;
        counts->tail_max_rows = MAX(counts->tail_max_rows, rows);
        counts->tail_rows += rows;
        counts->tail_keys += counts->tail_keys >= 0;
    }
}

bool counts_is_hot(int64_t rows, int64_t all_rows)
{
    return rows > 0 && rows >= all_rows / HOT_ONE_IN;
}

bool counts_name_their_keys(const Counts *counts)
{
    for (size_t i = 0; i < counts->keys.count; i++)
        if (!g_regex_match_simple("^(_c\\d+|keys?(_?\\d+)?|)$", counts->keys.items[i].name, G_REGEX_CASELESS, 0))
            return true;
    return false;
}

bool counts_complete(const Counts *counts)
{
    return counts->rows_stated && counts->tail_rows == 0;
}

/* For each of `keys`, its column in `counts`: the one of its name, or else the next that no name claims. */
static size_t *match_columns(const Counts *counts, Columns keys)
{
    size_t *sources = g_new0(size_t, keys.count);
    g_autofree bool *claimed = g_new0(bool, counts->keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        int named = columns_find(counts->keys, keys.items[i].name);
        sources[i] = named >= 0 && !claimed[named] ? (size_t)named : SIZE_MAX;
        if (named >= 0)
            claimed[named] = true;
    }
    for (size_t i = 0, next = 0; i < keys.count; i++)
        if (sources[i] == SIZE_MAX) {
            while (claimed[next])
                next++;
            sources[i] = next++;
        }
    return sources;
}

static bool retype_value(const Counts *counts, const KeyCount *count, size_t column, Type to, Arena *arena,
                         Value *value)
{
    if (count->spelling && value_convert((Type){TYPE_STRING}, count->spelling[column], to, arena, value))
        return true;
    Type from = counts->keys.items[column].type;
    /* 1.23457E+11 reads as a double, but is what a spreadsheet left of an id. */
    if (count->spelling && type_holds_real(from) && type_is_integer(to) && !count->key[column].is_null)
        return false;
    return value_convert(from, count->key[column], to, arena, value);
}

static Value *retype_key(const Counts *counts, const KeyCount *count, const size_t *sources, Counts *retyped,
                         GError **error)
{
    Value *key = arena_array(retyped->arena, Value, retyped->keys.count);
    for (size_t i = 0; i < retyped->keys.count; i++) {
        const Column *column = &retyped->keys.items[i];
        if (!retype_value(counts, count, sources[i], column->type, retyped->arena, &key[i])) {
            g_autofree char *text = key_describe(counts->keys, count->key);
            return fail_null(error, ERROR_BAD_INPUT,
                             "the counted key %.200s does not fit %s, which is %s: correct that type, or count the "
                             "keys after casting them to it",
                             text, column->name, type_name(column->type));
        }
    }
    return key;
}

static bool can_match(const Counts *counts, Columns keys)
{
    for (size_t i = 0; keys.count < counts->keys.count && i < keys.count; i++)
        if (columns_find(counts->keys, keys.items[i].name) < 0)
            return false;
    return keys.count && keys.count <= counts->keys.count;
}

Counts *counts_retype(const Counts *counts, Columns keys, GError **error)
{
    /* Part of a key's rows may lie in the tail, where they cannot be added to it. */
    if (counts->head_count && (!can_match(counts, keys) || (keys.count < counts->keys.count && counts->tail_rows))) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (size_t i = 0; i < counts->keys.count; i++)
            g_string_append_printf(names, "%s%s", i ? ", " : "", counts->keys.items[i].name);
        return fail_null(error, ERROR_BAD_INPUT,
                         "the counts are grouped by %zu column(s) (%.200s), but the key has %zu: give just the key's "
                         "columns and a count",
                         counts->keys.count, names->str, keys.count);
    }
    g_autoptr(Counts) retyped = counts_new();
    Arena *arena = retyped->arena;
    *retyped = *counts;
    retyped->arena = arena;
    retyped->keys = columns_copy(keys, arena);
    retyped->types_stated = true;
    retyped->columns = columns_copy(counts->columns, arena);
    retyped->doubtful_as_text = 0;
    retyped->run_id = arena_strdup(arena, counts->run_id);
    retyped->warning_count = 0;
    for (size_t i = 0; i < counts->warning_count; i++)
        counts_warn(retyped, "%s", counts->warnings[i]);

    g_autofree size_t *sources = counts->head_count ? match_columns(counts, keys) : NULL;
    for (size_t i = 0; counts->head_count && i < keys.count; i++)
        if (keys.items[i].type.kind == TYPE_STRING && counts->doubtful_as_text >> sources[i] & 1)
            return fail_null(error, ERROR_BAD_INPUT,
                             "%.80s is text, so its hot empty key may be NULL or the empty string: " SAY_THE_DIALECT,
                             keys.items[i].name);
    retyped->head = arena_array(arena, KeyCount, counts->head_count);
    bool keeps_order = keys.count == counts->keys.count;
    for (size_t i = 0; i < counts->head_count; i++) {
        const KeyCount *count = &counts->head[i];
        retyped->head[i] = (KeyCount){retype_key(counts, count, sources, retyped, error), count->rows};
        if (!retyped->head[i].key)
            return NULL;
        retyped->null_rows +=
            count->rows * (key_has_null(keys, retyped->head[i].key) - key_has_null(counts->keys, count->key));
        keeps_order &= !count->spelling;
    }
    for (size_t i = 0; counts->head_count && keeps_order && i < keys.count; i++)
        keeps_order = sources[i] == i && type_equal(keys.items[i].type, counts->keys.items[i].type);
    if (!keeps_order)
        counts_sort_head(retyped);
    return g_steal_pointer(&retyped);
}

bool counts_retype_in_place(Counts **counts, Columns keys, GError **error)
{
    Counts *retyped = counts_retype(*counts, keys, error);
    if (retyped) {
        counts_free(*counts);
        *counts = retyped;
    }
    return retyped != NULL;
}

/* Sorted, not hashed, so that no choice of keys can make it slow. */
struct CountsIndex {
    Columns keys;
    size_t count;
    const KeyCount *sorted[];
};

static int by_pointed_key(const void *a, const void *b, void *keys)
{
    return by_key(*(const KeyCount *const *)a, *(const KeyCount *const *)b, keys);
}

CountsIndex *counts_index_new(const Counts *counts)
{
    CountsIndex *index = g_malloc(sizeof *index + counts->head_count * sizeof *index->sorted);
    *index = (CountsIndex){counts->keys, counts->head_count};
    for (size_t i = 0; i < index->count; i++)
        index->sorted[i] = &counts->head[i];
    g_qsort_with_data(index->sorted, (int)index->count, sizeof *index->sorted, by_pointed_key, &index->keys);
    return index;
}

const KeyCount *counts_index_find(const CountsIndex *index, const Value *key)
{
    for (size_t low = 0, high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = key_compare(index->keys, key, index->sorted[middle]->key);
        if (order == 0)
            return index->sorted[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

void counts_index_free(CountsIndex *index)
{
    g_free(index);
}

json_t *counts_to_json(const Counts *counts, size_t head_limit)
{
    json_t *head = json_array(), *warnings = json_array();
    for (size_t i = 0; i < counts->head_count && json_array_size(head) < head_limit; i++) {
        const KeyCount *count = &counts->head[i];
        if (counts->keys.count > 1 || !count->key->is_null)
            json_array_append_new(head, json_pack("{so sI}", "key", key_to_json(counts->keys, count->key), "rows",
                                                  (json_int_t)count->rows));
    }
    for (size_t i = 0; i < counts->warning_count; i++)
        json_array_append_new(warnings, json_string(counts->warnings[i]));
    json_t *distinct_keys = counts->tail_keys < 0 ? NULL : json_integer(counts->tail_keys + counts->head_count);
    return json_pack("{so sb so sI sb sI so* so so}", "keys", columns_to_json(counts->keys), "types_inferred",
                     !counts->types_stated, "columns", columns_to_json(counts->columns), "rows",
                     (json_int_t)counts->rows, "rows_inferred", !counts->rows_stated, "null_rows",
                     (json_int_t)counts->null_rows, "distinct_keys", distinct_keys, "warnings", warnings, "head", head);
}
