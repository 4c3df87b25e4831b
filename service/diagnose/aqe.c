/* Replays Spark's OptimizeSkewedJoin, which logs no reason when it declines. Each obstacle is one function that
 * returns its explanation or NULL; the first in the table is the verdict, and the others would remain after it. */
#include "base/units.h"
#include "service/diagnose/site.h"

static bool since(const Site *site, int major, int minor)
{
    return spark_since(site->diagnosis->version, major, minor);
}

bool aqe_is_adaptive(const PlanNode *node)
{
    for (; node && node->kind != NODE_CACHE; node = node->parent)
        if (node->kind == NODE_ADAPTIVE)
            return true;
    return false;
}

bool aqe_is_cached(const PlanNode *node)
{
    while (node && node->kind != NODE_CACHE)
        node = node->parent;
    return node != NULL;
}

bool aqe_is_barred_by_cache(const Site *site, const PlanNode *exchange)
{
    const PlanNode *node = exchange->parent;
    while (node && node->kind != NODE_CACHE && !node_ends_stage(node))
        node = node->parent;
    return node && node->kind == NODE_CACHE && !site_setting(site, SETTING_AQE_IN_CACHE);
}

static int64_t mappers(const Site *site)
{
    const Writer *writer = site_hot_input(site)->writer;
    return writer ? MAX(writer->written->nonzero, 1) : 0;
}

int64_t aqe_largest_block(const Site *site)
{
    const Writer *writer = site_hot_input(site)->writer;
    double hot = site->finding.aqe.partition_bytes ? site->finding.aqe.partition_bytes : site_hot_side(site)->hot_bytes;
    if (!writer || !writer->written->total)
        return 0;
    const Distribution *written = writer->written;
    double in_proportion = hot * (double)written->max / (double)written->total;
    /* A mapper that wrote far more than the others probably wrote the hot key. */
    double surplus = (double)written->max > SKEW_RATIO * (double)written->nonzero_median
                         ? written->max - written->nonzero_median
                         : 0;
    return quantity_round(MIN(hot, MAX(in_proportion, surplus)));
}

double aqe_cold_mean(const Site *site)
{
    const FindingSide *side = site_hot_side(site);
    return (double)MAX(side->bytes - site->finding.aqe.partition_bytes, 0) /
           (double)MAX(site->finding.partitions - 1, 1);
}

static void read_numbers(Site *site)
{
    AqeVerdict *verdict = &site->finding.aqe;
    const Input *input = site_hot_input(site);
    verdict->partition_bytes = MIN(site_hot_side(site)->hot_bytes, site->packed ? site->finding.hot : QUANTITY_MAX);
    verdict->threshold_bytes = quantity_round(site_setting(site, SETTING_SKEW_THRESHOLD));
    verdict->advisory_bytes = quantity_round(site_advisory_bytes(site));
    verdict->factor = site_setting(site, SETTING_SKEW_FACTOR);
    verdict->block_bytes = aqe_largest_block(site);
    if (!input->read)
        return;
    const Distribution *sizes = input->read->bytes;
    int64_t sides = site->self_join ? 2 : 1;
    verdict->median_is_bound = input->reader || site->in_union;
    verdict->median_bytes = (sizes->lower_median + sizes->median) / 2 / sides;
    /* Half the partitions cannot each hold more than twice the mean, and a merged one is under the advisory size. */
    if (verdict->median_is_bound)
        verdict->median_bytes = MIN(quantity_round(2 * aqe_cold_mean(site)),
                                    MAX(site_hot_side(site)->typical_bytes, verdict->advisory_bytes));
}

static const char *check_enabled(const Site *site)
{
    if (aqe_is_adaptive(site->node))
        return NULL;
    if (site_setting(site, SETTING_AQE))
        return aqe_is_cached(site->node) ? "The join fills a cache, and this Spark leaves AQE off there by default."
                                         : "AQE is on, but Spark planned this query without it.";
    if (settings_stated(site->stage->settings, SETTING_AQE))
        return "AQE is off: spark.sql.adaptive.enabled is false.";
    return "AQE is off, as it is by default before Spark 3.2.";
}

static const char *check_rule_enabled(const Site *site)
{
    return site_setting(site, SETTING_SKEW_JOIN)
               ? NULL
               : "AQE's skew rule is off: spark.sql.adaptive.skewJoin.enabled is false.";
}

bool aqe_can_split(JoinType type, Side side)
{
    return type != JOIN_EXISTENCE && type != JOIN_LEFT_SINGLE && join_can_copy(type, side_other(side));
}

