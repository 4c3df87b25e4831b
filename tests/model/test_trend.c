/* Each factor of model/history_factors.h that bears on trends, from just below and just above. */
#include "model/trend.h"
#include "tests/support/test.h"

enum { INPUT_ROWS = 1000000 };

static const RunSummary whole_run = {.input_rows = INPUT_ROWS};

static Reading skewed(int64_t hot, int64_t rest)
{
    return (Reading){.id = "join",
                     .is_finding = true,
                     .severity = SEVERITY_LOW,
                     .finished = true,
                     .unit = "rows",
                     .hot = hot,
                     .total = hot + rest,
                     .input_rows = INPUT_ROWS};
}

static Reading even(int64_t hot, int64_t rest)
{
    Reading reading = skewed(hot, rest);
    reading.is_finding = false;
    reading.severity = SEVERITY_INFO;
    return reading;
}

static Trend trend_in(const RunSummary *run, Reading before, Reading after)
{
    return trend_between((Sighting){&whole_run, &before}, (Sighting){run, &after, true});
}

static Trend trend(Reading before, Reading after)
{
    return trend_in(&whole_run, before, after);
}

static Trend trend_without_it(const RunSummary *run, bool query_ran)
{
    Reading before = skewed(50, 50);
    return trend_between((Sighting){&whole_run, &before}, (Sighting){run, NULL, query_ran});
}

/* 60 tasks of `typical` rows, one of `hot`, and `count` of `size`. */
static Reading stage(int64_t typical, int64_t hot, int count, int64_t size)
{
    int64_t rows[128];
    size_t tasks = 0;
    while (tasks < 60)
        rows[tasks++] = typical;
    rows[tasks++] = hot;
    while (count--)
        rows[tasks++] = size;
    Distribution sizes = distribution_of(rows, tasks, 0);
    Reading reading = skewed(hot, sizes.total - hot);
    reading.typical = typical;
    memcpy(reading.bins, sizes.bins, sizeof reading.bins);
    return reading;
}

TEST_LOOP(a_change_of_over_a_quarter_counts_at_any_share, 3)
{
    int64_t rest = (int64_t[]){50000, 1000, 100}[_i];
    ck_assert_int_eq(trend(skewed(1000, rest), skewed(1240, rest)), TREND_STEADY);
    ck_assert_int_eq(trend(skewed(1000, rest), skewed(1260, rest)), TREND_WORSE);
    ck_assert_int_eq(trend(skewed(1240, rest), skewed(1000, rest)), TREND_STEADY);
    ck_assert_int_eq(trend(skewed(1260, rest), skewed(1000, rest)), TREND_BETTER);
    ck_assert_int_eq(trend(skewed(1000, rest), skewed(100000, 100 * rest)), TREND_STEADY);
}

TEST(the_rest_counts_by_itself_only_while_it_is_over_two_percent)
{
    ck_assert_int_eq(trend(skewed(9740, 260), skewed(9740, 1)), TREND_WORSE);
    ck_assert_int_eq(trend(skewed(9760, 240), skewed(9760, 1)), TREND_STEADY);
}

TEST(a_task_that_holds_nearly_all_is_worse_if_it_grows_and_the_rest_does_not)
{
    ck_assert_int_eq(trend(skewed(10000, 10), skewed(12600, 10)), TREND_WORSE);
    ck_assert_int_eq(trend(skewed(10000, 10), skewed(12400, 10)), TREND_STEADY);
    ck_assert_int_eq(trend(skewed(10000, 10), skewed(100000, 100)), TREND_STEADY);
    ck_assert_int_eq(trend(skewed(100000, 10), skewed(10000, 10)), TREND_BETTER);
}

TEST(a_task_that_holds_all_is_held_against_the_input)
{
    Reading after = skewed(2000, 0);
    ck_assert_int_eq(trend(skewed(1000, 0), after), TREND_WORSE);
    after.input_rows *= 2;
    ck_assert_int_eq(trend(skewed(1000, 0), after), TREND_STEADY);
}

TEST(readings_in_different_units_are_compared_in_bytes)
{
    Reading before = skewed(90, 10), after = skewed(40, 60);
    after.unit = "bytes";
    before.hot_bytes = after.hot_bytes = 40;
    before.total_bytes = after.total_bytes = 100;
    ck_assert_int_eq(trend(before, after), TREND_STEADY);
}

TEST(a_finding_that_is_measured_in_time_is_compared_in_bytes)
{
    Reading before = stage(100, 3000, 0, 0), after = stage(100, 9000, 5, 9000);
    before.unit = after.unit = "ms";
    before.hot_bytes = after.hot_bytes = 40;
    before.total_bytes = after.total_bytes = 100;
    ck_assert_int_eq(trend(before, after), TREND_STEADY);
    after.hot_bytes = 60;
    ck_assert_int_eq(trend(before, after), TREND_WORSE);
}

