/* Which hash partition the hot task read, and whether that is the one of the NULL keys. */
#include <math.h>

#include "service/diagnose/site.h"

/* AQE hides which partitions a task read, but an even side shows them, by its rows before and in that task. A
 * partition too large to pack either opens its task or closes it. */
static bool may_be_partition(const Site *site, int64_t partition)
{
    const Finding *finding = &site->finding;
    const FindingSide *even = &finding->sides[side_other(site_hot(site))];
    const Input *hot = site_hot_input(site);
    if (!side_is_one(finding->side) || finding->estimated || !hot->reader || input_is_split(hot) || site->in_union)
        return false;
    if (hot->exchange->flags & NODE_VENDOR) /* Photon's rows are not counted task by task */
        return false;
    double rows_each = MAX((double)even->rows / (double)finding->partitions, 1);
    double before = even->rows_before, through = before + (double)even->hot_rows;
    bool precise = sqrt(before + 1) < NULL_PLACE_PRECISION * rows_each;
    return precise && even->hot_rows > 0 &&
           (quantity_round(before / rows_each) == partition || quantity_round(through / rows_each) == partition + 1);
}

void partition_locate(Site *site)
{
    Finding *finding = &site->finding;
    const Input *input = site_hot_input(site);
    if (!input->exchange || input->exchange->spread != SPREAD_HASH || !finding->task || !site->reads_shuffle)
        return;
    finding->partitions = input->exchange->partitions;
    finding->partial_aggregate = site->operation == CAUSE_AGGREGATE && site->node->kind == NODE_AGGREGATE &&
                                 input->exchange->origin != ORIGIN_REPARTITION;
    if (!finding->partitions)
        return;
    if (!input->reader && !site->in_union && site_reads_it_all(site, input))
        finding->partition = finding->task->partition >= 0 ? finding->task->partition : finding->task->index;
    int64_t of_nulls = NULL_HASH % finding->partitions;
    bool is_theirs = finding->partition >= 0 ? finding->partition == of_nulls : may_be_partition(site, of_nulls);
    Side side = site_hot(site);
    bool shuffles_nulls = finding->cause != CAUSE_JOIN_EXPLOSION &&
                          (site->operation != CAUSE_JOIN ||
                           (finding->side != SIDE_NONE && join_keeps_unmatched(finding->join_type, side)));
    for (uint32_t i = 0; i < input->exchange->keys[0].count; i++)
        shuffles_nulls &= !(input->exchange->keys[0].items[i].flags & KEY_NULL_SAFE);
    finding->null_keys = site->skewed && shuffles_nulls && finding->partitions >= NULL_FEWEST_PARTITIONS && is_theirs;
}