static const char *check_join_type(const Site *site)
{
    JoinType type = site->finding.join_type;
    if (type != JOIN_UNKNOWN && !aqe_can_split(type, SIDE_LEFT) && !aqe_can_split(type, SIDE_RIGHT))
        return say(site, "AQE splits neither side of a %s join.", describe_join_type(site));
    if (site->node->kind == NODE_HASH_JOIN && !since(site, 3, 2))
        return "Before Spark 3.2, AQE does not split a shuffled hash join.";
    return NULL;
}

static const char *check_side(const Site *site)
{
    JoinType type = site->finding.join_type;
    Side stuck = aqe_can_split(type, SIDE_LEFT) ? SIDE_RIGHT : SIDE_LEFT;
    if (aqe_can_split(type, SIDE_LEFT) == aqe_can_split(type, SIDE_RIGHT) ||
        (site->finding.side != stuck && site->finding.side != SIDE_BOTH))
        return NULL;
    return say(site, "In a %s join AQE can split only the %s side, and the %s one is hot%s.", describe_join_type(site),
               side_name(side_other(stuck)), side_name(stuck), site->finding.side == SIDE_BOTH ? " too" : "");
}

static const char *check_input_shape(const Site *site, Side side)
{
    const Input *input = &site->inputs[side];
    const PlanNode *node = node_unwrap(input->branch);
    if (node && node->kind == NODE_SORT && site->node->kind == NODE_SORT_MERGE_JOIN)
        node = node_unwrap(node_child(node, 0));
    if (node && node->kind == NODE_AQE_READ)
        node = node_unwrap(node_child(node, 0));
    if (input->origin && node_is_shuffled_join(input->origin))
        return say(site, "The %s side comes straight from another join on the same keys", side_name(side));
    if (!input->exchange)
        return say(site, "The %s side reaches the join without a shuffle (it is bucketed or cached)", side_name(side));
    if (node != input->exchange) {
        while (node && node->size > 1 && (node->kind == NODE_NARROW || node->kind == NODE_WRAPPER))
            node++;
        if (node && node != input->exchange && node->kind != NODE_AQE_READ)
            return say(site, "On the %s side a %s stands between the shuffle and the join", side_name(side),
                       node->name);
    }
    if (node != input->exchange || exchange_is_jobs_own(input->exchange))
        return say(site, "The %s side's shuffle is the job's own repartition()", side_name(side));
    return NULL;
}

static const char *check_shape(const Site *site)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const char *fault = check_input_shape(site, side);
        if (fault)
            return say(site,
                       "%s. AQE splits a join only straight over two shuffles of its own; no setting changes that.",
                       fault);
    }
    uint32_t reads = 0;
    for (uint32_t i = 0; i < site->stage->series_count; i++)
        reads += site->stage->series[i].kind == SERIES_READ;
    return reads > 2 && !since(site, 3, 3)
               ? "Before Spark 3.3, AQE splits a join only in a stage with just two shuffles."
               : NULL;
}

static const AqeRead *believed_sizes(const Site *site)
{
    const PlanNode *reader = site_hot_input(site)->reader;
    return reader && reader->read->believed_bytes.max ? reader->read : NULL;
}

static const char *check_statistics(const Site *site)
{
    const Finding *finding = &site->finding;
    int64_t limit = quantity_round(site_setting(site, SETTING_HIGHLY_COMPRESS_PARTITIONS)),
            hot = finding->aqe.partition_bytes;
    if (finding->partitions <= limit || !hot)
        return NULL;
    const char *start =
        say(site, "With %s partitions, more than %s, Spark reports each mapper's blocks at their average size",
            count_text(finding->partitions), count_text(limit));
    const AqeRead *believed = believed_sizes(site);
    if (believed)
        return (double)believed->believed_bytes.max > BELIEVED_SHARE * (double)hot
                   ? NULL
                   : say(site, "%s. AQE believed no task to read more than %s; this one read %s.", start,
                         bytes_text(believed->believed_bytes.max), bytes_text(hot));
    bool accurate = site_setting(site, SETTING_ACCURATE_BLOCK_FACTOR) > 0 ||
                    (double)aqe_largest_block(site) >= site_setting(site, SETTING_ACCURATE_BLOCK_THRESHOLD);
    return accurate ? NULL : say(site, "%s, which hides the hot partition from AQE.", start);
}

/* The size that Spark's test sees, or would see with exact statistics. */
static double tested_size(const Site *site)
{
    const AqeRead *believed = believed_sizes(site);
    double size = site->finding.aqe.partition_bytes;
    bool is_its_own =
        believed && !site->packed && site->finding.task && believed->largest_task == site->finding.task->index;
    return is_its_own ? MAX(size, (double)believed->believed_bytes.max) : size;
}

