/* A SQL execution's physical plan, reduced to what diagnosis needs. It holds no literal and no path.
 * A member marked (2) is zero in a run that was stored in format 1. */
#pragma once

#include "model/distribution.h"
#include "model/join_type.h"

typedef enum {
    NODE_OTHER,   /* an operator that we do not know */
    NODE_WRAPPER, /* changes no row: query stages, conversions between rows and columns */
    NODE_ADAPTIVE,
    NODE_SCAN,
    NODE_CACHE,
    NODE_NARROW, /* Project, Filter, Generate: keeps its input's partitioning */
    NODE_SORT,
    NODE_EXCHANGE,
    NODE_AQE_READ,
    NODE_BROADCAST,
    NODE_SORT_MERGE_JOIN,
    NODE_HASH_JOIN,
    NODE_BROADCAST_JOIN,
    NODE_LOOP_JOIN,
    NODE_AGGREGATE,
    NODE_WINDOW,
    NODE_GROUP_MAP, /* a user's function over whole groups: applyInPandas, mapGroups */
    NODE_WRITE,
    NODE_UNION,
    NODE_SUBQUERY,
    NODE_COALESCE, /* coalesce(n): runs all below it in that many tasks */
    NODE_LIMIT,
    NODE_KIND_COUNT,
} NodeKind;

/* Stored runs hold flags as these bits, so a bit never changes its meaning. */
typedef enum {
    NODE_SKEW_SPLIT = 1 << 0, /* a join or a read that AQE split */
    NODE_COALESCED = 1 << 1,
    NODE_LOCAL_READ = 1 << 2,
    NODE_REUSED = 1 << 3,    /* above an exchange whose output and metrics serve twice */
    NODE_CONDITION = 1 << 4, /* a join with more than equalities in its ON clause */
    NODE_PARTIAL = 1 << 5,   /* the map-side half of an aggregate */
    NODE_VENDOR = 1 << 6,    /* from Photon, a GPU or another engine */
    NODE_KEYS_CUT = 1 << 7,  /* Spark left keys out of the plan's text */
    NODE_BUCKETED = 1 << 8,
    NODE_STATEFUL = 1 << 9, /* keeps a stream's state */
    NODE_BUILD_LEFT = 1 << 10,
    /* The frames that a window's functions use. */
    NODE_RUNNING_FRAME = 1 << 11, /* from the first row to the current one's peers */
    NODE_OTHER_FRAME = 1 << 12,
    NODE_WHOLE_FRAME = 1 << 13,
    NODE_CALLS_CUT = 1 << 14,   /* it has more functions than `calls` */
    NODE_HELPER = 1 << 15,      /* a join or generator by which one of our cures gives rows their salts */
    NODE_GENERATOR = 1 << 16,   /* explode() and its kin; its keys are the columns in its argument */
    NODE_EXPANDS = 1 << 17,     /* repeats each row, for a rollup or several distinct counts */
    NODE_GROUP_LIMIT = 1 << 18, /* keeps each key's first rows, for a window's top-N */
    NODE_DROPS_ROWS = 1 << 19,  /* a sample, or a limit within each task */
    NODE_SESSIONS = 1 << 20,    /* merges or keeps a stream's session windows */
} NodeFlag;

typedef enum { SPREAD_UNKNOWN, SPREAD_HASH, SPREAD_RANGE, SPREAD_SINGLE, SPREAD_ROUND_ROBIN, SPREAD_COUNT } Spread;
typedef enum { ORIGIN_UNKNOWN, ORIGIN_REQUIRED, ORIGIN_REPARTITION, ORIGIN_REBALANCE, ORIGIN_COUNT } ExchangeOrigin;

typedef enum {
    KEY_NULL_SAFE = 1 << 0,
    KEY_EXPRESSION = 1 << 1, /* no column of the input, nor Spark's own cast of one; `name` is the first column in it */
    KEY_HASHED = 1 << 2,
    KEY_RANDOM = 1 << 3,
    KEY_FROM_OTHER_KEYS = 1 << 4, /* computed from nothing but the operator's other keys */
    KEY_GENERATED = 1 << 5,       /* comes out of explode() */
    KEY_DESCENDING = 1 << 6,
    KEY_NULLS_LAST = 1 << 7,
    KEY_REMAINDER = 1 << 8,    /* computed with % or pmod */
    KEY_UNKNOWN = 1 << 9,      /* how it is computed was cut from the plan's text, or not understood */
    KEY_MASKED = 1 << 10,      /* `expression` lacks a literal or a part, so it cannot be run as it stands */
    KEY_COUNTED_OFF = 1 << 11, /* comes out of explode() of a constant list or a sequence, as a salt's copies do */
    KEY_HELPER = 1 << 12,      /* made from a column that one of our cures added */
    KEY_CAST = 1 << 13,        /* has a cast, other than to a wider integer, that is Spark's or the user's */
    KEY_OVER_STORED = 1 << 14, /* `expression` names only stored columns, as they are stored */
} KeyFlag;

typedef struct {
    const char *name;
    const char *type;  /* after casts; NULL if the plan does not show it */
    const char *table; /* where its values come from; NULL if unknown */
    int64_t id;        /* Spark's expression id, shared by a column's renamings */
    uint32_t flags;
    /* (2) How it is computed, with `?` for each literal: "coalesce(utm_id, ?)". NULL if it is not, or that is unknown.
     * With KEY_EXPRESSION it names columns of the operator's input; without, they may be gone by then. */
    const char *expression;
    const char *column; /* (2) of `table`, if the key is that column as stored, under whatever name; else NULL */
    uint64_t lineage;   /* (2) hashes the stored columns that it comes from and what is done to them, but no literal */
    uint64_t null_lineage; /* not stored: that of what makes the key NULL by being so, as x does lower(x) */
} PlanKey;

