#include <stdio.h>
#include <unistd.h>

#include "api/cli/cli.h"
#include "api/cli/progress.h"
#include "api/render/job_settings.h"
#include "api/render/junit.h"
#include "api/render/ranking.h"
#include "api/render/stages.h"
#include "base/parallel.h"
#include "service/history/accept.h"
#include "service/keys/culprit.h"
#include "service/keys/hot_keys.h"
#include "service/runs/runs.h"
#include "service/runs/stage_pages.h"

typedef struct {
    char *keys, *format, *fail_on, *max_ratio, *baseline, *accepted;
    gboolean stages, settings, details;
} Flags;

typedef struct {
    Flags flags;
    Service service;
    const char *path;
    OutputFormat format;
    bool colour;
    GateRules rules;
    Counts *counts;            /* NULL without --keys */
    const SavedReports *saved; /* NULL without --baseline */
    Arena *arena;
} Command;

static void command_clear(Command *command)
{
    Flags *flags = &command->flags;
    char *texts[] = {flags->keys, flags->format, flags->fail_on, flags->max_ratio, flags->baseline, flags->accepted};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&command->counts, counts_free);
    arena_free(command->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Command, command_clear)

static bool parse_flags(Command *command, int argc, char **argv, GError **error)
{
    Flags *flags = &command->flags;
    const GOptionEntry entries[] = {
        FLAG_TEXT("keys", &flags->keys, "COUNTS", "A table of key counts, to name the hot keys"),
        FLAG_SWITCH("stages", &flags->stages, "List every stage instead of the findings"),
        FLAG_SWITCH("settings", &flags->settings, "Print a properties file with the settings that cure the job"),
        FLAG_SWITCH("details", &flags->details, "For a folder of logs, print each report below the ranking"),
        FLAG_TEXT("format", &flags->format, "FORMAT", "text (the default), json, markdown or junit"),
        FLAG_TEXT("fail-on", &flags->fail_on, "SEVERITY", "Fail on skew of this severity or above: low, medium, high"),
        FLAG_TEXT("max-ratio", &flags->max_ratio, "N", "Fail if a task holds over N times a typical task's data"),
        FLAG_TEXT("baseline", &flags->baseline, "REPORT", "Fail only on what is new or worse than in this JSON report"),
        FLAG_TEXT("accepted", &flags->accepted, "FILE", "Let through the findings in this file (see `unskew accept`)"),
        {0},
    };
    const Usage usage = {
        .operand = "LOG",
        .summary = "Reports the skew in a Spark event log, why it is there, and the fix.\n"
                   "LOG is a file, an archive, an application's folder, a folder of many applications, or -.",
        .examples = "Examples:\n"
                    "  unskew analyze /tmp/spark-events\n"
                    "  unskew analyze app.zstd --keys counts.csv\n"
                    "  unskew analyze app.zstd --settings > skew.properties\n"
                    "  unskew analyze main.zstd --format json > baseline.json\n"
                    "  unskew analyze branch.zstd --baseline baseline.json --format junit\n\n"
                    "Exit status: 0 fine, 1 the gate failed, 2 bad usage or an unreadable log,\n"
                    "3 the gate is inconclusive: the run failed, or its log is incomplete.\n",
        .flags = entries,
        .takes_severity_bands = true,
    };
    return cli_parse(&usage, argc, argv, &command->service, &command->path, error);
}

static bool choose_format(Command *command, GError **error)
{
    if (command->flags.settings && (command->flags.stages || command->flags.format))
        return fail(error, ERROR_USAGE,
                    "--settings prints a properties file, so it takes neither --stages nor --format");
    const char *name = command->flags.format ? command->flags.format : "text";
    int format = choice_parse("--format", name, command->flags.stages ? PROSE_FORMATS : REPORT_FORMATS, error);
    if (format < 0)
        return false;
    const char *no_colour = g_getenv("NO_COLOR");
    command->format = format;
    command->colour = format == OUTPUT_TEXT && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                      g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return true;
}

/* The small files come first, so that a mistake in them does not wait for a large log. */
static bool read_side_files(Command *command, GError **error)
{
    const Flags *flags = &command->flags;
    if (!g_strcmp0(command->path, "-") + !g_strcmp0(flags->keys, "-") + !g_strcmp0(flags->baseline, "-") +
            !g_strcmp0(flags->accepted, "-") >
        1)
        return fail(error, ERROR_USAGE, "only one of LOG, --keys, --baseline and --accepted can be standard input");
    if (flags->keys && !(command->counts = hot_keys_read_path(flags->keys, &command->service.limits, error)))
        return false;
    if (flags->accepted && !(command->rules.accepted = accept_read_path(flags->accepted, command->arena, error)))
        return false;
    if (flags->baseline && !(command->saved = gate_read_saved(flags->baseline, command->arena, error))) {
        g_prefix_error(error, "--baseline takes a report saved from `unskew analyze LOG --format json`: ");
        return false;
    }
    return true;
}

static Analysis *analyze(const Command *command, const char *path, ProgressLine *line, GError **error)
{
    const LogReading reading = {progress_line_update, line, command->flags.stages};
    g_autoptr(Analysis) analysis = runs_read_log(&command->service, path, &reading, error);
    if (!analysis || (command->counts && !culprits_from_counts(analysis->report, command->counts, error)))
        return NULL;
    return g_steal_pointer(&analysis);
}

/* NULL unless it was asked for, or the format is made of one. */
static const Gate *judge(const Command *command, const Report *report, bool in_folder)
{
    if (command->saved)
        return gate_against_saved(report, &command->rules, command->saved, in_folder);
    return command->rules.given || command->format == OUTPUT_JUNIT ? gate_judge(report, &command->rules, NULL) : NULL;
}

