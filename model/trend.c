#include "model/trend.h"

#include <math.h>

#include "model/history_factors.h"

const char *trend_name(Trend trend)
{
    static const char *const names[TREND_COUNT] = {NULL, "new", "worse", "steady", "better", "fixed", "absent"};
    return names[trend];
}

bool trend_is_open(Trend trend)
{
    return trend == TREND_NEW || trend == TREND_WORSE || trend == TREND_STEADY || trend == TREND_BETTER;
}

/* The hottest task's data and that of all the others. */
typedef struct {
    double hot, rest;
} Split;

static Split split_of(const Reading *reading, const Reading *other)
{
    bool has_bytes = reading->total_bytes > 0 && other->total_bytes > 0;
    bool in_bytes = reading_is_timed(reading) || reading_is_timed(other) ||
                    (has_bytes && g_strcmp0(reading->unit, other->unit) != 0);
    int64_t hot = in_bytes ? reading->hot_bytes : reading->hot,
            total = in_bytes ? reading->total_bytes : reading->total;
    return (Split){(double)hot, (double)MAX(total - hot, 0)};
}

/* 1 where either size is unknown. */
static double growth(double before, double after)
{
    return before > 0 && after > 0 ? after / before : 1;
}

static double hot_growth(const Reading *before, const Reading *after)
{
    return growth(split_of(before, after).hot, split_of(after, before).hot);
}

static double capped_odds(Split split)
{
    double share = split.hot > 0 ? MIN(split.hot / (split.hot + split.rest), FULL_SHARE) : 0;
    return share / (1 - share);
}

static bool is_full(Split split)
{
    return split.hot >= FULL_SHARE * (split.hot + split.rest);
}

static Trend trend_of_factor(double factor)
{
    if (factor > NOTABLE_CHANGE)
        return TREND_WORSE;
    return factor * NOTABLE_CHANGE < 1 ? TREND_BETTER : TREND_STEADY;
}

static Trend trend_of_hot_task(const Reading *before, const Reading *after)
{
    Split was = split_of(before, after), is = split_of(after, before);
    Trend by_share = trend_of_factor(growth(capped_odds(was), capped_odds(is)));
    if (by_share != TREND_STEADY || !(is_full(was) || is_full(is)))
        return by_share;
    /* A task that holds everything has only the run's input to gain on. */
    bool has_rest = was.rest > 0 && is.rest > 0;
    double of_rest = has_rest ? growth(was.rest, is.rest) : growth(before->input_rows, after->input_rows);
    double of_hot = growth(was.hot, is.hot);
    Trend by_itself = trend_of_factor(of_hot);
    return by_itself == trend_of_factor(of_hot / of_rest) ? by_itself : TREND_STEADY;
}

static double bin_size(const Reading *reading, int bin)
{
    return (bin + 0.5) * (double)reading->hot / HISTOGRAM_BINS;
}

static double least_hot_size(const Reading *reading)
{
    return MAX(HOT_TASK_RATIO * (double)reading->typical, HOT_TASK_LEAST_PART * (double)reading->hot);
}

/* The data of the ordinary tasks, which stays the same however AQE groups them. 0 if unknown. */
static double ordinary_data(const Reading *reading)
{
    int64_t tasks = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS - 1 && bin_size(reading, bin) < least_hot_size(reading); bin++)
        tasks += reading->bins[bin];
    return (double)tasks * (double)reading->typical;
}

typedef struct {
    int64_t count;
    double excess; /* over as many typical tasks */
} HotTasks;

/* `least_size` and the excess are in multiples of the ordinary tasks' data. The hottest task always counts. */
static HotTasks hot_tasks(const Reading *reading, double least_size)
{
    double scale = ordinary_data(reading);
    HotTasks tasks = {0};
    for (int bin = 1; bin < HISTOGRAM_BINS; bin++) {
        bool is_top = bin == HISTOGRAM_BINS - 1;
        double size = is_top ? (double)reading->hot : bin_size(reading, bin);
        int64_t count = size / scale >= least_size ? reading->bins[bin] : is_top;
        tasks.count += count;
        tasks.excess += (double)count * (size - (double)reading->typical) / scale;
    }
    return tasks;
}

