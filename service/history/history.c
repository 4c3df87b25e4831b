#include "service/history/history.h"

#include <stdlib.h>

#include "service/history/forecast.h"
#include "service/runs/lookup.h"

/* Runs before the page, so that its first findings are not all taken for new. */
enum { CONTEXT_RUNS = 5 };
/* A job with very many findings gets shorter pages, which bounds a reply. */
enum { MAX_PAGE_POINTS = 20000 };

typedef struct {
    RunReadings *runs; /* oldest first */
    uint32_t count;
    uint32_t first_shown;
} Timeline;

static void add_point(Track *track, Sighting sighting, Trend trend)
{
    track->points[track->point_count++] = (Point){sighting, trend};
}

static uint32_t count_sightings(const Timeline *timeline, const Reading *wanted)
{
    uint32_t count = 0;
    for (uint32_t i = timeline->first_shown; i < timeline->count; i++)
        count += sighting_in(&timeline->runs[i], wanted).reading != NULL;
    return count;
}

/* Returns whether anything is to be told of the operator in the runs that are shown. */
static bool follow(const Timeline *timeline, const Reading *wanted, Track *track, Arena *arena)
{
    *track = (Track){.points = arena_array(arena, Point, count_sightings(timeline, wanted))};
    Sighting last = {0};
    Reading sought = *wanted; /* by its newest ids, in its query as that last was */
    bool changed_on_page = false;
    for (uint32_t i = 0; i < timeline->count; i++) {
        Sighting now = sighting_in(&timeline->runs[i], &sought);
        Trend trend = trend_between(last, now);
        bool is_shown = i >= timeline->first_shown;
        if (is_shown && now.reading)
            add_point(track, now, trend);
        if (trend == TREND_NONE || (trend == TREND_ABSENT && track->trend == TREND_ABSENT))
            continue;
        changed_on_page |= is_shown;
        track->trend = trend;
        if (trend_is_open(trend))
            track->latest = now.reading;
        /* A query that runs only on some days is held against the last day on which it did. */
        if (trend == TREND_ABSENT)
            continue;
        /* Later runs are better held against whole sizes than against an unfinished stage's. */
        if (trend != TREND_STEADY || (now.reading && now.reading->finished))
            last = now;
        sought.query = last.reading ? last.reading->query : wanted->query;
    }
    return changed_on_page || trend_is_open(track->trend);
}

static int compare_tracks(const void *a, const void *b)
{
    const Track *left = a, *right = b;
    if (trend_is_open(left->trend) != trend_is_open(right->trend))
        return trend_is_open(left->trend) ? -1 : 1;
    if (left->latest->lost_ms != right->latest->lost_ms)
        return left->latest->lost_ms > right->latest->lost_ms ? -1 : 1;
    return strcmp(left->latest->id, right->latest->id);
}

/* Returns how many findings are new to `ids`. Their former ids go in without a reading, so that older runs start no
 * second track of them. */
static int64_t add_skewed_ids(GHashTable *ids, const RunReadings *findings)
{
    int64_t added = 0;
    for (const Reading *finding = findings->items; finding < findings->items + findings->count; finding++) {
        if (!reading_is_skewed(finding) || g_hash_table_contains(ids, finding->id))
            continue;
        g_hash_table_insert(ids, (char *)finding->id, (Reading *)finding);
        added++;
        for (size_t i = 0; i < FORMER_IDS && finding->former_ids[i]; i++)
            g_hash_table_insert(ids, (char *)finding->former_ids[i], NULL);
    }
    return added;
}

/* Reads back from the newest run, and puts the newest reading of each operator that was ever skewed in `ids`. */
static Timeline read_timeline(Transaction *transaction, const RunFilter *filter, GHashTable *ids, Arena *arena)
{
    RunFilter with_context = *filter;
    with_context.limit += CONTEXT_RUNS;
    RunList runs = stored_runs(transaction, &with_context, arena);
    Timeline timeline = {arena_array(arena, RunReadings, runs.count) + runs.count};
    int64_t shown = filter->limit, tracks = 0;
    while (timeline.count < MIN(runs.count, shown + CONTEXT_RUNS)) {
        *--timeline.runs = stored_findings(transaction, &runs.items[timeline.count++], arena);
        tracks += add_skewed_ids(ids, timeline.runs);
        if (tracks * timeline.count > MAX_PAGE_POINTS)
            shown = MIN(shown, timeline.count);
    }
    timeline.first_shown = MAX(timeline.count - shown, 0);
    for (uint32_t i = 0; i < timeline.count && g_hash_table_size(ids); i++) {
        stored_add_even_readings(transaction, &timeline.runs[i], ids, arena);
        stored_add_queries(transaction, &timeline.runs[i], arena);
    }
    return timeline;
}

static History *tell(const Timeline *timeline, GHashTable *ids, const Settings *settings, Arena *arena)
{
    History *history = arena_array(arena, History, 1);
    history->has_older_runs = timeline->first_shown > 0;
    history->runs.items = arena_array(arena, RunSummary, timeline->count);
    for (uint32_t i = timeline->first_shown; i < timeline->count; i++)
        history->runs.items[history->runs.count++] = timeline->runs[i].run;

    history->tracks = arena_array(arena, Track, g_hash_table_size(ids));
    GHashTableIter each;
    g_hash_table_iter_init(&each, ids);
    for (void *wanted; g_hash_table_iter_next(&each, NULL, &wanted);) {
        Track *track = &history->tracks[history->track_count];
        if (wanted && follow(timeline, wanted, track, arena)) {
            forecast_growth(track, settings, arena);
            history->track_count++;
        }
    }
    qsort(history->tracks, history->track_count, sizeof(Track), compare_tracks);
    return history;
}

const History *history_of_job(const Service *service, const RunFilter *filter, Arena *arena, GError **error)
{
    if (filter->label && !label_check(filter->label, error))
        return NULL;
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction || !lookup_newest_run(transaction, filter->job, arena, error))
        return NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    Timeline timeline = read_timeline(transaction, filter, ids, arena);
    History *history = tell(&timeline, ids, &service->settings, arena);
    history->total_runs = stored_runs_count(transaction, filter);
    return transaction_check(transaction, error) ? history : NULL;
}
