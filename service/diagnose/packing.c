/* In a small run AQE packs the partitions into about one task for each core, so a partition with half the data makes
 * a task no larger than the others. It shows once we know how many partitions that task holds. */
#include "service/diagnose/site.h"

bool input_is_packed(const Input *input)
{
    return input->reader && input->reader->flags & NODE_COALESCED;
}

/* AQE aims at a task for each core that the application had as it planned the stage; 1 if the log cannot tell. */
static double least_tasks_wanted(const Site *site)
{
    const Stage *stage = site->stage;
    const Writer *writer = site_shuffled_input(site)->writer;
    /* Vendors, who mark their versions as in "3.3.0-amzn-1", have defaults of their own. */
    const Run *run = site->diagnosis->run;
    bool is_vendors = run->databricks || !run->spark_version || strchr(run->spark_version, '-');
    if (is_vendors || site->in_union || !site_reads_alone(site) || !writer)
        return 1;
    if (settings_stated(stage->settings, SETTING_MIN_PARTITIONS))
        return site_setting(site, SETTING_MIN_PARTITIONS);
    if (!site_setting(site, SETTING_PARALLELISM_FIRST))
        return 1;
    if (settings_stated(stage->settings, SETTING_DEFAULT_PARALLELISM))
        return site_setting(site, SETTING_DEFAULT_PARALLELISM);
    return (double)MIN(stage->cores, writer->stage->cores);
}

int64_t packing_largest_pack(const Site *site)
{
    double total = site->stage->metrics[METRIC_SHUFFLE_BYTES]->total, wanted = least_tasks_wanted(site);
    double smallest = site_setting(site, SETTING_MIN_PARTITION_SIZE), target = site_advisory_bytes(site);
    if (wanted > 1 && site->stage->tasks == site->stage->planned_tasks &&
        site_reads_it_all(site, site_shuffled_input(site)))
        target = MIN(target, total / wanted);
    /* AQE may add a neighbour under the smallest size at each end of a full task. */
    return quantity_round(TARGET_OVERSHOOT * target + 2 * smallest);
}

int64_t packing_used_partitions(const Site *site)
{
    const Input *input = site_shuffled_input(site);
    const Distribution *bytes = site->stage->metrics[METRIC_SHUFFLE_BYTES];
    if (!input->reader || (bytes->min > packing_largest_pack(site) && site_reads_alone(site)))
        return bytes->nonzero;
    int64_t used = 0;
    for (const Input *side = site->inputs; side < site->inputs + G_N_ELEMENTS(site->inputs); side++) {
        if (!side->reader)
            continue;
        int64_t made = side->exchange->made_partitions ? side->exchange->made_partitions : side->exchange->partitions;
        int64_t empty = MAX(side->reader->read->empty_partitions - 1, 0);
        used = MAX(used, made - empty);
    }
    return MAX(used, bytes->nonzero);
}

/* The task's share of the partitions, by whatever is spread evenly over them; 0 for one alone, 1 if nothing tells. */
static double share_of_partitions(const Site *site, const Task *task, int64_t partitions)
{
    const Stage *stage = site->stage;
    const Distribution *bytes = stage->metrics[METRIC_SHUFFLE_BYTES], *blocks = stage->metrics[METRIC_SHUFFLE_BLOCKS];
    int64_t load = task->metrics[METRIC_SHUFFLE_BYTES];
    /* AQE fills each task to one size, so among three or more a pack cannot hold most of the data. */
    double half = (double)bytes->total / 2 + 2 * site_setting(site, SETTING_MIN_PARTITION_SIZE);
    if (load > packing_largest_pack(site) || (stage->tasks >= 3 && (double)load > half))
        return 0;
    double share = 1;
    int64_t mappers = 0;
    bool has_two_sides = site->inputs[SIDE_LEFT].read && site->inputs[SIDE_RIGHT].read && !site->self_join;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const Input *input = &site->inputs[side];
        if (input->exchange)
            mappers += input->writer ? input->writer->stage->planned_tasks : QUANTITY_MAX;
        int64_t rows = input->read ? input->read->rows->total : 0;
        if (has_two_sides && rows >= PACKED_ROWS_EACH * MAX(partitions, DEFAULT_SHUFFLE_PARTITIONS))
            share = MIN(share, (double)site_share(site, task, input->read).rows / (double)rows);
    }
    /* Spark often fetches a mapper's neighbouring blocks as one, and then their number says nothing. */
    if (blocks->max > mappers)
        share = MIN(share, (double)task->metrics[METRIC_SHUFFLE_BLOCKS] / (double)blocks->total);
    return share;
}

