/* Decides whether an operator's data is skewed. Data alone decides; time only says what that cost. */
#include "service/diagnose/site.h"

enum {
    SPLIT_SKEW_RATIO = 4, /* AQE cuts at mappers' borders, so its best pieces are less even than a hash's */
    EXPLOSION_FACTOR = 4, /* output rows for each input row */
};

/* Less than this is never skew, whatever the ratio. */
typedef struct {
    int64_t bytes, rows;
} Floor;

static const Floor shuffle_floor = {4 * MIB, 100000}, scan_floor = {16 * MIB, 1000000};
static const int64_t output_floor_rows = 1000000, few_keys_floor_bytes = 256 * MIB;

/* The hot task against the others, in one measure. */
typedef struct {
    Unit unit;
    const Distribution *distribution;
    const Task *task;
    int64_t hot, typical, total;
    bool estimated;
} Load;

static double ratio_of(const Load *load)
{
    return load->hot ? (double)load->hot / (double)MAX(load->typical, 1) : 1;
}

static bool stands_out(const Load *load, int64_t floor, double ratio)
{
    return load->task && load->hot >= floor && ratio_of(load) >= ratio;
}

/* Empty partitions are no skew by themselves, so a zero median gives way to that of the others. Only when one or two
 * hold everything is the even share the yardstick. */
static int64_t typical_of(const Distribution *distribution, int64_t tasks)
{
    if (distribution->lower_median > 0)
        return distribution->lower_median;
    bool few = distribution->nonzero <= 2 ||
               (distribution->nonzero * 10 <= tasks && distribution->max >= few_keys_floor_bytes);
    return few ? distribution->total / MAX(tasks, 1) : distribution->nonzero_median;
}

static Load metric_load(const Stage *stage, Metric metric, Unit unit)
{
    const Distribution *distribution = stage->metrics[metric];
    Load load = {unit, distribution, NULL, 0, typical_of(distribution, stage->tasks), distribution->total};
    EACH_NOTABLE (task, stage)
        if (task->state == TASK_SUCCEEDED && (!load.task || task->metrics[metric] > load.hot)) {
            load.task = task;
            load.hot = task->metrics[metric];
        }
    return load;
}

static int64_t series_typical(const Site *site, const Distribution *distribution)
{
    return site->in_union ? distribution->nonzero_median : typical_of(distribution, site->stage->tasks);
}

/* The sum of up to two series, in bytes or in rows. */
static Load series_load(const Site *site, const Series *first, const Series *second, bool in_rows)
{
    Load load = {in_rows ? UNIT_ROWS : UNIT_BYTES, &all_zero};
    const Series *both[] = {first, second == first ? NULL : second};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        const Distribution *distribution = !both[i] ? &all_zero : in_rows ? both[i]->rows : both[i]->bytes;
        load.typical += series_typical(site, distribution);
        load.total += distribution->total;
        load.distribution = distribution->max > load.distribution->max ? distribution : load.distribution;
    }
    EACH_NOTABLE (task, site->stage) {
        TaskShare one = site_share(site, task, first), other = site_share(site, task, second);
        int64_t sum = in_rows ? one.rows + other.rows : one.bytes + other.bytes;
        if (task->state == TASK_SUCCEEDED && (!load.task || sum > load.hot)) {
            load.task = task;
            load.hot = sum;
        }
    }
    return load;
}

static Load unfinished_load(const Site *site, Load load, int64_t side_bytes[2])
{
    load.task = unfinished_find_heaviest(site, &load.hot, side_bytes);
    load.total = quantity_add(load.total, load.hot);
    load.estimated = true;
    /* With few tasks done, AQE's estimates say better what is typical. */
    const PlanNode *reader = site->inputs[side_bytes[SIDE_RIGHT] > side_bytes[SIDE_LEFT]].reader;
    load.typical = MAX(load.typical, reader ? reader->read->believed_bytes.lower_median : 0);
    return load.typical || site->stage->tasks ? load : (Load){load.unit, load.distribution};
}

