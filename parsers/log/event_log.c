/* Joins the pieces in log/: container, parts, codec, pipeline, run. */
#include "parsers/log/event_log.h"

#include "parsers/codec/codec.h"
#include "parsers/log/reflow.h"
#include "parsers/log/sequence.h"
#include "parsers/log/sniff.h"

/* Text without one event in so many bytes is no log. */
enum { PATIENCE_BYTES = 8 * MIB };

typedef struct {
    const Limits *limits;
    const LogOptions *options;
    RunBuilder *builder;
    Sequence *sequence; /* NULL for a single stream */
    Source *stream;     /* that stream, until it is handed out */
    Source *decoded, *reflowed;
    const char *looks; /* what the first part seems to be */
    int64_t bytes_folded;
} Reading;

static void close_part(Reading *reading)
{
    g_clear_pointer(&reading->reflowed, source_free);
    g_clear_pointer(&reading->decoded, source_free);
}

static bool next_part(void *context, Source **source, const char **name, GError **error)
{
    Reading *reading = context;
    close_part(reading);
    *source = g_steal_pointer(&reading->stream);
    if (reading->sequence) {
        if (!sequence_next(reading->sequence, source, name, error))
            return false;
        if (*source && !(*source = reading->decoded = codec_open(*source, reading->limits, error)))
            return false;
    }
    if (!*source)
        return true;
    const uint8_t *head;
    gssize length = source_peek(*source, SNIFF_BYTES, &head, error);
    if (length < 0)
        return false;
    Sniff sniff = sniff_head(head, length);
    if (!reading->looks)
        reading->looks = !length && (*source)->damage ? "compressed data that is cut off or damaged before its first "
                                                        "whole block (a live log stays so until Spark flushes it)"
                                                      : sniff.looks;
    if (sniff.is_binary && !reading->sequence) {
        sniff_refuse(error, "this", reading->looks);
        return false;
    }
    if (sniff.needs_reflow)
        *source = reading->reflowed = reflow_events(*source);
    return true;
}

static bool has_events(const Reading *reading, GError **error)
{
    if (!run_builder_has_events(reading->builder))
        sniff_refuse(error, reading->sequence ? "its first part" : "this", reading->looks);
    return run_builder_has_events(reading->builder);
}

static bool fold(void *context, const Block *block, GError **error)
{
    Reading *reading = context;
    if (!limits_still_wanted(reading->limits, error) || !run_builder_fold(reading->builder, block, error))
        return false;
    reading->bytes_folded += block->length;
    if (reading->options && reading->options->progress)
        reading->options->progress(reading->options->context, reading->bytes_folded);
    return reading->bytes_folded < PATIENCE_BYTES || has_events(reading, error);
}

/* Reads the current application of `sequence`, or else `stream`, whose file is `name` if that is not NULL. */
static Run *read_log(Sequence *sequence, Source *stream, const char *name, const Limits *limits,
                     const LogOptions *options, GError **error)
{
    g_autoptr(RunBuilder) builder = run_builder_new(limits, options ? options->sections : NULL);
    Reading reading = {limits, options, builder, sequence, stream};
    bool read = pipeline_run(&(PipelineEnds){next_part, fold, &reading}, limits, error);
    close_part(&reading);
    if (!read || !has_events(&reading, error))
        return NULL;
    if (sequence)
        sequence_report(sequence, builder);
    else if (name)
        run_builder_note_last_file(builder, name);
    return run_builder_finish(builder, error);
}

static Run *read_only_log(Bundle *bundle, const Limits *limits, const LogOptions *options, GError **error)
{
    g_autoptr(Sequence) sequence = sequence_new(bundle, false, limits);
    return read_log(sequence, NULL, NULL, limits, options, error);
}

/* Sets *bundle if what `decoded` holds is an archive. */
static bool open_if_archive(Source *decoded, const Limits *limits, Bundle **bundle, GError **error)
{
    const uint8_t *head;
    gssize length = source_peek(decoded, ARCHIVE_HEAD_BYTES, &head, error);
    if (length < 0)
        return false;
    if (!bundle_is_archive(head, length))
        return true;
    *bundle = bundle_open_archive(decoded, limits, error);
    return *bundle != NULL;
}

