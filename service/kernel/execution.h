/* Executes a rewrite's steps, as model/rewrite.h defines them.
 *
 * No step mixes rows of different keys, so the whole rewrite runs on one batch of keys after another, in the cache.
 * Rows are never copied: steps pass on slices, which are lists of row numbers, and a copy is another slice of the same
 * list. A join's output is never built either: it goes to a sink as pairs of slices, each a whole cross product. */
#pragma once

#include "model/verdict.h"
#include "service/kernel/program.h"

#define NULL_SALT INT32_MIN

/* Rows of one side that have one key and one salt. Never empty. */
typedef struct {
    const Row *rows;
    Fingerprint fingerprint; /* of them all */
    uint32_t count;
    KeyId key;
    int32_t salt;           /* COLD_SALT before any salting */
    int32_t partition : 31; /* set by a shuffle */
    bool is_extra_copy : 1; /* of rows whose first copy has another salt */
} RowSlice;

typedef struct Accumulator Accumulator;

/* What a step made of the current batch. */
typedef struct {
    RowSlice *slices;
    size_t count, capacity;
    Accumulator *accumulators; /* of an aggregate's groups: for each slice, one for each of spec->aggregates */
    bool is_ready;
} Relation;

/* The columns that an aggregate or window adds, standing where a join has a right row. */
typedef struct {
    Columns columns;
    const Value *values; /* only for showing: the fingerprint is of the exact results */
    Fingerprint fingerprint;
} Computed;

/* Result rows: each of `left` with each of `right`. A side that is NULL counts as one row of NULLs. */
typedef struct {
    KeyId key;
    const RowSlice *left, *right;
    const Computed *computed;
} Block;

typedef struct Sink Sink;
struct Sink {
    void (*take)(Sink *sink, const Block *block);
};

typedef struct {
    const Program *program;
    const Inputs *inputs;
    Sink *sink;
    KeyId first_key, end_key;
    Arena *scratch; /* lasts for a batch */
    Relation relations[REWRITE_MAX_STEPS];

    /* Over all batches. */
    PartitionRows *partitions[REWRITE_MAX_STEPS]; /* by step; NULL unless it shuffles */
    bool *is_matched[2]; /* by Side and Row: found by the side's STEP_MATCHES; NULL until it runs */
    int64_t rows;
    int64_t matched_rows[2], unmatched_rows[2]; /* by Side, in all joins */
} Execution;

Execution *execution_new(const Program *program);
void execution_free(Execution *execution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, execution_free)

/* Runs the keys from `first` to before `end`. `sink` may be NULL. The relations last until the next call. */
void execution_run(Execution *execution, KeyId first, KeyId end, Sink *sink);
/* Adds the totals of another execution of the same program. */
void execution_absorb(Execution *execution, const Execution *other);
Workload execution_workload(const Execution *execution, Arena *arena);

static inline int64_t block_rows(const Block *block)
{
    return (int64_t)(block->left ? block->left->count : 1) * (block->right ? block->right->count : 1);
}
