#include "parsers/log/run_builder.h"

#include <inttypes.h>

#include "parsers/log/databricks.h"
#include "parsers/log/ending.h"
#include "parsers/log/excluded.h"
#include "parsers/log/part.h"
#include "parsers/log/section.h"
#include "parsers/log/stages.h"

enum { LONGEST_NAME = 512, MAX_WARNINGS = 40, RUN_ID_DIGITS = 20 };

/* With this many times the stages that may be held, memory counts for more than keeping distant queries together. */
enum { PRESSING_FACTOR = 2 };

struct RunBuilder {
    const Limits *limits;
    const SectionSink *sink;
    void *sink_state;           /* NULL before the first section */
    int64_t stages_for_section; /* the next is due when more are held */
    Run *run;
    Executions *executions;
    Stages *stages;
    EndingTracker *ending;
    DatabricksNames databricks;
    int64_t next_rollover;
    GPtrArray *warnings;
    int64_t lines_before; /* in the current part */
    int64_t bad_lines, bad_lines_told;
    int64_t first_ms;
    bool has_events, started, ended, has_environment, has_gap, skips_rollover;
};

RunBuilder *run_builder_new(const Limits *limits, const SectionSink *sink)
{
    RunBuilder *builder = g_new0(RunBuilder, 1);
    builder->limits = limits;
    builder->sink = sink;
    builder->stages_for_section = sink ? limits->held_stages : INT64_MAX;
    builder->run = run_new();
    builder->executions = executions_new(limits);
    builder->stages = stages_new(limits, builder->run, builder->executions);
    builder->ending = ending_tracker_new(limits);
    builder->warnings = g_ptr_array_new();
    return builder;
}

void run_builder_free(RunBuilder *builder)
{
    if (builder->sink_state)
        builder->sink->close(builder->sink_state);
    stages_free(builder->stages);
    executions_free(builder->executions);
    ending_tracker_free(builder->ending);
    databricks_names_clear(&builder->databricks);
    g_ptr_array_unref(builder->warnings);
    run_free(builder->run);
    g_free(builder);
}

bool run_builder_has_events(const RunBuilder *builder)
{
    return builder->has_events;
}

void run_builder_warn(RunBuilder *builder, const char *warning, bool is_gap)
{
    builder->has_gap |= is_gap;
    g_autofree char *valid = g_utf8_make_valid(warning, -1);
    if (builder->warnings->len < MAX_WARNINGS)
        g_ptr_array_add(builder->warnings, arena_strdup(builder->run->arena, valid));
    else if (builder->warnings->len == MAX_WARNINGS)
        g_ptr_array_add(builder->warnings, "Further warnings are left out.");
}

G_GNUC_PRINTF(3, 4) static void warn(RunBuilder *builder, bool is_gap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run_builder_warn(builder, warning, is_gap);
}

void run_builder_note_last_file(RunBuilder *builder, const char *name)
{
    if (!builder->ended && part_is_rolled_over(name))
        warn(builder, true, "The log lacks its last part, the file named eventlog.");
}

static void keep_text(RunBuilder *builder, const char **field, Slice value, bool overrides)
{
    if (!value.length || (*field && !overrides))
        return;
    g_autofree char *text = json_unescape(value, LONGEST_NAME);
    *field = arena_strdup(builder->run->arena, text);
}

static bool start_application(RunBuilder *builder, const Event *event, GError **error)
{
    Run *run = builder->run, earlier = *run;
    keep_text(builder, &run->app_id, event->other.app_id, true);
    keep_text(builder, &run->app_name, event->other.app_name, true);
    keep_text(builder, &run->app_attempt, event->other.app_attempt, true);
    run->start_ms = event->time_ms;
    if (builder->started && (g_strcmp0(earlier.app_id, run->app_id) != 0 || earlier.start_ms != run->start_ms))
        return fail(error, ERROR_BAD_INPUT,
                    "this holds the events of several applications (%s, %s); give each one's log by itself",
                    earlier.app_id ? earlier.app_id : "one without an id", run->app_id ? run->app_id : "another");
    builder->started = true;
    return true;
}

