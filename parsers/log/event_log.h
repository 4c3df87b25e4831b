/* Reads a Spark event log, in any container and codec, into a run.
 * Memory: a few blocks, the longest line, the tasks of unfinished stages, and the run itself. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "model/run.h"

/* Told now and then how many decoded bytes have been read so far, on any thread, one call at a time. */
typedef struct {
    void (*report)(void *context, int64_t bytes);
    void *context;
} Progress;

/* An archive that holds several applications is refused with their names. `progress` may be NULL. */
Run *event_log_read(Source *source, const Limits *limits, const Progress *progress, GError **error);

/* `path` is a file, "-", or the folder of one application's parts. */
Run *event_log_read_path(const char *path, const Limits *limits, const Progress *progress, GError **error);

/* The paths to give to event_log_read_path, sorted, one for each application under `path`: `path` itself
 * if it is a file or holds no log. */
GStrv event_log_list(const char *path, const Limits *limits, GError **error);