typedef struct {
    PlanKey *items;
    uint32_t count;
} PlanKeys;

typedef struct {
    const char *name;       /* "collect_list" */
    const char *column;     /* its argument if that is a plain column, else NULL */
    const char *alias;      /* a window function's output column, or NULL */
    const char *expression; /* (2) the call with its literals masked: "lag(ts, ?, ?)"; NULL if not understood */
    uint32_t frame;         /* (2) of a window function: one of the NODE_..._FRAME flags */
} PlanCall;

typedef enum {
    INPUT_UNKNOWN,
    INPUT_STORED,   /* all rows of one table, but for those whose key is NULL */
    INPUT_FILTERED, /* some rows of one table */
    INPUT_DERIVED,  /* made from one table or none: aggregated, exploded, generated */
    INPUT_JOINED,   /* a join's result */
    INPUT_UNITED,   /* a union of several tables */
    INPUT_KIND_COUNT,
} InputKind;

const char *input_kind_name(InputKind kind);

/* The rows that an operator takes in on one side. */
typedef struct {
    InputKind kind;
    bool is_folder;    /* `table` is named after a path, so SQL cannot select from it by that name */
    const char *table; /* NULL unless they come from one table, which has a name */
    uint64_t source;   /* of that table, as a scan's */
} PlanInput;

/* What the driver reported for an AQE read. */
typedef struct {
    int64_t tasks, skewed_partitions, skewed_splits;
    Distribution believed_bytes; /* AQE's estimate of each task's share */
    int64_t empty_partitions;    /* (2) one more than their number; 0 if Spark does not report it */
    int64_t largest_task;        /* the index of the task with the largest estimate */
} AqeRead;

typedef struct PlanNode PlanNode;
struct PlanNode {
    const char *name; /* "SortMergeJoin" */
    NodeKind kind;
    uint32_t flags;
    /* Nodes lie in pre-order: the first child follows its parent, and a sibling lies `size` further on. */
    uint32_t size;
    PlanNode *parent;

    JoinType join_type;
    /* A join's left and right keys; else the keys that it partitions or groups by, and a window's order. */
    PlanKeys keys[2];
    PlanCall *calls;
    uint32_t call_count;
    Spread spread;
    ExchangeOrigin origin;
    int64_t partitions;
    int64_t made_partitions;    /* (2) of an exchange: a sort may make fewer than it asks for; 0 if unknown */
    int64_t advisory_bytes;     /* (2) of an exchange that has its own; else 0 */
    const char *table, *format; /* of a scan */
    const char *former_table;   /* (2) what release 0.1 called the scan's table, if that differs; else NULL */
    uint64_t source; /* (2) of a scan: tells tables of one name apart, and is the same every day; 0 if unknown */
    PlanInput
        inputs[2]; /* (2) of an operator with keys; of an exchange, below the map side's aggregate; of a scan, itself */
    /* (2) Of a filter or scan that drops rows as the user asked; else 0. The shape hashes its columns and comparisons.
     * Within a query, filters have one number only if their literals are equal too. */
    uint64_t filter_shape;
    uint32_t filter_number;
    int64_t files; /* that a scan read; 0 if unknown */

    /* One more than the ids of the metrics that tie a stage's series to this node; 0 if it has none. */
    int64_t read_id, written_id, rows_id, data_size_id;
    AqeRead *read;
};

/* Where a query stands in the user's job. Each member is NULL if the log does not show it. */
typedef struct {
    const char *description; /* with its literals masked */
    const char *writes;      /* the table or folder */
    const char *call_site;   /* "main.py:11" */
} Where;

/* (2) What is known of a query besides its plan. The hashes are the same every day, and 0 where unknown. */
typedef struct {
    Where where;
    uint64_t label;  /* of a description that names the query, without its dates and run ids */
    uint64_t target; /* of what it writes, as a scan's `source` */
    uint64_t action; /* of the method that ran it: collect, count, save */
    bool is_code;    /* the description is the query's own text */
} QueryOrigin;

typedef struct {
    int64_t execution_id;
    QueryOrigin origin;
    uint64_t result; /* (2) hashes the names of the result's first columns; 0 if the plan does not show them */
    PlanNode *nodes;
    uint32_t node_count;
    uint32_t index; /* in its run */
    /* Equal for queries that were just read from one log and differ only in their origins and metrics; else NULL. */
    const void *pattern;
} Query;

/* Of all in its origin that can tell two queries apart. */
uint64_t query_hash_origin(const Query *query, uint64_t seed);

/* Whether one of our cures gave a column this name. */
bool name_is_helper(const char *name, size_t length);
/* The file and line of "/jobs/main.py:11" or "save at Job.scala:12", which it points into; NULL if that is not the
 * user's own code. */
const char *call_site_in_users_code(const char *place);

/* NULL if there is no such child. */
const PlanNode *node_child(const PlanNode *node, uint32_t position);
const PlanNode *node_next_sibling(const PlanNode *node);
/* The first node at or below this one that is not a wrapper. */
const PlanNode *node_unwrap(const PlanNode *node);
/* Whether what lies below it runs in a stage of its own. */
bool node_ends_stage(const PlanNode *node);
bool node_is_shuffled_join(const PlanNode *node);
bool node_is_join(const PlanNode *node);
bool node_calls(const PlanNode *node, const char *function);
/* Sets each node's `parent` from the sizes; false if these do not describe one tree. */
bool query_link(Query *query);
