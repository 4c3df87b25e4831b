#include "model/distribution.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Moves the values below `bound` to the front and counts them, with no branch for random data to mispredict. */
static size_t partition_below(int64_t *values, size_t count, int64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < bound;
    }
    return below;
}

static void insertion_sort(int64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int64_t value = values[i];
        size_t place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

/* Quickselect of several ranks at once: puts each in its sorted place. Sorts if the pivots keep being poor. */
static void place_ranks(int64_t *values, size_t from, size_t to, const size_t *ranks, size_t rank_count, int patience)
{
    enum { FEW_VALUES = 8 }; /* are sorted sooner than the ranks are looked through */
    if (to - from <= FEW_VALUES) {
        insertion_sort(values + from, to - from);
        return;
    }
    size_t wanted = 0;
    for (size_t i = 0; i < rank_count; i++)
        wanted += ranks[i] >= from && ranks[i] < to;
    if (!wanted)
        return;
    if (patience == 0) {
        qsort(values + from, to - from, sizeof *values, compare);
        return;
    }
    int64_t pivot = values[from + (to - from) / 2];
    size_t less = from + partition_below(values + from, to - from, pivot);
    size_t greater = less + partition_below(values + less, to - less, pivot + 1);
    place_ranks(values, from, less, ranks, rank_count, patience - 1);
    place_ranks(values, greater, to, ranks, rank_count, patience - 1);
}

Distribution distribution_of(int64_t *values, size_t count, size_t zeros)
{
    size_t all = count + zeros, listed_zeros = partition_below(values, count, 1);
    values += listed_zeros;
    count -= listed_zeros;
    zeros += listed_zeros;
    Distribution result = {.nonzero = count, .bins = {zeros}};
    if (count == 0)
        return result;

    int64_t *quantiles[] = {&result.min, &result.p25, &result.lower_median,  &result.median,
                            &result.p75, &result.p95, &result.nonzero_median};
    size_t ranks[] = {0, all / 4, (all - 1) / 2, all / 2, 0.75 * all, 0.95 * all, zeros + (count - 1) / 2};
    enum { RANKS = sizeof ranks / sizeof *ranks };
    for (size_t i = 0; i < RANKS; i++)
        ranks[i] = ranks[i] < zeros ? SIZE_MAX : ranks[i] - zeros;
    place_ranks(values, 0, count, ranks, RANKS, 64);
    for (size_t i = 0; i < RANKS; i++)
        *quantiles[i] = ranks[i] == SIZE_MAX ? 0 : values[ranks[i]];

    for (size_t i = 0; i < count; i++) {
        result.total = quantity_add(result.total, values[i]);
        result.max = values[i] > result.max ? values[i] : result.max;
    }
    double bins_per_unit = (double)HISTOGRAM_BINS / (double)result.max;
    for (size_t i = 0; i < count; i++) {
        size_t bin = (double)values[i] * bins_per_unit;
        result.bins[bin < HISTOGRAM_BINS ? bin : HISTOGRAM_BINS - 1]++;
    }
    return result;
}
