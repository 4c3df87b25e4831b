#include "api/cli/cli.h"
#include "api/render/prose.h"
#include "service/history/accept.h"
#include "service/runs/runs.h"

#define DEFAULT_FILE "skew-accepted.json"

int command_accept(int argc, char **argv)
{
    g_autofree char *finding = NULL, *reason = NULL, *until = NULL, *file = NULL;
    const GOptionEntry flags[] = {
        FLAG_TEXT("finding", &finding, "ID", "The finding, if the log has several"),
        FLAG_TEXT("reason", &reason, "TEXT", "Why this skew can stay"),
        FLAG_TEXT("until", &until, "DATE", "The last day on which it is accepted, such as 2027-03-31"),
        FLAG_TEXT("file", &file, "FILE", "The file to add it to; " DEFAULT_FILE " by default"),
        {0},
    };
    const Usage usage = {
        .operand = "LOG",
        .summary = "Accepts one finding of a log, in a file to keep beside the job. With that file, the gate lets the\n"
                   "finding through until it gets worse or the date has passed.",
        .examples = "Examples:\n"
                    "  unskew accept app.zstd --reason 'The big customer moves out in March' --until 2027-03-31\n"
                    "  unskew analyze next.zstd --fail-on low --accepted " DEFAULT_FILE "\n",
        .flags = flags,
        .takes_severity_bands = true,
    };
    g_autoptr(GError) error = NULL;
    Service service;
    const char *log;
    if (!cli_parse(&usage, argc, argv, &service, &log, &error))
        return cli_fail(error);
    if (!reason || !until) {
        error_set(&error, ERROR_USAGE, "give --reason and --until; see `unskew accept --help`");
        return cli_fail(error);
    }
    const char *path = file ? file : DEFAULT_FILE;
    g_autoptr(Analysis) analysis = runs_read_log(&service, log, &(LogReading){0}, &error);
    const Acceptance *accepted =
        analysis ? accept_in_file(path, analysis->report, finding, reason, until, &error) : NULL;
    if (!accepted)
        return cli_fail(error);
    g_autofree char *shown_path = g_utf8_make_valid(path, -1);
    Prose prose = {g_string_new(NULL)};
    prose_paragraph(&prose, "Accepted the %s (%s) until %s, in %s.", accepted->level.title, accepted->level.id,
                    accepted->until, shown_path);
    cli_print_text(prose.out);
    return EXIT_FINE;
}
