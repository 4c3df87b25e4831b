/* The route tables, which mirror openapi.yaml. Each ends with {0}. */
#pragma once

#include "api/http/request.h"

enum {
    ROUTE_WRITES = 1 << 0,   /* refused to the read-only token */
    ROUTE_HEAVY = 1 << 1,    /* counts towards --max-heavy-requests */
    ROUTE_PUBLIC = 1 << 2,   /* needs no token */
    ROUTE_FOR_JOBS = 1 << 3, /* all that the token for jobs may call */
    /* Loads a stored run. Such reads have --max-heavy-requests places of their own, so that no upload holds them up. */
    ROUTE_HEAVY_READ = 1 << 8,
    /* Long work that only its client wants: it stops when the client leaves, and may take half of the heavy places. */
    ROUTE_COMPUTES = 1 << 9,
};

typedef struct {
    const char *method;
    const char *path; /* "/v1/runs/{id}" */
    bool (*handler)(Request *request, GError **error);
    unsigned flags;
    const char *parameters; /* all that the query may hold: "job label* format", where * marks one that may repeat */
} Route;

extern const Route action_routes[], cure_routes[], history_routes[], hot_key_routes[], operations_routes[],
    page_routes[], plan_routes[], probe_routes[], run_routes[], source_routes[], stage_routes[], validation_routes[];
