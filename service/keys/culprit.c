#include "service/keys/culprit.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "service/keys/key_placement.h"
#include "storage/snapshots.h"

enum { WEIGHED_KEYS = 500 };    /* the rest of a head is too even to move a bucket's place */
enum { NEAREST_SNAPSHOTS = 2 }; /* usually the one before the run, and the one after */
static const double ENOUGH_EXPLAINED = 0.5, TOO_MUCH_EXPLAINED = 1.5;

/* One side's counts, in the types that fit the log best. */
typedef struct {
    Side side;
    Counts *counts;        /* NULL if they do not fit */
    char *misfit;          /* why */
    bool inferred, logged; /* the counts state no types; the log shows them all */
    Placement placement;
    int64_t gap_ms; /* by which a snapshot came after the run; negative if before */
} Reading;

static void reading_clear(Reading *reading)
{
    counts_free(reading->counts);
    g_free(reading->misfit);
}

/* The side's key columns. The type of one that the log does not show is TYPE_OTHER. */
static Columns logged_keys(const Finding *finding, Side side, Arena *arena)
{
    PlanKeys keys = finding->sides[side].keys, others = finding->sides[side_other(side)].keys;
    Columns columns = {arena_array(arena, Column, keys.count)};
    for (uint32_t i = 0; i < keys.count; i++) {
        Column *column = &columns.items[columns.count++];
        const char *type = keys.items[i].type || others.count != keys.count ? keys.items[i].type : others.items[i].type;
        column->name = keys.items[i].name;
        if (!type || !type_parse(type, arena, &column->type))
            column->type.kind = TYPE_OTHER;
    }
    return columns;
}

static bool is_likelier(const Placement *a, const Placement *b)
{
    if (a->proven && !b->proven)
        return 2 * a->rows_in_task > b->rows_in_task;
    return a->rows_in_task > 2 * b->rows_in_task;
}

/* Takes these types if they fit, and explain the hot task better than any so far. */
static void try_types(const Finding *finding, const Counts *counts, Columns keys, Reading *best, GError **error)
{
    g_autoptr(Counts) retyped = counts_retype(counts, keys, error);
    if (!retyped)
        return;
    counts_shorten_head(retyped, WEIGHED_KEYS);
    Placement placement = key_placement_find(finding, best->side, retyped);
    if (best->counts && !is_likelier(&placement, &best->placement))
        return;
    best->placement = placement;
    counts_free(best->counts);
    best->counts = g_steal_pointer(&retyped);
}

/* Digits are an int, a bigint or a string, and each hashes its own way: the hot task's place shows which. */
static void try_other_types(const Finding *finding, const Counts *counts, Columns keys, Columns logged, Reading *best)
{
    static const Type others[] = {{TYPE_INT}, {TYPE_STRING}, {TYPE_FLOAT}, {TYPE_TIMESTAMP}};
    g_autofree Column *tried = g_memdup2(keys.items, keys.count * sizeof *tried);
    for (size_t i = 0; i < keys.count; i++)
        for (size_t j = 0; logged.items[i].type.kind == TYPE_OTHER && j < G_N_ELEMENTS(others); j++) {
            for (size_t column = 0; column < keys.count; column++)
                tried[column] = best->counts->keys.items[column];
            tried[i].type = others[j];
            if ((others[j].kind != TYPE_FLOAT || type_holds_real(keys.items[i].type)) &&
                !type_equal(others[j], keys.items[i].type))
                try_types(finding, counts, (Columns){tried, keys.count}, best, NULL);
        }
}

static Reading read_side(const Finding *finding, Side side, const Counts *all_counts)
{
    g_autoptr(Arena) arena = arena_new();
    Columns logged = logged_keys(finding, side, arena), keys = columns_copy(logged, arena);
    Counts counts = *all_counts;
    if (counts.keys.count == keys.count)
        counts_shorten_head(&counts, WEIGHED_KEYS);
    Reading reading = {side, .inferred = !counts.types_stated, .logged = true};
    for (size_t i = 0; i < keys.count; i++)
        if (keys.items[i].type.kind == TYPE_OTHER) {
            int named = columns_find(counts.keys, keys.items[i].name);
            keys.items[i].type = counts.keys.items[named >= 0 ? (size_t)named : MIN(i, counts.keys.count - 1)].type;
            reading.logged = false;
        }
    g_autoptr(GError) error = NULL;
    try_types(finding, &counts, keys, &reading, &error);
    if (error)
        reading.misfit = g_strdup(error->message);
    else if (reading.inferred && reading.placement.located)
        try_other_types(finding, &counts, keys, logged, &reading);
    return reading;
}

