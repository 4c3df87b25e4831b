#include "service/history/forecast.h"

#include <math.h>

#include "base/units.h"
#include "model/history_factors.h"

enum { DAY_MS = 24 * 3600 * 1000 };

typedef struct {
    Reading readings[GROWTH_MAX_RUNS]; /* newest first */
    int64_t newest_start_ms, oldest_start_ms;
    int count;
} Stretch;

/* The latest finished, skewed points, back to where the finding last appeared. */
static Stretch latest_stretch(const Track *track)
{
    Stretch stretch = {0};
    for (uint32_t i = track->point_count; i-- > 0 && stretch.count < GROWTH_MAX_RUNS;) {
        const Point *point = &track->points[i];
        if (reading_is_skewed(point->sighting.reading) && point->sighting.reading->finished) {
            stretch.oldest_start_ms = point->sighting.run->start_ms;
            if (!stretch.count)
                stretch.newest_start_ms = stretch.oldest_start_ms;
            stretch.readings[stretch.count++] = *point->sighting.reading;
        }
        if (point->trend == TREND_NEW)
            break;
    }
    return stretch;
}

static int64_t hot_bytes(const Stretch *stretch, int age)
{
    return stretch->readings[age].hot_bytes;
}

/* The median slope between any two points (Theil and Sen's), which one odd run does not move. 0 unless most pairs
 * rise, as they do not after a single step. */
static int64_t steady_growth(const Stretch *stretch)
{
    int64_t slopes[GROWTH_MAX_RUNS * GROWTH_MAX_RUNS / 2];
    size_t rising = 0, pairs = 0;
    for (int newer = 0; newer < stretch->count; newer++)
        for (int older = newer + 1; older < stretch->count; older++, pairs++)
            if (hot_bytes(stretch, newer) > hot_bytes(stretch, older))
                slopes[rising++] = (hot_bytes(stretch, newer) - hot_bytes(stretch, older)) / (older - newer);
    if (stretch->count < GROWTH_MIN_RUNS || rising < pairs * GROWTH_RISING_PAIRS)
        return 0;
    int64_t slope = distribution_of(slopes, rising, pairs - rising).lower_median;
    int oldest = stretch->count - 1;
    double enough = hot_bytes(stretch, oldest) * GROWTH_LEAST;
    return (double)slope * oldest >= enough && hot_bytes(stretch, 0) - hot_bytes(stretch, oldest) >= enough ? slope : 0;
}

/* The size at which the hot partition would lose that much time, at its median cost for each byte. */
static int64_t bytes_that_lose(const Stretch *stretch, int64_t lost_ms)
{
    int64_t sizes[GROWTH_MAX_RUNS];
    for (int age = 0; age < stretch->count; age++) {
        const Reading *reading = &stretch->readings[age];
        sizes[age] = quantity_round((double)reading->hot_bytes * lost_ms / MAX(reading->lost_ms, 1));
    }
    return distribution_of(sizes, stretch->count, 0).median;
}

typedef struct {
    int64_t bytes;
    const char *outcome;
} Trouble;

/* The nearest trouble ahead; it has no outcome if all are behind. */
static Trouble next_trouble(const Stretch *stretch, const Settings *settings, Arena *arena)
{
    const Trouble troubles[] = {
        {bytes_that_lose(stretch, settings->medium_ms),
         arena_printf(arena, "cost %s a run", duration_text(settings->medium_ms))},
        {bytes_that_lose(stretch, settings->high_ms),
         arena_printf(arena, "cost %s a run", duration_text(settings->high_ms))},
        {LARGE_PARTITION_BYTES, arena_printf(arena, "pass %s, where a task is likely to spill or run out of memory,",
                                             bytes_text(LARGE_PARTITION_BYTES))},
    };
    Trouble next = {INT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++)
        if (troubles[i].bytes > hot_bytes(stretch, 0) && troubles[i].bytes < next.bytes)
            next = troubles[i];
    return next;
}

static double days_between_runs(const Stretch *stretch)
{
    return ((double)stretch->newest_start_ms - stretch->oldest_start_ms) / DAY_MS / (stretch->count - 1);
}

/* NULL if trouble is far off. */
static const char *outlook(const Stretch *stretch, int64_t growth_bytes, const Settings *settings, Arena *arena)
{
    Trouble trouble = next_trouble(stretch, settings, arena);
    if (!trouble.outcome)
        return "It is already large enough for its task to spill or run out of memory.";
    double runs = ceil((double)(trouble.bytes - hot_bytes(stretch, 0)) / growth_bytes);
    double days = runs * days_between_runs(stretch);
    if (runs > HORIZON_RUNS && days > HORIZON_DAYS && hot_bytes(stretch, 0) < LARGE_PARTITION_BYTES)
        return NULL;
    if (runs <= 1)
        return arena_printf(arena, "At this rate it will %s in the next run.", trouble.outcome);
    const char *in_days = days >= 2 ? arena_printf(arena, " (%s days)", count_text(quantity_round(days))) : "";
    return arena_printf(arena, "At this rate it will %s in about %s runs%s.", trouble.outcome,
                        count_text(quantity_round(runs)), in_days);
}

void forecast_growth(Track *track, const Settings *settings, Arena *arena)
{
    Stretch stretch = latest_stretch(track);
    if (!trend_is_open(track->trend) || !(track->growth_bytes = steady_growth(&stretch)))
        return;
    const char *ahead = outlook(&stretch, track->growth_bytes, settings, arena);
    if (ahead)
        track->warning = arena_printf(arena, "The hot partition has grown from %s to %s over %d runs. %s",
                                      bytes_text(hot_bytes(&stretch, stretch.count - 1)),
                                      bytes_text(hot_bytes(&stretch, 0)), stretch.count, ahead);
}
