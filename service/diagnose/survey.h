/* Measures every operator of every stage, and keeps the worst stage of each operator with what its repeats add up to.
 * Of an excerpt it measures only the stages that have tallies, and adds those up instead. */
#pragma once

#include "model/excerpt.h"
#include "service/diagnose/site.h"

typedef struct {
    Site site;
    uint32_t number; /* among its stage's sites, as a tally's */
    Repeats repeats;
} Worst;

typedef struct {
    Diagnosis diagnosis;
    GPtrArray *worst;
    GArray *unjudged;
    RunTotals totals;
} Survey;

/* What it finds lies in the report's arena. A call site's rank is part of an id and can change as more of a run is
 * seen, so `for_excerpt` keeps the operators of different call sites apart. */
Survey *survey_new(Report *report, int64_t medium_ms, int64_t high_ms, bool for_excerpt);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

bool site_is_finding(const Site *site);
bool site_is_unfinished(const Site *site);

#define PREFER_GREATER(expression_of_left, expression_of_right) \
    if ((expression_of_left) != (expression_of_right)) \
    return (expression_of_left) > (expression_of_right) ? -1 : 1