/* The share of the hot task's rows that the placed keys make; may pass 1. Negative if the log cannot tell. */
static double explained_share(const Finding *finding, const Reading *readings, size_t count)
{
    double rows = 0, task_rows = 0;
    for (const Reading *reading = readings; reading < readings + count; reading++) {
        const FindingSide *side = &finding->sides[reading->side];
        rows += reading->placement.rows_in_task * reading->placement.scale;
        /* A partial aggregate's rows are few and large, so its share of the input is judged by bytes. */
        if (!finding->partial_aggregate)
            task_rows += (double)side->hot_rows;
        else if (reading->counts->rows_stated && side->bytes > 0)
            task_rows += (double)reading->counts->rows * (double)side->hot_bytes / (double)side->bytes;
    }
    return task_rows > 0 && !finding->estimated ? rows / task_rows : -1;
}

static int by_rows(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    int64_t a_rows = ((const CulpritKey *)a)->rows, b_rows = ((const CulpritKey *)b)->rows;
    return (a_rows < b_rows) - (a_rows > b_rows);
}

static void list_keys(Culprit *culprit, const Reading *readings, size_t count, Arena *arena)
{
    culprit->keys = arena_array(arena, CulpritKey, count * MAX_PLACED_KEYS);
    for (const Reading *reading = readings; reading < readings + count; reading++)
        for (size_t i = 0; i < reading->placement.count; i++) {
            const PlacedKey *placed = &reading->placement.keys[i];
            g_autoptr(json_t) json = key_to_json(reading->counts->keys, placed->count->key);
            g_autofree char *json_text = json_dumps(json, JSON_ENCODE_ANY),
                            *text = key_describe(reading->counts->keys, placed->count->key);
            culprit->keys[culprit->key_count++] = (CulpritKey){arena_strdup(arena, json_text),
                                                               arena_strdup(arena, text),
                                                               reading->side,
                                                               placed->count->rows,
                                                               placed->partition,
                                                               placed->in_hot_task && reading->placement.proven};
        }
    g_qsort_with_data(culprit->keys, (int)culprit->key_count, sizeof *culprit->keys, by_rows, NULL);
    Columns keys = readings->counts->keys;
    culprit->key_types = arena_array(arena, const char *, keys.count);
    for (; culprit->key_type_count < keys.count; culprit->key_type_count++)
        culprit->key_types[culprit->key_type_count] =
            arena_strdup(arena, type_name(keys.items[culprit->key_type_count].type));
}

static void describe_keys(GString *out, const Finding *finding, const Culprit *culprit, bool is_unproven)
{
    const CulpritKey *first = NULL;
    uint32_t others = 0;
    for (const CulpritKey *key = culprit->keys; key < culprit->keys + culprit->key_count; key++) {
        others += first && key->in_hot_task && !g_str_equal(key->key_json, first->key_json);
        first = !first && key->in_hot_task ? key : first;
    }
    /* What AQE has cured was the hottest key's doing, whichever task is now the heaviest. */
    bool handled = finding->aqe.status == AQE_HANDLED;
    const CulpritKey *named = first && !handled ? first : culprit->keys;
    g_string_append_printf(out, "Key %s has %s rows", named->key_text, count_text(named->rows));
    if (named->partition >= 0)
        g_string_append_printf(out, " and lands in partition %" PRId64, named->partition);
    if (is_unproven && !handled) {
        g_string_append(out, ". The counts could fit the hot task, but the log does not show that it read their keys.");
        if (named->partition >= 0)
            g_string_append(out, " A long list from the run's own data, with its total, would settle it.");
        return;
    }
    if (handled || !first) {
        g_string_append(out, handled || named->partition < 0 ? "." : ", but does not account for the hot task.");
        return;
    }
    bool split = finding->aqe.split_partitions && culprit->explained >= 1;
    /* Under AQE the two numbers differ. */
    if (named->partition >= 0 && finding->task &&
        (named->partition != finding->task->index || culprit->explained < 0 || split))
        g_string_append_printf(out, ", which task %" PRId64 " read%s", finding->task->index, split ? " in part" : "");
    if (split || culprit->explained < 0)
        g_string_append_c(out, '.');
    else if (others)
        g_string_append_printf(out, ". With %u more, it explains %.0f%% of the hot task's rows.", others,
                               100 * culprit->explained);
    else
        g_string_append_printf(out, ". It explains %.0f%% of the hot task's rows.", 100 * culprit->explained);
}

