/* Which logs of a folder or History Server have been read, and with what result. */
#pragma once

#include "storage/database.h"

typedef struct {
    int64_t id;
    int64_t since_ms;   /* when it was first followed */
    const char *reader; /* a log that failed under another reader is loaded without its stamp */
} FollowedSource;

/* It owns its texts, each of which but the name may be NULL. */
typedef struct {
    char *name, *stamp, *partial_run, *error;
    int64_t error_ms;
} FollowedLog;

void followed_log_clear(FollowedLog *log);

/* Sets the id and since_ms, adding the source if it is new. */
void followed_source_open(Transaction *transaction, const char *location, int64_t now_ms, FollowedSource *source);
GArray *followed_logs_load(Transaction *transaction, const FollowedSource *source); /* the caller clears each */
void followed_log_put(Transaction *transaction, const FollowedSource *source, const FollowedLog *log);
void followed_log_delete(Transaction *transaction, const FollowedSource *source, const char *name);