/* Coalescing fills one task after another, so it leaves a small last one on even data, and it can pack a hot
 * partition with all the rest. A task far above the advisory size is one partition. */
static void allow_for_coalescing(const Site *site, Load *bytes, Load *rows)
{
    const Input *input = &site->inputs[site->inputs[0].exchange == NULL];
    if (!input->reader || !(input->reader->flags & NODE_COALESCED) || !bytes->task)
        return;
    bool one_partition = (double)bytes->hot > 1.25 * site_setting(site, SETTING_ADVISORY_SIZE) + 2 * MIB;
    int64_t tasks = site->in_union ? input->reader->read->tasks : site->stage->planned_tasks;
    for (Load *load = bytes; load; load = load == bytes ? rows : NULL)
        if (tasks == 1 && one_partition && input->exchange->partitions)
            load->typical = load->total / input->exchange->partitions;
        else if (tasks == 2 && !one_partition && (site->in_union || bytes->task->index == 0))
            load->typical = load->hot;
}

static void adopt(Site *site, const Load *load, bool skewed)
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
    finding->ratio = ratio_of(load);
}

static void note_peak(Site *site, const Load *load, int64_t floor)
{
    if (load->task && load->hot >= floor)
        site->finding.peak_ratio = MAX(site->finding.peak_ratio, ratio_of(load));
}

static bool has_own_reads(const Site *site)
{
    const Stage *stage = site->stage;
    size_t reads = 0, own = (site->inputs[0].read != NULL) + (site->inputs[1].read && !site->self_join);
    for (uint32_t i = 0; i < stage->series_count && reads <= own; i++)
        reads += stage->series[i].kind == SERIES_READ;
    return own > 0 && (reads > own || site->in_union);
}

static void look_inside_packs(Site *site, Load load)
{
    if (!(load.task = packing_find_hot(site, &load.hot, &load.typical)))
        return;
    const int64_t *metrics = load.task->metrics;
    double rows = (double)metrics[METRIC_SHUFFLE_RECORDS] * (double)load.hot / (double)metrics[METRIC_SHUFFLE_BYTES];
    site->packed = load.hot >= shuffle_floor.bytes || rows >= (double)shuffle_floor.rows;
    if (site->packed)
        adopt(site, &load, true);
}

static void measure_shuffle(Site *site, int64_t estimated_sides[2])
{
    const Stage *stage = site->stage;
    Load bytes = metric_load(stage, METRIC_SHUFFLE_BYTES, UNIT_BYTES);
    Load rows = metric_load(stage, METRIC_SHUFFLE_RECORDS, UNIT_ROWS);
    Load whole_bytes = bytes, whole_rows = rows;
    if (has_own_reads(site)) {
        bytes = series_load(site, site->inputs[0].read, site->inputs[1].read, false);
        rows = series_load(site, site->inputs[0].read, site->inputs[1].read, true);
        /* A task that also reads large, even inputs for another operator is no straggler. */
        if (!site->in_union) {
            bytes.typical = MAX(bytes.typical, whole_bytes.typical);
            rows.typical = MAX(rows.typical, whole_rows.typical);
        }
    } else if (site->in_union) {
        adopt(site, &bytes, false);
        return;
    }
    allow_for_coalescing(site, &bytes, &rows);
    note_peak(site, &bytes, shuffle_floor.bytes);
    note_peak(site, &rows, shuffle_floor.rows);
    bool split = input_is_split(&site->inputs[0]) || input_is_split(&site->inputs[1]);
    double ratio = split ? SPLIT_SKEW_RATIO : SKEW_RATIO;
    Load unfinished = unfinished_load(site, bytes, estimated_sides);
    if (stands_out(&unfinished, shuffle_floor.bytes, ratio) && unfinished.hot > bytes.hot)
        adopt(site, &unfinished, true);
    else if (!stands_out(&bytes, shuffle_floor.bytes, ratio) && stands_out(&rows, shuffle_floor.rows, ratio))
        adopt(site, &rows, true);
    else
        adopt(site, &bytes, stands_out(&bytes, shuffle_floor.bytes, ratio));
    if (!site->skewed && !split)
        look_inside_packs(site, bytes);
}