static bool has_more_hot_tasks(const Reading *before, const Reading *after)
{
    if (reading_is_timed(before) || reading_is_timed(after) || ordinary_data(before) <= 0 || ordinary_data(after) <= 0)
        return false;
    double least = MAX(least_hot_size(before) / ordinary_data(before), least_hot_size(after) / ordinary_data(after));
    HotTasks was = hot_tasks(before, least / HOT_TASK_SLACK), is = hot_tasks(after, least);
    return is.count > was.count && is.excess > was.excess * NOTABLE_CHANGE;
}

static Worsening worsening_of_data(const Reading *before, const Reading *after)
{
    if (has_more_hot_tasks(before, after))
        return WORSENING_MORE_HOT_TASKS;
    return trend_of_hot_task(before, after) == TREND_WORSE ? WORSENING_HOT_TASK : WORSENING_NONE;
}

Worsening worsening_between(const Reading *before, const Reading *after)
{
    Worsening of_data = worsening_of_data(before, after);
    if (of_data != WORSENING_NONE)
        return of_data;
    bool has_grown = hot_growth(before, after) > NOTABLE_CHANGE;
    return after->severity > before->severity && has_grown ? WORSENING_SEVERITY : WORSENING_NONE;
}

static bool is_same_size(int64_t one, int64_t other)
{
    return fabs((double)one - (double)other) <= SAME_SIZE * (double)MAX(one, other);
}

/* A salt that copies the other side and spreads nothing lowers the share of a hot task that is as large as ever. */
static bool is_only_diluted(const Reading *before, const Reading *after)
{
    return before->hot_bytes > 0 && is_same_size(before->hot_bytes, after->hot_bytes) &&
           is_same_size(before->input_rows, after->input_rows);
}

/* A log that merely stops can vouch for the stages that it has whole. One that failed or has holes cannot. */
static bool can_show_progress(Sighting sighting)
{
    RunOutcome outcome = sighting.run->outcome;
    return sighting.reading->finished && (outcome == OUTCOME_WHOLE || outcome == OUTCOME_INCOMPLETE);
}

static Trend trend_without_operator(const Reading *before, Sighting after)
{
    if (!run_summary_is_whole(after.run))
        return TREND_NONE;
    if (!after.query_ran)
        return TREND_ABSENT;
    return after.run->input_rows >= before->input_rows / HIDES_OPERATOR ? TREND_FIXED : TREND_NONE;
}

static bool shows_cure(const Reading *before, Sighting after)
{
    const Reading *now = after.reading;
    if (!can_show_progress(after))
        return false;
    bool has_enough_input = !before->input_rows || now->input_rows > before->input_rows / HIDES_SKEW;
    if (now->is_unjudged)
        return has_enough_input && now->hot_bytes < before->hot_bytes / UNJUDGED_CURE;
    return has_enough_input || trend_of_hot_task(before, now) == TREND_BETTER;
}

static Trend trend_while_skewed(const Reading *before, Sighting after)
{
    const Reading *now = after.reading;
    /* The sizes of an unfinished stage are guesses, but a stage that used to finish and now fails is a fact. */
    if (!now->finished && after.run->outcome == OUTCOME_FAILED)
        return before->finished ? TREND_WORSE : TREND_STEADY;
    if (!now->finished && after.run->outcome == OUTCOME_INCOMPLETE)
        return TREND_STEADY;
    if (worsening_of_data(before, now) != WORSENING_NONE)
        return TREND_WORSE;
    bool is_better = trend_of_hot_task(before, now) == TREND_BETTER && !is_only_diluted(before, now);
    return is_better && can_show_progress(after) ? TREND_BETTER : TREND_STEADY;
}

Trend trend_between(Sighting before, Sighting after)
{
    if (!reading_is_skewed(before.reading))
        return reading_is_skewed(after.reading) ? TREND_NEW : TREND_NONE;
    if (!after.reading)
        return trend_without_operator(before.reading, after);
    if (!reading_is_skewed(after.reading))
        return shows_cure(before.reading, after) ? TREND_FIXED : TREND_NONE;
    return trend_while_skewed(before.reading, after);
}
