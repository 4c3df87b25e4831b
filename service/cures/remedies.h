/* Finds the cheapest cure that works for an observation. Diagnosis says what stands in AQE's way, and the planner
 * places the salts; this only sizes their answers for the plugin. Text lies in the given arena. */
#pragma once

#include "service/cures/observations.h"

typedef struct {
    Remedy remedy;       /* REMEDY_NONE if there is nothing to offer */
    json_t *order;       /* owned; it lacks the fingerprint and revision */
    const char *action;  /* what it does, as a clause */
    const char *why_not; /* with REMEDY_NONE: a clause, or NULL if the remedy does not arise */
} Prescription;

/* Passes over the remedies that the cure's withdrawals bar. Always gives a `why_not` with REMEDY_NONE. */
Prescription remedies_choose(const Observation *observation, const Cure *cure, Arena *arena);
/* The cure's own kind of remedy, made again from today's figures. */
Prescription remedies_renew(const Observation *observation, const Cure *cure, Arena *arena);
/* Whether the served order was made for quite other data, so that its failure proves little. */
bool remedies_differ_much(const Cure *cure, const Prescription *fresh);

/* salts.c: NULL spreading, distinct keys, salts or a grid, checked by the kernel. */
Prescription salts_prescribe(const Observation *observation, const Cure *cure, Arena *arena);

/* Beyond this, pieces of a write are not worth their files. */
enum { MOST_PIECES_OF_A_WRITE = 32 };
