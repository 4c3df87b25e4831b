/* Much data in a handful of tasks. No task stands out among its peers, so the plan must show why they are so few. */
#include "base/units.h"
#include "service/diagnose/load.h"

static bool cluster_waits(const Stage *stage, int64_t busy_tasks, int64_t hot_bytes)
{
    if (busy_tasks == 1)
        return true;
    return stage->peak_cores ? stage->peak_cores >= IDLE_FACTOR * busy_tasks : hot_bytes >= LARGE_TASK_BYTES;
}

/* The tasks that the job asks of a shuffle, or a fair number where it asks for a handful. */
static int64_t tasks_wanted(const Site *site)
{
    const PlanNode *exchange = site_shuffled_input(site)->exchange;
    int64_t asked = exchange && exchange->partitions > HANDFUL
                        ? exchange->partitions
                        : quantity_round(site_setting(site, SETTING_SHUFFLE_PARTITIONS));
    return MAX(asked, SPARSE_FACTOR * HANDFUL);
}

static void blame(Site *site, Load load, Bottleneck bottleneck)
{
    load.typical = load.total / tasks_wanted(site);
    load_adopt(site, &load, true);
    site->bottleneck = bottleneck;
    site->packed = false;
    /* A join's few keys are hot keys, with all the cures that those have. */
    if (bottleneck.kind == BOTTLENECK_KEYS && site->operation == CAUSE_JOIN)
        return;
    site->finding.cause = CAUSE_FEW_TASKS;
}

void few_tasks_check_keys(Site *site)
{
    const Stage *stage = site->stage;
    const Input *input = site_shuffled_input(site);
    const PlanNode *exchange = input->exchange;
    if (!exchange || (exchange->spread != SPREAD_HASH && exchange->spread != SPREAD_RANGE) ||
        exchange->origin == ORIGIN_REBALANCE || site->in_union || stage->tasks < stage->planned_tasks ||
        !site_reads_it_all(site, input) || site_was_split(site) || site->finding.cause != site->operation)
        return;
    int64_t used = packing_used_partitions(site);
    bool has_hot_key = site->skewed && (used > TOO_FEW_PEERS || site->operation == CAUSE_JOIN);
    if (!used || used * SPARSE_FACTOR > exchange->partitions || has_hot_key)
        return;
    Load bytes = load_of_metric(stage, METRIC_SHUFFLE_BYTES, UNIT_BYTES);
    Load rows = load_of_metric(stage, METRIC_SHUFFLE_RECORDS, UNIT_ROWS);
    /* Of packed partitions we know only that the largest has at least their mean. */
    bool are_packed = used > bytes.distribution->nonzero;
    int64_t partition_bytes = are_packed ? bytes.total / used : bytes.hot;
    int64_t partition_rows = are_packed ? rows.total / used : rows.hot;
    if (used > HANDFUL && (partition_bytes < LARGE_TASK_BYTES || !cluster_waits(stage, used, partition_bytes)))
        return;
    Bottleneck bottleneck = {.kind = BOTTLENECK_KEYS, .node = exchange, .tasks = used};
    if (bytes.task && partition_bytes >= SHUFFLE_FLOOR_BYTES)
        blame(site, bytes, bottleneck);
    else if (rows.task && partition_rows >= SHUFFLE_FLOOR_ROWS)
        blame(site, rows, bottleneck);
}

/* A coalesce() that set this stage's tasks. One under a union sets only its branch's. */
static const PlanNode *find_coalesce(const Stage *stage)
{
    const PlanNode *top = stage->fragment;
    for (const PlanNode *node = top ? top + node_ends_stage(top) : NULL; node && node < top + top->size;) {
        if (node->kind == NODE_COALESCE && node->partitions == stage->planned_tasks)
            return node;
        node += node_ends_stage(node) || node->kind == NODE_UNION ? node->size : 1;
    }
    return NULL;
}

/* The operator for which Spark gathered all rows in one task. */
static const PlanNode *find_gatherer(const PlanNode *exchange)
{
    for (const PlanNode *node = exchange->parent; node && !node_ends_stage(node); node = node->parent)
        if (node->kind == NODE_WINDOW || node->kind == NODE_AGGREGATE || node->kind == NODE_GROUP_MAP ||
            node->kind == NODE_LIMIT)
            return node;
    return NULL;
}

