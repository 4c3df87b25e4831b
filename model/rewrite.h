/* A query as relational operators. The kernel executes it and the code templates print it.
 *
 * Rows come in three shapes: a side's columns; those and a salt; and the query's result.
 * A salt is an `int`. Keys that the salt table does not list have COLD_SALT, and no listed key has it.
 * A row is listed if look_up_compare finds its key in the table, so NULL may be listed like any key.
 * A step may feed several others. */
#pragma once

#include "model/spec.h"

enum { COLD_SALT = 0 };

/* Spark pads the shorter of two char(n) columns to join them, and a schema calls both strings. Keys that may join must
 * be listed together or not at all, so a join looks text up without its trailing spaces. */
bool look_up_trims(const Spec *spec, size_t key_column);
bool look_up_trims_any(const Spec *spec);
/* As key_compare, but 0 for all keys that the look-up does not tell apart. */
int look_up_compare(const Spec *spec, const Value *a, const Value *b);

/* A listed key is a grid: each left piece meets each right piece in one cell, and each cell has its own salt. */
typedef struct {
    const Value *key;
    int64_t rows[2];   /* by Side */
    int32_t pieces[2]; /* by Side; 1 for a side that is only copied */
    int32_t *salts; /* [left piece * pieces[SIDE_RIGHT] + right piece], all distinct; NULL if the plan salts nothing */
} HotKey;

/* Keys that are distinct by look_up_compare, the hottest first. */
typedef struct {
    HotKey *items;
    size_t count;
} SaltTable;

static inline int32_t hot_key_cells(const HotKey *hot)
{
    return hot->pieces[SIDE_LEFT] * hot->pieces[SIDE_RIGHT];
}

/* The salt of the cell where `piece` of `side` meets `other_piece` of the other side. */
static inline int32_t hot_key_salt(const HotKey *hot, Side side, int32_t piece, int32_t other_piece)
{
    int32_t columns = hot->pieces[SIDE_RIGHT];
    return hot->salts[side == SIDE_LEFT ? piece * columns + other_piece : other_piece * columns + piece];
}

/* abs(hash % pieces), where `hash` is xxhash64 of the row id's columns in order, each in its own type, from seed 42. */
static inline int32_t piece_of_row(int64_t hash, int32_t pieces)
{
    return (int32_t)ABS(hash % pieces);
}

typedef enum {
    /* A side's rows in, the same side's rows out. */
    STEP_INPUT,
    STEP_LISTED,        /* the rows that are listed */
    STEP_UNLISTED,      /* the others */
    STEP_NULL_KEYS,     /* the rows whose key can match nothing (spec_key_can_match) */
    STEP_NON_NULL_KEYS, /* the others */
    STEP_DISTINCT_KEYS, /* one row for each key, NULL included, with only the key columns */
    STEP_UNMATCHED,     /* the rows of inputs[0] whose key joins none of inputs[1], which is broadcast */
    STEP_DEAL,          /* the same rows, dealt round robin to rewrite_dealt_tasks */

    /* A side's rows in, salted rows out. An unlisted row comes out once, with COLD_SALT. A listed one has a
     * piece: piece_of_row, or without a row id the number of its task modulo the pieces. It comes out: */
    STEP_SALT, /* once, with salts[piece]; the other side has one piece */
    STEP_COPY, /* once for each of its key's salts; this side has one piece */
    STEP_GRID, /* once for each piece j of the other side, with hot_key_salt(hot, side, piece, j) */
    /* These two ignore the table, and treat every row alike. */
    STEP_MANUAL_SALT, /* once, with the salt of spec->manual */
    STEP_MANUAL_COPY, /* once for each of 0 .. spec->manual.salts - 1 */

    /* inputs[0] is left and inputs[1] right. They join where the keys are equal (by spec->null_safe), the salts are
     * equal if they have them (a NULL salt equals none) and spec->condition holds. The result has no salt.
     * Unless a side is broadcast, a row's partition is pmod(h, P), where h is spec_key_hash, then spark_hash_int of
     * its salt. Before that shuffle Spark drops the rows that can match nothing from a side whose unmatched rows
     * join_type does not keep. */
    STEP_JOIN,
    STEP_PAD,   /* a side's rows, as the query's result has them when nothing matches */
    STEP_UNION, /* of results, keeping duplicates */

    /* A copy that meets nothing may have matched in another piece. Code tells rows by a mark, which is a digest of the
     * columns that the join reads; the kernel, by their number. */
    STEP_MATCHES,      /* the rows of inputs[0] with a copy that joins one of inputs[1] as in STEP_JOIN; for an
 outer join, only copies without COLD_SALT count */
    STEP_KEEP_MATCHED, /* the rows of inputs[0] that are among inputs[1], a STEP_MATCHES */
    STEP_DROP_MATCHED, /* the others */

    /* Of spec->aggregates. Rows are grouped by key, NULL equal to NULL. */
    STEP_AGGREGATE,         /* the keys, then each aggregate */
    STEP_PARTIAL_AGGREGATE, /* a row for each key and salt. An avg is held as a sum and a count */
    STEP_FINAL_AGGREGATE,   /* as STEP_AGGREGATE, from partial rows: sums of sums, counts and distinct counts, min of
                               mins, max of maxes, union of sets, sum over count */
    STEP_WINDOW,            /* every row, then each aggregate of its key */
    STEP_ATTACH,            /* the same, taking the aggregates from inputs[1], a STEP_AGGREGATE */

    /* Of spec->top. */
    STEP_TOP,         /* the rows whose rank within their key is at most the limit, then that rank */
    STEP_PARTIAL_TOP, /* the rows whose rank within their key and salt is at most the limit, without rank or salt */
} StepKind;

