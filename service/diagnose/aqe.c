/* AQE's verdict on a site: which of its rules applies, the numbers that it saw, and what became of a split. */
#include "base/units.h"
#include "service/diagnose/site.h"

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
    return node && node->kind == NODE_CACHE && (!site_since(site, 4, 0) || !site_setting(site, SETTING_AQE_IN_CACHE));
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

void aqe_conclude(Site *site, AqeStatus status, const char *why)
{
    site->finding.aqe.status = status;
    site->finding.aqe.why = why;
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
        aqe_conclude(site, AQE_HANDLED, say(site, "%s, and they came out even.", done));
    else if ((double)verdict->partition_bytes > TARGET_OVERSHOOT * (double)verdict->advisory_bytes &&
             site->finding.cause != CAUSE_JOIN_EXPLOSION)
        aqe_conclude(
            site, AQE_TOO_COARSE,
            say(site,
                "%s, but the largest still holds %s against a target of %s: it cuts only between mappers, and one "
                "mapper wrote that much.",
                done, bytes_text(verdict->partition_bytes), bytes_text(verdict->advisory_bytes)));
    else if (site->finding.cause == CAUSE_JOIN_EXPLOSION)
        aqe_conclude(site, AQE_TOO_COARSE,
                     say(site, "%s by input size, but each still yields far more rows than other tasks.", done));
    else
        aqe_conclude(site, AQE_TOO_COARSE,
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
        return !site->reads_shuffle      ? "AQE splits only shuffled joins; this one's tasks follow its input."
               : !site_since(site, 3, 0) ? "Spark has no skew rule before 3.0."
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
        aqe_conclude(site, AQE_DISABLED, "A rebalance splits partitions only with AQE and its rebalance rule on.");
    else if (aqe_is_barred_by_cache(site, site->inputs[0].exchange) && !site_since(site, 4, 0))
        aqe_conclude(site, AQE_PLAN_SHAPE,
                     "The rebalance fills a cache, whose partitions AQE never changes before Spark 4.");
    else if (aqe_is_barred_by_cache(site, site->inputs[0].exchange))
        aqe_conclude(
            site, AQE_DISABLED,
            "The rebalance fills a cache, and this Spark keeps AQE from changing a cache's partitions by default.");
    else if (!aqe_is_adaptive(site->inputs[0].exchange))
        aqe_conclude(site, AQE_DISABLED, "AQE is on, but Spark planned this query without it.");
    else if (aqe_is_under_advisory(site))
        aqe_conclude(site, AQE_BELOW_THRESHOLD,
                     say(site, "A rebalance splits only partitions well above %s advisory size of %s.",
                         site->inputs[0].exchange->advisory_bytes ? "its own" : "the",
                         bytes_text(site->finding.aqe.advisory_bytes)));
    else if ((double)aqe_largest_block(site) > SOLE_BLOCK_SHARE * (double)site->finding.aqe.partition_bytes)
        aqe_conclude(site, AQE_TOO_COARSE,
                     "A rebalance cuts a partition only between mappers, and one wrote nearly all of it.");
    else
        aqe_conclude(site, AQE_UNKNOWN,
                     "The partition is large enough for the rebalance to cut, yet it was not cut. One "
                     "mapper may have written nearly all of it, which the log does not show.");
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
        aqe_conclude(site, AQE_NOT_APPLICABLE, no_rule);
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
        aqe_conclude(site, AQE_UNKNOWN, "The log lacks the plan that this stage ran.");
    else if (site_is_runtime_broadcast(site))
        aqe_conclude(site, AQE_UNSUPPORTED_JOIN, explain_runtime_broadcast(site));
    else if (is_join)
        aqe_list_obstacles(site);
    else
        judge_rebalance(site);
    if (site->finding.cause == CAUSE_JOIN_EXPLOSION)
        verdict->why = say(site, "%s AQE goes by input bytes and never sees the join's output.", verdict->why);
}
