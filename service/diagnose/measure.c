/* Decides whether an operator's data is skewed. Data alone decides; time only says what that cost. */
#include "service/diagnose/load.h"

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
 * partition with all the rest. A task that is larger than any pack is one partition. */
static void allow_for_coalescing(const Site *site, Load *load, const Load *bytes)
{
    const Input *input = site_shuffled_input(site);
    if (!input_is_packed(input) || !bytes->task || (!site->in_union && !site_reads_it_all(site, input)))
        return;
    bool one_partition = bytes->hot > packing_largest_pack(site);
    int64_t tasks = site->in_union ? input->reader->read->tasks : site->stage->planned_tasks;
    if (tasks == 1 && one_partition && input->exchange->partitions)
        load->typical = load->total / input->exchange->partitions;
    else if (tasks == 2 && !one_partition && (site->in_union || bytes->task->index == 0))
        load->typical = load->hot;
}

static bool has_own_reads(const Site *site)
{
    return (site->inputs[0].read || site->inputs[1].read) && (site->in_union || !site_reads_alone(site));
}

static void look_inside_packs(Site *site, Load load)
{
    if (!(load.task = packing_find_hot(site, &load.hot, &load.typical)))
        return;
    const int64_t *metrics = load.task->metrics;
    double rows = (double)metrics[METRIC_SHUFFLE_RECORDS] * (double)load.hot / (double)metrics[METRIC_SHUFFLE_BYTES];
    site->packed = load.hot >= SHUFFLE_FLOOR_BYTES || rows >= (double)SHUFFLE_FLOOR_ROWS;
    if (site->packed)
        load_adopt(site, &load, true);
}

static void measure_shuffle(Site *site, int64_t estimated_sides[2])
{
    const Stage *stage = site->stage;
    Load bytes = load_of_metric(stage, METRIC_SHUFFLE_BYTES, UNIT_BYTES);
    Load rows = load_of_metric(stage, METRIC_SHUFFLE_RECORDS, UNIT_ROWS);
    Load whole_bytes = bytes, whole_rows = rows;
    if (has_own_reads(site)) {
        bytes = load_of_series(site, site->inputs[0].read, site->inputs[1].read, UNIT_BYTES);
        rows = load_of_series(site, site->inputs[0].read, site->inputs[1].read, UNIT_ROWS);
        /* A task that also reads large, even inputs for another operator is no straggler. */
        if (!site->in_union) {
            bytes.typical = MAX(bytes.typical, whole_bytes.typical);
            rows.typical = MAX(rows.typical, whole_rows.typical);
        }
    } else if (site->in_union) {
        load_adopt(site, &bytes, false);
        return;
    }
    allow_for_coalescing(site, &rows, &bytes);
    allow_for_coalescing(site, &bytes, &bytes);
    load_note_peak(site, &bytes, SHUFFLE_FLOOR_BYTES);
    load_note_peak(site, &rows, SHUFFLE_FLOOR_ROWS);
    Load unfinished = unfinished_load(site, bytes, estimated_sides);
    if (load_stands_out(&unfinished, SHUFFLE_FLOOR_BYTES) && unfinished.hot > bytes.hot)
        load_adopt(site, &unfinished, true);
    else if (!load_stands_out(&bytes, SHUFFLE_FLOOR_BYTES) && load_stands_out(&rows, SHUFFLE_FLOOR_ROWS))
        load_adopt(site, &rows, true);
    else
        load_adopt(site, &bytes, load_stands_out(&bytes, SHUFFLE_FLOOR_BYTES));
    if (!site->skewed && !site_was_split(site))
        look_inside_packs(site, bytes);
}

/* Files come in all sizes, so a scan is skewed only by an outlier, not by a mix of small splits and full ones. */
static bool is_outlier(Site *site, Load load, int64_t floor)
{
    enum { TASKS_IN_TOP_QUARTER = 4 }; /* up to here, the 75th percentile is the largest task itself */
    if (site->stage->tasks > TASKS_IN_TOP_QUARTER)
        load.typical = MAX(load.typical, load.distribution->p75);
    load_note_peak(site, &load, floor);
    return load_stands_out(&load, floor);
}

/* A failed task reports how far it had read. */
static Load scan_load(const Stage *stage, Metric metric, Unit unit)
{
    Load load = load_of_metric(stage, metric, unit);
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
        if (is_ours && (double)bytes.hot >= UNSPLIT_FACTOR * split_bytes && is_outlier(site, bytes, SCAN_FLOOR_BYTES)) {
            load_adopt(site, &bytes, true);
            return;
        }
        rows = load_of_series(site, output, NULL, UNIT_ROWS);
        load_adopt(site, &rows, is_outlier(site, rows, SCAN_FLOOR_ROWS));
        return;
    }
    bool rows_even = rows.total > 0 && load_ratio(&rows) < SCAN_ROWS_RATIO && (double)bytes.hot < split_bytes;
    if (!rows_even && is_outlier(site, bytes, SCAN_FLOOR_BYTES))
        load_adopt(site, &bytes, true);
    else
        load_adopt(site, &rows, is_outlier(site, rows, SCAN_FLOOR_ROWS));
}