static Bottleneck shuffle_bottleneck(const Site *site, int64_t hot_bytes)
{
    const Stage *stage = site->stage;
    const Input *input = site_shuffled_input(site);
    const PlanNode *exchange = input->exchange;
    if (!exchange) {
        /* take() starts with one task of many, and so reads little of what the stage before wrote. */
        double read = stage->metrics[METRIC_SHUFFLE_BYTES]->total, written = stage->parent_written_bytes;
        bool reads_it_all = written ? read >= EXPLAINING_SHARE * written : hot_bytes >= LARGE_TASK_BYTES;
        return (Bottleneck){reads_it_all ? BOTTLENECK_UNSEEN : BOTTLENECK_NONE};
    }
    if (!exchange->partitions || exchange->partitions > HANDFUL || !site_reads_it_all(site, input))
        return (Bottleneck){BOTTLENECK_NONE};
    if (exchange_is_jobs_own(exchange) || exchange->spread == SPREAD_ROUND_ROBIN)
        return (Bottleneck){BOTTLENECK_REPARTITION, exchange};
    if (exchange->spread != SPREAD_SINGLE)
        return (Bottleneck){BOTTLENECK_SETTING, exchange};
    const PlanNode *gatherer = find_gatherer(exchange);
    return gatherer ? (Bottleneck){BOTTLENECK_NO_KEYS, gatherer} : (Bottleneck){BOTTLENECK_UNSEEN};
}

/* A small file makes one task rightly, however many rows it has. Spark would have cut a larger text for each core. */
static Bottleneck scan_bottleneck(const Site *site, int64_t hot_bytes)
{
    const PlanNode *scan = site->scan;
    bool is_uncut_text = scan_is_text(scan) && hot_bytes >= FEW_TASKS_FLOOR_BYTES && site->stage->cores > 1;
    bool is_over_split = (double)hot_bytes >= UNSPLIT_FACTOR * site_setting(site, SETTING_MAX_PARTITION_BYTES);
    bool is_narrow = scan_is_jdbc(scan) || is_uncut_text || (is_over_split && hot_bytes >= FEW_TASKS_FLOOR_BYTES);
    return (Bottleneck){is_narrow ? BOTTLENECK_SOURCE : BOTTLENECK_NONE, scan};
}

/* A stage's only task that never succeeded had all that was written for it. */
static Load sole_unfinished_load(const Site *site, Unit unit)
{
    const Stage *stage = site->stage;
    Load load = {unit, &all_zero, stage->notable, .estimated = true};
    /* The stage was tied to its plan by elimination, which is wrong if another stage ran that part. */
    const Writer *own = stage->fragment ? sites_find_writer(site->diagnosis, stage->fragment) : NULL;
    if (own && own->stage->id != stage->id)
        return (Load){unit, &all_zero};
    for (const Input *input = site->inputs; input < site->inputs + G_N_ELEMENTS(site->inputs); input++)
        if (input->writer && input->exchange) {
            Metric metric = unit == UNIT_BYTES ? METRIC_WRITE_BYTES : METRIC_WRITE_RECORDS;
            load.hot = quantity_add(load.hot, input->writer->stage->metrics[metric]->total);
        }
    const int64_t *reached = load.task->metrics;
    load.hot = MAX(load.hot, unit == UNIT_BYTES ? reached[METRIC_SHUFFLE_BYTES] + reached[METRIC_INPUT_BYTES]
                                                : reached[METRIC_SHUFFLE_RECORDS] + reached[METRIC_INPUT_RECORDS]);
    load.total = load.hot;
    return load;
}

static Load stage_load(const Site *site, Unit unit)
{
    const Stage *stage = site->stage;
    if (stage->planned_tasks == 1 && stage->tasks == 0)
        return sole_unfinished_load(site, unit);
    Metric of_bytes = site->reads_shuffle ? METRIC_SHUFFLE_BYTES : METRIC_INPUT_BYTES;
    Metric of_rows = site->reads_shuffle ? METRIC_SHUFFLE_RECORDS : METRIC_INPUT_RECORDS;
    Load load = load_of_metric(stage, unit == UNIT_BYTES ? of_bytes : of_rows, unit);
    /* A task that stops early, as under a limit, reports its read only through the exchange's own metrics. */
    return load.hot ? load : load_of_series(site, site->inputs[SIDE_LEFT].read, site->inputs[SIDE_RIGHT].read, unit);
}

static int64_t weight_of(const Site *site)
{
    if (site->reads_shuffle)
        return 1 + site->finding.sides[SIDE_LEFT].bytes + site->finding.sides[SIDE_RIGHT].bytes;
    return site->operation == CAUSE_INPUT ? 0 : -1;
}

/* The operator that takes in most: one over a shuffle, else a scan. */
static Site *find_main_site(Site *sites, size_t count)
{
    Site *main_site = sites;
    for (Site *site = sites + 1; site < sites + count; site++)
        main_site = weight_of(site) > weight_of(main_site) ? site : main_site;
    return main_site;
}

