/* Work that multiplies inside a task whose input is ordinary: a generator's rows, or a join's pairs. */
#include <math.h>

#include "service/diagnose/load.h"

static Cause cause_of_multiplying(const Site *site)
{
    return site->operation == CAUSE_JOIN ? CAUSE_JOIN_EXPLOSION : CAUSE_EXPLODE;
}

static Load output_of(const Site *site)
{
    return load_of_series(site, site_series(site, SERIES_ROWS, site->node), NULL, UNIT_ROWS);
}

bool multiply_is_large(const Site *site, const Task *task)
{
    int64_t made = site_share(site, task, site_series(site, SERIES_ROWS, site->node)).rows;
    bool can_multiply = site->operation == CAUSE_JOIN || site->operation == CAUSE_EXPLODE;
    return can_multiply && made >= OUTPUT_FLOOR_ROWS &&
           (double)made >= EXPLOSION_FACTOR * (double)load_taken_in(site, task).hot;
}

void multiply_measure_rows(Site *site)
{
    Load output = output_of(site);
    if (!site->reads_shuffle)
        load_adopt(site, &output, false);
    if (!output.task || output.hot < SHUFFLE_FLOOR_ROWS || site->finding.estimated)
        return;
    Load input = load_taken_in(site, output.task);
    if (!input.hot || (double)output.hot < EXPLOSION_FACTOR * (double)input.hot)
        return;
    load_note_peak(site, &output, OUTPUT_FLOOR_ROWS);
    /* Fewer rows matter too where each is so costly that the task lags. */
    int64_t floor = slow_task_lags(site->stage, output.task) ? SHUFFLE_FLOOR_ROWS : OUTPUT_FLOOR_ROWS;
    if (load_stands_out(&output, floor) && load_ratio(&output) >= EXPLOSION_LEAD * load_ratio(&input)) {
        load_adopt(site, &output, true);
        site->finding.cause = cause_of_multiplying(site);
        site->rows_taken_in = input.hot;
    }
}

/* How many rows of one key this side may have put in the task, and whether it surely has more than its peers. */
static double rows_of_one_key(const Site *site, const Task *task, Side side, bool *stands_out)
{
    const Series *read = site->inputs[side].read;
    double typical = (double)load_typical(site, read->rows) / (site->self_join ? 2 : 1);
    double rows = site_share(site, task, read).rows, chance = CHANCE_DEVIATIONS * sqrt(typical);
    *stands_out = rows - typical > chance;
    return *stands_out ? rows - typical : MIN(chance, rows);
}

static bool has_pairs_for(const Site *site, const Task *task, int64_t excess_ms)
{
    bool is_straggler = !site->skewed && task == slow_task_find(site);
    /* Where tasks are filled to one size, or one side is broadcast, rows cannot speak for or against it. */
    if (!site->inputs[SIDE_LEFT].read || !site->inputs[SIDE_RIGHT].read || !node_is_shuffled_join(site->node))
        return is_straggler;
    if (input_is_packed(&site->inputs[SIDE_LEFT]) && is_straggler)
        return true;
    bool left_stands_out, right_stands_out;
    double pairs = rows_of_one_key(site, task, SIDE_LEFT, &left_stands_out) *
                   rows_of_one_key(site, task, SIDE_RIGHT, &right_stands_out);
    bool repeats = (left_stands_out && right_stands_out) || ((left_stands_out || right_stands_out) && is_straggler);
    return repeats && pairs >= PAIRS_EACH_MS * (double)excess_ms;
}

/* No metric counts the pairs that a join's condition drops. They show as CPU that the task's rows do not explain. */
void multiply_measure_pairs(Site *site)
{
    if (!site->finding.has_condition || site->in_union || site->finding.estimated ||
        cause_multiplies(site->finding.cause))
        return;
    Load cpu = load_of_metric(site->stage, METRIC_CPU_TIME, UNIT_MS);
    int64_t excess_ms = cpu.hot - cpu.typical;
    if (!cpu.task || excess_ms < PAIRS_FLOOR_MS)
        return;
    Load input = load_taken_in(site, cpu.task);
    if (load_ratio(&cpu) >= SLOW_RATIO * MAX(load_ratio(&input), 1) && has_pairs_for(site, cpu.task, excess_ms)) {
        load_adopt(site, &cpu, true);
        site->finding.cause = CAUSE_JOIN_EXPLOSION;
        site->packed = false;
        site->rows_taken_in = input.hot;
    }
}
