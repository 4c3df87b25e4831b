/* A cure is one function that makes an offer if it is legal and would work at this site. Each file of this folder
 * lists its own, simplest first; advice.c then ranks the offers by their effect. */
#pragma once

#include "base/json.h"
#include "service/diagnose/site.h"

typedef struct {
    Site *site;
    Advice advice[MAX_ADVICE];
    double loads[MAX_ADVICE];
    uint32_t count;
    DeadEnd dead_ends[MAX_DEAD_ENDS];
    uint32_t dead_end_count;
} Offers;

typedef void Cure(Offers *offers, const Site *site);

/* Each ends with NULL. */
extern Cure *const join_cures[], *const aggregate_cures[], *const window_cures[], *const shuffle_cures[],
                                                                                      *const input_cures[],
                                                                                          *const slow_task_cures[];

/* `load` is what the heaviest task would still have, in the finding's unit. */
void offer(Offers *offers, double load, const Advice *advice);
void rule_out(Offers *offers, const char *remedy, const char *why);

/* The load of each task if all had the same. */
double even_load(const Site *site);
/* How many even tasks the hot one is worth; at least 2. */
int64_t pieces_needed(const Site *site);

/* snippet.c: a part of snippets.tmpl, given the site's names and `extra`, which it takes over. NULL if the operator's
 * keys are not plain columns, since the code would then be wrong. */
const char *snippet(const Site *site, const char *part, json_t *extra);
json_t *pieces_json(const Site *site); /* pieces_needed, as a snippet's `extra` */