TEST(more_hot_tasks_are_worse_and_pieces_of_one_are_not)
{
    Reading one = stage(100, 3000, 0, 0);
    ck_assert_int_eq(trend(one, stage(100, 3000, 1, 3000)), TREND_WORSE);
    ck_assert_int_eq(trend(one, stage(100, 1500, 30, 1500)), TREND_WORSE);
    ck_assert_int_eq(trend(one, stage(100, 1070, 2, 1070)), TREND_BETTER);
    ck_assert_int_eq(trend(stage(100, 3000, 5, 2000), stage(1000, 30000, 5, 20000)), TREND_STEADY);
}

TEST(a_task_is_hot_from_three_times_a_typical_one)
{
    /* Sizes go by the middle of their bin: 275 and 325. */
    ck_assert_int_ne(trend(stage(100, 600, 0, 0), stage(100, 600, 5, 290)), TREND_WORSE);
    ck_assert_int_eq(trend(stage(100, 600, 0, 0), stage(100, 600, 5, 310)), TREND_WORSE);
}

TEST(a_task_is_hot_from_a_sixth_of_the_hottest)
{
    ck_assert_int_ne(trend(stage(10, 6000, 0, 0), stage(10, 6000, 5, 990)), TREND_WORSE);
    ck_assert_int_eq(trend(stage(10, 6000, 0, 0), stage(10, 6000, 5, 1010)), TREND_WORSE);
}

TEST(tasks_that_were_nearly_hot_are_not_new)
{
    Reading after = stage(100, 600, 3, 310);
    ck_assert_int_eq(trend(stage(100, 600, 3, 210), after), TREND_STEADY);
    ck_assert_int_eq(trend(stage(100, 600, 3, 190), after), TREND_WORSE);
}

TEST(a_higher_severity_counts_only_with_more_data)
{
    Reading before = skewed(1000, 1000), slower = skewed(1240, 1240), larger = skewed(1260, 1260);
    ck_assert_int_eq(worsening_between(&before, &larger), WORSENING_NONE);
    slower.severity = larger.severity = SEVERITY_HIGH;
    ck_assert_int_eq(worsening_between(&before, &slower), WORSENING_NONE);
    ck_assert_int_eq(worsening_between(&before, &larger), WORSENING_SEVERITY);
}

TEST(a_lower_share_of_the_same_hot_task_is_no_better)
{
    Reading before = skewed(1000, 1000), after = skewed(1000, 3000);
    before.hot_bytes = 1000;
    after.hot_bytes = 910;
    ck_assert_int_eq(trend(before, after), TREND_STEADY);
    after.hot_bytes = 890;
    ck_assert_int_eq(trend(before, after), TREND_BETTER);
}

TEST(half_the_input_may_hide_skew)
{
    Reading after = even(50, 50);
    after.input_rows = INPUT_ROWS / 2 + 1;
    ck_assert_int_eq(trend(skewed(50, 50), after), TREND_FIXED);
    after.input_rows = INPUT_ROWS / 2;
    ck_assert_int_eq(trend(skewed(50, 50), after), TREND_NONE);
}

TEST(a_tenth_of_the_input_may_hide_an_operator)
{
    ck_assert_int_eq(trend_without_it(&(RunSummary){.input_rows = INPUT_ROWS / 10}, true), TREND_FIXED);
    ck_assert_int_eq(trend_without_it(&(RunSummary){.input_rows = INPUT_ROWS / 10 - 1}, true), TREND_NONE);
}

TEST(an_operator_that_cannot_be_judged_is_fixed_only_if_its_largest_task_has_halved)
{
    Reading before = skewed(1000, 1000), after = even(500, 0);
    before.hot_bytes = 1000;
    after.is_unjudged = true;
    after.hot_bytes = 510;
    ck_assert_int_eq(trend(before, after), TREND_NONE);
    after.hot_bytes = 490;
    ck_assert_int_eq(trend(before, after), TREND_FIXED);
}

TEST(an_operator_without_its_query_is_absent)
{
    ck_assert_int_eq(trend_without_it(&whole_run, false), TREND_ABSENT);
}

TEST_LOOP(a_run_that_cannot_vouch_fixes_nothing, 3)
{
    RunSummary run = whole_run;
    run.outcome = (RunOutcome[]){OUTCOME_FAILED, OUTCOME_LOST_EVENTS, OUTCOME_NO_STAGES}[_i];
    ck_assert_int_eq(trend_without_it(&run, true), TREND_NONE);
    ck_assert_int_eq(trend_in(&run, skewed(50, 50), even(1, 99)), TREND_NONE);
    ck_assert_int_eq(trend_in(&run, skewed(50, 50), skewed(10, 90)), TREND_STEADY);
    ck_assert_int_eq(trend_in(&run, skewed(50, 50), skewed(90, 10)), TREND_WORSE);
}

TEST(a_skewed_stage_that_now_fails_is_worse)
{
    Reading failed = skewed(10, 90);
    failed.finished = false;
    ck_assert_int_eq(trend_in(&(RunSummary){.outcome = OUTCOME_FAILED}, skewed(50, 50), failed), TREND_WORSE);
}
