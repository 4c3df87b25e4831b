/* An operator's keys, and which of them are salts. Only this folder includes it. */
#pragma once

#include "service/diagnose/site.h"

/* Up to two lists of keys that pair up by position. */
typedef struct {
    PlanKeys lists[2];
    PlanInput inputs[2];
    const PlanNode *branches[2];
    bool is_repartition; /* the user's own shuffle, whose keys group nothing */
} Sides;

Sides sides_of_node(const PlanNode *node);
Sides sides_of_site(const Site *site);                                      /* by what its rows were shuffled */
const PlanKey *sides_key(const Sides *sides, Side side, uint32_t position); /* NULL if it has none there */

bool key_is_our_salt(const PlanKey *key);
/* A plan made from a finding leaves its salts out, so a real key must never pass for one. */
bool sides_salted_at(const Sides *sides, uint32_t position);
/* The same by the flags that format 1 has too. */
bool sides_plainly_salted_at(const Sides *sides, uint32_t position);
