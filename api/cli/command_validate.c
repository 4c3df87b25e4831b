#include "api/cli/cli.h"
#include "api/render/verdict.h"
#include "service/code/validation_code.h"
#include "service/kernel/validate.h"
#include "service/keys/hot_keys.h"
#include "service/plans/planner/planner.h"

typedef struct {
    char *counts[2], *samples[2]; /* paths, by Side */
    char *format, *print;
} Options;

static void options_clear(Options *options)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        g_free(options->counts[side]);
        g_free(options->samples[side]);
    }
    g_free(options->format);
    g_free(options->print);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool check_options(const Options *options, const char *spec_path, GError **error)
{
    const char *const paths[] = {spec_path, options->counts[0], options->counts[1], options->samples[0],
                                 options->samples[1]};
    int from_stdin = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        from_stdin += g_strcmp0(paths[i], "-") == 0;
    if (from_stdin > 1)
        return fail(error, ERROR_USAGE, "only one file can be read from standard input");
    if (options->print && (options->samples[SIDE_LEFT] || options->samples[SIDE_RIGHT] || options->format))
        return fail(error, ERROR_USAGE, "--print validates nothing, so it takes no --left, --right or --format");
    if (!options->print && !options->samples[SIDE_LEFT])
        return fail(error, ERROR_USAGE, "--left SAMPLE is missing; --print sampler gives the code that draws samples");
    return true;
}

static bool read_counts(const char *path, const Limits *limits, Counts **counts, GError **error)
{
    *counts = path ? hot_keys_read_path(path, limits, error) : NULL;
    return !path || *counts;
}

static bool open_sample(const char *path, Source **source, GError **error)
{
    *source = path ? validate_open_sample(path, error) : NULL;
    return !path || *source;
}

/* These two return an exit status, or set *error. */
static int print_code(const Options *options, const Spec *spec, const Counts *left, const Counts *right, GError **error)
{
    int choice = choice_parse("--print", options->print, "sampler|check", error);
    g_autoptr(Plan) plan = choice == 1 ? planner_plan(spec, left, right, error) : NULL;
    GString *code = choice == 0 ? validation_code_sampler(spec) : plan ? validation_code_check(plan, error) : NULL;
    if (code)
        cli_print_text(code);
    return EXIT_FINE;
}

static int print_verdict(const Options *options, const Spec *spec, const Counts *left, const Counts *right,
                         const Limits *limits, GError **error)
{
    static const int exit_statuses[] = {
        [VERDICT_PASSED] = EXIT_FINE, [VERDICT_FAILED] = EXIT_FAILED, [VERDICT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    int as_json = choice_parse("--format", options->format, "text|json", error);
    g_autoptr(Source) left_sample = NULL;
    g_autoptr(Source) right_sample = NULL;
    if (as_json < 0 || !open_sample(options->samples[SIDE_LEFT], &left_sample, error) ||
        !open_sample(options->samples[SIDE_RIGHT], &right_sample, error))
        return EXIT_BAD_INPUT;
    SampleSources samples = {{left_sample, right_sample}, {options->samples[SIDE_LEFT], options->samples[SIDE_RIGHT]}};
    g_autoptr(Verdict) verdict = validate_spec(spec, left, right, &samples, limits, error);
    if (!verdict)
        return EXIT_BAD_INPUT;
    if (as_json)
        cli_print_json(verdict_to_json(verdict, VERDICT_FULL));
    else
        cli_print_text(render_verdict_text(verdict));
    return exit_statuses[verdict_status(verdict)];
}

int command_validate(int argc, char **argv)
{
    g_auto(Options) options = {0};
    const GOptionEntry flags[] = {
        FLAG_TEXT("left", &options.samples[SIDE_LEFT], "SAMPLE", "Rows of the left side: CSV, TSV or JSON Lines"),
        FLAG_TEXT("right", &options.samples[SIDE_RIGHT], "SAMPLE", "Rows of a join's right side"),
        FLAG_TEXT("keys", &options.counts[SIDE_LEFT], "COUNTS",
                  "The left side's key counts; else the samples are counted"),
        FLAG_TEXT("right-keys", &options.counts[SIDE_RIGHT], "COUNTS", "The right side's key counts"),
        FLAG_TEXT("format", &options.format, "FORMAT", "text (the default) or json"),
        FLAG_TEXT("print", &options.print, "CODE", "Print PySpark instead: the sampler, or the full-size check"),
        {0}};
    const Usage usage = {
        .operand = "SPEC",
        .summary = "Runs the plan and the plain query on samples, and says whether their rows agree.",
        .examples = "Examples:\n"
                    "  unskew validate spec.json --print sampler > sampler.py\n"
                    "  unskew validate spec.json --keys counts.csv --left left.jsonl.gz --right right.jsonl.gz\n"
                    "  unskew validate spec.json --keys counts.csv --print check > check.py\n\n"
                    "Exit status: 0 passed, 1 failed, 2 bad usage or input, 3 inconclusive.\n",
        .flags = flags,
    };
    g_autoptr(GError) error = NULL;
    Service service;
    const char *path;
    if (!cli_parse(&usage, argc, argv, &service, &path, &error) || !check_options(&options, path, &error))
        return cli_fail(error);
    g_autoptr(Spec) spec = planner_read_spec(path, &error);
    g_autoptr(Counts) left = NULL;
    g_autoptr(Counts) right = NULL;
    if (!spec || !read_counts(options.counts[SIDE_LEFT], &service.limits, &left, &error) ||
        !read_counts(options.counts[SIDE_RIGHT], &service.limits, &right, &error))
        return cli_fail(error);
    int status = options.print ? print_code(&options, spec, left, right, &error)
                               : print_verdict(&options, spec, left, right, &service.limits, &error);
    return error ? cli_fail(error) : status;
}