/* Spark puts the pieces of such a partition together again. */
static bool is_under_advisory(const Site *site)
{
    return tested_size(site) < SPARK_PIECE_MERGING * (double)site->finding.aqe.advisory_bytes;
}

bool aqe_passes_size_test(const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    return tested_size(site) > MAX((double)verdict->threshold_bytes, verdict->factor * (double)verdict->median_bytes);
}

static const char *check_size_test(const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    if (tested_size(site) <= (double)verdict->threshold_bytes)
        return say(site, "The partition's %s is under AQE's threshold of %s.", bytes_text(verdict->partition_bytes),
                   bytes_text(verdict->threshold_bytes));
    /* Where AQE merged few partitions, the median task is the median partition. */
    bool median_known = !verdict->median_is_bound ||
                        (double)site->stage->planned_tasks >= UNMERGED_SHARE * (double)site->finding.partitions;
    double median = verdict->median_is_bound ? site_hot_side(site)->typical_bytes : verdict->median_bytes;
    if (median_known && tested_size(site) <= verdict->factor * median * SPARK_SIZE_ROUNDING)
        return say(site, "The partition's %s is not above %g times the median of %s, as AQE asks.",
                   bytes_text(verdict->partition_bytes), verdict->factor, bytes_text(quantity_round(median)));
    return NULL;
}

static const char *check_size(const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    if (!verdict->partition_bytes)
        return NULL;
    const char *failure = check_size_test(site);
    if (!is_under_advisory(site))
        return failure;
    if (failure)
        return say(site, "%s It is also too small to cut into pieces of the advisory size, %s.", failure,
                   bytes_text(verdict->advisory_bytes));
    return say(site, "AQE cuts a partition into pieces of the advisory size, %s, and this one's %s makes only one.",
               bytes_text(verdict->advisory_bytes), bytes_text(verdict->partition_bytes));
}

static const char *check_dependant(const Site *site)
{
    const PlanNode *dependant = site_dependant(site);
    if (!dependant || (since(site, 3, 3) && site_setting(site, SETTING_FORCE_SKEW_JOIN)))
        return NULL;
    return say(site, "The %s that follows relies on the join's partitioning, so a split would cost another shuffle. %s",
               dependant->name,
               since(site, 3, 3) ? "AQE declines unless it is forced." : "Before Spark 3.3, AQE always declines.");
}

static const char *check_blocks(const Site *site)
{
    const Finding *finding = &site->finding;
    int64_t block = aqe_largest_block(site);
    if ((double)block < COARSE_BLOCK_SHARE * (double)finding->aqe.partition_bytes || !block)
        return NULL;
    return say(site, "AQE cuts a partition only between mappers, and one of the %s wrote about %s of its %s.",
               count_text(mappers(site)), bytes_text(block), bytes_text(finding->aqe.partition_bytes));
}

static const struct {
    AqeStatus status;
    const char *(*check)(const Site *site);
} obstacles[] = {
    {AQE_DISABLED, check_enabled},
    {AQE_SKEW_JOIN_DISABLED, check_rule_enabled},
    {AQE_UNSUPPORTED_JOIN, check_join_type},
    {AQE_UNSUPPORTED_SIDE, check_side},
    {AQE_PLAN_SHAPE, check_shape},
    {AQE_BELOW_THRESHOLD, check_size},
    {AQE_INEXACT_STATISTICS, check_statistics},
    {AQE_NEEDS_EXTRA_SHUFFLE, check_dependant},
    {AQE_TOO_COARSE, check_blocks},
};

static void conclude(Site *site, AqeStatus status, const char *why)
{
    site->finding.aqe.status = status;
    site->finding.aqe.why = why;
}

static const char *explain_silence(const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    if (!verdict->partition_bytes)
        return "The log does not give each side's size. Spark 3's own shuffle metrics would.";
    if (tested_size(site) <= verdict->factor * (double)verdict->median_bytes)
        return say(site,
                   "AQE asks for %g times the median partition, which coalescing hides: it is at most %s. A run with "
                   "spark.sql.adaptive.coalescePartitions.enabled=false would show it.",
                   verdict->factor, bytes_text(verdict->median_bytes));
    if (site_setting(site, SETTING_FORCE_SKEW_JOIN))
        return "The partition passes Spark's size test and the split is forced, yet it was not split. One mapper may "
               "have written nearly all of it, which the log does not show.";
    return "The partition passes Spark's size test, yet was not split. Either one mapper wrote nearly all of it, or a "
           "split would have cost a shuffle elsewhere in the query. A run with "
           "spark.sql.adaptive.forceOptimizeSkewedJoin=true would tell which.";
}