static Run *read_file(Source *source, const char *name, const Limits *limits, const LogOptions *options, GError **error)
{
    g_autoptr(Source) decoded = codec_open(source, limits, error);
    g_autoptr(Bundle) bundle = NULL;
    if (!decoded || !open_if_archive(decoded, limits, &bundle, error))
        return NULL;
    return bundle ? read_only_log(bundle, limits, options, error)
                  : read_log(NULL, decoded, name, limits, options, error);
}

Run *event_log_read(Source *source, const Limits *limits, const LogOptions *options, GError **error)
{
    return read_file(source, NULL, limits, options, error);
}

Run *event_log_read_path(const char *path, const Limits *limits, const LogOptions *options, GError **error)
{
    if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_autoptr(Source) source = source_open(path, error);
        return source ? read_file(source, path, limits, options, error) : NULL;
    }
    g_autoptr(Bundle) bundle = bundle_open_folder(path, limits, error);
    return bundle ? read_only_log(bundle, limits, options, error) : NULL;
}

/* Whether the fault lies in one application's log, so that the others can still be read. */
static bool is_fault_of_log(const GError *failure)
{
    return failure->code == ERROR_BAD_INPUT || failure->code == ERROR_TOO_LARGE;
}

static bool give_unreadable(const Sequence *sequence, const LogSink *sink, GError **error)
{
    const Part *part;
    for (size_t i = 0; (part = sequence_unreadable(sequence, i)); i++) {
        g_autoptr(GError) failure = NULL;
        sniff_refuse(&failure, "this", part->sniff.looks);
        if (!sink->take(sink->context, part->name, NULL, failure, error))
            return false;
    }
    return true;
}

static bool give_further_logs(Sequence *sequence, const Limits *limits, const LogSink *sink, GError **error)
{
    while (sequence_next_application(sequence)) {
        g_autoptr(GError) failure = NULL;
        Run *run = read_log(sequence, NULL, NULL, limits, &(LogOptions){.sections = sink->sections}, &failure);
        if (!run && !is_fault_of_log(failure))
            return fail(error, failure->code, "%s", failure->message);
        if (!sink->take(sink->context, sequence_path(sequence), run, failure, error))
            return false;
    }
    return give_unreadable(sequence, sink, error);
}

/* The first log is read while the bundle arrives, so a limit that it passes is a quick refusal of the whole. */
static bool give_logs(Bundle *bundle, const Limits *limits, const LogSink *sink, GError **error)
{
    g_autoptr(Sequence) sequence = sequence_new(bundle, true, limits);
    g_autoptr(GError) failure = NULL;
    Run *run = read_log(sequence, NULL, NULL, limits, &(LogOptions){.sections = sink->sections}, &failure);
    if (!run) {
        bool may_go_on = failure->code == ERROR_BAD_INPUT;
        if (may_go_on && !sequence_skip_rest(sequence, error))
            return false;
        if (!may_go_on || !sequence_has_several(sequence))
            return fail(error, failure->code, "%s", failure->message);
    }
    const char *path = sequence_has_several(sequence) ? sequence_path(sequence) : NULL;
    return sink->take(sink->context, path, run, failure, error) && give_further_logs(sequence, limits, sink, error);
}

bool event_log_read_each(Source *source, const char *name, const Limits *limits, const LogSink *sink, GError **error)
{
    g_autoptr(Source) decoded = codec_open(source, limits, error);
    g_autoptr(Bundle) bundle = NULL;
    if (!decoded || !open_if_archive(decoded, limits, &bundle, error))
        return false;
    if (bundle)
        return give_logs(bundle, limits, sink, error);
    Run *run = read_log(NULL, decoded, name, limits, &(LogOptions){.sections = sink->sections}, error);
    return run && sink->take(sink->context, NULL, run, NULL, error);
}

bool event_log_read_parts(const char *folder, const char *const *names, const Limits *limits, const LogSink *sink,
                          GError **error)
{
    g_autoptr(Bundle) bundle = bundle_open_files(folder, names, limits);
    return give_logs(bundle, limits, sink, error);
}
