/* A join's condition, ready to be tested on pairs of sample rows by SQL's three-valued logic. */
#pragma once

#include "service/kernel/inputs.h"

typedef struct Predicate Predicate;

/* Of inputs->spec->condition, in `arena`. ERROR_BAD_INPUT says why it cannot be run. */
const Predicate *predicate_new(const Inputs *inputs, Arena *arena, GError **error);
/* Holds for about one pair in three. A right rewrite is right under any condition, so this can stand in for one. */
const Predicate *predicate_arbitrary(Arena *arena);

int64_t predicate_comparisons(const Predicate *predicate); /* the most that one pair of rows can take */
bool predicate_holds(const Predicate *predicate, Row left, Row right);
