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