/* Files come in all sizes, so a scan is skewed only by an outlier, not by a mix of small splits and full ones. */
static bool is_outlier(const Site *site, const Load *load, int64_t floor)
{
    const Distribution *distribution = load->distribution;
    bool mixed = site->stage->tasks > 4 && distribution->p75 > load->hot / SKEW_RATIO;
    return stands_out(load, floor, SKEW_RATIO) && !mixed;
}

/* A failed task reports how far it had read. */
static Load scan_load(const Stage *stage, Metric metric, Unit unit)
{
    Load load = metric_load(stage, metric, unit);
    EACH_NOTABLE (task, stage)
        if (task->state != TASK_SUCCEEDED && task->metrics[metric] > load.hot && load.typical > 0) {
            load.task = task;
            load.hot = task->metrics[metric];
            load.estimated = true;
        }
    load.total = quantity_add(load.total, load.estimated ? load.hot : 0);
    return load;
}

static void measure_scan(Site *site)
{
    const Stage *stage = site->stage;
    const Series *output = site_series(site, SERIES_ROWS, site->scan);
    Load bytes = scan_load(stage, METRIC_INPUT_BYTES, UNIT_BYTES),
         rows = scan_load(stage, METRIC_INPUT_RECORDS, UNIT_ROWS);
    double split_bytes = site_setting(site, SETTING_MAX_PARTITION_BYTES);
    if (site->in_union) {
        /* Branches may differ in size, but no task of any should read more than a split. */
        bool is_ours = site_share(site, bytes.task, output).rows > 0;
        if (is_ours && (double)bytes.hot > 2 * split_bytes && is_outlier(site, &bytes, scan_floor.bytes)) {
            adopt(site, &bytes, true);
            return;
        }
        rows = series_load(site, output, NULL, true);
        adopt(site, &rows, is_outlier(site, &rows, scan_floor.rows));
        return;
    }
    /* Bytes come from Hadoop's counters, which miss what Parquet reads on other threads; rows must agree. */
    bool rows_even = rows.total > 0 && ratio_of(&rows) < 1.5 && (double)bytes.hot < split_bytes;
    if (is_outlier(site, &bytes, scan_floor.bytes) && !rows_even)
        adopt(site, &bytes, true);
    else
        adopt(site, &rows, is_outlier(site, &rows, scan_floor.rows));
}

/* The rows that a task took in. A cache counts batches as its records, so its own count of rows is added. */
static Load rows_taken_in(const Site *site, const Task *task)
{
    const Stage *stage = site->stage;
    Load load = {UNIT_ROWS, .hot = task->metrics[METRIC_SHUFFLE_RECORDS] + task->metrics[METRIC_INPUT_RECORDS]};
    load.typical = typical_of(stage->metrics[METRIC_SHUFFLE_RECORDS], stage->tasks) +
                   typical_of(stage->metrics[METRIC_INPUT_RECORDS], stage->tasks);
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->kind == SERIES_ROWS && series->node && series->node->kind == NODE_CACHE) {
            load.hot = quantity_add(load.hot, site_share(site, task, series).rows);
            load.typical = quantity_add(load.typical, series_typical(site, series->rows));
        }
    return load;
}

