/* Replays Spark's OptimizeSkewedJoin, which logs no reason when it declines. Each obstacle is one function that
 * returns its explanation or NULL; the first in the table is the verdict, and the others would remain after it. */
#include "base/units.h"
#include "service/diagnose/site.h"

static int64_t mappers(const Site *site)
{
    const Writer *writer = site_hot_input(site)->writer;
    return writer ? MAX(writer->written->nonzero, 1) : 0;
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
    if (site->node->kind == NODE_HASH_JOIN && !site_since(site, 3, 2))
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
    return reads > 2 && !site_since(site, 3, 3)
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
bool aqe_is_under_advisory(const Site *site)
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
    if (!aqe_is_under_advisory(site))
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
    if (!dependant || (site_since(site, 3, 3) && site_setting(site, SETTING_FORCE_SKEW_JOIN)))
        return NULL;
    return say(site, "The %s that follows relies on the join's partitioning, so a split would cost another shuffle. %s",
               dependant->name,
               site_since(site, 3, 3) ? "AQE declines unless it is forced." : "Before Spark 3.3, AQE always declines.");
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

void aqe_list_obstacles(Site *site)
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
        aqe_conclude(
            site, AQE_UNKNOWN,
            "AQE did not split it. Databricks has skew rules of its own, which the log does not show; the same "
            "query on Apache Spark would give a verdict.");
    } else if (!verdict->further_count || !blocks_explain) {
        aqe_conclude(site, AQE_UNKNOWN, explain_silence(site));
    } else {
        aqe_conclude(site, first.status, first.why);
        memmove(verdict->further, verdict->further + 1, --verdict->further_count * sizeof first);
    }
}
