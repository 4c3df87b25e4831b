/* Hashing a few dozen equal groups gives some tasks none and others several. The largest task then looks hot, though
 * no group is. That shows when every task's rows are a multiple of one size, as often as chance predicts. */
#include <math.h>

#include "service/diagnose/site.h"

static bool is_multiple(int64_t rows, double group)
{
    double groups = (double)rows / group;
    return rows == 0 || (round(groups) >= 1 && fabs(groups - round(groups)) <= GROUP_TOLERANCE);
}

static bool all_are_multiples(const Distribution *rows, double group)
{
    const int64_t quantiles[] = {rows->p25, rows->lower_median, rows->median, rows->nonzero_median,
                                 rows->p75, rows->p95};
    for (size_t i = 0; i < G_N_ELEMENTS(quantiles); i++)
        if (!is_multiple(quantiles[i], group))
            return false;
    double width = (double)rows->max / HISTOGRAM_BINS / group;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        if (rows->bins[bin] && ceil(bin * width - GROUP_TOLERANCE) > (bin + 1) * width + GROUP_TOLERANCE)
            return false;
    return true;
}

/* The groups in one task follow Poisson's distribution. */
static bool is_likely(const Distribution *rows, double tasks, double groups, int in_hot_task)
{
    double mean = groups / tasks, chance_of_none = exp(-mean), chance_of_fewer = 0, chance = chance_of_none;
    for (int count = 0; count < in_hot_task; count++) {
        chance_of_fewer += chance;
        chance *= mean / (count + 1);
    }
    double empty = tasks - (double)rows->nonzero, expected_empty = tasks * chance_of_none;
    return tasks * (1 - chance_of_fewer) >= COLLISION_CHANCE &&
           fabs(empty - expected_empty) <= CHANCE_DEVIATIONS * sqrt(expected_empty * (1 - chance_of_none));
}

void collisions_check(Site *site)
{
    const Input *input = site_hot_input(site);
    if (!site->skewed || site->finding.cause != site->operation || site->finding.estimated ||
        site->finding.partition < 0 || site->finding.side == SIDE_BOTH || site->bottleneck.kind != BOTTLENECK_NONE ||
        !input->read)
        return;
    const Distribution *rows = input->read->rows;
    if (rows->min > 0 || rows->nonzero <= TOO_FEW_PEERS)
        return;
    /* The histogram cannot tell more groups than half its bins apart. */
    for (int in_hot_task = 2; in_hot_task <= HISTOGRAM_BINS / 2; in_hot_task++) {
        double group = (double)rows->max / in_hot_task, groups = round((double)rows->total / group);
        if (all_are_multiples(rows, group) && is_likely(rows, (double)site->stage->tasks, groups, in_hot_task)) {
            site->collision = (Collision){.groups = quantity_round(groups), .in_hot_task = in_hot_task};
            site->finding.null_keys = false;
            return;
        }
    }
}

int64_t collisions_partitions_needed(const Site *site)
{
    /* Each of about groups³ / 6 triples meets with a chance of 1 / partitions². */
    double partitions = sqrt(pow((double)site->collision.groups, 3) / 6 / ACCEPTED_COLLISION_CHANCE);
    return MAX(MIN(quantity_round(ceil(partitions)), MOST_PIECES), SPARSE_FACTOR * site->finding.partitions);
}
