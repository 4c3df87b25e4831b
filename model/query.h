/* A SQL execution's physical plan, reduced to what diagnosis needs. It holds no literal and no path. */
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
} NodeFlag;

typedef enum { SPREAD_UNKNOWN, SPREAD_HASH, SPREAD_RANGE, SPREAD_SINGLE, SPREAD_ROUND_ROBIN, SPREAD_COUNT } Spread;
typedef enum { ORIGIN_UNKNOWN, ORIGIN_REQUIRED, ORIGIN_REPARTITION, ORIGIN_REBALANCE, ORIGIN_COUNT } ExchangeOrigin;

typedef enum {
    KEY_NULL_SAFE = 1 << 0,
    KEY_EXPRESSION = 1 << 1, /* not a column, nor Spark's own cast of one; `name` is the first column in it */
    KEY_HASHED = 1 << 2,
    KEY_RANDOM = 1 << 3,
    KEY_FROM_OTHER_KEYS = 1 << 4, /* computed from nothing but the operator's other keys */
    KEY_GENERATED = 1 << 5,       /* comes out of explode() */
    KEY_DESCENDING = 1 << 6,
    KEY_NULLS_LAST = 1 << 7,
    KEY_REMAINDER = 1 << 8, /* computed with % or pmod */
} KeyFlag;

typedef struct {
    const char *name;
    const char *type;  /* after casts; NULL if the plan does not show it */
    const char *table; /* where its values come from; NULL if unknown */
    int64_t id;        /* Spark's expression id, shared by a column's renamings */
    uint32_t flags;
} PlanKey;

typedef struct {
    PlanKey *items;
    uint32_t count;
} PlanKeys;

typedef struct {
    const char *name;   /* "collect_list" */
    const char *column; /* its argument if that is a plain column, else NULL */
    const char *alias;  /* a window function's output column, or NULL */
} PlanCall;

/* What the driver reported for an AQE read. */
typedef struct {
    int64_t tasks, skewed_partitions, skewed_splits;
    Distribution believed_bytes; /* AQE's estimate of each task's share */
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
    const char *table, *format; /* of a scan */
    int64_t files;              /* that a scan read; 0 if unknown */

    /* One more than the ids of the metrics that tie a stage's series to this node; 0 if it has none. */
    int64_t read_id, written_id, rows_id, data_size_id;
    AqeRead *read;
};

typedef struct {
    int64_t execution_id;
    PlanNode *nodes;
    uint32_t node_count;
    uint32_t index; /* in its run */
} Query;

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