static int exit_status(const Command *command, GateStatus status)
{
    static const int statuses[] = {
        [GATE_PASSED] = EXIT_FINE, [GATE_INCONCLUSIVE] = EXIT_INCONCLUSIVE, [GATE_FAILED] = EXIT_FAILED};
    return command->rules.given ? statuses[status] : EXIT_FINE;
}

/* A list of stages or of settings has no place for a verdict, so that goes to standard error. */
static void print_verdict_aside(const Gate *gate)
{
    if (!gate)
        return;
    g_autoptr(GString) verdict = g_string_new(NULL);
    gate_append(&(Prose){verdict}, gate);
    fputs(verdict->str, stderr);
}

static void print_written(StageWriter *writer)
{
    fwrite(writer->out->str, 1, writer->out->len, stdout);
    g_string_truncate(writer->out, 0);
}

static bool print_stage(void *writer, const Stage *stage, G_GNUC_UNUSED GError **error)
{
    stage_writer_add(writer, stage);
    print_written(writer);
    return true;
}

static bool print_stages(const Command *command, const Run *run, const Gate *gate, GError **error)
{
    g_auto(StageWriter) writer = stage_writer_start(command->format);
    if (!run_list_stages(run, &(StageRequest){0, INT64_MAX, print_stage, &writer}, error))
        return false;
    stage_writer_finish(&writer, NULL);
    print_written(&writer);
    print_verdict_aside(gate);
    return true;
}

static void print_settings(const Command *command, const Report *report, const Gate *gate)
{
    cli_print_text(job_settings_text(job_settings_of(&report, 1, command->arena)));
    print_verdict_aside(gate);
}

static void print_report(const Command *command, const Report *report, const Gate *gate)
{
    if (command->format == OUTPUT_JSON) {
        cli_print_json(gated_report_json(report, gate));
    } else if (command->format == OUTPUT_JUNIT) {
        cli_print_text(junit_document(gate));
    } else {
        Prose prose = {g_string_new(NULL), command->format == OUTPUT_MARKDOWN, command->colour};
        gated_report_append(&prose, report, gate);
        cli_print_text(prose.out);
    }
}

static int analyze_one(const Command *command, const char *path)
{
    g_autoptr(GError) error = NULL;
    ProgressLine line = progress_line_start(1);
    g_autoptr(Analysis) analysis = analyze(command, path, &line, &error);
    progress_line_erase(&line);
    if (!analysis)
        return cli_fail(error);
    const Gate *gate = judge(command, analysis->report, false);
    if (command->flags.stages) {
        if (!print_stages(command, analysis->run, gate, &error))
            return cli_fail(error);
    } else if (command->flags.settings) {
        print_settings(command, analysis->report, gate);
    } else {
        print_report(command, analysis->report, gate);
    }
    return exit_status(command, gate ? gate->status : GATE_PASSED);
}

typedef struct {
    const Command *command;
    GStrv paths;
    Ranking *ranking;
    ProgressLine line;
    GateStatus worst;
    uint32_t unreadable;
} Folder;

typedef struct {
    Analysis *analysis;
    GError *error;
} LogRead;

static void *read_log_of_folder(void *context, size_t index)
{
    Folder *folder = context;
    LogRead *read = g_new0(LogRead, 1);
    read->analysis = analyze(folder->command, folder->paths[index], &folder->line, &read->error);
    return read;
}

static void rank_log(void *context, size_t index, void *result)
{
    Folder *folder = context;
    g_autofree LogRead *read = result;
    g_autoptr(Analysis) analysis = read->analysis;
    g_autoptr(GError) error = read->error;
    folder->line.logs_done++;
    if (!analysis) {
        ranking_add_unreadable(folder->ranking, folder->paths[index], error->message);
        folder->unreadable++;
        return;
    }
    const Gate *gate = judge(folder->command, analysis->report, true);
    ranking_add(folder->ranking, folder->paths[index], analysis->report, gate);
    folder->worst = gate ? MAX(folder->worst, gate->status) : folder->worst;
}

/* A breach decides the exit status, and after it a log that could not be read. */
static int analyze_many(const Command *command, GStrv paths)
{
    g_autoptr(Ranking) ranking = ranking_new(command->format, command->colour, command->flags.details);
    uint32_t count = g_strv_length(paths);
    Folder folder = {command, paths, ranking, progress_line_start(count), GATE_PASSED};
    parallel_in_order(&(ParallelWork){read_log_of_folder, rank_log, &folder}, count);
    progress_line_erase(&folder.line);
    cli_print_text(ranking_render(ranking));
    if (folder.unreadable)
        fprintf(stderr, "unskew: %u of %u logs could not be read; the output names them\n", folder.unreadable, count);
    int status = exit_status(command, folder.worst);
    return folder.unreadable && status != EXIT_FAILED ? EXIT_BAD_INPUT : status;
}

int command_analyze(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(Command) command = {.arena = arena_new()};
    const Flags *flags = &command.flags;
    if (!parse_flags(&command, argc, argv, &error) || !choose_format(&command, &error) ||
        !gate_rules_parse(flags->fail_on, flags->max_ratio, flags->baseline, &command.rules, &error) ||
        !read_side_files(&command, &error))
        return cli_fail(error);
    g_auto(GStrv) paths = runs_list_logs(&command.service, command.path, &error);
    if (!paths)
        return cli_fail(error);
    if (g_strv_length(paths) == 1)
        return analyze_one(&command, paths[0]);
    if (!flags->stages && !flags->settings)
        return analyze_many(&command, paths);
    error_set(&error, ERROR_USAGE, "%s one application, and %s holds %u; name one, such as %s",
              flags->stages ? "--stages lists" : "--settings is for", command.path, g_strv_length(paths), paths[0]);
    return cli_fail(error);
}
