#include "parsers/log/sniff.h"

#include "parsers/codec/kind.h"
#include "parsers/log/bundle.h"
#include "parsers/log/event.h"

static const char *describe_binary(const uint8_t *head, size_t length)
{
    static const struct {
        const char *magic, *looks;
    } kinds[] = {
        {"\x89PNG", "a PNG picture"},
        {"\xFF\xD8\xFF", "a JPEG picture"},
        {"GIF8", "a GIF picture"},
        {"%PDF", "a PDF document"},
        {"PAR1", "a Parquet file"},
        {"SQLite format", "a SQLite database"},
        {"BZh", "bzip2 data (decompress it first)"},
        {"\xFD\x37zXZ", "xz data (decompress it first)"},
        {"7z\xBC\xAF", "a 7-Zip archive (unpack it first)"},
        {"\x04\x22\x4D\x18", "the output of the lz4 command, which is not Spark's lz4 (decompress it first)"},
        {"\xFF\xFE", "UTF-16 text, as PowerShell's > writes (copy the file as it is, or save it as UTF-8)"},
        {"\xFE\xFF", "UTF-16 text (save it as UTF-8)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (length >= strlen(kinds[i].magic) && memcmp(head, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return kinds[i].looks;
    if (bundle_is_archive(head, length))
        return "an archive inside an archive or folder (give it by itself)";
    return memchr(head, 0, MIN(length, 64)) ? "binary data" : NULL;
}

static const char *describe_text(Slice text)
{
    if (text.length == 0)
        return "nothing: it is empty";
    if (slice_has(text, " INFO ") || slice_has(text, " WARN ") || slice_has(text, " ERROR ") ||
        slice_has(text, "\"level\":"))
        return "a driver's or executor's text log";
    if (text.at[0] == '<')
        return "an HTML or XML page";
    if (text.at[0] == '{' && slice_has(text, "\"Event\""))
        return "an event that is cut off, or not Spark's";
    if (text.at[0] == '{' || text.at[0] == '[')
        return "JSON, but without Spark's events";
    if (!memchr(text.at, '\n', text.length - 1) && memchr(text.at, '/', text.length))
        return "a file's name (curl sends a file's content if its name follows @)";
    return "plain text";
}

static bool names_an_event(Slice text)
{
    return slice_has(text, "\"Event\"") && (slice_has(text, "SparkListener") || slice_has(text, "DBCEventLogging"));
}

/* Judged by the first line alone: later on, two events on a line are a spliced write. */
static bool lacks_a_line_for_each(Slice text)
{
    const char *newline = memchr(text.at, '\n', text.length);
    Slice line = {text.at, newline ? (size_t)(newline - text.at) : text.length};
    bool is_array =
        slice_starts(line, "[{") || slice_starts(line, "[ {") || slice_is(line, "[") || slice_is(line, "[\r");
    bool is_indented = slice_is(line, "{") || slice_is(line, "{\r");
    return is_array || is_indented || (slice_starts(line, "{") && (slice_has(line, "}{\"") || slice_has(line, "}\r{")));
}

static void read_first_event(Slice text, Sniff *sniff)
{
    const char *newline = memchr(text.at, '\n', text.length);
    size_t length = newline ? (size_t)(newline - text.at) : text.length;
    g_autofree char *line = g_malloc0(length + 1 + JSON_PADDING);
    memcpy(line, text.at, length);
    line[length] = '\n';
    EventBatch batch;
    event_batch_init(&batch);
    event_batch_scan(&batch, line, length + 1, SNIFF_BYTES);
    const Event *event = batch.events;
    sniff->opens_log = batch.event_count && event->kind == EVENT_LOG_START;
    if (batch.event_count && event->kind == EVENT_ROLLOVER) {
        Slice id = event->other.context_id;
        sniff->rollover = event->other.rollover;
        g_snprintf(sniff->context, sizeof sniff->context, "%.*s", (int)id.length, id.at ? id.at : "");
    }
    event_batch_clear(&batch);
}

Sniff sniff_head(const uint8_t *head, size_t length)
{
    Sniff sniff = {.rollover = -1, .looks = length ? describe_binary(head, length) : NULL};
    sniff.is_binary = sniff.looks != NULL;
    sniff.is_archive = bundle_is_archive(head, length);
    if (sniff.is_binary)
        return sniff;
    size_t start = has_magic(head, length, "\xEF\xBB\xBF") ? 3 : 0;
    while (start < length && g_ascii_isspace(head[start]))
        start++;
    Slice text = {length ? (const char *)head + start : "", length - start};
    sniff.looks = describe_text(text);
    sniff.is_log = names_an_event(text) &&
                   (slice_starts(text, "{") || lacks_a_line_for_each(text) || slice_has(text, "\n{\"Event\""));
    sniff.needs_reflow = sniff.is_log && lacks_a_line_for_each(text);
    if (sniff.is_log)
        read_first_event(text, &sniff);
    return sniff;
}

void sniff_refuse(GError **error, const char *subject, const char *looks)
{
    error_set(error, ERROR_BAD_INPUT,
              "no Spark event log: %s looks like %s. With spark.eventLog.enabled=true, Spark writes event logs to "
              "spark.eventLog.dir (/tmp/spark-events by default); the History Server offers them under Download",
              subject, looks);
}
