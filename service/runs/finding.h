/* Finds the stored run that a finding's id stands for. */
#pragma once

#include "service/runs/runs.h"

/* Where the caller wants it looked for. Each name may be NULL. */
typedef struct {
    const char *job, *run;
    bool needs_only_tables; /* then any job's will do, if its inputs are stored tables */
} FindingScope;

/* The newest run in scope that has this finding or, if none is left, in which its operator ran evenly; the analysis'
 * `finding` is set. ERROR_NOT_FOUND without one, and ERROR_CONFLICT if the scope is open and several jobs have it. */
Analysis *finding_load(const Service *service, const char *id, FindingScope scope, GError **error);