bool aqe_is_switched_off(AqeStatus status)
{
    return status == AQE_DISABLED || status == AQE_SKEW_JOIN_DISABLED;
}

static void list_obstacles(Site *site)
{
    AqeVerdict *verdict = &site->finding.aqe;
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
        const char *why = obstacles[i].check(site);
        if (why)
            verdict->further[verdict->further_count++] = (AqeObstacle){obstacles[i].status, why};
    }
    bool own_rules = site->diagnosis->run->databricks || g_str_has_prefix(site->node->name, "Photon");
    AqeObstacle first = verdict->further[0];
    bool blocks_explain = first.status != AQE_TOO_COARSE ||
                          (double)aqe_largest_block(site) > SOLE_BLOCK_SHARE * (double)verdict->partition_bytes;
    if (own_rules && (!verdict->further_count || !aqe_is_switched_off(first.status))) {
        conclude(site, AQE_UNKNOWN,
                 "AQE did not split it. Databricks has skew rules of its own, which the log does not show; the same "
                 "query on Apache Spark would give a verdict.");
    } else if (!verdict->further_count || !blocks_explain) {
        conclude(site, AQE_UNKNOWN, explain_silence(site));
    } else {
        conclude(site, first.status, first.why);
        memmove(verdict->further, verdict->further + 1, --verdict->further_count * sizeof first);
    }
}

/* Whether the hot task is a piece of a split partition, not one that AQE passed over. */
static bool is_piece(const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    const Writer *writer = site_hot_input(site)->writer;
    double bytes = verdict->partition_bytes;
    /* A piece is larger than its target only if it is one mapper's block. */
    bool is_over_target = bytes > TARGET_OVERSHOOT * (double)verdict->advisory_bytes;
    bool is_over_any_block = writer && bytes > TARGET_OVERSHOOT * (double)writer->written->max;
    bool is_small_of_many_blocks = verdict->partition_bytes <= verdict->threshold_bytes &&
                                   (double)aqe_largest_block(site) < COARSE_BLOCK_SHARE * bytes;
    bool passed_over = is_over_target && !aqe_passes_size_test(site) && (is_over_any_block || is_small_of_many_blocks);
    return (input_is_split(site_hot_input(site)) && !passed_over) ||
           (site->node->flags & NODE_SKEW_SPLIT && !verdict->partition_bytes);
}

static void judge_split(Site *site)
{
    AqeVerdict *verdict = &site->finding.aqe;
    const char *done =
        verdict->split_partitions
            ? say(site, "AQE split %s %s into %s pieces", count_text(verdict->split_partitions),
                  verdict->split_partitions == 1 ? "partition" : "partitions", count_text(verdict->pieces))
            : "AQE split the hot partitions";
    if (!site->skewed)
        conclude(site, AQE_HANDLED, say(site, "%s, and they came out even.", done));
    else if ((double)verdict->partition_bytes > TARGET_OVERSHOOT * (double)verdict->advisory_bytes &&
             site->finding.cause != CAUSE_JOIN_EXPLOSION)
        conclude(site, AQE_TOO_COARSE,
                 say(site,
                     "%s, but the largest still holds %s against a target of %s: it cuts only between mappers, and one "
                     "mapper wrote that much.",
                     done, bytes_text(verdict->partition_bytes), bytes_text(verdict->advisory_bytes)));
    else if (site->finding.cause == CAUSE_JOIN_EXPLOSION)
        conclude(site, AQE_TOO_COARSE,
                 say(site, "%s by input size, but each still yields far more rows than other tasks.", done));
    else
        conclude(site, AQE_TOO_COARSE,
                 say(site, "%s, but its target of %s for a piece is far above a typical task.", done,
                     bytes_text(verdict->advisory_bytes)));
}

