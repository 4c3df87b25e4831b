#include "service/cures/tables.h"

#include "service/keys/hot_keys.h"
#include "storage/plugin_runs.h"

/* A run gives a table one snapshot, so that drift is from night to night; a long run gives it one in each hour. */
enum { PAUSE_MS = 3600 * 1000 };
/* It gives another if it has counted more, as a left join does that keeps the NULLs which an inner join dropped. */
static const double MORE_ROWS = 1.02;
/* The plugin's own bar for a hot key, as a share of a mean partition. It also lists the other side's, however cold. */
static const double HOT_SHARE = 0.05;

typedef struct {
    const Finding *finding;
    Side side;
    const CountedShuffle *shuffle;
} Feed;

static bool is_hot(const CountedShuffle *shuffle, int64_t rows)
{
    return rows > 1 && (double)rows >= HOT_SHARE * (double)shuffle->counts.rows / shuffle->partitions;
}

/* Keeps the fullest counts for each table. */
static void consider(GHashTable *feeds, const Finding *finding, Side side, const CountedShuffle *shuffle)
{
    const char *table = finding->sides[side].hot_key_table;
    if (!table || !shuffle || !shuffle->counts.head_count || !is_hot(shuffle, shuffle->counts.head[0].rows))
        return;
    if (finding->partial_aggregate && !cause_is_join(finding->cause) && !shuffle->before_aggregate)
        return;
    const Feed *known = g_hash_table_lookup(feeds, table);
    if (!known || known->shuffle->counts.rows < shuffle->counts.rows)
        g_hash_table_insert(feeds, (char *)table, g_memdup2(&(Feed){finding, side, shuffle}, sizeof(Feed)));
}

static GHashTable *find_feeds(const PluginReport *report, const Report *diagnosis, const GArray *groups)
{
    GHashTable *feeds = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < groups->len; i++) {
        Observations group = g_array_index(groups, Observations, i);
        for (const Observation *seen = group.items; seen < group.items + group.count; seen++)
            for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
                if (seen->finding && (seen->is_skewed || seen->reported->applied))
                    consider(feeds, seen->finding, side, seen->reported->inputs[side]);
    }
    for (const Finding *finding = diagnosis->findings; finding < diagnosis->findings + diagnosis->finding_count;
         finding++)
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (finding->sides[side].exchange)
                consider(feeds, finding, side,
                         plugin_report_shuffle(report, finding->sides[side].exchange->read_id - 1));
    return feeds;
}

/* Spark hashes a key that is compared with <=> as two: its value or a stand-in, and whether it is NULL. */
static size_t width_of(const PlanKey *key)
{
    return key->flags & KEY_NULL_SAFE ? 2 : 1;
}

/* Where a finding's key lies among the counted columns, which may include a salt of the user's; -1 if nowhere. */
static int find_column(const Feed *feed, const PlanKey *key)
{
    const FindingSide *side = &feed->finding->sides[feed->side];
    PlanKeys hashed = side->exchange && !feed->shuffle->in_place ? side->exchange->keys[0] : side->keys;
    int found = -1;
    size_t column = 0;
    for (const PlanKey *next = hashed.items; next < hashed.items + hashed.count; next++) {
        if (name_is_helper(next->name, strlen(next->name)))
            continue;
        if (found < 0 && next->id == key->id && next->lineage == key->lineage && width_of(next) == width_of(key))
            found = (int)column;
        column += width_of(next);
    }
    return column == feed->shuffle->counts.keys.count ? found : -1;
}

static void add_head(const Feed *feed, const int *columns, Counts *counts)
{
    const Counts *counted = &feed->shuffle->counts;
    const PlanKey *keys = feed->finding->sides[feed->side].keys.items;
    counts->head = arena_array(counts->arena, KeyCount, counted->head_count + 1);
    for (const KeyCount *count = counted->head; count < counted->head + counted->head_count; count++) {
        if (!is_hot(feed->shuffle, count->rows))
            break;
        Value *key = arena_array(counts->arena, Value, counts->keys.count);
        for (size_t i = 0; i < counts->keys.count; i++) {
            const Value *value = &count->key[columns[i]];
            bool stands_for_null = width_of(&keys[i]) == 2 && value[1].integer;
            key[i] = stands_for_null ? NULL_VALUE : value_copy(counts->keys.items[i].type, *value, counts->arena);
        }
        counts->null_rows += key_has_null(counts->keys, key) ? count->rows : 0;
        counts->head[counts->head_count++] = (KeyCount){key, count->rows};
    }
}

