/* Each language is one template: a part for each kind of step, and the part "file" around them. */
#include "service/code/code.h"

#include "service/code/helpers.h"
#include "service/code/template.h"
#include "service/code/values.h"
#include "service/plans/planner/planner.h"

static const char *const templates[] = {
    [LANGUAGE_PYSPARK] = "service/code/templates/plan.py.tmpl",
    [LANGUAGE_SCALA] = "service/code/templates/plan.scala.tmpl",
    [LANGUAGE_SQL] = "service/code/templates/plan.sql.tmpl",
};

static const char *const step_parts[] = {
    [STEP_INPUT] = "input",
    [STEP_LISTED] = "listed",
    [STEP_UNLISTED] = "unlisted",
    [STEP_NULL_KEYS] = "null_keys",
    [STEP_NON_NULL_KEYS] = "non_null_keys",
    [STEP_DISTINCT_KEYS] = "distinct_keys",
    [STEP_UNMATCHED] = "unmatched",
    [STEP_DEAL] = "deal",
    [STEP_SALT] = "salt",
    [STEP_COPY] = "copy",
    [STEP_GRID] = "grid",
    [STEP_JOIN] = "join",
    [STEP_PAD] = "pad",
    [STEP_UNION] = "union",
    [STEP_MATCHES] = "matches",
    [STEP_KEEP_MATCHED] = "keep_matched",
    [STEP_DROP_MATCHED] = "drop_matched",
    [STEP_AGGREGATE] = "aggregate",
    [STEP_PARTIAL_AGGREGATE] = "partial_aggregate",
    [STEP_FINAL_AGGREGATE] = "final_aggregate",
    [STEP_WINDOW] = "window",
    [STEP_ATTACH] = "attach",
    [STEP_TOP] = "top",
    [STEP_PARTIAL_TOP] = "partial_top",
};

static bool check_sql(const Spec *spec, Helpers helpers, GError **error)
{
    if (helpers != HELPERS_EMBEDDED)
        return fail(error, ERROR_USAGE, "SQL code is one query, and has no helpers to share");
    if (spec->needs_on)
        return fail(error, ERROR_BAD_INPUT,
                    "a log cannot show all of an ON clause, and SQL code cannot take yours: check the spec's keys "
                    "against your query, give any other terms as \"condition\", and add \"needs_on\": false");
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++)
        if (!spec->sides[side].table)
            return fail(error, ERROR_BAD_INPUT, "SQL code needs the %s side's \"table\"", side_name(side));
    return true;
}

static bool check_printable(const Plan *plan, CodeOptions options, GError **error)
{
    if (plan->layout.strategy == STRATEGY_MANUAL)
        return fail(error, ERROR_BAD_INPUT,
                    "a manual plan describes your own code, to be validated; for code, choose another strategy");
    const char *url = options.salts_url;
    if (url && !(g_utf8_validate(url, -1, NULL) && g_regex_match_simple("^https?://\\S+\\z", url, 0, 0)))
        return fail(error, ERROR_USAGE, "the salts' URL must be like http://HOST/v1/plans/NAME/salts");
    return options.language != LANGUAGE_SQL || check_sql(plan->spec, options.helpers, error);
}

static json_t *print_steps(const Plan *plan, Language language, const json_t *file)
{
    json_t *steps = json_array();
    for (const Step *step = plan->rewrite->steps; step <= rewrite_result(plan->rewrite); step++) {
        if (step->kind == STEP_INPUT && language != LANGUAGE_SQL)
            continue;
        g_autoptr(json_t) values = values_of_step(plan, step, file, language);
        g_autofree char *text = template_render(templates[language], step_parts[step->kind], language, values);
        json_array_append_new(steps, json_pack("{sO ss? ss}", "name", json_object_get(values, "name"), "comment",
                                               step->comment, "text", g_strchomp(text)));
    }
    return steps;
}

/* Plans that share their helpers may share a package too, so each is named for itself. */
static json_t *scala_object_name(const Plan *plan, Helpers helpers)
{
    g_autoptr(GString) name = g_string_new("Unskew");
    if (helpers == HELPERS_IMPORTED && plan->name) {
        g_string_append_c(name, '_');
        for (const char *c = plan->name; *c; c++)
            g_string_append_c(name, g_ascii_isalnum(*c) ? *c : '_');
    }
    return json_string(name->str);
}

static json_t *file_values(const Plan *plan, CodeOptions options)
{
    json_t *file = values_of_plan(plan, options.language);
    bool fetches = json_is_true(json_object_get(file, "uses_table"));
    json_object_update_new(file,
                           json_pack("{ss? sb so ss ss}", "salts_url", fetches ? options.salts_url : NULL,
                                     "imports_helpers", options.helpers == HELPERS_IMPORTED, "object_name",
                                     scala_object_name(plan, options.helpers), "helper_imports", "", "helpers", ""));
    json_object_set_new(file, "steps", print_steps(plan, options.language, file));
    return file;
}

/* The file is printed once without its hot keys, to see which helpers it calls. */
static void embed_helpers(json_t *file, Language language)
{
    g_autoptr(json_t) bare = json_copy(file);
    json_object_set_new(bare, "hot_keys", json_array());
    g_autofree char *code = template_render(templates[language], "file", language, bare);
    EmbeddedHelpers helpers = helpers_for(language, code);
    json_object_update_new(file,
                           json_pack("{ss ss}", "helper_imports", helpers.imports, "helpers", helpers.definitions));
    g_free(helpers.imports);
    g_free(helpers.definitions);
}

static char *print_file(json_t *file, CodeOptions options)
{
    if (options.language != LANGUAGE_SQL && options.helpers == HELPERS_EMBEDDED)
        embed_helpers(file, options.language);
    return template_render(templates[options.language], "file", options.language, file);
}

char *code_generate(const Plan *plan, CodeOptions options, GError **error)
{
    if (!check_printable(plan, options, error))
        return NULL;
    if (options.helpers == HELPERS_ONLY)
        return g_strdup(helpers_module(options.language));
    g_autoptr(json_t) file = file_values(plan, options);
    return print_file(file, options);
}

char *code_snippet(const json_t *spec_json, Language language)
{
    CodeOptions options = {language};
    g_autoptr(Spec) spec = planner_parse_spec(spec_json, NULL);
    g_autoptr(Plan) plan = spec ? planner_plan(spec, NULL, NULL, NULL) : NULL;
    if (!plan || !check_printable(plan, options, NULL))
        return NULL;
    g_autoptr(json_t) file = file_values(plan, options);
    json_object_set_new(file, "predicted_rows", json_null());
    return print_file(file, options);
}
