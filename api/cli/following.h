/* The flags of `serve` that make it follow folders and History Servers. */
#pragma once

#include "api/cli/cli.h"

typedef struct {
    GStrv folders, servers;
    char *seconds;
    int64_t period_ms;
    GPtrArray *feeds; /* until their followers are made */
} Following;

#define FOLLOWING_FLAGS(following) \
    FLAG_LIST("watch", &(following)->folders, "DIR", \
              "Store the event logs that appear in this folder; may be repeated"), \
        FLAG_LIST("history-server", &(following)->servers, "URL", \
                  "Store those of this Spark History Server; likewise"), \
        FLAG_TEXT("watch-seconds", &(following)->seconds, "N", "How often to look for new logs (10)")

/* Checks the flags, before anything is started. */
bool following_prepare(Following *following, GError **error);
/* Not yet started. Freeing the array stops them. */
GPtrArray *following_followers(Following *following, const Service *service);
void following_clear(Following *following);