/* NULL if the shuffle does not hash all of the finding's keys. The head has room for one more key. */
static Counts *counts_of(const Feed *feed)
{
    const FindingSide *side = &feed->finding->sides[feed->side];
    g_autoptr(Counts) counts = counts_new();
    counts->keys = (Columns){arena_array(counts->arena, Column, side->keys.count), side->keys.count};
    int *columns = arena_array(counts->arena, int, side->keys.count);
    for (uint32_t i = 0; i < side->keys.count; i++) {
        const PlanKey *key = &side->keys.items[i];
        columns[i] = find_column(feed, key);
        if (columns[i] < 0)
            return NULL;
        const char *name = side->is_stored_column && key->column ? key->column : key->name;
        counts->keys.items[i] =
            (Column){arena_strdup(counts->arena, name), feed->shuffle->counts.keys.items[columns[i]].type};
    }
    counts->rows = feed->shuffle->counts.rows;
    counts->types_stated = counts->rows_stated = true;
    add_head(feed, columns, counts);
    return g_steal_pointer(&counts);
}

/* Spark drops the NULL keys that a join cannot return before they are counted. Another job's plan may rest on them. */
static void keep_dropped_nulls(const Service *service, const Feed *feed, const char *table, Counts *counts)
{
    const Finding *finding = feed->finding;
    bool drops_nulls = cause_is_join(finding->cause) && !join_keeps_unmatched(finding->join_type, feed->side) &&
                       !(finding->sides[feed->side].keys.items[0].flags & KEY_NULL_SAFE);
    if (!drops_nulls || counts->null_rows || !finding->sides[feed->side].is_stored_column)
        return;
    g_autoptr(HotKeyTable) last = hot_keys_load(service, table, 0, NULL);
    if (!last || !last->counts->null_rows || last->counts->null_rows > COUNTS_MAX_ROWS - counts->rows)
        return;
    counts->null_rows = last->counts->null_rows;
    counts->rows += counts->null_rows;
    if (counts->keys.count == 1)
        counts->head[counts->head_count++] =
            (KeyCount){arena_copy(counts->arena, &NULL_VALUE, 1, sizeof(Value)), counts->null_rows};
    counts_warn(counts, "the NULL rows are those of the last snapshot, since this join drops them uncounted");
}

static bool claim(const Service *service, const PluginReport *report, Counting counting, bool *is_due, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    *is_due = stored_run_claim_counting(transaction, report->run->id, counting, PAUSE_MS, MORE_ROWS);
    return *is_due ? transaction_commit(transaction, error) : transaction_check(transaction, error);
}

static bool feed_table(const Service *service, const PluginReport *report, const char *table, const Feed *feed,
                       GError **error)
{
    g_autoptr(Counts) counts = counts_of(feed);
    bool is_due = false;
    if (counts && !claim(service, report, (Counting){table, report->time_ms, counts->rows}, &is_due, error))
        return false;
    if (!is_due)
        return true;
    keep_dropped_nulls(service, feed, table, counts);
    counts_sort_head(counts);
    counts_set_tail(counts, -1, 0);
    counts->run_id = arena_strdup(counts->arena, report->run->id);
    g_autoptr(GError) refusal = NULL;
    hot_key_table_free(hot_keys_store(service, table, g_steal_pointer(&counts), false, &refusal));
    if (!refusal || refusal->code == ERROR_BAD_INPUT || refusal->code == ERROR_USAGE)
        return true;
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

bool tables_feed(const Service *service, const PluginReport *report, const Report *diagnosis, const GArray *groups,
                 GError **error)
{
    g_autoptr(GHashTable) feeds = find_feeds(report, diagnosis, groups);
    GHashTableIter each;
    g_hash_table_iter_init(&each, feeds);
    for (void *table, *feed; g_hash_table_iter_next(&each, &table, &feed);)
        if (!feed_table(service, report, table, feed, error))
            return false;
    return true;
}
