/* A finding that a job's owners have decided to live with, for a reason and until a date. */
#pragma once

#include "model/trend.h"

enum { MAX_ACCEPTANCES = 1000, MAX_REASON_CHARACTERS = 1000 }; /* of one job */

typedef struct {
    const char *reason;
    const char *until; /* its last day, in UTC: "2027-03-31" */
    Reading level;     /* the finding as it was accepted; only `id` and `title` if there is a `max_ratio` */
    double max_ratio;  /* 0 unless the entry was written by hand, with this in place of a level */
} Acceptance;

typedef struct {
    Acceptance *items;
    uint32_t count;
} Acceptances;

typedef enum { ACCEPTANCE_NONE, ACCEPTANCE_HOLDS, ACCEPTANCE_EXPIRED, ACCEPTANCE_OUTGROWN } AcceptanceState;

const char *acceptance_state_name(AcceptanceState state); /* NULL for ACCEPTANCE_NONE */

/* `acceptances` may be NULL. Returns NULL if none is of this operator. */
const Acceptance *acceptances_find(const Acceptances *acceptances, const Reading *reading);
bool acceptance_has_expired(const Acceptance *acceptance);
/* `acceptance` may be NULL. */
AcceptanceState acceptance_state(const Acceptance *acceptance, Sighting now);
