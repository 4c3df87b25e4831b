/* A place where event logs appear. A kind of feed is a struct that begins with a Feed. One thread uses it. */
#pragma once

#include "parsers/log/event_log.h"
#include "service/service.h"

/* One log as a listing shows it, without a byte of it having been read. */
typedef struct {
    char *name;    /* stays the same while the log grows, and when it is finished */
    char *stamp;   /* changes when there is more to read */
    char *locator; /* its path or URL */
    GStrv parts;   /* the files in that folder; NULL for a log of one file */
    int64_t changed_ms;
    bool is_finished;
    bool may_be_other_file; /* its name does not say that it is a log, so it is no error if it is none */
} FeedLog;

void feed_log_free(FeedLog *log);

typedef struct Feed Feed;
struct Feed {
    const char *kind;
    char *location; /* holds no secret */
    /* Adds to `logs`, which owns them. Unless *is_whole, logs that finished long ago may be left out. */
    bool (*list)(Feed *feed, const Service *service, GPtrArray *logs, bool *is_whole, GError **error);
    /* NOT_FOUND: the log has gone. BAD_INPUT, TOO_LARGE: it cannot be read as it is. IO: it may be readable later.
     * Any other error is not this log's. */
    bool (*read)(Feed *feed, const Service *service, const FeedLog *log, const LogSink *sink, GError **error);
    void (*close)(Feed *feed); /* releases what the kind holds; may be NULL */
    bool may_cut_logs;         /* a read can seem to succeed and yet lack the log's end */
    /* Whether the log has only lost parts since it had that stamp; may be NULL. */
    bool (*is_remnant)(const FeedLog *log, const char *stamp);
    int64_t asked_pause_ms; /* by the other side, with its last refusal */
};

/* `path` may be a file: URI, as spark.eventLog.dir often is. */
Feed *folder_feed_new(const char *path, GError **error);

typedef struct {
    const char *token, *user, *password; /* each may be NULL */
} Credentials;

Feed *history_feed_new(const char *url, const Credentials *credentials, GError **error);

void feed_free(Feed *feed);