/* A join whose output is far more skewed than its input. */
static void measure_output(Site *site)
{
    Load output = series_load(site, site_series(site, SERIES_ROWS, site->node), NULL, true);
    if (!site->reads_shuffle)
        adopt(site, &output, false);
    if (!stands_out(&output, output_floor_rows, SKEW_RATIO) || site->finding.estimated)
        return;
    Load input = rows_taken_in(site, output.task);
    if (input.hot && output.hot / EXPLOSION_FACTOR >= input.hot && ratio_of(&output) >= 2 * ratio_of(&input)) {
        adopt(site, &output, true);
        site->finding.cause = CAUSE_JOIN_EXPLOSION;
        site->rows_taken_in = input.hot;
    }
}

/* A bucketed or cached side brings its skew to the join without a shuffle. */
static void measure_unshuffled(Site *site, Side side)
{
    const PlanNode *origin = site->inputs[side].origin;
    if (site->skewed || !origin || (origin->kind != NODE_SCAN && origin->kind != NODE_CACHE))
        return;
    Load rows = series_load(site, site_series(site, SERIES_ROWS, origin), NULL, true);
    if (rows.task && !site->in_union)
        rows.typical = MAX(rows.typical, rows_taken_in(site, rows.task).typical);
    if (stands_out(&rows, shuffle_floor.rows, SKEW_RATIO)) {
        adopt(site, &rows, true);
        site->finding.side = side;
    }
}

static void measure_side(Site *site, Side side, int64_t estimated_bytes)
{
    const Input *input = &site->inputs[side];
    FindingSide *out = &site->finding.sides[side];
    TaskShare share = site_share(site, site->finding.task, input->read);
    int64_t sides = site->self_join ? 2 : 1;
    out->exchange = input->exchange;
    if (input->read) {
        out->bytes = input->read->bytes->total / sides;
        out->rows = input->read->rows->total / sides;
        out->typical_bytes = series_typical(site, input->read->bytes) / sides;
        out->typical_rows = series_typical(site, input->read->rows) / sides;
    }
    if (site->packed) {
        int64_t partitions = MAX(site->inputs[0].exchange->partitions - 1, 1);
        bool is_hot = (double)share.bytes > (double)site->finding.hot / 2;
        out->typical_bytes = (out->bytes - (is_hot ? MIN(site->finding.hot, share.bytes) : 0)) / partitions;
        out->typical_rows =
            out->bytes ? quantity_round((double)out->rows * (double)out->typical_bytes / (double)out->bytes) : 0;
    }
    /* Reads count a split partition's other side many times, and an unfinished task not at all. */
    if (input->writer && input->writer->stage->status == STAGE_SUCCEEDED && input->writer->stage->attempt == 0) {
        out->bytes = input->writer->written->total;
        out->rows = input->writer->stage->metrics[METRIC_WRITE_RECORDS]->total;
        out->data_size = input->may_grow ? 0 : input->writer->data_size;
    }
    out->hot_bytes = site->finding.estimated ? estimated_bytes : share.bytes;
    out->hot_rows = site->finding.estimated && out->bytes
                        ? quantity_round((double)estimated_bytes / (double)out->bytes * (double)out->rows)
                        : share.rows;
    out->rows_before = share.rows_before;
}

static Side find_hot_side(const Site *site)
{
    const Finding *finding = &site->finding;
    const FindingSide *sides = finding->sides;
    bool in_rows = finding->unit == UNIT_ROWS;
    double excess[2], ratio[2];
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        double hot = in_rows ? sides[side].hot_rows : sides[side].hot_bytes;
        double typical = in_rows ? sides[side].typical_rows : sides[side].typical_bytes;
        excess[side] = MAX(hot - typical, 0);
        ratio[side] = hot / MAX(typical, 1);
    }
    if (finding->cause == CAUSE_JOIN_EXPLOSION)
        return site->reads_shuffle ? SIDE_BOTH : SIDE_NONE;
    if (!sides[SIDE_LEFT].hot_bytes && !sides[SIDE_RIGHT].hot_bytes) {
        /* Without metrics for each side, one that is too small to fill the hot task is not the hot one. */
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (site->skewed && sides[side].bytes && sides[side].bytes < finding->hot_bytes / 3)
                return side_other(side);
        return SIDE_NONE;
    }
    if (site->packed) /* a task of many partitions has more of both sides than one partition */
        return ratio[SIDE_RIGHT] > ratio[SIDE_LEFT];
    Side larger = excess[SIDE_RIGHT] > excess[SIDE_LEFT], smaller = side_other(larger);
    return ratio[smaller] >= SKEW_RATIO && excess[smaller] >= excess[larger] / 4 && site->skewed ? SIDE_BOTH : larger;
}