/* Properties name the application too, which serves when its first events are lost. */
static void note_application(RunBuilder *builder, const OtherEvent *event)
{
    Run *run = builder->run;
    keep_text(builder, &run->spark_version, event->version, false);
    run->databricks |= event->databricks;
    databricks_names_fold(&builder->databricks, &event->cluster);
    if (builder->started)
        return;
    keep_text(builder, &run->app_id, event->app_id, false);
    keep_text(builder, &run->app_name, event->app_name, false);
    run->start_ms = run->start_ms ? run->start_ms : MAX(event->app_start_ms, 0);
}

/* The files of a folder are checked by their numbers; this finds a gap in files that were joined into one. */
static void note_rollover(RunBuilder *builder, int64_t number)
{
    builder->run->databricks = true;
    builder->skips_rollover |= number > builder->next_rollover;
    builder->next_rollover = MAX(builder->next_rollover, number + 1);
}

static void warn_of_excluded_events(RunBuilder *builder, Slice setting)
{
    g_autofree char *warning = excluded_events_warning(setting);
    if (warning && spark_since(spark_version_parse(builder->run->spark_version), 4, 1))
        run_builder_warn(builder, warning, false);
}

static bool fold_event(RunBuilder *builder, const Event *event, const Update *updates, GError **error)
{
    Run *run = builder->run;
    builder->has_events = true;
    run->end_ms = MAX(run->end_ms, event->time_ms);
    builder->first_ms = builder->first_ms ? builder->first_ms : event->time_ms;
    if (event->kind == EVENT_TASK_START || event->kind == EVENT_TASK_END)
        return stages_fold(builder->stages, event, updates, error);
    if (event->kind == EVENT_APP_START)
        return start_application(builder, event, error);
    note_application(builder, &event->other);
    if (event->kind == EVENT_ROLLOVER)
        note_rollover(builder, event->other.rollover);
    if (!ending_tracker_fold(builder->ending, event, updates, error))
        return false;
    builder->ended |= event->kind == EVENT_APP_END;
    if (event->kind == EVENT_ENVIRONMENT) {
        run->settings = event->other.settings;
        if (!builder->has_environment)
            warn_of_excluded_events(builder, event->other.excluded_events);
        builder->has_environment = true;
    }
    if (event->kind == EVENT_EXECUTOR_ADDED || event->kind == EVENT_EXECUTOR_REMOVED)
        return stages_fold(builder->stages, event, updates, error);
    if (event->kind >= EVENT_SQL_START)
        return executions_fold(builder->executions, event, updates, error);
    return event->kind < EVENT_JOB_START || stages_fold(builder->stages, event, updates, error);
}

/* The next is due when the stages that stay have at least doubled, so looking at them again costs little. */
static bool give_section(RunBuilder *builder, GError **error)
{
    const Limits *limits = builder->limits;
    g_autoptr(Run) section = run_new_like(builder->run);
    section->id = "";
    int64_t pressing = PRESSING_FACTOR * CLAMP(limits->held_stages, 2 * NEWEST_STAGES, G_MAXINT32);
    stages_take_section(builder->stages, (int64_t)stages_held(builder->stages) > pressing, section);
    int64_t staying = (int64_t)stages_held(builder->stages);
    int64_t due = staying + MAX(staying, section_stages_under(limits));
    builder->stages_for_section = staying < pressing ? MIN(due, pressing) : due;
    if (section->stage_count == 0)
        return true;
    if (!builder->sink_state)
        builder->sink_state = builder->sink->open(builder->sink);
    return builder->sink->take(builder->sink_state, g_steal_pointer(&section), error);
}

