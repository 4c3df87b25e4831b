/* Lists a run's stages by id and attempt. Memory: the few sections of a long run that have the next stages. */
#pragma once

#include "model/run.h"
#include "service/service.h"

typedef struct {
    int64_t offset, limit;
    bool (*take)(void *context, const Stage *stage, GError **error); /* the stage is lent */
    void *context;
} StageRequest;

/* A long run must have its shelf. */
bool run_list_stages(const Run *run, const StageRequest *request, GError **error);
/* Sets ERROR_NOT_FOUND. `*total` is how many stages the run has. Unless `stage_id` is negative, the request's offset is
 * set to the page that holds that stage, or else the next one that ran, or else the last. */
bool stored_run_list_stages(const Service *service, const char *run_id, int64_t stage_id, StageRequest *request,
                            int64_t *total, GError **error);
