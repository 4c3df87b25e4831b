/* Reads a Spark event log, in any container and codec, into a run.
 * Memory: a few blocks, the longest line, the tasks of unfinished stages, and the run or its latest section. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "parsers/log/section_sink.h"

typedef struct {
    /* Told now and then how many decoded bytes have been read so far, on any thread, one call at a time; or NULL. */
    void (*progress)(void *context, int64_t bytes);
    void *context;
    const SectionSink *sections; /* makes a long log's run; with NULL, a run holds all its stages */
} LogOptions;

/* An archive that holds several applications is refused with their names. `options` may be NULL. */
Run *event_log_read(Source *source, const Limits *limits, const LogOptions *options, GError **error);

/* `path` is a file, "-", or the folder of one application's parts. */
Run *event_log_read_path(const char *path, const Limits *limits, const LogOptions *options, GError **error);

/* Is given each application: its run, which it takes over, or else why its log cannot be read. `path` is its file or
 * folder in the input, and NULL if the input holds no other. */
typedef struct {
    bool (*take)(void *context, const char *path, Run *run, const GError *failure, GError **error);
    void *context;
    const SectionSink *sections; /* as in LogOptions */
} LogSink;

/* Reads a log, or an archive of any number of them, one run at a time. The sink is not called until the whole input
 * has arrived, and the failure of an only log is the call's own. `name` is the file's, or NULL. */
bool event_log_read_each(Source *source, const char *name, const Limits *limits, const LogSink *sink, GError **error);
/* The same for these files of a folder. `names` ends with NULL. */
bool event_log_read_parts(const char *folder, const char *const *names, const Limits *limits, const LogSink *sink,
                          GError **error);

/* The paths to give to event_log_read_path, sorted, one for each application under `path`: `path` itself
 * if it is a file or holds no log. */
GStrv event_log_list(const char *path, const Limits *limits, GError **error);