bool run_builder_fold(RunBuilder *builder, const Block *block, GError **error)
{
    const EventBatch *batch = &block->batch;
    const char *part = block->part ? block->part : "the log";
    bool cut_off = block->ends_part && block->unterminated && batch->ends_badly;
    for (const Event *event = batch->events; event < batch->events + batch->event_count; event++) {
        if (event->kind != EVENT_BAD_LINE) {
            if (!fold_event(builder, event, batch->updates + event->first_update, error))
                return false;
            if (event->kind == EVENT_STAGE_SUBMITTED &&
                (int64_t)stages_held(builder->stages) > builder->stages_for_section && !give_section(builder, error))
                return false;
        } else if (!(cut_off && event->line + 1 == batch->lines) && builder->bad_lines_told < BAD_LINES_KEPT) {
            builder->bad_lines_told++;
            warn(builder, false, "Skipped line %" PRId64 " of %s: it is not a whole JSON event.",
                 builder->lines_before + event->line + 1, part);
        }
    }
    builder->run->events += batch->whole_events;
    builder->bad_lines += batch->bad_lines - cut_off;
    builder->lines_before += batch->lines;
    /* A failed checksum casts doubt on what was read, but a cut after the application's end is no loss. */
    if (block->damage)
        warn(builder, true, "Read %s up to line %" PRId64 ": %s.", part, builder->lines_before, block->damage);
    else if (cut_off)
        warn(builder, !builder->ended, "Skipped line %" PRId64 " of %s: it is cut off.", builder->lines_before, part);
    if (block->ends_part)
        builder->lines_before = 0;
    return true;
}

/* An id alone is not enough: two clusters that start in the same second give out the same one. */
static const char *identify(const Run *run)
{
    g_autofree char *identity =
        g_strdup_printf("%s\n%s\n%s\n%" PRId64, run->app_id ? run->app_id : "",
                        run->app_attempt ? run->app_attempt : "", run->app_name ? run->app_name : "", run->start_ms);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return arena_strndup(run->arena, digest, RUN_ID_DIGITS);
}

static void warn_of_omissions(RunBuilder *builder, int64_t stages_with_holes)
{
    if (builder->bad_lines > builder->bad_lines_told)
        warn(builder, false, "Skipped %" PRId64 " more bad lines.", builder->bad_lines - builder->bad_lines_told);
    if (stages_with_holes)
        warn(builder, false, "%" PRId64 " finished %s some task events; Spark drops events when its queue is full.",
             stages_with_holes, stages_with_holes == 1 ? "stage lacks" : "stages lack");
    if (!builder->started)
        warn(builder, true, "The log lacks the application's start.");
    if (!builder->has_environment)
        warn(builder, false, "The log lacks the application's settings; Spark's defaults stand in for those unseen.");
    if (builder->skips_rollover && !builder->has_gap)
        warn(builder, true, "A part of the log is missing.");
    if (builder->ended)
        return;
    /* Databricks stops a cluster without ending its application. */
    if (!builder->run->databricks)
        warn(builder, true, WARNING_OF_NO_END);
    else if (ending_tracker_is_busy(builder->ending))
        warn(builder, true, "The log stops before a job or query ends: it was still running, crashed, or is cut off.");
}

Run *run_builder_finish(RunBuilder *builder, GError **error)
{
    Run *run = builder->run;
    if (!executions_finish(builder->executions, error))
        return NULL;
    warn_of_omissions(builder, stages_finish(builder->stages));
    if (!builder->started && run->stage_count == 0)
        return fail_null(error, ERROR_BAD_INPUT,
                         "this is only a scrap of a Spark event log, with neither the application's start nor any "
                         "stage; give the whole log, with all its parts");
    run->start_ms = run->start_ms ? run->start_ms : builder->first_ms;
    run->end_ms = MAX(run->end_ms, run->start_ms);
    run->complete = !builder->has_gap;
    run->ending = ending_tracker_finish(builder->ending);
    run->databricks_job = databricks_names_job(&builder->databricks, run->arena);
    run->id = identify(run);
    run->warning_count = builder->warnings->len;
    run->warnings = arena_copy(run->arena, builder->warnings->pdata, run->warning_count, sizeof(char *));
    if (builder->sink_state)
        return builder->sink->finish(builder->sink_state, run, error);
    return g_steal_pointer(&builder->run);
}