/* Time is taken to grow in a straight line from a typical task to the hot one. */
int64_t measure_time_for(const Site *site, double load)
{
    const Finding *finding = &site->finding;
    double median = finding->distribution->lower_median, base = site->packed ? median : MIN(median, finding->typical);
    if (finding->task_ms <= finding->typical_task_ms || MAX(load, base) >= (double)finding->hot)
        return finding->task_ms;
    double fraction = MAX(load - base, 0) / ((double)finding->hot - base);
    return finding->typical_task_ms + quantity_round(fraction * (double)(finding->task_ms - finding->typical_task_ms));
}

void measure_cost(Site *site)
{
    Finding *finding = &site->finding;
    const Stage *stage = site->stage;
    const Distribution *durations = stage->metrics[METRIC_DURATION];
    finding->task_ms = finding->task ? finding->task->metrics[METRIC_DURATION] : durations->max;
    finding->typical_task_ms = durations->lower_median;
    int64_t tasks = (site->in_union ? finding->distribution->nonzero : stage->tasks) + finding->estimated;
    double even_share = (double)finding->total / (double)MAX(tasks, 1);
    if (tasks == 1 && !site->in_union) { /* coalesced into one, so there is no typical task to go by */
        even_share = finding->typical;
        finding->typical_task_ms = quantity_round((double)finding->task_ms / finding->ratio);
    }
    finding->lost_ms = site->skewed ? finding->task_ms - measure_time_for(site, even_share) : 0;
}

void measure_site(Site *site)
{
    Finding *finding = &site->finding;
    const Stage *stage = site->stage;
    int64_t estimated_sides[2] = {0};
    bool is_join = finding->cause == CAUSE_JOIN;
    if (site->reads_shuffle)
        measure_shuffle(site, estimated_sides);
    else if (!is_join)
        measure_scan(site);
    if (is_join)
        measure_output(site);
    for (Side side = SIDE_LEFT; is_join && site->reads_shuffle && side <= SIDE_RIGHT; side++)
        measure_unshuffled(site, side);
    bool sized_by_estimate = finding->estimated && finding->unit == UNIT_BYTES;
    if (finding->task) {
        const int64_t *metrics = finding->task->metrics;
        finding->hot_bytes =
            sized_by_estimate ? finding->hot : metrics[METRIC_SHUFFLE_BYTES] + metrics[METRIC_INPUT_BYTES];
    }
    finding->total_bytes =
        sized_by_estimate ? finding->total
                          : stage->metrics[METRIC_SHUFFLE_BYTES]->total + stage->metrics[METRIC_INPUT_BYTES]->total;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        measure_side(site, side, estimated_sides[side]);
    if (is_join && finding->side == SIDE_NONE)
        finding->side = find_hot_side(site);
    /* What AQE split is the hot side, even though it now looks even. */
    for (Side side = SIDE_LEFT; is_join && !site->skewed && side <= SIDE_RIGHT; side++)
        if (input_is_split(&site->inputs[side]))
            finding->side = side == SIDE_RIGHT && input_is_split(&site->inputs[SIDE_LEFT]) ? SIDE_BOTH : side;
    if (site->skewed)
        finding->peak_ratio = MAX(finding->peak_ratio, finding->ratio);
    partition_locate(site);
    measure_cost(site);
}
