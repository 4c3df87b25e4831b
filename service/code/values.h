/* A rewrite as the values that the templates in templates/ print. */
#pragma once

#include "model/plan.h"
#include "service/code/quote.h"

/* What holds for the whole query: its keys, sides, helper names, aggregates and salts. */
json_t *values_of_plan(const Plan *plan, Language language);
/* `of_plan` and what is particular to one step. */
json_t *values_of_step(const Plan *plan, const Step *step, const json_t *of_plan, Language language);

/* Parts of values_of_plan, each a set of names to be merged into it. */
json_t *values_of_steps(const Plan *plan, const char *prefix); /* which steps there are, and the columns they add */
json_t *values_of_aggregates(const Spec *spec, const char *prefix);
json_t *values_of_salts(const Plan *plan, Language language);

/* A name for a SQL subquery that hides none of the user's tables. */
json_t *values_subquery_name(const Spec *spec, const char *wanted);
/* The type in which SQL looks a key up: text, unless another type is certain. */
Type values_look_up_type(const Spec *spec, size_t key_column);
/* Of a side's salt column in SQL. A join on names needs one name for both; any other, two. */
json_t *values_salt_name(const Spec *spec, const char *prefix, Side side);
