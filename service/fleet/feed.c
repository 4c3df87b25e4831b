#include "service/fleet/feed.h"

void feed_log_free(FeedLog *log)
{
    if (!log)
        return;
    g_free(log->name);
    g_free(log->stamp);
    g_free(log->locator);
    g_strfreev(log->parts);
    g_free(log);
}

void feed_free(Feed *feed)
{
    if (feed->close)
        feed->close(feed);
    g_free(feed->location);
    g_free(feed);
}
