/* What the plugin is told to do to one operator of one job, and how that went (docs/cures.md). */
#pragma once

#include "model/report.h"
#include "model/spec.h"

/* X(constant, name), the cheapest first. Stored cures hold the names. */
#define REMEDIES(X) \
    X(NONE, none) \
    X(SETTINGS, settings) \
    X(BROADCAST, broadcast) \
    X(REBALANCE, rebalance) \
    X(SPREAD_NULLS, spread_nulls) \
    X(DISTINCT_KEYS, distinct_keys) \
    X(SALT, salt) \
    X(GRID, grid)

typedef enum {
#define X(constant, name) REMEDY_##constant,
    REMEDIES(X)
#undef X
        REMEDY_COUNT,
} Remedy;

typedef enum {
    CURE_LEFT_ALONE, /* the operator is skewed, and nothing can be done */
    CURE_PLANNED,    /* served, but no run has tried it yet */
    CURE_WORKING,
    CURE_WITHDRAWN, /* and no other has taken its place */
    CURE_RETIRED,   /* the skew is gone */
    CURE_STATE_COUNT,
} CureState;

typedef enum { CONTROL_AUTO, CONTROL_PINNED, CONTROL_STOPPED, CONTROL_COUNT } Control;

typedef enum {
    TREATED_NOT,
    TREATED_NEXT_TIME, /* not applied in this run, but ready for the next */
    TREATED,
    TREATED_IN_VAIN, /* applied, and judged a mistake */
} OutcomeStatus;

/* Each list ends with NULL and is indexed by its enum. */
extern const char *const remedy_names[], *const cure_state_names[], *const control_names[],
                                                                        *const outcome_status_names[];
/* The place of `name` in such a list; -1 if it is not there, or NULL. */
int cure_name_index(const char *const *names, const char *name);

/* How an operator and its query fared in one execution. */
typedef struct {
    bool finished;    /* its stage succeeded; otherwise the times are only those so far */
    int64_t rows;     /* that it took in, before any copies */
    int64_t key_rows; /* of its hottest key */
    int64_t task_ms;  /* its longest task */
    int64_t tasks;
    double ratio;                   /* its fullest task over the mean, in rows read or, if that is more, in rows made */
    int64_t query_ms, query_cpu_ms; /* 0 unless the query succeeded */
} Trial;

typedef enum { FAULT_NO_HELP, FAULT_COSTLY, FAULT_QUERY_FAILED, FAULT_DECLINED, FAULT_COUNT } Fault;
extern const char *const fault_names[];

/* What is held against one remedy. */
typedef struct {
    int64_t times; /* 0: nothing */
    bool bars;     /* it is not offered */
    Fault fault;
    const char *why;
    const char *run_id;
    Trial trial;
} Withdrawal;

typedef struct {
    const char *job;
    const char *id;      /* the plugin's fingerprint of the operator */
    int64_t version;     /* of the stored record; 0 for a new one */
    const char *finding; /* NULL if no run has shown one */
    const char *title;
    Control control;
    CureState state;
    const char *why; /* a sentence on the state */

    /* The newest cure, which is kept when it is withdrawn, so that it can be pinned. */
    Remedy remedy;
    int64_t revision;
    const char *order;  /* JSON, as the plugin gets it; NULL with REMEDY_NONE */
    const char *action; /* the same for people: "3 hot keys of the left side are cut into 63 pieces" */

    Trial before, after; /* the newest without a cure, and with this one; zero if there is none */
    int64_t strikes;     /* against this cure, from its latest runs in a row */
    Withdrawal withdrawals[REMEDY_COUNT];

    int64_t applications;       /* executions that ran with a cure */
    int64_t saved_ms;           /* in the newest of them */
    int64_t total_saved_ms;     /* in all */
    const char *run_id;         /* the newest run that had the operator */
    int64_t seen_ms, skewed_ms; /* when it last ran, and when it last had a hot key, by the jobs' clock */
} Cure;

typedef struct {
    Cure *items;
    size_t count;
} Cures;

bool cure_is_served(const Cure *cure);
/* Whether `saved_ms` means anything: only two finished stages can be compared. */
bool cure_knows_savings(const Cure *cure);

/* What became of one operator in one run. */
struct Outcome {
    const char *cure_id; /* NULL for a finding that the plugin has no cure for */
    Names findings;      /* their ids; several if the operator is in several queries */
    const char *title;
    OutcomeStatus status;
    Remedy applied, next; /* in this run, and for the next */
    const char *summary;  /* sentences for people, with no key in them */
    bool knows_savings;
    int64_t saved_ms;       /* over all its executions */
    int64_t last_execution; /* the highest that has been judged; -1 for none */
};
