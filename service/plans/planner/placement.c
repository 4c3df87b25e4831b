/* Without target_rows, each key in turn, the largest first, gets the fewest pieces that fit under a ceiling just above
 * the mean. Copies raise the mean, so if some key does not fit, the ceiling is raised and all are placed again. */
#include "service/plans/planner/placement.h"

#include <math.h>

#include "service/plans/planner/hot_set.h"
#include "service/plans/planner/partition_heap.h"
#include "service/plans/planner/salt_value.h"

#define CEILING 1.02     /* times the mean */
#define SMALL_GAIN 0.005 /* of the ceiling: not worth more copies */
enum {
    MAX_ROUNDS = 6,
    GRID_REACH = 2, /* how far from square a grid's sides are tried */
    PATIENCE = 4,   /* if this many times the cells gain nothing, more will not */
};

typedef struct {
    const Demand *demand;
    Layout layout;
    HotSet set;
    Arena *arena;
    PartitionHeap heap;
    Partition *taken; /* out of the heap for the key in hand, the emptiest first */
    int32_t *tried;   /* for salt_for_partition, by partition; zero between keys */
} Placer;

/* One way to cut a key. */
typedef struct {
    int32_t pieces[2];
    double work; /* of each cell */
    double copies;
} Cut;

static int32_t cells(Cut cut)
{
    return cut.pieces[SIDE_LEFT] * cut.pieces[SIDE_RIGHT];
}

static double splittable_rows(const Placer *placer, const KeyDemand *key, Side side)
{
    if (placer->layout.side == side_other(side))
        return 1;
    return MAX(1, demand_shuffled(placer->demand, placer->layout, key, side));
}

static Cut cut_into(const Placer *placer, const KeyDemand *key, int32_t left, int32_t right)
{
    Cut cut = {{left, right}};
    Share cell = predict_cell(placer->demand, placer->layout, key, cut.pieces);
    cut.work = predict_work(placer->demand, placer->layout, cell);
    cut.copies = predict_copies(placer->demand, placer->layout, key, cut.pieces);
    return cut;
}

/* The lightest cut with at most `most` cells. A grid copies least when its cells are square in rows, so only grids
 * near that shape are tried. */
static Cut lightest_cut(const Placer *placer, const KeyDemand *key, int32_t most)
{
    double rows[2] = {splittable_rows(placer, key, SIDE_LEFT), splittable_rows(placer, key, SIDE_RIGHT)};
    Side small = rows[SIDE_LEFT] < rows[SIDE_RIGHT] ? SIDE_LEFT : SIDE_RIGHT, large = side_other(small);
    int32_t square = (int32_t)lround(sqrt(most * rows[small] / rows[large]));
    int32_t widest = (int32_t)MIN(MIN(square + GRID_REACH, most), rows[small]);
    Cut best = cut_into(placer, key, 1, 1);
    for (int32_t across = MAX(1, square - GRID_REACH); across <= widest; across++) {
        int32_t pieces[2], along = most / across;
        pieces[small] = across;
        pieces[large] = (int32_t)MIN(along, rows[large]);
        Cut cut = cut_into(placer, key, pieces[SIDE_LEFT], pieces[SIDE_RIGHT]);
        if (cut.work < best.work * (1 - 1e-9) || (cut.work < best.work * (1 + 1e-9) && cut.copies < best.copies))
            best = cut;
    }
    return best;
}

/* The work of a cell that finer cutting cannot usefully remove: once a piece is as small as the copy that joins it,
 * cutting adds more rows than it moves. */
static double least_work(const Placer *placer, const KeyDemand *key)
{
    Layout layout = placer->layout;
    int32_t finest[2] = {(int32_t)MIN(splittable_rows(placer, key, SIDE_LEFT), INT32_MAX),
                         (int32_t)MIN(splittable_rows(placer, key, SIDE_RIGHT), INT32_MAX)};
    double copy = layout.side == SIDE_BOTH ? 0 : demand_shuffled(placer->demand, layout, key, side_other(layout.side));
    return MAX(2 * copy, cut_into(placer, key, finest[SIDE_LEFT], finest[SIDE_RIGHT]).work);
}

/* Takes partitions from the heap until a cut fits them, or more cannot help. Returns how many it took. */
static int32_t choose_cut(Placer *placer, const KeyDemand *key, double ceiling, int32_t most_cells, Cut *best)
{
    double best_peak = INFINITY, floor_work = least_work(placer, key), gain = SMALL_GAIN * ceiling;
    int32_t taken = 0;
    while (taken < most_cells && placer->heap.count) {
        placer->taken[taken++] = partition_heap_pop(&placer->heap);
        Cut cut = lightest_cut(placer, key, taken);
        double peak = placer->taken[cells(cut) - 1].load + cut.work;
        bool fitted = best_peak <= ceiling, fits = peak <= ceiling;
        if (fitted ? fits && cut.copies < best->copies : fits || peak < best_peak - gain) {
            *best = cut;
            best_peak = peak;
        }
        /* A slightly larger grid may be squarer, and so copy less. */
        if (fits && !fitted)
            most_cells = placer->layout.side == SIDE_BOTH && taken > 1 ? MIN(most_cells, taken + taken / 8 + 2) : taken;
        bool exhausted = cut.work <= floor_work + gain || taken > PATIENCE * cells(*best);
        if (best_peak > ceiling && exhausted)
            break;
    }
    return taken;
}

static HotKey list_key(const KeyDemand *key)
{
    return (HotKey){key->key, {key->rows[SIDE_LEFT], key->rows[SIDE_RIGHT]}, {1, 1}};
}

