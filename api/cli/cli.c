#include "api/cli/cli.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

#include "api/json_text.h"

enum { SECOND_MS = 1000, HOUR_MS = 3600 * SECOND_MS, DAY_MS = 24 * HOUR_MS };

typedef enum { GROUP_LIMITS, GROUP_BANDS, GROUP_AGES } FlagGroup;

/* A number in Service that a flag sets. */
typedef struct {
    const char *name; /* `_` stands for `-` */
    const char *meaning;
    FlagGroup group;
    size_t offset;
    int64_t unit; /* the field is the flag's value times this */
} SharedFlag;

static const SharedFlag shared_flags[] = {{"medium_seconds", "Lost time that makes a finding medium", GROUP_BANDS,
                                           offsetof(Service, settings.medium_ms), SECOND_MS},
                                          {"high_seconds", "Lost time that makes a finding high", GROUP_BANDS,
                                           offsetof(Service, settings.high_ms), SECOND_MS},
                                          {"stale_after_hours", "Age at which counts and their plans are stale",
                                           GROUP_AGES, offsetof(Service, settings.stale_after_ms), HOUR_MS},
                                          {"retain_days", "Delete runs and superseded counts at this age; 0 never does",
                                           GROUP_AGES, offsetof(Service, settings.retain_ms), DAY_MS},
#define X(field, value, meaning) {"max_" #field, meaning, GROUP_LIMITS, offsetof(Service, limits.field), 1},
                                          LIMITS(X)
#undef X
};
enum { SHARED_FLAGS = G_N_ELEMENTS(shared_flags) };

typedef struct {
    GOptionContext *context;
    GPtrArray *strings;   /* owned: names, help and arguments that the context borrows */
    GPtrArray *arguments; /* the command's name, flags made from variables, then what was typed */
    const char *names[SHARED_FLAGS];
    char *values[SHARED_FLAGS];
} Parser;

