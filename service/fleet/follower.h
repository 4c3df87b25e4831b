/* Keeps the store up to date with one feed, on a thread of its own, reading one log at a time.
 *
 * A log is marked as read only after its run is stored, and storing a run twice changes nothing. So wherever the
 * process dies, no run is lost or doubled, and at most the log in hand is read again. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "service/fleet/feed.h"

typedef struct Follower Follower;

typedef void EventLogger(const char *event, json_t *fields); /* takes over `fields` */

/* Takes the feed over. Once started, it looks at it once in each period. */
Follower *follower_new(const Service *service, Feed *feed, int64_t period_ms, EventLogger *log);
void follower_start(Follower *follower);
/* Tells it to give up the log in hand, which the next start reads again. */
void follower_begin_stop(Follower *follower);
void follower_free(Follower *follower); /* stops it, and waits for that */

typedef struct {
    const char *name, *detail;
    int64_t time_ms;
} UnreadableLog;

enum { UNREADABLE_SHOWN = 100 };

typedef struct {
    const char *kind, *location;
    const char *error; /* why the last round failed as a whole; NULL if it did not */
    int64_t listed_ms; /* when the last listing that worked began; 0 before the first */
    int64_t lag_ms;    /* all that the feed showed this long ago is stored, or has been reported as unreadable */
    int64_t logs, waiting, unreadable;
    int64_t reads, failures; /* of logs, and of logs and rounds, since the start */
    UnreadableLog *latest_unreadable;
    size_t latest_unreadable_count;
} FollowerStatus;

/* For any thread. Its texts are valid UTF-8, and lie in the arena. */
FollowerStatus follower_status(Follower *follower, Arena *arena);
