/* Stores the run of each application in an upload. Memory: one run at a time, and a few bytes for each. */
#pragma once

#include "service/runs/runs.h"

typedef struct {
    const char *path;    /* its file or folder in the archive */
    const char *run_id;  /* NULL if its log could not be read, */
    const char *failure; /* for this reason */
    const char *held_by; /* as in its report */
    bool was_known;
} UploadedLog;

typedef struct {
    Analysis *only; /* of an upload of one application; else NULL, and `logs` has them */
    GArray *logs;   /* of UploadedLog */
    bool has_new_run;
    Arena *arena;
} Upload;

/* Fails unless some log can be read. Each run is stored by itself, so those before a failure of the store stay. */
Upload *upload_store(const Service *service, Source *body, const Filing *filing, GError **error);
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)
