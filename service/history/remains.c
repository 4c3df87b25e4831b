/* A log holds no key values, so what a salt left over is read from the shape of the tasks' sizes. */
#include "service/history/remains.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/history_factors.h"

const char *remains_name(Remains remains)
{
    static const char *const names[] = {NULL,          "same_skew",  "target_too_large", "colliding_pieces",
                                        "new_hot_key", "other_side", "slow_task"};
    return names[remains];
}

/* How many tasks stand between two fractions of the way from an ordinary task's size to the largest. */
static int64_t tasks_between(const Distribution *sizes, double low, double high)
{
    int64_t tasks = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double size = (bin + 0.5) * sizes->max / HISTOGRAM_BINS;
        double height = (size - sizes->p25) / MAX(sizes->max - sizes->p25, 1);
        if (height >= low && height < high)
            tasks += sizes->bins[bin];
    }
    return tasks;
}

static void leave(Change *change, Remains remains, const char *detail)
{
    change->remains = remains;
    change->remains_detail = detail;
}

/* Pieces are equal, so they form a plateau: at the top if they are too large, and below it if some collide. */
static void judge_salted(Change *change, const Finding *after, Arena *arena)
{
    int64_t top = tasks_between(after->distribution, PLATEAU_TOP, 1);
    int64_t middle = tasks_between(after->distribution, PLATEAU_MIDDLE, PLATEAU_TOP);
    if (middle >= MIN_PLATEAU_TASKS && middle > top)
        leave(change, REMAINS_COLLIDING_PIECES,
              arena_printf(arena,
                           "Pieces look to have collided: the largest task holds a multiple of what %" PRId64
                           " other heavy tasks do. Use a plan's salts, which give each piece a partition of its own, "
                           "and run with the plan's partition count.%s",
                           middle, after->ratio > COARSE_RATIO ? " Smaller pieces are needed too." : ""));
    else if (top > 1)
        leave(change, REMAINS_TARGET_TOO_LARGE,
              arena_printf(arena,
                           "The pieces are too large: %" PRId64 " tasks each hold about %.1fx the data of a typical "
                           "one. Lower or leave out the plan's target_rows, or use more salts.",
                           top, after->ratio));
    else if (after->salted_by_plan || change->trend != TREND_STEADY)
        leave(change, REMAINS_NEW_HOT_KEY,
              "One task stands alone, so it looks to hold a hot key that is not salted. Post fresh counts, which "
              "refresh the plan.");
    else
        leave(change, REMAINS_SAME_SKEW,
              "The salt spreads nothing: one task holds as much as before. Derive it from a column that differs "
              "between the hot key's rows.");
}

static bool hot_partition_moved(const Finding *before, const Finding *after)
{
    if (before->null_keys != after->null_keys && (before->partition >= 0) == (after->partition >= 0))
        return true;
    return !before->salted && before->partitions == after->partitions && before->partition >= 0 &&
           after->partition >= 0 && before->partition != after->partition;
}

/* By table where that tells, since a rewrite may swap the sides. */
static bool hot_side_changed(const Finding *before, const Finding *after)
{
    if (before->side > SIDE_RIGHT || after->side > SIDE_RIGHT)
        return false;
    if (g_strcmp0(after->sides[SIDE_LEFT].table, after->sides[SIDE_RIGHT].table) == 0)
        return before->side != after->side;
    return g_strcmp0(before->sides[before->side].table, after->sides[after->side].table) != 0;
}

static const char *point_to_advice(const Finding *finding, Arena *arena)
{
    if (!finding->advice_count)
        return "";
    return arena_printf(arena, " The run's report advises %s.", strategy_name(finding->advice[0].strategy));
}

static void judge_skewed(Change *change, const Finding *before, const Finding *after, Arena *arena)
{
    if (hot_side_changed(before, after))
        leave(change, REMAINS_OTHER_SIDE,
              "The hot side has changed. Count the keys of both sides, and plan with both tables.");
    else if (after->salted && after->distribution)
        judge_salted(change, after, arena);
    else if (after->aqe.status == AQE_TOO_COARSE || (after->aqe.status == AQE_HANDLED && after->aqe.pieces > 0))
        leave(change, REMAINS_TARGET_TOO_LARGE, arena_printf(arena, "AQE's pieces are too large. %s", after->aqe.why));
    else if (hot_partition_moved(before, after))
        leave(change, REMAINS_NEW_HOT_KEY,
              "Another partition is the hottest now, so another key is. Post fresh counts to name it.");
    else
        leave(change, REMAINS_SAME_SKEW,
              arena_printf(arena, "One task still holds %.0f%% of the data.%s", 100 * reading_share(change->after),
                           point_to_advice(after, arena)));
}

void change_judge(Change *change, Arena *arena)
{
    if (!change->after || change->trend == TREND_NONE)
        return;
    const Finding *after = change->after->finding;
    const Distribution *durations = after->stage->metrics[METRIC_DURATION];
    bool is_quick = durations->max <= NEAR_FACTOR * durations->median;
    bool is_uneven = after->cause != CAUSE_SLOW_TASK && after->ratio > NEAR_FACTOR;
    bool only_wobbles = durations->max - durations->median <= WOBBLE_MS && !(is_uneven && after->salted);
    if (!reading_is_skewed(change->after) && (is_quick || only_wobbles)) {
        change->longest_task = is_quick ? NEAR_MEDIAN : WITHIN_WOBBLE;
        return;
    }
    change->longest_task = FAR_FROM_MEDIAN;
    if (change->trend == TREND_NEW && !after->salted)
        leave(change, REMAINS_NEW_HOT_KEY,
              arena_printf(arena, "The baseline did not have this skew.%s", point_to_advice(after, arena)));
    else if (reading_is_skewed(change->after) || is_uneven)
        judge_skewed(change, reading_is_skewed(change->before) ? change->before->finding : after, after, arena);
    else
        leave(change, REMAINS_SLOW_TASK,
              "The data is even now, so something else slows that task: a host, garbage collection or warming up.");
}