typedef struct Step Step;
struct Step {
    StepKind kind;
    size_t index; /* in the rewrite's steps */
    const Step *inputs[2];
    Side side;   /* whose rows come out; SIDE_BOTH for a join's result */
    bool salted; /* whether they come out with a salt */

    Names row_id; /* STEP_SALT and STEP_GRID; may be empty */
    bool marked;  /* STEP_COPY and STEP_GRID: a STEP_MATCHES reads it */

    /* STEP_JOIN */
    JoinType join_type;
    Side broadcast; /* or SIDE_NONE; also of STEP_MATCHES and STEP_ATTACH */
    Side hashed;    /* the side that a shuffled hash join builds on, or SIDE_NONE to leave the choice to Spark */
    /* By Side: a STEP_MATCHES, if the side is copied and kept. An unmatched copy is then returned only if it is the
     * first of its row, and the row is not among these. */
    const Step *matched[2];

    const char *name;    /* for code: an identifier, unique in the rewrite */
    const char *comment; /* for code: why the step is there, or NULL */
};

enum { REWRITE_MAX_STEPS = 24 };

typedef struct {
    const Spec *spec;              /* borrowed */
    SaltTable table;               /* borrowed */
    Step steps[REWRITE_MAX_STEPS]; /* inputs before their users; the last is the result */
    size_t step_count;
} Rewrite;

static inline const Step *rewrite_result(const Rewrite *rewrite)
{
    return &rewrite->steps[rewrite->step_count - 1];
}

/* The most pieces that any key has on a side, and a multiple of that which is no less than the partitions. */
int32_t salt_table_most_pieces(SaltTable table, Side side);
int32_t rewrite_dealt_tasks(const Rewrite *rewrite, Side side);

/* What fixes a plan's code. A refresh keeps it, and changes only the salt table. */
typedef struct {
    Strategy strategy;
    Side side;           /* whose hot rows are spread; SIDE_BOTH for salt_2d; SIDE_NONE if no key is listed by design */
    bool distinct_right; /* a semi or anti join's right side is first cut down to its distinct keys */
    bool hashes_copies;  /* salt: the copied side is small enough to be hashed in memory, so that nothing is sorted */
} Layout;

/* The operators of a layout that the planner allows for this spec. STRATEGY_NONE gives the plain query.
 * Release it with g_free. */
Rewrite *rewrite_new(const Spec *spec, Layout layout, SaltTable table);
bool rewrite_has(const Rewrite *rewrite, StepKind kind);
/* Whether the steps are also those of another join type, once their joins are given that type. */
bool rewrite_serves(const Rewrite *rewrite, Layout layout, JoinType type);