static Site *check_intake(Site *site, const PlanNode *coalesce)
{
    Load bytes = stage_load(site, UNIT_BYTES), rows = stage_load(site, UNIT_ROWS);
    bool has_bytes = bytes.task && bytes.hot >= FEW_TASKS_FLOOR_BYTES;
    bool has_rows = rows.task && rows.hot >= FEW_TASKS_FLOOR_ROWS;
    if ((!has_bytes && !has_rows) || !cluster_waits(site->stage, site->stage->planned_tasks, bytes.hot))
        return NULL;
    Bottleneck bottleneck = coalesce              ? (Bottleneck){BOTTLENECK_COALESCE, coalesce}
                            : site->reads_shuffle ? shuffle_bottleneck(site, bytes.hot)
                                                  : scan_bottleneck(site, bytes.hot);
    if (bottleneck.kind == BOTTLENECK_NONE)
        return NULL;
    bottleneck.tasks = site->stage->planned_tasks;
    blame(site, has_bytes ? bytes : rows, bottleneck);
    return site;
}

/* Spark sizes tasks by what they read, so a small input stays in few of them however it multiplies. */
static Site *check_output(Site *sites, size_t count, const PlanNode *coalesce)
{
    for (Site *site = sites + count; site-- > sites;) { /* the lowest operator first */
        Load made = load_of_series(site, site_series(site, SERIES_ROWS, site->node), NULL, UNIT_ROWS);
        if (!made.task || !multiply_is_large(site, made.task) ||
            !cluster_waits(site->stage, site->stage->planned_tasks, 0))
            continue;
        site->rows_taken_in = load_taken_in(site, made.task).hot;
        blame(site, made,
              (Bottleneck){.kind = coalesce ? BOTTLENECK_COALESCE : BOTTLENECK_SMALL_INPUT,
                           .node = coalesce ? coalesce : site->node,
                           .tasks = site->stage->planned_tasks});
        return site;
    }
    return NULL;
}

Site *few_tasks_check_stage(Site *sites, size_t count)
{
    const Stage *stage = sites->stage;
    /* A retry runs only what was lost, and a broadcast is gathered in one place anyway. */
    if (stage->planned_tasks > HANDFUL || stage->attempt > 0 || !stage->notable_count ||
        (stage->fragment && stage->fragment->kind == NODE_BROADCAST))
        return NULL;
    const PlanNode *coalesce = find_coalesce(stage);
    Site *site = check_intake(find_main_site(sites, count), coalesce);
    return site ? site : check_output(sites, count, coalesce);
}

int64_t few_tasks_even_ms(const Site *site)
{
    int64_t busy = MIN(site->bottleneck.tasks, site->stage->planned_tasks), wanted = tasks_wanted(site);
    int64_t cores = site->stage->peak_cores ? MAX(site->stage->peak_cores, IDLE_FACTOR * busy) : wanted;
    return quantity_round((double)site->finding.task_ms * MIN((double)busy / (double)MIN(cores, wanted), 1));
}

static const char *explain_no_keys(const PlanNode *gatherer)
{
    if (gatherer->kind == NODE_WINDOW)
        return "The window has no partitionBy, so Spark moves all rows to one task.";
    if (gatherer->kind == NODE_LIMIT)
        return "A limit() moves all the rows that it may keep to one task, where the steps after it run too.";
    return "The aggregate has no keys and its values do not combine, so Spark moves them all to one task.";
}

const char *few_tasks_explain(const Site *site)
{
    const Bottleneck *bottleneck = &site->bottleneck;
    const PlanNode *node = bottleneck->node;
    switch (bottleneck->kind) {
    case BOTTLENECK_KEYS:
        return say(site, "The key has so few values that its rows lie in %s of %s partitions.",
                   count_text(bottleneck->tasks), count_text(node->partitions));
    case BOTTLENECK_NO_KEYS:
        return explain_no_keys(node);
    case BOTTLENECK_COALESCE:
        return say(site, "A coalesce(%s) makes no shuffle, so it pulls all the steps before it in the stage along.",
                   count_text(node->partitions));
    case BOTTLENECK_REPARTITION:
        return say(site, "The job's own repartition(%s) allows no more.", count_text(MAX(node->partitions, 1)));
    case BOTTLENECK_SETTING:
        return say(site, "Its shuffle allows no more: spark.sql.shuffle.partitions is %s.",
                   count_text(node->partitions));
    case BOTTLENECK_SOURCE:
        return scan_is_jdbc(node) ? "A JDBC source is read by one task unless it is given ranges."
                                  : "Spark could not cut its input into more splits.";
    case BOTTLENECK_SMALL_INPUT:
        return say(site, "Spark sized the stage by its small input, which the %s then multiplies.",
                   node_is_join(node) ? "join" : "explode");
    default:
        return "The log does not show what keeps their number so low.";
    }
}