static void describe_basis(GString *out, const Culprit *culprit, const Reading *reading)
{
    if (fabs(reading->placement.scale - 1) > 0.05)
        g_string_append_printf(out, " The run had %.3g times the rows of these counts, which were scaled to match.",
                               reading->placement.scale);
    if (!reading->inferred || reading->logged)
        return;
    g_string_append(out, " The counts state no key type; ");
    for (uint32_t i = 0; i < culprit->key_type_count; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", culprit->key_types[i]);
    if (reading->placement.located && reading->placement.proven)
        g_string_append(out, " was inferred, and fits the hot task's place.");
    else
        g_string_append(out, " was inferred, and the log does not confirm it.");
}

static const char *find_warning(const Finding *finding, const Reading *readings, size_t count, double share,
                                Arena *arena)
{
    bool any_in_task = false;
    for (size_t i = 0; i < count; i++)
        any_in_task |= readings[i].placement.rows_in_task > 0;
    /* A key that our salts or AQE have cut up is no longer the size of a task. */
    if (finding->salted_by_plan || finding->aqe.status == AQE_HANDLED || (!readings->placement.located && share < 0))
        return NULL;
    const char *advice = "Count this side's keys on the same data, just before the operator, and state their types.";
    if (!any_in_task)
        return arena_printf(arena, "These counts do not explain the hot task: it read none of their hot keys. %s",
                            advice);
    if (share >= 0 && share < ENOUGH_EXPLAINED)
        return arena_printf(arena,
                            "These counts do not explain the hot task: their hot keys make %.0f%% of its rows. %s",
                            100 * share, advice);
    if (share > TOO_MUCH_EXPLAINED && !finding->aqe.split_partitions && !finding->partial_aggregate)
        return arena_printf(
            arena, "These counts do not explain the hot task: they give it %.1f times the rows that it read. %s", share,
            advice);
    return NULL;
}

static Culprit *conclude(const Finding *finding, const Reading *readings, size_t count, Arena *arena)
{
    Culprit *culprit = arena_array(arena, Culprit, 1);
    *culprit = (Culprit){
        .types_inferred = readings->inferred, .explained = -1, .summary = "The counts name no key of this operator."};
    for (size_t i = 0; i < count; i++)
        if (!readings[i].counts) {
            culprit->warning = arena_printf(arena, "These counts do not explain the hot task: %s.", readings[i].misfit);
            return culprit;
        }
    list_keys(culprit, readings, count, arena);
    double share = explained_share(finding, readings, count);
    bool is_unproven = false;
    for (size_t i = 0; i < count; i++)
        is_unproven |= readings[i].placement.rows_in_task > 0 && !readings[i].placement.proven;
    culprit->explained = share < 0 || is_unproven ? -1 : round(1000 * fmin(share, 1)) / 1000;
    culprit->warning = find_warning(finding, readings, count, share, arena);
    if (culprit->key_count) {
        g_autoptr(GString) summary = g_string_new(NULL);
        describe_keys(summary, finding, culprit, is_unproven && !culprit->warning);
        describe_basis(summary, culprit, readings);
        culprit->summary = arena_strdup(arena, summary->str);
    }
    return culprit;
}

static bool is_suspect(const Finding *finding, Side side)
{
    return finding->cause != CAUSE_SLOW_TASK && finding->sides[side].keys.count && finding->side != side_other(side);
}

/* How well the counts' columns fit a side's keys: 2 by name, 1 by number, else 0. */
static int fit(const Finding *finding, Side side, const Counts *counts)
{
    if (!is_suspect(finding, side))
        return 0;
    g_autoptr(Arena) arena = arena_new();
    Columns keys = logged_keys(finding, side, arena);
    size_t named = 0;
    for (size_t i = 0; i < keys.count; i++)
        named += columns_find(counts->keys, keys.items[i].name) >= 0;
    return named && named == keys.count ? 2 : keys.count == counts->keys.count;
}

/* Of two hot sides, the counts are of the one whose hot task rows they come nearer to. */
static void explain_by_either_side(Finding *finding, const Counts *counts, int wanted_fit, Arena *arena)
{
    Reading readings[2];
    double errors[2];
    size_t count = 0;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (fit(finding, side, counts) == wanted_fit) {
            const Reading *reading = &readings[count];
            readings[count] = read_side(finding, side, counts);
            errors[count++] = fabs(reading->placement.rows_in_task - (double)finding->sides[side].hot_rows) /
                              (double)MAX(finding->sides[side].hot_rows, 1);
        }
    if (count)
        finding->culprit = conclude(finding, &readings[count == 2 && errors[1] < errors[0]], 1, arena);
    while (count)
        reading_clear(&readings[--count]);
}

bool culprits_from_counts(Report *report, const Counts *counts, GError **error)
{
    const Finding *keyed = NULL;
    bool named = false;
    for (int wanted_fit = 2; wanted_fit > 0 && !named; wanted_fit--)
        for (uint32_t i = 0; i < report->finding_count && (wanted_fit == 2 || !named); i++) {
            Finding *finding = &report->findings[i];
            explain_by_either_side(finding, counts, wanted_fit, report->arena);
            named |= finding->culprit != NULL;
            if (!keyed && (is_suspect(finding, SIDE_LEFT) || is_suspect(finding, SIDE_RIGHT)))
                keyed = finding;
        }
    return named || !keyed ||
           fail(error, ERROR_BAD_INPUT,
                "the counts have %zu key column(s), which fit no finding: count the keys of the %s", counts->keys.count,
                keyed->title);
}

/* A finding, and the span from its stage's start to its run's end. */
typedef struct {
    Transaction *transaction;
    const Run *run;
    const Finding *finding;
    int64_t from_ms, to_ms;
} Inquiry;

/* Leaves `reading` alone if there is no such snapshot. */
static bool read_snapshot(const Inquiry *inquiry, Side side, int64_t version, Reading *reading, GError **error)
{
    g_autoptr(Counts) counts = NULL;
    Snapshot snapshot;
    const char *table = inquiry->finding->sides[side].hot_key_table;
    if (!snapshot_load(inquiry->transaction, table, version, WEIGHED_KEYS, &counts, &snapshot, error))
        return false;
    if (!counts)
        return true;
    *reading = read_side(inquiry->finding, side, counts);
    reading->placement.proven |= g_strcmp0(counts->run_id, inquiry->run->id) == 0;
    reading->gap_ms = snapshot.age.time_ms - CLAMP(snapshot.age.time_ms, inquiry->from_ms, inquiry->to_ms);
    return true;
}

static bool explains(const Finding *finding, const Reading *reading)
{
    g_autoptr(Arena) arena = arena_new();
    return reading->counts && !find_warning(finding, reading, 1, explained_share(finding, reading, 1), arena);
}

/* Counts from further off may correct wrong ones, or prove the key that nearer ones name. They never overrule them. */
static bool supersedes(const Finding *finding, const Reading *further, const Reading *nearer)
{
    if (!further->placement.proven || !explains(finding, further))
        return false;
    if (!explains(finding, nearer))
        return true;
    if (!nearer->placement.count)
        return false;
    g_autofree char *further_key = key_describe(further->counts->keys, further->placement.keys[0].count->key);
    g_autofree char *nearer_key = key_describe(nearer->counts->keys, nearer->placement.keys[0].count->key);
    return g_str_equal(further_key, nearer_key);
}

/* Tries the snapshots nearest to the run, and then the newest. Sets *found if the side's table has any. */
static bool read_table(const Inquiry *inquiry, Side side, Reading *best, bool *found, GError **error)
{
    const Finding *finding = inquiry->finding;
    int64_t versions[NEAREST_SNAPSHOTS + 1] = {0};
    size_t count = snapshots_nearest(inquiry->transaction, finding->sides[side].hot_key_table, inquiry->from_ms,
                                     inquiry->to_ms, NEAREST_SNAPSHOTS, versions);
    *found = count > 0;
    if (!*found)
        return transaction_check(inquiry->transaction, error);
    if (!read_snapshot(inquiry, side, versions[0], best, error))
        return false;
    size_t tries = count + (count == NEAREST_SNAPSHOTS);
    for (size_t i = 1; i < tries && !(best->placement.proven && explains(finding, best)); i++) {
        Reading further = {0};
        if (!read_snapshot(inquiry, side, versions[i], &further, error))
            return false;
        bool is_better = supersedes(finding, &further, best);
        reading_clear(is_better ? best : &further);
        *best = is_better ? further : *best;
    }
    return true;
}

static bool explain_by_tables(const Service *service, Transaction *transaction, Report *report, Finding *finding,
                              GError **error)
{
    int64_t from_ms = finding->stage->submitted_ms ?: report->run->start_ms;
    Inquiry inquiry = {transaction, report->run, finding, from_ms, MAX(from_ms, report->run->end_ms)};
    Reading readings[2] = {0};
    size_t count = 0;
    int64_t gap_ms = 0;
    bool loaded = true;
    for (Side side = SIDE_LEFT; loaded && side <= SIDE_RIGHT; side++) {
        bool found = false;
        if (finding->sides[side].hot_key_table && is_suspect(finding, side))
            loaded = read_table(&inquiry, side, &readings[count], &found, error);
        gap_ms = ABS(readings[count].gap_ms) > ABS(gap_ms) ? readings[count].gap_ms : gap_ms;
        count += found;
    }
    if (loaded && count) {
        Culprit *culprit = conclude(finding, readings, count, report->arena);
        if (ABS(gap_ms) > service->settings.stale_after_ms)
            culprit->summary =
                arena_printf(report->arena, "%s The counts are stale: they were posted %s %s the run.",
                             culprit->summary, duration_text(ABS(gap_ms)), gap_ms < 0 ? "before" : "after");
        finding->culprit = culprit;
    }
    while (count)
        reading_clear(&readings[--count]);
    return loaded;
}

bool culprits_from_tables(const Service *service, Report *report, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    for (uint32_t i = 0; transaction && i < report->finding_count; i++)
        if (!explain_by_tables(service, transaction, report, &report->findings[i], error))
            return false;
    return transaction != NULL;
}