static const char *explain_no_rule(const Site *site)
{
    if (site->finding.cause == CAUSE_FEW_TASKS)
        return "AQE only merges partitions, or cuts those of a join or a rebalance that stand out among many.";
    switch (site->finding.cause) {
    case CAUSE_JOIN:
    case CAUSE_JOIN_EXPLOSION:
        return !site->reads_shuffle ? "AQE splits only shuffled joins; this one's tasks follow its input."
               : !since(site, 3, 0) ? "Spark has no skew rule before 3.0."
               : site->stage->streaming && !aqe_is_adaptive(site->node)
                   ? "Spark does not use AQE in this streaming query."
                   : NULL;
    case CAUSE_AGGREGATE:
    case CAUSE_WINDOW:
        return "AQE splits joins and rebalances only: this operator needs all of a key's rows in one task.";
    case CAUSE_EXPLODE:
        return "AQE goes by the bytes that a task reads, and never sees the rows that it makes.";
    case CAUSE_INPUT:
        return "AQE acts on shuffles, and this skew is there before any.";
    case CAUSE_SLOW_TASK:
        return "AQE goes by partition sizes, and these are even.";
    default:
        if (stage_lacks_plan(site->stage))
            return NULL;
        if (!site->stage->query)
            return "AQE works on SQL plans, and this stage has none.";
        if (site->stage->streaming)
            return "AQE splits no partition in a streaming query.";
        return site->inputs[0].exchange && site->inputs[0].exchange->origin == ORIGIN_REPARTITION
                   ? "AQE splits joins and rebalances only, never a repartition()."
                   : "AQE splits only Spark's batch joins and rebalances, and this shuffle feeds neither.";
    }
}

static void judge_rebalance(Site *site)
{
    if ((!aqe_is_adaptive(site->inputs[0].exchange) && !site_setting(site, SETTING_AQE)) ||
        !site_setting(site, SETTING_SKEW_IN_REBALANCE))
        conclude(site, AQE_DISABLED, "A rebalance splits partitions only with AQE and its rebalance rule on.");
    else if (aqe_is_barred_by_cache(site, site->inputs[0].exchange))
        conclude(
            site, AQE_DISABLED,
            "The rebalance fills a cache, and this Spark keeps AQE from changing a cache's partitions by default.");
    else if (!aqe_is_adaptive(site->inputs[0].exchange))
        conclude(site, AQE_DISABLED, "AQE is on, but Spark planned this query without it.");
    else if (is_under_advisory(site))
        conclude(site, AQE_BELOW_THRESHOLD,
                 say(site, "A rebalance splits only partitions well above %s advisory size of %s.",
                     site->inputs[0].exchange->advisory_bytes ? "its own" : "the",
                     bytes_text(site->finding.aqe.advisory_bytes)));
    else
        conclude(site, AQE_TOO_COARSE,
                 "A rebalance cuts a partition only between mappers, and one wrote nearly all of it.");
}

static const char *explain_runtime_broadcast(const Site *site)
{
    const PlanNode *dependant = site_dependant(site);
    const char *start = "AQE made it a broadcast join after the shuffle, and its skew rule splits no broadcast join.";
    if (dependant)
        return say(site, "%s The %s that follows needs the rows grouped by key, so each partition is read whole.",
                   start, dependant->name);
    if (!site_setting(site, SETTING_LOCAL_READER))
        return say(site, "%s The local shuffle reader is off, so each partition is read whole.", start);
    return say(site, "%s Each partition is read whole.", start);
}

void aqe_judge(Site *site)
{
    AqeVerdict *verdict = &site->finding.aqe;
    bool is_join = cause_is_join(site->finding.cause);
    bool rebalances = (site->finding.cause == CAUSE_WRITE || site->finding.cause == CAUSE_SHUFFLE) &&
                      site->inputs[0].exchange && site->inputs[0].exchange->origin == ORIGIN_REBALANCE;
    const char *no_rule = rebalances || !site->skewed ? NULL : explain_no_rule(site);
    if (no_rule) {
        conclude(site, AQE_NOT_APPLICABLE, no_rule);
        return;
    }
    read_numbers(site);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (input_is_split(&site->inputs[side])) {
            verdict->split_partitions =
                MAX(verdict->split_partitions, site->inputs[side].reader->read->skewed_partitions);
            verdict->pieces = MAX(verdict->pieces, site->inputs[side].reader->read->skewed_splits);
        }
    if (!site->skewed || (is_join ? is_piece(site) : input_is_split(&site->inputs[0])))
        judge_split(site);
    else if (stage_lacks_plan(site->stage))
        conclude(site, AQE_UNKNOWN, "The log lacks the plan that this stage ran.");
    else if (site_is_runtime_broadcast(site))
        conclude(site, AQE_UNSUPPORTED_JOIN, explain_runtime_broadcast(site));
    else if (is_join)
        list_obstacles(site);
    else
        judge_rebalance(site);
    if (site->finding.cause == CAUSE_JOIN_EXPLOSION)
        verdict->why = say(site, "%s AQE goes by input bytes and never sees the join's output.", verdict->why);
}
