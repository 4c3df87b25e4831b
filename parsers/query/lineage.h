/* The columns of one plan, and where each comes from. Define a node's columns after its children's.
 *
 * Spark's text hides some definitions: it cuts lists after 25 items, and prints no aggregate's results. A column is
 * then COLUMN_HIDDEN, unless only one table can have given it. */
#pragma once

#include "model/query.h"
#include "parsers/query/text.h"

typedef struct Expression Expression;
typedef struct Lineage Lineage;

typedef enum { COLUMN_HIDDEN, COLUMN_STORED, COLUMN_COMPUTED, COLUMN_GENERATED } ColumnOrigin;

typedef struct Column Column;
struct Column {
    int64_t id;
    Slice spelling; /* as the plan prints it */
    Slice name;     /* the same; absent if it may hold a literal */
    bool is_bigint;
    bool is_helper; /* one of our cures added it */
    ColumnOrigin origin;
    const PlanNode *node;         /* that defines it */
    Slice text;                   /* its computation, or its generator */
    Column *repeats;              /* what it stands for above a reused exchange or a cache */
    const Expression *expression; /* these two are made from `text` on first use */
    uint64_t lineage;
};

/* What is kept goes in `arena`. The query, and the text given to other calls, must outlive the lineage. */
Lineage *lineage_new(const Query *query, Arena *arena);
void lineage_free(Lineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)
Arena *lineage_arena(const Lineage *lineage);
Arena *lineage_scratch(const Lineage *lineage); /* lasts as long as the lineage */

/* Sets the node whose text the calls below are about, and returns the one before. */
const PlanNode *lineage_enter(Lineage *lineage, const PlanNode *node);

/* `text` holds the node's `[a#1,b#2]`; `schema` is a `struct<...>`, or absent. */
void lineage_add_scan(Lineage *lineage, Slice text, Slice schema);
/* A projection's items, each a column or `expression AS name#id`. */
void lineage_add_projection(Lineage *lineage, Slice list);
/* Columns that the node adds to its input's. `text` computes them all; with none, they are hidden. */
void lineage_add_columns(Lineage *lineage, Slice list, ColumnOrigin origin, Slice text);
/* New ids for the columns of the node's child. */
void lineage_add_repeats(Lineage *lineage, Slice list, bool in_order);
/* The node may define columns that its text does not show. */
void lineage_add_unseen(Lineage *lineage);

Column *lineage_find(Lineage *lineage, const Reference *reference); /* NULL unless both name and id are a column's */
/* For a reference that is known to be one. NULL if its id is another column's. */
Column *lineage_assume(Lineage *lineage, const Reference *reference);
/* Whether text that ends in this reference may end in a column, and so cannot be taken for a literal. */
bool lineage_may_be_column(const Lineage *lineage, const Reference *reference);

/* The columns that the node's text defines or lists, in order; none unless it is a scan or has a projection. */
Column *const *lineage_listed(const Lineage *lineage, const PlanNode *node, size_t *count);
/* Adds up to `most` of the node's output columns, in order, and says whether those were all. */
bool lineage_outputs(const Lineage *lineage, const PlanNode *node, size_t most, GPtrArray *outputs);
Slice lineage_stored_type(const Lineage *lineage, const Column *column); /* absent if the plan does not show it */

Column *column_original(Column *column); /* through `repeats` */
/* Spark computes a grouping or window key in a column of its own, which the user's DataFrame does not have. */
bool column_has_users_name(const Column *column);
