#include "service/code/probe.h"

#include "model/counts.h"
#include "service/code/template.h"

/* A type from a log goes into code only as we spell it. */
static json_t *cast_type(const PlanKey *key)
{
    g_autoptr(Arena) arena = arena_new();
    Type type;
    bool is_known = key->type && type_parse(key->type, arena, &type) && type.kind != TYPE_OTHER;
    return is_known ? json_string(type_name(type)) : json_false();
}

/* Whether the log shows all of how the key is computed, in text that can only be one expression. */
static bool is_runnable(const PlanKey *key)
{
    static const char names_and_operators[] = "^(?!.*(--|/\\*))(`[\\w .-]*`|[\\w ,.()\\[\\]+*/%<>=&|^-])+\\z";
    return key->expression && !(key->flags & (KEY_MASKED | KEY_UNKNOWN | KEY_RANDOM)) &&
           g_regex_match_simple(names_and_operators, key->expression, 0, 0);
}

static bool is_catalog_table(const FindingSide *side)
{
    return side->input == INPUT_STORED && side->table && !side->is_folder;
}

static json_t *sql_name(const char *name)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    quote_sql_name(quoted, name);
    return json_string(quoted->str);
}

/* The key over the stored table, or else over the operator's own input. False if the user must give it. */
static json_t *key_sql(const PlanKey *key, bool over_table)
{
    if (over_table && key->column)
        return sql_name(key->column);
    if (!over_table && !(key->flags & KEY_EXPRESSION))
        return sql_name(key->name);
    return is_runnable(key) && (!over_table || key->flags & KEY_OVER_STORED) ? json_string(key->expression)
                                                                             : json_false();
}

/* A table's counts are of its own column, whatever one job calls that. */
static json_t *counted_name(const FindingSide *side, uint32_t position)
{
    const PlanKey *key = &side->keys.items[position];
    if (side->is_stored_column)
        return json_string(key->column);
    return key->flags & KEY_EXPRESSION ? json_sprintf("key_%u", position + 1) : json_string(key->name);
}

static json_t *describe_key(const FindingSide *side, uint32_t position)
{
    const PlanKey *key = &side->keys.items[position];
    bool is_expression = key->flags & KEY_EXPRESSION, over_table = is_catalog_table(side);
    /* Over a table, an expression of computed columns would be another key. */
    bool is_shown = key->expression && (!over_table || key->flags & (KEY_OVER_STORED | KEY_MASKED));
    return json_pack("{si so so ss? ss? ss? ss ss so}", "place", (int)position + 1, "counted_as",
                     counted_name(side, position), "type", cast_type(key), "name", is_expression ? NULL : key->name,
                     "stored_name", side->is_stored_column && !g_str_equal(key->column, key->name) ? key->column : NULL,
                     "expression", is_expression && is_runnable(key) ? key->expression : NULL, "shown",
                     is_shown ? key->expression : "?", "needs",
                     is_expression ? key->expression ?: "its key" : key->name, "sql", key_sql(key, over_table));
}

static char *describe_input(const FindingSide *side)
{
    const char *table = side->table ?: "a table";
    switch (side->input) {
    case INPUT_STORED:
        return g_strdup_printf("all of %s%s", side->table && side->is_folder ? "the files at a path that ends in " : "",
                               table);
    case INPUT_FILTERED:
        return g_strdup_printf("some rows of %s", table);
    case INPUT_JOINED:
        return g_strdup("a join's result");
    case INPUT_UNITED:
        return g_strdup("a union");
    default:
        return side->table ? g_strdup_printf("made from %s", table) : g_strdup("no stored table");
    }
}

static json_t *describe_side(const Finding *finding, Side side, const char *service_url)
{
    const FindingSide *counted = &finding->sides[side];
    json_t *keys = json_array();
    bool lacks_input = !is_catalog_table(counted), needs_view = lacks_input;
    for (uint32_t i = 0; i < counted->keys.count; i++) {
        json_t *key = describe_key(counted, i);
        needs_view |= json_is_false(json_object_get(key, "sql"));
        json_array_append_new(keys, key);
    }
    /* Named for the finding, so that no other probe's view is taken for it. */
    g_autofree char *view = needs_view ? g_strdup_printf("unskew_%s_%s", side_name(side), finding->id) : NULL;
    g_autoptr(GString) from = g_string_new(NULL);
    quote_sql_table(from, view ?: counted->table);
    g_autofree char *escaped = g_uri_escape_string(counted->hot_key_table, NULL, false);
    g_autofree char *url = g_strdup_printf("%s/v1/hot-keys/%s", service_url, escaped),
                    *described = describe_input(counted);
    return json_pack("{ss ss ss ss ss? ss? sb ss so}", "side", side_name(side), "table", counted->hot_key_table,
                     "table_url", url, "from", from->str, "view", view, "table_name", counted->table, "lacks_input",
                     lacks_input, "described", described, "keys", keys);
}

static bool lacks_keys(const Finding *finding)
{
    const PlanNode *keyed = finding->node && node_is_join(finding->node) ? finding->node : finding->sides[0].exchange;
    return keyed && keyed->flags & NODE_KEYS_CUT;
}

GString *probe_code(const Finding *finding, Language language, const char *service_url, GError **error)
{
    g_autoptr(json_t) sides = json_array();
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const FindingSide *counted = &finding->sides[side];
        bool is_repeat =
            side == SIDE_RIGHT && g_strcmp0(counted->hot_key_table, finding->sides[SIDE_LEFT].hot_key_table) == 0;
        if (counted->hot_key_table && counted->keys.count && !is_repeat)
            json_array_append_new(sides, describe_side(finding, side, service_url));
    }
    if (!json_array_size(sides))
        return fail_null(error, ERROR_BAD_INPUT,
                         "the log shows no key columns for this finding (its cause is %s), so "
                         "there is nothing to count",
                         cause_name(finding->cause));
    if (lacks_keys(finding))
        return fail_null(error, ERROR_BAD_INPUT,
                         "Spark cut this operator's keys from the log: raise spark.sql.debug.maxToStringFields, and "
                         "run the job again");
    g_autoptr(json_t) values =
        json_pack("{ss ss ss si sO}", "id", finding->id, "title", finding->title ?: "an operator", "url", service_url,
                  "head_keys", COUNTS_HEAD_KEYS, "sides", sides);
    GString *code = g_string_new(NULL);
    template_append(code,
                    language == LANGUAGE_SQL ? "service/code/templates/probe.sql.tmpl"
                                             : "service/code/templates/probe.py.tmpl",
                    language == LANGUAGE_SQL ? "file" : NULL, language, values);
    return code;
}