static void parser_clear(Parser *parser)
{
    g_option_context_free(parser->context);
    g_ptr_array_unref(parser->strings);
    g_ptr_array_unref(parser->arguments);
    for (int i = 0; i < SHARED_FLAGS; i++)
        g_free(parser->values[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static char *keep(Parser *parser, char *text)
{
    g_ptr_array_add(parser->strings, text);
    return text;
}

static char *variable_name(const char *flag)
{
    g_autofree char *name = g_strconcat("unskew_", flag, NULL);
    return g_strdelimit(g_ascii_strup(name, -1), "-", '_');
}

/* A variable becomes a flag ahead of those that were typed, which therefore win. */
static void add_variable(Parser *parser, const char *flag)
{
    g_autofree char *name = variable_name(flag);
    const char *value = g_getenv(name);
    if (value && *value)
        g_ptr_array_add(parser->arguments, keep(parser, g_strdup_printf("--%s=%s", flag, value)));
}

static int64_t *shared_field(Service *service, const SharedFlag *flag)
{
    return G_STRUCT_MEMBER_P(service, flag->offset);
}

static void add_shared_flags(Parser *parser, const Usage *usage, Service *defaults)
{
    GOptionGroup *limits = g_option_group_new(
        "limits", "Limits (N may end in K, M, G or T, for powers of 1024):", "Show the limits on input", NULL, NULL);
    g_option_context_add_group(parser->context, limits);
    for (int i = 0; i < SHARED_FLAGS; i++) {
        const SharedFlag *flag = &shared_flags[i];
        if ((flag->group == GROUP_BANDS && !usage->takes_severity_bands) ||
            (flag->group == GROUP_AGES && !usage->takes_ages))
            continue;
        parser->names[i] = keep(parser, g_strdelimit(g_strdup(flag->name), "_", '-'));
        int64_t value = *shared_field(defaults, flag) / flag->unit;
        const char *help = keep(parser, g_strdup_printf("%s (%" PRId64 ")", flag->meaning, value));
        const GOptionEntry entries[] = {FLAG_TEXT(parser->names[i], &parser->values[i], "N", help), {0}};
        if (flag->group == GROUP_LIMITS)
            g_option_group_add_entries(limits, entries);
        else
            g_option_context_add_main_entries(parser->context, entries, NULL);
        add_variable(parser, parser->names[i]);
    }
}

/* The multiple that "K", "MiB" or "gb" stands for; 0 if it is no such suffix. */
static double suffix_multiple(const char *suffix)
{
    static const char letters[] = "KMGT";
    if (!*suffix)
        return 1;
    const char *letter = strchr(letters, g_ascii_toupper(*suffix));
    const char *rest = suffix + 1;
    if (!letter || (*rest && g_ascii_strcasecmp(rest, "B") != 0 && g_ascii_strcasecmp(rest, "iB") != 0))
        return 0;
    return (double)(KIB << (10 * (letter - letters)));
}

static bool read_shared_flag(const SharedFlag *flag, const char *name, const char *text, Service *service,
                             GError **error)
{
    bool is_limit = flag->group == GROUP_LIMITS;
    char *suffix;
    double value = g_ascii_strtod(text, &suffix);
    value *= is_limit ? suffix_multiple(suffix) : (double)flag->unit;
    bool in_range = value >= (is_limit ? 1 : 0) && value <= 0x1p60;
    if (suffix == text || (*suffix && !is_limit) || !in_range) {
        g_autofree char *variable = variable_name(name);
        return fail(error, ERROR_USAGE, "--%s (or %s) is \"%s\"; it must be a number, %s", name, variable, text,
                    is_limit ? "at least 1, such as 500 or 64M" : "0 or more");
    }
    *shared_field(service, flag) = (int64_t)value;
    return true;
}

static bool read_operand(const Usage *usage, int argc, char **argv, const char **operand, GError **error)
{
    int first = argc > 1 && g_str_equal(argv[1], "--") ? 2 : 1;
    int wanted = usage->operand ? 1 : 0;
    if (argc - first < wanted)
        return fail(error, ERROR_USAGE, "%s is missing; see `unskew %s --help`", usage->operand, argv[0]);
    if (argc - first > wanted)
        return fail(error, ERROR_USAGE, "unexpected argument \"%s\"; see `unskew %s --help`", argv[first + wanted],
                    argv[0]);
    if (wanted)
        *operand = argv[first];
    return true;
}

/* GLib's own printer would turn the help's ellipsis into "?", as the program runs in the C locale. */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

bool cli_parse(const Usage *usage, int argc, char **argv, Service *service, const char **operand, GError **error)
{
    *service = service_defaults();
    g_auto(Parser)
        parser = {g_option_context_new(usage->operand), g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    g_set_print_handler(print_unconverted);
    g_set_prgname(keep(&parser, g_strconcat("unskew ", argv[0], NULL)));
    g_option_context_set_summary(parser.context, usage->summary);
    g_option_context_set_description(parser.context, usage->examples);
    if (usage->flags)
        g_option_context_add_main_entries(parser.context, usage->flags, NULL);

    g_ptr_array_add(parser.arguments, argv[0]);
    for (const GOptionEntry *flag = usage->flags; usage->flags_have_variables && flag && flag->long_name; flag++)
        add_variable(&parser, flag->long_name);
    add_shared_flags(&parser, usage, service);
    for (int i = 1; i <= argc; i++) /* with the final NULL */
        g_ptr_array_add(parser.arguments, argv[i]);

    int count = (int)parser.arguments->len - 1;
    char **arguments = (char **)parser.arguments->pdata;
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(parser.context, &count, &arguments, &cause))
        return fail(error, ERROR_USAGE, "%s; see `unskew %s --help`", cause->message, argv[0]);
    for (int i = 0; i < SHARED_FLAGS; i++)
        if (parser.values[i] && !read_shared_flag(&shared_flags[i], parser.names[i], parser.values[i], service, error))
            return false;
    if (service->settings.medium_ms > service->settings.high_ms)
        return fail(error, ERROR_USAGE, "--medium-seconds must not be more than --high-seconds");
    return read_operand(usage, count, arguments, operand, error);
}

/* One that came from a file may end in a newline. */
char *cli_read_secret(const char *variable)
{
    g_autofree char *secret = g_strdup(g_getenv(variable));
    return secret && *g_strstrip(secret) ? g_steal_pointer(&secret) : NULL;
}

int cli_fail(const GError *error)
{
    fprintf(stderr, "unskew: %s\n", error->message);
    return EXIT_BAD_INPUT;
}

void cli_print_text(GString *text)
{
    fwrite(text->str, 1, text->len, stdout);
    g_string_free(text, TRUE);
}

void cli_print_json(json_t *value)
{
    cli_print_text(json_text(value, true));
    json_decref(value);
}
