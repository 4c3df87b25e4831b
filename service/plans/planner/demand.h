/* The rows that a query must move: both sides' counts as one table, with estimates where a side is not counted. */
#pragma once

#include "model/counts.h"
#include "model/plan.h"

typedef struct {
    const Value *key;
    int32_t hash; /* spec_key_hash */
    bool can_match;
    int64_t rows[2];
} KeyDemand;

typedef struct {
    const Spec *spec;
    KeyDemand *keys; /* distinct and in order, by look_up_compare */
    size_t count;
    double tail_rows[2]; /* of all other keys; taken to spread evenly */
    bool counted[2];
    bool explodes; /* the join's output dwarfs its input, so output is what must be balanced */
} Demand;

/* Allocates in the plan's arena, and adds to its assumptions. The keys of `also` are listed even if not counted. */
Demand *demand_new(Plan *plan, const Counts *const counts[2], SaltTable also, GError **error);
const KeyDemand *demand_find(const Demand *demand, const Value *key);

/* The rows of a key that reach the shuffle under a layout, before any salting. */
int64_t demand_shuffled(const Demand *demand, Layout layout, const KeyDemand *key, Side side);
/* The rows that the operation makes of so many rows of a key. */
double demand_output(const Demand *demand, const KeyDemand *key, double left_rows, double right_rows);
