/* Runs a plan and its plain query on the same inputs, and compares their results key by key. */
#pragma once

#include "service/kernel/execution.h"

typedef enum { QUERY_PLAIN, QUERY_PLANNED } QueryRole;

/* A multiset of rows, in brief. */
typedef struct {
    int64_t rows;
    Fingerprint fingerprint;
} Tally;

static inline void tally_add(Tally *tally, Tally more)
{
    *tally = (Tally){tally->rows + more.rows, fingerprint_add(tally->fingerprint, more.fingerprint)};
}

typedef enum { DIFFERENCE_FEWER, DIFFERENCE_MORE, DIFFERENCE_OTHER_ROWS, DIFFERENCE_KINDS } DifferenceKind;

/* The keys for which the plan's result differs in one way. */
typedef struct {
    int64_t keys, rows; /* how many they are, and how many rows too few or too many they have together */
    KeyId example;      /* the one with the fewest sample rows */
} Difference;

typedef struct {
    const Inputs *inputs;
    Program *programs[2];     /* by QueryRole */
    Execution *executions[2]; /* with the totals over all keys */
    Difference differences[DIFFERENCE_KINDS];
} Comparison;

/* `inputs` must be bound to the plan's spec. ERROR_TOO_LARGE, at once, if the work would pass limits->kernel_steps. */
Comparison *comparison_run(const Plan *plan, const Inputs *inputs, const Predicate *predicate, const Limits *limits,
                           GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* The fingerprint of the block's rows on one side, where the right is also what was computed. */
static inline Fingerprint block_fingerprint(const Inputs *inputs, const Block *block, Side side)
{
    const RowSlice *slice = side == SIDE_LEFT ? block->left : block->right;
    if (side == SIDE_RIGHT && block->computed)
        return block->computed->fingerprint;
    return slice ? slice->fingerprint : inputs->sides[side].absent_fingerprint;
}

/* DIFFERENCE_KINDS if there is none. */
static inline DifferenceKind tally_difference(const Tally tallies[2])
{
    if (tallies[QUERY_PLANNED].rows != tallies[QUERY_PLAIN].rows)
        return tallies[QUERY_PLANNED].rows < tallies[QUERY_PLAIN].rows ? DIFFERENCE_FEWER : DIFFERENCE_MORE;
    return tallies[QUERY_PLANNED].fingerprint != tallies[QUERY_PLAIN].fingerprint ? DIFFERENCE_OTHER_ROWS
                                                                                  : DIFFERENCE_KINDS;
}

/* examples.c: appends a few of this key's result rows that the plan returns less often than the plain query to
 * `lost`, and more often to `multiplied`, as Problem.examples has them. */
void comparison_find_examples(const Comparison *comparison, KeyId key, json_t *lost, json_t *multiplied);
