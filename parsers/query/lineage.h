/* Where a plan's columns come from, so that a key can be given its name, type and table, and a salt be recognised.
 * Names come only from places where Spark prints a column's name, never from inside an expression, which may hold
 * literals. Define a node's columns after its children's. */
#pragma once

#include "base/arena.h"
#include "model/query.h"
#include "parsers/query/text.h"

typedef struct Lineage Lineage;

/* Keys and names are allocated in `arena`. The text given to other calls must outlive the lineage. */
Lineage *lineage_new(Arena *arena);
void lineage_free(Lineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineage, lineage_free)

/* A leaf's or a generator's output. `schema` is a `struct<...>`, or absent. */
void lineage_add_columns(Lineage *lineage, Slice list, const char *table, Slice schema, KeyFlag flags);
/* The `expression AS name#id` items of a projection. */
void lineage_add_aliases(Lineage *lineage, Slice list);

/* Sets NODE_KEYS_CUT in `node_flags` if the list is not whole. */
PlanKeys lineage_keys(Lineage *lineage, Slice list, uint32_t *node_flags);
/* The column's name, if `text` is a reference to one; else NULL. */
const char *lineage_column_name(Lineage *lineage, Slice text);
