/* The query that a plan is for, as its user states it (docs/plans.md). */
#pragma once

#include "model/join_type.h"
#include "model/strategy.h"
#include "model/value.h"

enum { SPEC_MAX_PARTITIONS = 1000000, SPEC_MAX_MANUAL_SALTS = 1000000, SPEC_MAX_KEYS = 64 };

typedef enum { OPERATION_JOIN, OPERATION_AGGREGATE, OPERATION_WINDOW } Operation;

typedef struct {
    const char **items;
    size_t count;
} Names;

void names_add(Names *names, Arena *arena, const char *format, ...) G_GNUC_PRINTF(3, 4);
json_t *names_to_json(Names names);

typedef enum {
    KEY_TYPE_UNKNOWN, /* only before planning: the column's `type` means nothing yet */
    KEY_TYPE_INFERRED,
    KEY_TYPE_STATED,
} KeyTypeSource;

typedef struct {
    const char *table;    /* as SQL would name it; NULL if not given */
    const char *alias;    /* what `condition` calls this side; never NULL */
    const char *hot_keys; /* the name of a hot-key table, or NULL */
    int64_t rows;         /* -1 if unknown */
    int32_t tasks;        /* how many tasks make its rows; 0 if unknown */
    Columns keys;         /* this side's names for the keys, each with the type that Spark hashes */
    Columns columns;      /* all, in order; none if unknown */
    Names row_id;         /* none: a row's piece goes by its task */
} SpecSide;

/* X(constant, name) */
#define AGGREGATE_FUNCTIONS(X) \
    X(SUM, sum) \
    X(COUNT, count) X(AVG, avg) X(MIN, min) X(MAX, max) X(COUNT_DISTINCT, count_distinct) X(COLLECT_SET, collect_set)

typedef enum {
#define X(constant, name) AGGREGATE_##constant,
    AGGREGATE_FUNCTIONS(X)
#undef X
} AggregateFunction;

typedef struct {
    AggregateFunction function;
    const char *column; /* NULL for count(*) */
    const char *as;
} Aggregate;

typedef enum { RANK_ROW_NUMBER, RANK_RANK, RANK_DENSE_RANK } RankFunction;

typedef struct {
    const char *column;
    bool descending; /* NULLs come first ascending and last descending, as Spark's do */
} SortColumn;

/* The rows of each key whose rank is at most `limit`. */
typedef struct {
    RankFunction function;
    SortColumn *order_by;
    size_t order_count;
    int32_t limit; /* 0: the window is not a top-N */
    const char *as;
} TopN;

typedef enum {
    MANUAL_MOD,      /* cast(column % salts as int): negative for a negative value */
    MANUAL_PMOD,     /* cast(pmod(column, salts) as int) */
    MANUAL_HASH,     /* pmod(hash(column), salts) */
    MANUAL_XXHASH64, /* cast(pmod(xxhash64(column), salts) as int) */
} ManualFunction;

/* A user's own salting of every key. The two remainders give a NULL salt for a NULL value. */
typedef struct {
    Side salted_side;
    int32_t salts;
    const char *column;
    ManualFunction function;
} ManualSalting;

typedef struct {
    Arena *arena;        /* holds all that follows */
    const char *finding; /* the id that it was filled in from, or NULL */
    Operation operation;
    JoinType join_type; /* inner to left_anti */
    Strategy strategy;
    int32_t partitions;
    int64_t target_rows;       /* 0: the planner chooses */
    SpecSide sides[2];         /* by Side; an aggregate or window has only the left */
    bool *null_safe;           /* for each key: NULL equals NULL. All true in an aggregate or window */
    KeyTypeSource *key_source; /* for each key */
    bool on_expression;        /* right_name, null_safe or condition: the result has both sides' key columns */
    const char *condition;     /* SQL, or NULL */
    bool needs_on;             /* the ON clause may hold more than is stated, so code must be given the caller's own */
    Aggregate *aggregates;     /* of an aggregate, or of a window over whole partitions */
    size_t aggregate_count;
    TopN top;
    ManualSalting manual; /* with STRATEGY_MANUAL */
} Spec;

void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

/* Each list ends with NULL and is indexed by its enum. */
extern const char *const operation_names[], *const aggregate_names[], *const rank_names[], *const manual_names[];

/* The key columns by their left names. */
static inline Columns spec_keys(const Spec *spec)
{
    return spec->sides[SIDE_LEFT].keys;
}

static inline Side spec_side_count(const Spec *spec)
{
    return spec->operation == OPERATION_JOIN ? 2 : 1;
}

/* Whether the result holds the left side's columns alone. */
static inline bool spec_filters_left(const Spec *spec)
{
    return spec->join_type == JOIN_LEFT_SEMI || spec->join_type == JOIN_LEFT_ANTI;
}

/* False if the key has a NULL in a column that is compared with `=`. */
bool spec_key_can_match(const Spec *spec, const Value *key);

/* The hash by which Spark's shuffle places a key; a salt is chained onto it with spark_hash_int. A join on `<=>`
 * hashes two things for that column: the value with zero or the empty string for NULL, then whether it is NULL. */
int32_t spec_key_hash(const Spec *spec, const Value *key);

const char *spec_distinct_column(const Spec *spec); /* that of the first count_distinct, or NULL */

/* The columns whose hash spreads a side's rows: the column of a count_distinct or collect_set, so that each value
 * stays in one piece, or else its row_id. It may have none. */
Names spec_row_id(const Spec *spec, Side side);
