#include "model/drift.h"

enum { CHANGE_ONE_IN = 10 };

static const char *const kind_names[] = {"new", "gone", "grown", "shrunk"};

/* A snapshot as it is compared: its keys may have been given the other's types. */
typedef struct {
    const Counts *counts;
    CountsIndex *index; /* NULL if its keys cannot be the other's */
} Day;

static bool is_hot(const Day *day, int64_t rows)
{
    return day->counts && counts_is_hot(rows, day->counts->rows);
}

static int64_t rows_of(const Day *day, const Value *key)
{
    const KeyCount *count = day->index ? counts_index_find(day->index, key) : NULL;
    return count ? count->rows : 0;
}

static void add(Drift *drift, DriftKind kind, DriftedKey key, Arena *arena)
{
    if (drift->counts[kind] == DRIFT_MAX_KEYS)
        return;
    key.key = key_copy(key.columns, key.key, arena);
    drift->keys[kind][drift->counts[kind]++] = key;
}

/* Finds the keys that rose on the way from one day to the other. With the days swapped, it finds those that fell. */
static void find_rises(const Day *from, const Day *to, bool backwards, Drift *drift, Arena *arena)
{
    Columns columns = columns_copy(to->counts->keys, arena);
    for (size_t i = 0; i < to->counts->head_count && is_hot(to, to->counts->head[i].rows); i++) {
        const Value *key = to->counts->head[i].key;
        int64_t high = to->counts->head[i].rows, low = rows_of(from, key);
        DriftedKey drifted = {columns, key, backwards ? low : high, backwards ? high : low};
        if (!is_hot(from, low) && low < high - low)
            add(drift, backwards ? DRIFT_GONE : DRIFT_NEW, drifted, arena);
        else if (high > low && high - low >= drifted.previous_rows / CHANGE_ONE_IN)
            add(drift, backwards ? DRIFT_SHRUNK : DRIFT_GROWN, drifted, arena);
    }
}

static const Counts *hottest(const Counts *counts, Counts *view)
{
    *view = *counts;
    counts_shorten_head(view, DRIFT_COMPARED_KEYS);
    return view;
}

Drift *drift_between(const Counts *previous, const Counts *current, Arena *arena)
{
    Counts views[2];
    previous = previous ? hottest(previous, &views[0]) : NULL;
    current = hottest(current, &views[1]);
    g_autoptr(Counts) retyped_previous = previous ? counts_retype(previous, current->keys, NULL) : NULL;
    g_autoptr(Counts) retyped_current =
        previous && !retyped_previous ? counts_retype(current, previous->keys, NULL) : NULL;
    Day before = {retyped_previous ? retyped_previous : previous}, now = {retyped_current ? retyped_current : current};
    if (retyped_previous || retyped_current) {
        before.index = counts_index_new(before.counts);
        now.index = counts_index_new(now.counts);
    }
    Drift *drift = arena_array(arena, Drift, 1);
    find_rises(&before, &now, false, drift, arena);
    if (previous)
        find_rises(&now, &before, true, drift, arena);
    counts_index_free(before.index);
    counts_index_free(now.index);
    return drift;
}

json_t *drift_to_json(const Drift *drift)
{
    json_t *json = json_object();
    for (size_t kind = 0; kind < DRIFT_KINDS; kind++) {
        json_t *keys = json_array();
        for (const DriftedKey *key = drift->keys[kind]; key < drift->keys[kind] + drift->counts[kind]; key++)
            json_array_append_new(keys,
                                  json_pack("{so sI sI}", "key", key_to_json(key->columns, key->key), "rows",
                                            (json_int_t)key->rows, "previous_rows", (json_int_t)key->previous_rows));
        json_object_set_new(json, kind_names[kind], keys);
    }
    return json;
}
