/* What the files that execute steps share. */
#pragma once

#include "model/spark_hash.h"
#include "service/kernel/execution.h"

/* The rows of a step that gives one side's rows or groups, worked out on first use in a batch. */
Relation *step_rows(Execution *execution, const Step *step);

static inline void relation_add(Relation *relation, RowSlice slice)
{
    if (relation->count == relation->capacity) {
        relation->capacity = relation->capacity * 2 + 64;
        relation->slices = g_renew(RowSlice, relation->slices, relation->capacity);
    }
    relation->slices[relation->count++] = slice;
}

static inline RowSlice slice_new(const Execution *execution, Side side, KeyId key, const Row *rows, uint32_t count)
{
    RowSlice slice = {rows, 0, count, key, COLD_SALT};
    for (uint32_t i = 0; i < count; i++)
        slice.fingerprint = fingerprint_add(slice.fingerprint, execution->inputs->sides[side].fingerprints[rows[i]]);
    return slice;
}

/* Spark's hash partitioning, by the key and then the salt if there is one. */
static inline int32_t slice_partition(const Execution *execution, const RowSlice *slice, bool salted)
{
    int32_t hash = execution->inputs->key_facts[slice->key].spark_hash;
    return spark_pmod(salted && slice->salt != NULL_SALT ? spark_hash_int(slice->salt, hash) : hash,
                      execution->program->spec->partitions);
}

PartitionRows *step_partitions(Execution *execution, const Step *step);

/* Returns the number of rows. */
static inline int64_t emit(Execution *execution, Block block)
{
    if (execution->sink)
        execution->sink->take(execution->sink, &block);
    execution->rows += block_rows(&block);
    return block_rows(&block);
}

static inline int64_t emit_padded(Execution *execution, Side side, const RowSlice *slice)
{
    return emit(execution, (Block){slice->key, side == SIDE_LEFT ? slice : NULL, side == SIDE_RIGHT ? slice : NULL});
}

/* step_salt.c: STEP_SALT, STEP_COPY, STEP_GRID and the two manual steps. */
void salt_rows(Execution *execution, const Step *step, Relation *out);

/* step_join.c */
void join_emit(Execution *execution, const Step *step);
void unmatched_rows(Execution *execution, const Step *step, Relation *out);
void matching_rows(Execution *execution, const Step *step, Relation *out);
void rows_by_matches(Execution *execution, const Step *step, Relation *out); /* STEP_KEEP_MATCHED, STEP_DROP_MATCHED */

/* step_group.c */
/* The step's input as one slice for each key, or key and salt, in order; each is read by its partition. */
void group_input(Execution *execution, const Step *step, bool by_salt, Relation *out);
void distinct_key_rows(Execution *execution, const Step *step, Relation *out);
void partial_top_rows(Execution *execution, const Step *step, Relation *out);
void top_emit(Execution *execution, const Step *step);

/* step_aggregate.c */
void aggregate_rows(Execution *execution, const Step *step, Relation *out); /* whole, partial or final */
void aggregate_emit(Execution *execution, const Step *step);                /* also STEP_WINDOW and STEP_ATTACH */
