#include "base/text.h"
#include "service/notices/notices.h"
#include "storage/notices.h"

/* Slack reads <...> as a link or a mention even where its other markup is off. It shows these three entities as the
 * characters that they stand for. */
static void append_inert(GString *text, const char *line)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_printable(safe, line);
    g_string_replace(safe, "&", "&amp;", 0);
    g_string_replace(safe, "<", "&lt;", 0);
    g_string_replace(safe, ">", "&gt;", 0);
    g_string_append(text, safe->str);
}

void notice_queue(Transaction *transaction, const char *event, const char *heading, const GPtrArray *lines,
                  json_t *details)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_inert(text, heading);
    for (guint i = 0; i < MIN(lines->len, LINES_IN_NOTICE); i++)
        append_inert(g_string_append(text, "\n- "), lines->pdata[i]);
    if (lines->len > LINES_IN_NOTICE)
        g_string_append_printf(text, "\n- and %u more", lines->len - LINES_IN_NOTICE);
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(json_t) body =
        json_pack("{s:s, s:b, s:s, s:b, s:b, s:s, s:s}", "text", text->str, "mrkdwn", false, "parse", "none",
                  "unfurl_links", false, "unfurl_media", false, "id", id, "event", event);
    json_object_update_new(body, details);
    g_autofree char *json = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(15));
    notice_add(transaction, json, g_get_real_time() / G_TIME_SPAN_MILLISECOND);
}
