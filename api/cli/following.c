#include "api/cli/following.h"

#include "api/http/log.h"
#include "service/fleet/follower.h"

enum { DEFAULT_PERIOD_MS = 10000 /* a History Server's own */, MIN_PERIOD_MS = 10, MAX_PERIOD_MS = 24 * 3600 * 1000 };

static bool read_period(Following *following, GError **error)
{
    following->period_ms = DEFAULT_PERIOD_MS;
    if (!following->seconds)
        return true;
    char *end;
    double period_ms = g_ascii_strtod(following->seconds, &end) * 1000;
    if (*end || !(period_ms >= MIN_PERIOD_MS && period_ms <= MAX_PERIOD_MS))
        return fail(error, ERROR_USAGE,
                    "--watch-seconds (or UNSKEW_WATCH_SECONDS) is \"%s\"; it must be a number from 0.01 to 86400",
                    following->seconds);
    following->period_ms = (int64_t)period_ms;
    return true;
}

/* The variable's value stands first in the list, and flags replace it. */
static char **without_overridden(GStrv values, const char *variable)
{
    const char *value = g_getenv(variable);
    return values && value && *value && values[1] ? values + 1 : values;
}

static bool add_feed(Following *following, Feed *feed, const char *flag, GError **error)
{
    if (!feed) {
        g_prefix_error(error, "%s: ", flag);
        return false;
    }
    for (guint i = 0; i < following->feeds->len; i++) {
        if (g_str_equal(((Feed *)following->feeds->pdata[i])->location, feed->location)) {
            feed_free(feed);
            return true;
        }
    }
    g_ptr_array_add(following->feeds, feed);
    return true;
}

bool following_prepare(Following *following, GError **error)
{
    following->feeds = g_ptr_array_new_with_free_func((GDestroyNotify)feed_free);
    for (char **path = without_overridden(following->folders, "UNSKEW_WATCH"); path && *path; path++)
        if (!add_feed(following, folder_feed_new(*path, error), "--watch", error))
            return false;
    g_autofree char *token = cli_read_secret("UNSKEW_HISTORY_SERVER_TOKEN");
    g_autofree char *user = cli_read_secret("UNSKEW_HISTORY_SERVER_USER");
    g_autofree char *password = cli_read_secret("UNSKEW_HISTORY_SERVER_PASSWORD");
    const Credentials credentials = {token, user, password};
    for (char **url = without_overridden(following->servers, "UNSKEW_HISTORY_SERVER"); url && *url; url++)
        if (!add_feed(following, history_feed_new(*url, &credentials, error), "--history-server", error))
            return false;
    return read_period(following, error);
}

GPtrArray *following_followers(Following *following, const Service *service)
{
    GPtrArray *followers = g_ptr_array_new_with_free_func((GDestroyNotify)follower_free);
    while (following->feeds->len) {
        Feed *feed = g_ptr_array_steal_index(following->feeds, 0);
        g_ptr_array_add(followers, follower_new(service, feed, following->period_ms, log_event));
    }
    return followers;
}

void following_clear(Following *following)
{
    g_strfreev(following->folders);
    g_strfreev(following->servers);
    g_free(following->seconds);
    g_clear_pointer(&following->feeds, g_ptr_array_unref);
}
