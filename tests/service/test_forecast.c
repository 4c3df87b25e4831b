/* Each factor of model/history_factors.h that bears on forecasts, from just below and just above. */
#include "service/history/forecast.h"
#include "tests/support/test.h"

enum { MOST_RUNS = 32, HOUR_MS = 3600 * 1000 };

typedef struct {
    int64_t growth_mib;
    bool warns;
} Forecast;

/* `mebibytes` are the hot partition's sizes, oldest first, and end with 0. No run loses time worth a warning. */
static Forecast forecast(int64_t hours_apart, const int64_t *mebibytes)
{
    RunSummary runs[MOST_RUNS];
    Reading readings[MOST_RUNS];
    Point points[MOST_RUNS];
    Track track = {.trend = TREND_STEADY, .points = points};
    for (uint32_t i = 0; mebibytes[i]; i++) {
        runs[i] = (RunSummary){.start_ms = i * hours_apart * HOUR_MS};
        readings[i] = (Reading){.severity = SEVERITY_LOW, .finished = true, .hot_bytes = mebibytes[i] * MIB};
        points[track.point_count++] = (Point){{&runs[i], &readings[i]}, TREND_STEADY};
    }
    g_autoptr(Arena) arena = arena_new();
    Settings settings = service_defaults().settings;
    forecast_growth(&track, &settings, arena);
    return (Forecast){track.growth_bytes / MIB, track.warning != NULL};
}

#define FORECAST(hours_apart, ...) forecast(hours_apart, (const int64_t[]){__VA_ARGS__, 0})

TEST(growth_takes_three_runs)
{
    ck_assert_int_eq(FORECAST(24, 100, 200).growth_mib, 0);
    ck_assert_int_eq(FORECAST(24, 100, 200, 300).growth_mib, 100);
}

TEST(growth_is_of_the_last_twenty_runs)
{
    /* One a run is a fifth of 95 over twenty runs but not over nineteen, and of 99 only over twenty-one. */
    int64_t sizes[MOST_RUNS] = {0};
    for (int64_t first = 94; first <= 99; first += 5) {
        for (int i = 0; i < 21; i++)
            sizes[i] = first + i;
        ck_assert_int_eq(forecast(24, sizes).growth_mib, first == 94);
    }
}

TEST(growth_under_a_fifth_is_a_wobble)
{
    ck_assert_int_eq(FORECAST(24, 1000, 1095, 1190).growth_mib, 0);
    ck_assert_int_eq(FORECAST(24, 1000, 1105, 1210).growth_mib, 105);
}

TEST(three_pairs_in_four_must_rise)
{
    ck_assert_int_gt(FORECAST(24, 100, 100, 200, 200, 300).growth_mib, 0);
    ck_assert_int_eq(FORECAST(24, 100, 100, 100, 200, 300).growth_mib, 0);
}

TEST(two_gibibytes_within_thirty_runs_are_warned_of)
{
    ck_assert(FORECAST(24 * 7, 128, 188, 248).warns);
    ck_assert(!FORECAST(24 * 7, 127, 187, 247).warns);
}

TEST(two_gibibytes_within_ninety_days_are_warned_of)
{
    ck_assert(FORECAST(48, 168, 208, 248).warns);
    ck_assert(!FORECAST(49, 168, 208, 248).warns);
}
