/* A cure is one function that makes an offer if it is legal and would work at this site. Each file of this folder
 * lists its own, simplest first; advice.c then ranks the offers by their effect. */
#pragma once

#include "base/json.h"
#include "service/diagnose/advice/snippet.h"

typedef struct {
    Site *site;
    Advice advice[MAX_ADVICE];
    double loads[MAX_ADVICE];
    uint32_t count;
    Advice last_resort; /* follows the ranked ones; its `why` is NULL if there is none */
    DeadEnd dead_ends[MAX_DEAD_ENDS];
    uint32_t dead_end_count;
} Offers;

typedef void Cure(Offers *offers, const Site *site);

/* Each ends with NULL. */
extern Cure *const join_cures[];
extern Cure *const runtime_broadcast_cures[];
extern Cure *const aggregate_cures[];
extern Cure *const window_cures[];
extern Cure *const shuffle_cures[];
extern Cure *const input_cures[];
extern Cure *const explode_cures[];
extern Cure *const few_tasks_cures[];
extern Cure *const collision_cures[];
extern Cure *const streaming_cures[];
extern Cure *const slow_task_cures[];

/* `load` is what the heaviest task would still have, in the finding's unit. */
void offer(Offers *offers, double load, const Advice *advice);
void offer_last(Offers *offers, double load, const Advice *advice);
void rule_out(Offers *offers, const char *remedy, const char *why);

/* The load of each task if all had the same. */
double even_load(const Site *site);
/* A hash, a sample or a deal leaves its largest task at about twice that. */
double roughly_even_load(const Site *site);
/* For a cure that spreads only a part of the task's work, of which the log does not show how large it is. */
double half_cured_load(const Site *site);
/* How many tasks the stage should have. */
int64_t tasks_needed(const Site *site);
/* How many even tasks the hot one is worth; at least 2. */
int64_t pieces_needed(const Site *site);
