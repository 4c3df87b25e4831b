/* What a salt left over, from made-up task sizes. */
#include "service/history/compare.h"
#include "tests/support/test.h"

enum { TASKS = 64, COLD_ROWS = 30000 };

typedef struct {
    int64_t tasks, rows;
} Group;

/* One join, whose tasks are cold but for the groups; a row takes 10 microseconds. */
static Report *report_with(Arena *arena, const Group *groups, bool salted)
{
    int64_t rows[TASKS], durations[TASKS];
    size_t count = 0;
    for (; groups->tasks; groups++)
        for (int64_t i = 0; i < groups->tasks; i++)
            rows[count++] = COLD_ROWS + groups->rows;
    while (count < TASKS)
        rows[count++] = COLD_ROWS;
    for (size_t i = 0; i < TASKS; i++)
        durations[i] = rows[i] / 100;
    Distribution *sizes = arena_array(arena, Distribution, 2), *times = sizes + 1;
    *sizes = distribution_of(rows, TASKS, 0);
    *times = distribution_of(durations, TASKS, 0);

    Stage *stage = arena_array(arena, Stage, 1);
    stage->status = STAGE_SUCCEEDED;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        stage->metrics[metric] = metric == METRIC_DURATION ? times : &all_zero;
    Run run = {.id = "run", .complete = true, .ending.is_known = true, .stages = stage, .stage_count = 1};
    Finding finding = {.id = "join", .stage = stage, .title = "join", .unit = UNIT_ROWS, .distribution = sizes};
    finding.hot = sizes->max;
    finding.total = sizes->total;
    finding.ratio = (double)sizes->max / sizes->median;
    finding.severity = finding.ratio > 4 ? SEVERITY_LOW : SEVERITY_INFO;
    finding.salted = finding.salted_by_plan = salted;
    Report report = {.run = arena_copy(arena, &run, 1, sizeof run), .finding_count = 1};
    report.findings = arena_copy(arena, &finding, 1, sizeof finding);
    return arena_copy(arena, &report, 1, sizeof report);
}

static const struct {
    Group groups[4];
    Remains remains;
} saltings[] = {
    {{{60, 65000}}, REMAINS_NOTHING},
    {{{3, 920000}, {1, 900000}, {1, 360000}}, REMAINS_TARGET_TOO_LARGE},
    {{{14, 280000}}, REMAINS_TARGET_TOO_LARGE},
    {{{2, 560000}, {10, 280000}}, REMAINS_COLLIDING_PIECES},
    {{{1, 280000}, {7, 187000}, {26, 93000}}, REMAINS_COLLIDING_PIECES},
    {{{1, 2000000}, {60, 65000}}, REMAINS_NEW_HOT_KEY},
    {{{1, 2000000}, {1, 700000}, {50, 40000}}, REMAINS_NEW_HOT_KEY},
};

TEST_LOOP(the_shape_of_salted_tasks_tells_what_is_left, G_N_ELEMENTS(saltings))
{
    g_autoptr(Arena) arena = arena_new();
    const Report *before = report_with(arena, (Group[]){{1, 2760000}, {1, 900000}, {1, 360000}, {0}}, false);
    g_autoptr(RunComparison) comparison = compare_reports(before, report_with(arena, saltings[_i].groups, true));

    ck_assert_uint_eq(comparison->change_count, 1);
    ck_assert_pstr_eq(remains_name(comparison->changes->remains), remains_name(saltings[_i].remains));
    ck_assert_int_eq(comparison->changes->longest_task, saltings[_i].remains ? FAR_FROM_MEDIAN : NEAR_MEDIAN);
}

/* Each factor of model/history_factors.h that bears on what is left, from just below and just above. */

static Change change_to(Arena *arena, const Report *after)
{
    const Report *before = report_with(arena, (Group[]){{1, 2760000}, {0}}, false);
    g_autoptr(RunComparison) comparison = compare_reports(before, after);
    Change change = comparison->changes[0];
    change.remains_detail = arena_strdup(arena, change.remains_detail);
    return change;
}

static Nearness nearness(int64_t median_ms, int64_t longest_ms)
{
    g_autoptr(Arena) arena = arena_new();
    Report *report = report_with(arena, (Group[]){{0}}, false);
    report->run->stages->metrics[METRIC_DURATION] = &(Distribution){.median = median_ms, .max = longest_ms};
    return change_to(arena, report).longest_task;
}

TEST(the_longest_task_is_near_within_twice_the_median_or_a_second)
{
    ck_assert_int_eq(nearness(5000, 10000), NEAR_MEDIAN);
    ck_assert_int_eq(nearness(5000, 10001), FAR_FROM_MEDIAN);
    ck_assert_int_eq(nearness(100, 1100), WITHIN_WOBBLE);
    ck_assert_int_eq(nearness(100, 1101), FAR_FROM_MEDIAN);
}

/* One task of 1,200,000 rows, so that a bin has 100,000, and `tasks` of `rows`. */
static Remains remains_beside(int64_t tasks, int64_t rows)
{
    g_autoptr(Arena) arena = arena_new();
    const Group groups[] = {{1, 1200000 - COLD_ROWS}, {tasks, rows - COLD_ROWS}, {0}};
    return change_to(arena, report_with(arena, groups, true)).remains;
}

TEST(a_plateau_has_three_tasks_between_a_fifth_and_three_quarters_of_the_way_up)
{
    ck_assert_int_eq(remains_beside(2, 600000), REMAINS_NEW_HOT_KEY);
    ck_assert_int_eq(remains_beside(3, 600000), REMAINS_COLLIDING_PIECES);
    ck_assert_int_eq(remains_beside(3, 290000), REMAINS_NEW_HOT_KEY);
    ck_assert_int_eq(remains_beside(3, 310000), REMAINS_COLLIDING_PIECES);
    ck_assert_int_eq(remains_beside(3, 890000), REMAINS_COLLIDING_PIECES);
    ck_assert_int_eq(remains_beside(3, 910000), REMAINS_TARGET_TOO_LARGE);
}

TEST_LOOP(colliding_pieces_are_also_too_large_above_a_ratio_of_eight, 2)
{
    g_autoptr(Arena) arena = arena_new();
    const Group groups[] = {{1, 7 * COLD_ROWS + _i}, {5, 3 * COLD_ROWS}, {0}};
    Change change = change_to(arena, report_with(arena, groups, true));
    ck_assert_int_eq(strstr(change.remains_detail, "Smaller pieces") != NULL, _i);
}
