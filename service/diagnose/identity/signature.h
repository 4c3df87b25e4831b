/* Hashes of a plan's parts that stay when the job runs again, and when one of our cures rewrites it. A cure adds salts,
 * look-ups and NULL tests and may repeat a subtree; so the first three are left out, and a subtree counts as a set. */
#pragma once

#include "service/diagnose/identity/sides.h"

/* Of the keys without salts, in any order; of the tables if there are none. */
uint64_t signature_of_sides(const Sides *sides);
/* Of a join, with its type, or of another operator with keys; 0 for any other node, and for a cure's own. */
uint64_t signature_of_operator(const PlanNode *node);
/* Of the tables, keys and filters at and below a node, without literals. */
uint64_t signature_of_outline(const PlanNode *top);
/* For each node: how many different operators of its signature stand before it in the query. NULL if all are 0. */
uint32_t *signature_number_twins(const Query *query);
