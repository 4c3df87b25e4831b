#include "service/plans/planner/hot_set.h"

/* As shares of the mean partition. A large key is listed wherever it lies, which leaves room for it to grow. */
#define LARGE_KEY 0.25
#define NEGLIGIBLE_KEY 0.02
#define OVERFULL 1.02
enum { FEWEST_HOT_ROWS = 4 };

static int by_work(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    double a_work = ((const Candidate *)a)->work, b_work = ((const Candidate *)b)->work;
    return (a_work < b_work) - (a_work > b_work);
}

static bool exceeds_target(const Demand *demand, Layout layout, const KeyDemand *key)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (layout.side != side_other(side) && demand_shuffled(demand, layout, key, side) > demand->spec->target_rows)
            return true;
    return false;
}

/* Every key, as if none were hot. */
static HotSet weigh_keys(const Demand *demand, Layout layout, Arena *arena)
{
    int32_t partitions = demand->spec->partitions;
    HotSet all = {arena_array(arena, Candidate, demand->count), demand->count, arena_array(arena, double, partitions),
                  predict_work(demand, layout, predict_tail(demand))};
    for (int32_t i = 0; i < partitions; i++)
        all.cold_work[i] = all.mean_work;
    for (size_t i = 0; i < demand->count; i++) {
        const KeyDemand *key = &demand->keys[i];
        double work = predict_work(demand, layout, predict_cell(demand, layout, key, (int32_t[]){1, 1}));
        all.hot[i] = (Candidate){key, work};
        all.cold_work[predict_cold_partition(demand, layout, key)] += work;
        all.mean_work += work / partitions;
    }
    g_qsort_with_data(all.hot, (int)all.count, sizeof *all.hot, by_work, NULL);
    return all;
}

HotSet hot_set_choose(const Demand *demand, Layout layout, Arena *arena)
{
    HotSet set = weigh_keys(demand, layout, arena);
    double mean = set.mean_work, broadcast_rows = 0;
    size_t kept = 0;
    for (size_t i = 0; i < set.count; i++) {
        Candidate candidate = set.hot[i];
        double *partition = &set.cold_work[predict_cold_partition(demand, layout, candidate.key)];
        bool hot = candidate.work >= MAX(NEGLIGIBLE_KEY * mean, FEWEST_HOT_ROWS) &&
                   (candidate.work >= LARGE_KEY * mean || *partition > OVERFULL * mean);
        /* Keys under the target may still collide, and then move whole. */
        if (demand->spec->target_rows)
            hot =
                exceeds_target(demand, layout, candidate.key) || (hot && *partition > demand->spec->target_rows + mean);
        if (hot && layout.strategy == STRATEGY_ISOLATE_BROADCAST) {
            double rows = demand_shuffled(demand, layout, candidate.key, side_other(layout.side));
            hot = broadcast_rows + rows <= MAX_BROADCAST_ROWS;
            broadcast_rows += hot * rows;
        }
        if (!hot)
            continue;
        set.hot[kept++] = candidate;
        *partition -= candidate.work;
    }
    set.count = kept;
    return set;
}