/* Its `salts` hold partitions until solve_salts. */
static HotKey cut_key(const KeyDemand *key, Cut cut, Arena *arena)
{
    HotKey hot = list_key(key);
    memcpy(hot.pieces, cut.pieces, sizeof hot.pieces);
    hot.salts = arena_array(arena, int32_t, cells(cut));
    return hot;
}

static void reset_heap(Placer *placer)
{
    placer->heap.count = 0;
    for (int32_t i = 0; i < placer->demand->spec->partitions; i++)
        partition_heap_push(&placer->heap, (Partition){placer->set.cold_work[i], i});
}

/* Returns the fullest partition that it added to. */
static double place_under(Placer *placer, double ceiling, HotKey *hot)
{
    reset_heap(placer);
    double peak = 0, mean = placer->set.mean_work;
    int32_t spare_salts = MAX_SALTS - (int32_t)placer->set.count;
    for (size_t i = 0; i < placer->set.count; i++) {
        const KeyDemand *key = placer->set.hot[i].key;
        Cut cut = cut_into(placer, key, 1, 1);
        int32_t taken = choose_cut(placer, key, MAX(ceiling, CEILING * mean), 1 + spare_salts, &cut);
        spare_salts -= taken - 1;
        mean += (cells(cut) * cut.work - placer->set.hot[i].work) / placer->demand->spec->partitions;
        hot[i] = cut_key(key, cut, placer->arena);
        for (int32_t j = 0; j < taken; j++) {
            Partition partition = placer->taken[j];
            if (j < cells(cut)) {
                hot[i].salts[j] = partition.number;
                partition.load += cut.work;
                peak = MAX(peak, partition.load);
            }
            partition_heap_push(&placer->heap, partition);
        }
    }
    return peak;
}

static HotKey *place_evenly(Placer *placer)
{
    HotKey *best = NULL;
    double ceiling = CEILING * placer->set.mean_work, best_peak = INFINITY;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        HotKey *hot = arena_array(placer->arena, HotKey, placer->set.count);
        double peak = place_under(placer, ceiling, hot);
        if (peak < best_peak) {
            best = hot;
            best_peak = peak;
        }
        if (best_peak <= ceiling * (1 + SMALL_GAIN))
            break;
        ceiling = MIN(sqrt(ceiling * best_peak), ceiling * pow(CEILING, 1 << (2 * round)));
    }
    return best;
}

static bool cut_to_target(const Placer *placer, Cut *cuts)
{
    double target = placer->demand->spec->target_rows, total = 0;
    for (size_t i = 0; i < placer->set.count; i++) {
        const KeyDemand *key = placer->set.hot[i].key;
        double left = ceil(splittable_rows(placer, key, SIDE_LEFT) / target);
        double right = ceil(splittable_rows(placer, key, SIDE_RIGHT) / target);
        total += left * right;
        if (total > MAX_SALTS)
            return false;
        cuts[i] = cut_into(placer, key, (int32_t)left, (int32_t)right);
    }
    return true;
}

static int by_cell_work(const void *a, const void *b, void *cuts)
{
    double a_work = ((Cut *)cuts)[*(const size_t *)a].work, b_work = ((Cut *)cuts)[*(const size_t *)b].work;
    return (a_work < b_work) - (a_work > b_work);
}

static HotKey *place_to_target(Placer *placer)
{
    size_t count = placer->set.count;
    Cut *cuts = arena_array(placer->arena, Cut, count);
    if (!cut_to_target(placer, cuts))
        return NULL;
    size_t *order = arena_array(placer->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)count, sizeof *order, by_cell_work, cuts);

    reset_heap(placer);
    HotKey *hot = arena_array(placer->arena, HotKey, count);
    for (const size_t *i = order; i < order + count; i++) {
        hot[*i] = cut_key(placer->set.hot[*i].key, cuts[*i], placer->arena);
        for (int32_t j = 0; j < cells(cuts[*i]); j++) {
            Partition partition = partition_heap_pop(&placer->heap);
            hot[*i].salts[j] = partition.number;
            partition.load += cuts[*i].work;
            partition_heap_push(&placer->heap, partition);
        }
    }
    return hot;
}

static int32_t *solve_salts(Placer *placer, const KeyDemand *key, const HotKey *hot, Arena *arena)
{
    const int32_t *partitions = hot->salts;
    int32_t *salts = arena_array(arena, int32_t, hot_key_cells(hot));
    for (int32_t i = 0; i < hot_key_cells(hot); i++)
        salts[i] = salt_for_partition(key->hash, partitions[i], placer->demand->spec->partitions,
                                      &placer->tried[partitions[i]]);
    for (int32_t i = 0; i < hot_key_cells(hot); i++)
        placer->tried[partitions[i]] = 0;
    return salts;
}

bool placement_make(const Demand *demand, Layout layout, Arena *arena, SaltTable *table)
{
    g_autoptr(Arena) scratch = arena_new();
    Placer placer = {demand, layout, hot_set_choose(demand, layout, scratch), scratch};
    *table = (SaltTable){arena_array(arena, HotKey, placer.set.count), placer.set.count};
    if (!layout_salts(layout)) {
        for (size_t i = 0; i < table->count; i++)
            table->items[i] = list_key(placer.set.hot[i].key);
        return true;
    }
    int32_t partitions = demand->spec->partitions;
    placer.heap.items = arena_array(scratch, Partition, partitions);
    placer.taken = arena_array(scratch, Partition, partitions);
    placer.tried = arena_array(scratch, int32_t, partitions);
    const HotKey *placed = demand->spec->target_rows ? place_to_target(&placer) : place_evenly(&placer);
    if (!placed)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        table->items[i] = placed[i];
        table->items[i].salts = solve_salts(&placer, placer.set.hot[i].key, &placed[i], arena);
    }
    return true;
}
