#include "parsers/plugin/report.h"

#include "parsers/codec/codec.h"
#include "parsers/log/event_log.h"

enum { MAX_HEADER_BYTES = 16 * MIB, FIRST_PEEK_BYTES = 16 * KIB };

/* Returns its length with the line break, and leaves it unread. */
static gssize peek_first_line(Source *source, const uint8_t **line, GError **error)
{
    for (size_t wanted = FIRST_PEEK_BYTES; wanted <= MAX_HEADER_BYTES; wanted *= 2) {
        gssize length = source_peek(source, wanted, line, error);
        if (length < 0)
            return -1;
        const uint8_t *end = length ? memchr(*line, '\n', length) : NULL;
        if (end)
            return end + 1 - *line;
        if ((size_t)length < wanted) {
            error_set(error, ERROR_BAD_INPUT, "a plugin's report is a line of JSON followed by Spark's events");
            return -1;
        }
    }
    error_set(error, ERROR_TOO_LARGE, "the first line of a plugin's report may have %d bytes", MAX_HEADER_BYTES);
    return -1;
}

static PluginReport *read_header(Source *source, GError **error)
{
    const uint8_t *line;
    gssize length = peek_first_line(source, &line, error);
    if (length < 0)
        return NULL;
    g_autofree char *text = g_malloc(length);
    if (source_read_fully(source, text, length, error) < 0)
        return NULL;
    return plugin_header_read(text, length, error);
}

PluginReport *plugin_report_read(Source *body, const Limits *limits, GError **error)
{
    g_autoptr(Source) decoded = codec_open(body, limits, error);
    g_autoptr(PluginReport) report = decoded ? read_header(decoded, error) : NULL;
    if (!report)
        return NULL;
    report->run = event_log_read(decoded, limits, NULL, error);
    if (!report->run)
        return NULL;
    if (decoded->damage)
        return fail_null(error, ERROR_BAD_INPUT, "the report is damaged (%s); send it again", decoded->damage);
    return g_steal_pointer(&report);
}
