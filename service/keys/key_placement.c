/* Where AQE has regrouped partitions, a task's index is not its bucket. But tasks still read buckets in order, so the
 * rows read before the hot task, and by it, mark out a stretch of all the rows; and the counts give each bucket's. */
#include "service/keys/key_placement.h"

#include <math.h>

#include "model/spark_hash.h"
#include "model/spec.h"

/* A key is worth naming with half a partition's fair share of the rows, or a hundredth of the hot task's. */
static const double HOT_SHARE_OF_MEAN = 0.5, HOT_SHARE_OF_TASK = 0.01;
static const double LIKELY_DRIFT = 0.1;
/* A bucket that starts within this share of the other rows from its place would do so by chance once in fifty. */
static const double PROVING_MISS = 0.01;
/* Spark's default, for judging what is hot when the log does not show the number. */
enum { USUAL_PARTITIONS = 200 };

typedef struct {
    const Finding *finding;
    const FindingSide *side;
    const Counts *counts;
    Spec spec;        /* only what hashing a key takes */
    bool keeps_nulls; /* keys that can match nothing reach the shuffle all the same */
    double scale;
    double cold_rows;    /* of keys that are not listed */
    double *bucket_ends; /* the rows up to the end of each; NULL unless AQE hid the hot task's bucket */
} Shuffle;

static bool is_shuffled(const Shuffle *shuffle, const KeyCount *count)
{
    return shuffle->keeps_nulls || spec_key_can_match(&shuffle->spec, count->key);
}

static bool is_locatable(const Finding *finding)
{
    return !finding->salted && finding->partitions > 0 && finding->partitions <= SPEC_MAX_PARTITIONS;
}

static int64_t bucket_of(const Shuffle *shuffle, const KeyCount *count)
{
    if (!is_locatable(shuffle->finding))
        return -1;
    return spark_pmod(spec_key_hash(&shuffle->spec, count->key), (int32_t)shuffle->finding->partitions);
}

static double shuffled_rows(const Shuffle *shuffle)
{
    const Counts *counts = shuffle->counts;
    int64_t rows = counts->rows;
    for (size_t i = 0; i < counts->head_count; i++)
        rows -= is_shuffled(shuffle, &counts->head[i]) ? 0 : counts->head[i].rows;
    return (double)rows;
}

/* Counts of another day, or of a sample, are brought to the size of the run. A list without a total may be cut short,
 * so only one that is too large shows that. */
static double find_scale(const Shuffle *shuffle)
{
    double counted = shuffled_rows(shuffle), logged = (double)shuffle->side->rows;
    if (shuffle->finding->partial_aggregate || counted <= 0 || logged <= 0)
        return 1;
    return shuffle->counts->rows_stated || counted > logged ? logged / counted : 1;
}

/* A partial aggregate ships a hot key as one row for each mapper, so there every bucket has about as many. */
static void lay_out_buckets(Shuffle *shuffle)
{
    int64_t partitions = shuffle->finding->partitions;
    double *ends = g_new0(double, partitions), cold_rows = (double)shuffle->side->rows, total = 0;
    for (size_t i = 0; !shuffle->finding->partial_aggregate && i < shuffle->counts->head_count; i++) {
        const KeyCount *count = &shuffle->counts->head[i];
        double rows = is_shuffled(shuffle, count) ? (double)count->rows * shuffle->scale : 0;
        ends[bucket_of(shuffle, count)] += rows;
        cold_rows -= rows;
    }
    shuffle->cold_rows = fmax(cold_rows, 0);
    for (int64_t i = 0; i < partitions; i++) {
        total += ends[i] + shuffle->cold_rows / (double)partitions;
        ends[i] = total;
    }
    shuffle->bucket_ends = ends;
}

/* How far a bucket may start from where the counts put it. Unlisted keys fall at random, each with at most the rows
 * of the least listed one, and the listed ones may have drifted since the run. */
static double start_tolerance(const Shuffle *shuffle, int64_t bucket, double start)
{
    const Counts *counts = shuffle->counts;
    double partitions = (double)shuffle->finding->partitions;
    double key_rows = fmax((double)counts->head[counts->head_count - 1].rows * shuffle->scale, 1);
    double deviation = sqrt(shuffle->cold_rows * key_rows) / 2;
    double listed_rows_before = start - shuffle->cold_rows * (double)bucket / partitions;
    return 3 * deviation + LIKELY_DRIFT * listed_rows_before + shuffle->cold_rows / partitions / 2;
}

static double bucket_start(const Shuffle *shuffle, int64_t bucket)
{
    return bucket ? shuffle->bucket_ends[bucket - 1] : 0;
}

/* By how many rows a bucket starts too early or too late for the hot task to have had room for it. */
static double start_miss(const Shuffle *shuffle, int64_t bucket)
{
    double start = bucket_start(shuffle, bucket), rows = shuffle->bucket_ends[bucket] - start;
    double task_start = (double)shuffle->side->rows_before, room = (double)shuffle->side->hot_rows - rows;
    return fmax(fmax(task_start + fmin(room, 0) - start, start - task_start - fabs(room)), 0);
}