/* A bucketed or cached side brings its skew to the join without a shuffle. */
static void measure_unshuffled(Site *site, Side side)
{
    const PlanNode *origin = site->inputs[side].origin;
    if (site->skewed || !origin || (origin->kind != NODE_SCAN && origin->kind != NODE_CACHE))
        return;
    Load rows = load_of_series(site, site_series(site, SERIES_ROWS, origin), NULL, UNIT_ROWS);
    if (rows.task && !site->in_union)
        rows.typical = MAX(rows.typical, load_taken_in(site, rows.task).typical);
    if (load_stands_out(&rows, SHUFFLE_FLOOR_ROWS)) {
        load_adopt(site, &rows, true);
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
        out->typical_bytes = load_typical(site, input->read->bytes) / sides;
        out->typical_rows = load_typical(site, input->read->rows) / sides;
    }
    if (site->packed) {
        int64_t partitions = MAX(packing_used_partitions(site) - 1, 1);
        bool is_hot = (double)share.bytes > EXPLAINING_SHARE * (double)site->finding.hot;
        out->typical_bytes = (out->bytes - (is_hot ? MIN(site->finding.hot, share.bytes) : 0)) / partitions;
        out->typical_rows =
            out->bytes ? quantity_round((double)out->rows * (double)out->typical_bytes / (double)out->bytes) : 0;
    }
    /* Reads count a split partition's other side many times, and an unfinished task not at all. */
    if (input->writer && input->writer->stage->status == STAGE_SUCCEEDED && input->writer->stage->attempt == 0) {
        out->bytes = input->writer->written->total;
        out->rows = input->writer->stage->metrics[METRIC_WRITE_RECORDS]->total;
        out->tasks = input->writer->written->nonzero;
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
            if (site->skewed && sides[side].bytes &&
                (double)sides[side].bytes < INNOCENT_SIDE_SHARE * (double)finding->hot_bytes)
                return side_other(side);
        return SIDE_NONE;
    }
    if (site->packed) /* a task of many partitions has more of both sides than one partition */
        return ratio[SIDE_RIGHT] > ratio[SIDE_LEFT];
    Side larger = excess[SIDE_RIGHT] > excess[SIDE_LEFT], smaller = side_other(larger);
    return ratio[smaller] >= SKEW_RATIO && excess[smaller] >= SECOND_SIDE_SHARE * excess[larger] && site->skewed
               ? SIDE_BOTH
               : larger;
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
    if (site->bottleneck.kind != BOTTLENECK_NONE) {
        finding->typical_task_ms = few_tasks_even_ms(site);
        finding->lost_ms = finding->task_ms - finding->typical_task_ms;
        return;
    }
    int64_t tasks = (site->in_union ? finding->distribution->nonzero : stage->tasks) + finding->estimated;
    double even_share = (double)finding->total / (double)MAX(tasks, 1);
    if (tasks == 1 && !site->in_union) { /* coalesced into one, so there is no typical task to go by */
        even_share = finding->typical;
        finding->typical_task_ms = quantity_round((double)finding->task_ms / finding->ratio);
    }
    finding->lost_ms = site->skewed ? finding->task_ms - measure_time_for(site, even_share) : 0;
}

static void measure_operator(Site *site, int64_t estimated_sides[2])
{
    if (site->reads_shuffle)
        measure_shuffle(site, estimated_sides);
    else if (site->operation == CAUSE_INPUT)
        measure_scan(site);
    if (site->operation == CAUSE_JOIN || site->operation == CAUSE_EXPLODE)
        multiply_measure_rows(site);
    if (site->operation == CAUSE_JOIN && site->reads_shuffle) {
        measure_unshuffled(site, SIDE_LEFT);
        measure_unshuffled(site, SIDE_RIGHT);
    }
    if (site->operation == CAUSE_JOIN)
        multiply_measure_pairs(site);
    if (site->reads_shuffle)
        few_tasks_check_keys(site);
}

static Side find_side(const Site *site)
{
    bool left_is_split = input_is_split(&site->inputs[SIDE_LEFT]),
         right_is_split = input_is_split(&site->inputs[SIDE_RIGHT]);
    /* What AQE split is the hot side, even though it now looks even. */
    if (!site->skewed && (left_is_split || right_is_split))
        return !right_is_split ? SIDE_LEFT : left_is_split ? SIDE_BOTH : SIDE_RIGHT;
    if (site->finding.cause == CAUSE_FEW_TASKS)
        return SIDE_NONE;
    return site->finding.side == SIDE_NONE ? find_hot_side(site) : site->finding.side;
}

/* What follows from the choice of a hot task. */
static void complete(Site *site, const int64_t estimated_sides[2])
{
    Finding *finding = &site->finding;
    const Stage *stage = site->stage;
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
    if (site->operation == CAUSE_JOIN)
        finding->side = find_side(site);
    partition_locate(site);
    collisions_check(site);
    measure_cost(site);
}

void measure_sites(Site *sites, size_t count)
{
    bool skewed = false;
    for (Site *site = sites; site < sites + count; site++) {
        int64_t estimated_sides[2] = {0};
        measure_operator(site, estimated_sides);
        complete(site, estimated_sides);
        skewed |= site->skewed;
    }
    Site *narrow = skewed ? NULL : few_tasks_check_stage(sites, count);
    if (narrow)
        complete(narrow, (int64_t[2]){0});
}
