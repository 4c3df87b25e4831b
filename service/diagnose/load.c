#include "service/diagnose/load.h"

/* Empty partitions are no skew by themselves, so a zero median gives way to that of the others. */
static int64_t typical_of(const Distribution *distribution, int64_t tasks)
{
    if (distribution->lower_median > 0)
        return distribution->lower_median;
    return distribution->nonzero <= TOO_FEW_PEERS ? distribution->total / MAX(tasks, 1) : distribution->nonzero_median;
}

int64_t load_typical(const Site *site, const Distribution *of_series)
{
    return site->in_union ? of_series->nonzero_median : typical_of(of_series, site->stage->tasks);
}

Load load_of_metric(const Stage *stage, Metric metric, Unit unit)
{
    const Distribution *distribution = stage->metrics[metric];
    Load load = {unit, distribution, .typical = typical_of(distribution, stage->tasks), .total = distribution->total};
    EACH_NOTABLE (task, stage)
        if (task->state == TASK_SUCCEEDED && (!load.task || task->metrics[metric] > load.hot)) {
            load.task = task;
            load.hot = task->metrics[metric];
        }
    return load;
}

Load load_of_series(const Site *site, const Series *first, const Series *second, Unit unit)
{
    Load load = {unit, &all_zero};
    const Series *both[] = {first, second == first ? NULL : second};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        const Distribution *distribution = !both[i] ? &all_zero : unit == UNIT_ROWS ? both[i]->rows : both[i]->bytes;
        load.typical += load_typical(site, distribution);
        load.total += distribution->total;
        load.distribution = distribution->max > load.distribution->max ? distribution : load.distribution;
    }
    EACH_NOTABLE (task, site->stage) {
        TaskShare one = site_share(site, task, first), other = site_share(site, task, second);
        int64_t sum = unit == UNIT_ROWS ? one.rows + other.rows : one.bytes + other.bytes;
        if (task->state == TASK_SUCCEEDED && (!load.task || sum > load.hot)) {
            load.task = task;
            load.hot = sum;
        }
    }
    return load;
}

/* A cache counts batches as its records, so its own count of rows is added. */
Load load_taken_in(const Site *site, const Task *task)
{
    const Stage *stage = site->stage;
    Load load = {UNIT_ROWS, .hot = task->metrics[METRIC_SHUFFLE_RECORDS] + task->metrics[METRIC_INPUT_RECORDS]};
    load.typical = typical_of(stage->metrics[METRIC_SHUFFLE_RECORDS], stage->tasks) +
                   typical_of(stage->metrics[METRIC_INPUT_RECORDS], stage->tasks);
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->kind == SERIES_ROWS && series->node && series->node->kind == NODE_CACHE) {
            load.hot = quantity_add(load.hot, site_share(site, task, series).rows);
            load.typical = quantity_add(load.typical, load_typical(site, series->rows));
        }
    return load;
}

double load_ratio(const Load *load)
{
    return load->hot ? (double)load->hot / (double)MAX(load->typical, 1) : 1;
}

bool load_stands_out(const Load *load, int64_t floor)
{
    return load->task && load->hot >= floor && load_ratio(load) >= SKEW_RATIO;
}

void load_adopt(Site *site, const Load *load, bool skewed)
{
    Finding *finding = &site->finding;
    site->skewed = skewed;
    finding->task = load->task;
    finding->unit = load->unit;
    finding->distribution = load->distribution;
    finding->hot = load->hot;
    finding->typical = load->typical;
    finding->total = load->total;
    finding->estimated = load->estimated;
    finding->ratio = load_ratio(load);
    if (skewed && load->unit != UNIT_MS)
        finding->peak_ratio = MAX(finding->peak_ratio, finding->ratio);
}

void load_note_peak(Site *site, const Load *load, int64_t floor)
{
    /* A task that hardly stands out is not kept among the notable ones, but the distribution has its size. */
    Load largest = {.hot = MAX(load->hot, load->distribution->max), .typical = load->typical};
    if (load->task && largest.hot >= floor)
        site->finding.peak_ratio = MAX(site->finding.peak_ratio, load_ratio(&largest));
}