/* A task's largest partition, if all the others in the stage are alike. */
typedef struct {
    bool is_known;
    double hot, cold;
} Pack;

static Pack look_inside(const Site *site, const Task *task, int64_t partitions)
{
    double total = site->stage->metrics[METRIC_SHUFFLE_BYTES]->total, load = task->metrics[METRIC_SHUFFLE_BYTES];
    double held = MAX(share_of_partitions(site, task, partitions) * (double)partitions, 1);
    double cold = (total - load) / MAX((double)partitions - held, 1);
    return (Pack){.is_known = held <= (double)partitions - 1, .hot = load - (held - 1) * cold, .cold = cold};
}

static bool can_look_inside(const Site *site)
{
    const Input *input = site_shuffled_input(site);
    return input_is_packed(input) && !site->in_union && site_reads_alone(site) &&
           site->stage->tasks == site->stage->planned_tasks && site_reads_it_all(site, input);
}

const Task *packing_find_hot(const Site *site, int64_t *hot_bytes, int64_t *cold_bytes)
{
    if (!can_look_inside(site))
        return NULL;
    double total = site->stage->metrics[METRIC_SHUFFLE_BYTES]->total;
    int64_t partitions = packing_used_partitions(site);
    const Task *found = NULL;
    *hot_bytes = 0;
    EACH_NOTABLE (task, site->stage) {
        Pack pack = look_inside(site, task, partitions);
        bool fills_its_task = pack.hot > EXPLAINING_SHARE * (double)task->metrics[METRIC_SHUFFLE_BYTES];
        if (pack.is_known && fills_its_task && pack.hot >= PACKED_SKEW_RATIO * pack.cold &&
            pack.hot >= PACKED_LEAST_SHARE * total && pack.hot > (double)*hot_bytes) {
            found = task;
            *hot_bytes = quantity_round(pack.hot);
            *cold_bytes = quantity_round(pack.cold);
        }
    }
    return found;
}

/* Whether one key could fill a partition: not where rows are dealt out, cut by AQE, or combined before the shuffle. */
static bool can_be_hot(const Site *site)
{
    const PlanNode *exchange = site_shuffled_input(site)->exchange;
    bool is_combined = site->finding.partial_aggregate && !node_keeps_values(site->node);
    return (exchange->spread == SPREAD_HASH || exchange->spread == SPREAD_RANGE) &&
           exchange->origin != ORIGIN_REBALANCE && !is_combined && site->stage->fragment->kind != NODE_BROADCAST;
}

bool packing_hides(const Site *site)
{
    const Stage *stage = site->stage;
    if (!site->reads_shuffle || !input_is_packed(site_shuffled_input(site)) || !can_be_hot(site))
        return false;
    int64_t partitions = packing_used_partitions(site), total = stage->metrics[METRIC_SHUFFLE_BYTES]->total;
    if ((double)partitions < PACKED_PARTITIONS_EACH * (double)site_shuffled_input(site)->reader->read->tasks)
        return false;
    EACH_NOTABLE (task, stage) {
        TaskShare left = site_share(site, task, site->inputs[SIDE_LEFT].read);
        TaskShare right = site_share(site, task, site->inputs[SIDE_RIGHT].read);
        int64_t bytes = left.bytes + right.bytes;
        if ((bytes < SHUFFLE_FLOOR_BYTES && left.rows + right.rows < SHUFFLE_FLOOR_ROWS) ||
            (double)bytes < PACKED_LEAST_SHARE * (double)total)
            continue;
        Pack pack = can_look_inside(site) ? look_inside(site, task, partitions) : (Pack){0};
        if (!pack.is_known || (pack.hot >= SKEW_RATIO * pack.cold && pack.hot >= PACKED_LEAST_SHARE * (double)total))
            return true;
    }
    return false;
}
