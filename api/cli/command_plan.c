#include "api/cli/cli.h"

#include "api/render/plan.h"
#include "service/code/code.h"
#include "service/keys/hot_keys.h"
#include "service/plans/planner/planner.h"

#define FORMATS "text|json|pyspark|scala|sql"
enum { FORMAT_TEXT, FORMAT_JSON, FORMAT_FIRST_LANGUAGE };

static Plan *plan_from_files(const char *spec_path, char *const count_paths[2], const Limits *limits, GError **error)
{
    g_autoptr(Spec) spec = planner_read_spec(spec_path, error);
    g_autoptr(Counts) left = NULL, right = NULL;
    if (!spec || (count_paths[SIDE_LEFT] && !(left = hot_keys_read_path(count_paths[SIDE_LEFT], limits, error))) ||
        (count_paths[SIDE_RIGHT] && !(right = hot_keys_read_path(count_paths[SIDE_RIGHT], limits, error))))
        return NULL;
    return planner_plan(spec, left, right, error);
}

static bool print_plan(const Plan *plan, int format, CodeOptions options, GError **error)
{
    if (format == FORMAT_JSON) {
        cli_print_json(render_plan_json(plan));
        return true;
    }
    g_autofree char *text = format == FORMAT_TEXT ? render_plan_text(plan) : code_generate(plan, options, error);
    if (text)
        cli_print_text(g_string_new(text));
    return text != NULL;
}

int command_plan(int argc, char **argv)
{
    g_autofree char *keys = NULL, *right_keys = NULL, *format_name = NULL, *salts_url = NULL, *helpers_name = NULL;
    const GOptionEntry flags[] = {
        FLAG_TEXT("keys", &keys, "COUNTS", "The left side's key counts"),
        FLAG_TEXT("right-keys", &right_keys, "COUNTS", "The right side's key counts"),
        FLAG_TEXT("format", &format_name, FORMATS, "The plan, or its code (text)"),
        FLAG_TEXT("salts-url", &salts_url, "URL", "Make PySpark or Scala code fetch its salts from a stored plan"),
        FLAG_TEXT("helpers", &helpers_name, HELPERS_CHOICES,
                  "Embed the code's helpers, import them, or print only them (embedded)"),
        {0},
    };
    const Usage usage = {
        .operand = "SPEC.json",
        .summary = "Plans the rewrite of a skewed join, aggregate or window, and prints the plan or its code.",
        .examples = "Examples:\n  unskew plan spec.json --keys counts.csv\n"
                    "  unskew plan spec.json --keys counts.csv --format pyspark > salted.py\n",
        .flags = flags,
    };
    g_autoptr(GError) error = NULL;
    Service service;
    const char *spec_path;
    if (!cli_parse(&usage, argc, argv, &service, &spec_path, &error))
        return cli_fail(error);
    int format = choice_parse("--format", format_name, FORMATS, &error);
    int helpers = format < 0 ? -1 : choice_parse("--helpers", helpers_name, HELPERS_CHOICES, &error);
    if (helpers < 0)
        return cli_fail(error);
    CodeOptions options = {MAX(format - FORMAT_FIRST_LANGUAGE, 0), salts_url, helpers};
    g_autoptr(Plan) plan = plan_from_files(spec_path, (char *[]){keys, right_keys}, &service.limits, &error);
    return plan && print_plan(plan, format, options, &error) ? EXIT_FINE : cli_fail(error);
}
