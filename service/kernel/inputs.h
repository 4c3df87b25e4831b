/* A query's samples, made ready to run: every distinct key has a number, and each side's rows are grouped by it.
 * Memory: 12 bytes for each row, and about 60 for each key. */
#pragma once

#include "model/counts.h"
#include "service/kernel/fingerprint.h"
#include "service/kernel/sample.h"

/* From 0, in order of first appearance. A key with NULLs is a key like any other. */
typedef uint32_t KeyId;
#define NO_KEY UINT32_MAX

typedef struct {
    const Sample *sample; /* NULL for the right of an aggregate or window, which then has no rows */
    Vector *keys;         /* cast to the types that Spark hashes */
    Row *rows;            /* those of key k are at starts[k] .. starts[k + 1] */
    uint32_t *starts;
    Fingerprint *fingerprints;      /* by Row, of the columns that the result has from this side alone */
    Fingerprint absent_fingerprint; /* of a row of NULLs, which is what an outer join pads with */
} InputSide;

typedef struct {
    int32_t spark_hash;
    bool can_match;
} KeyFacts;

typedef struct KeyTable KeyTable;

typedef struct {
    const Spec *spec;
    Columns key_columns; /* by their left names; a type that the spec leaves open is the samples' */
    InputSide sides[2];
    KeyId key_count;
    KeyFacts *key_facts; /* from inputs_bind */
    KeyTable *table;
    uint64_t seed;
} Inputs;

/* Borrows the spec and the samples. */
Inputs *inputs_new(const Spec *spec, Sample *const samples[2], GError **error);
void inputs_free(Inputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, inputs_free)

/* Due before running: `spec` is a plan's, whose keys have the types of `key_columns`. */
void inputs_bind(Inputs *inputs, const Spec *spec);

static inline uint32_t inputs_rows(const Inputs *inputs, Side side, KeyId key)
{
    return inputs->sides[side].starts[key + 1] - inputs->sides[side].starts[key];
}

static inline uint32_t inputs_total_rows(const Inputs *inputs, Side side)
{
    return inputs->sides[side].starts[inputs->key_count];
}

KeyId inputs_find_key(const Inputs *inputs, const Value *key); /* NO_KEY if neither sample has it */
void inputs_key(const Inputs *inputs, KeyId key, Value values[SPEC_MAX_KEYS]);
char *inputs_describe_key(const Inputs *inputs, KeyId key); /* the caller frees it */

/* Fills `keys` with at most `limit` of the side's keys, most rows first, and returns how many. */
size_t inputs_hottest_keys(const Inputs *inputs, Side side, KeyId *keys, size_t limit);
/* The side's sample as key counts, to plan from. */
Counts *inputs_counts(const Inputs *inputs, Side side);