static bool hot_task_read(const Shuffle *shuffle, int64_t bucket)
{
    double start = bucket_start(shuffle, bucket), rows = shuffle->bucket_ends[bucket] - start;
    double task_start = (double)shuffle->side->rows_before, task_rows = (double)shuffle->side->hot_rows;
    double overlap = fmin(start + rows, task_start + task_rows) - fmax(start, task_start);
    if (!shuffle->finding->partial_aggregate && overlap < fmin(rows, task_rows) / 2)
        return false;
    /* A huge key overlaps the task from almost any bucket, so it must also start where the task has room for it. */
    return start_miss(shuffle, bucket) <= start_tolerance(shuffle, bucket, start);
}

/* The tolerance of short or drifted counts lets many buckets pass, and a size alone fits any other day's hot key.
 * What room a key of the wrong size leaves in the task is no evidence either. */
static bool is_proven(const Shuffle *shuffle, int64_t bucket)
{
    if (!shuffle->bucket_ends)
        return bucket >= 0 && shuffle->finding->partition >= 0;
    double start = bucket_start(shuffle, bucket), rows = shuffle->bucket_ends[bucket] - start;
    double task_start = (double)shuffle->side->rows_before, task_rows = (double)shuffle->side->hot_rows;
    double miss = fmax(task_start - start, start - task_start - fmax(task_rows - rows, 0));
    if (shuffle->finding->aqe.split_partitions)
        miss = start_miss(shuffle, bucket);
    double other_rows = (double)shuffle->side->rows - task_rows;
    return miss <= fmax(PROVING_MISS * other_rows, shuffle->cold_rows / (double)shuffle->finding->partitions / 2);
}

static bool is_in_hot_task(const Shuffle *shuffle, const KeyCount *count, int64_t bucket, bool is_first)
{
    if (shuffle->bucket_ends)
        return hot_task_read(shuffle, bucket);
    if (bucket >= 0 && shuffle->finding->partition >= 0)
        return bucket == shuffle->finding->partition;
    double share = (double)count->rows * shuffle->scale / (double)MAX(shuffle->side->hot_rows, 1);
    return is_first && share > 0.5 && share < 1.5;
}

static void place_keys(const Shuffle *shuffle, Placement *placement)
{
    const Finding *finding = shuffle->finding;
    double all_rows =
        fmax(shuffled_rows(shuffle) * shuffle->scale, finding->partial_aggregate ? 0 : (double)shuffle->side->rows);
    double hot_rows =
        HOT_SHARE_OF_MEAN * all_rows / (double)(finding->partitions > 0 ? finding->partitions : USUAL_PARTITIONS);
    double task_rows =
        finding->partial_aggregate || !shuffle->side->hot_rows ? all_rows : (double)shuffle->side->hot_rows;
    for (size_t i = 0; i < shuffle->counts->head_count && placement->count < MAX_PLACED_KEYS; i++) {
        const KeyCount *count = &shuffle->counts->head[i];
        if (!is_shuffled(shuffle, count))
            continue;
        double rows = (double)count->rows * shuffle->scale;
        int64_t bucket = bucket_of(shuffle, count);
        bool in_task =
            is_in_hot_task(shuffle, count, bucket, !placement->count) && rows >= HOT_SHARE_OF_TASK * task_rows;
        /* Half of the list is kept for the keys of the hot task. */
        if (in_task || !placement->count || (rows >= hot_rows && placement->count < MAX_PLACED_KEYS / 2))
            placement->keys[placement->count++] = (PlacedKey){count, bucket, in_task};
        if (in_task && !placement->rows_in_task)
            placement->proven = is_proven(shuffle, bucket);
        placement->rows_in_task += in_task ? (double)count->rows : 0;
    }
}

Placement key_placement_find(const Finding *finding, Side side, const Counts *counts)
{
    bool is_join = finding->cause == CAUSE_JOIN || finding->cause == CAUSE_JOIN_EXPLOSION;
    PlanKeys keys = finding->sides[side].keys;
    g_autofree bool *null_safe = g_new0(bool, MAX(keys.count, counts->keys.count));
    for (uint32_t i = 0; i < keys.count; i++)
        null_safe[i] = keys.items[i].flags & KEY_NULL_SAFE;
    Shuffle shuffle = {
        finding,
        &finding->sides[side],
        counts,
        {.operation = is_join ? OPERATION_JOIN : OPERATION_AGGREGATE,
         .sides = {{.keys = counts->keys}},
         .null_safe = null_safe},
        .keeps_nulls = !is_join || finding->null_keys || join_keeps_unmatched(finding->join_type, side),
    };
    shuffle.scale = find_scale(&shuffle);
    if (is_locatable(finding) && finding->partition < 0 && shuffle.side->hot_rows > 0)
        lay_out_buckets(&shuffle);
    Placement placement = {.scale = shuffle.scale,
                           .located = shuffle.bucket_ends || (is_locatable(finding) && finding->partition >= 0)};
    place_keys(&shuffle, &placement);
    g_free(shuffle.bucket_ends);
    return placement;
}
