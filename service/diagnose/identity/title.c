/* A finding's title: the operator, its inputs and keys, and where it is. */
#include "service/diagnose/identity/identity.h"

static const char *input_text(const FindingSide *side)
{
    if (side->table)
        return side->table;
    return side->input == INPUT_JOINED ? "a join's result" : side->input == INPUT_UNITED ? "a union" : NULL;
}

static const char *key_text(const Site *site, const PlanKey *key)
{
    bool is_unnamed = key->flags & KEY_EXPRESSION;
    /* How made-up rows got their key tells less than its name. */
    if (key->expression && (is_unnamed || key->table))
        return key->expression;
    if (!is_unnamed)
        return key->name;
    return g_str_equal(key->name, "expression") ? "an unknown expression" : say(site, "an expression of %s", key->name);
}

static void append_keys(GString *title, const char *lead, const Site *site)
{
    const PlanKeys *left = &site->finding.sides[SIDE_LEFT].keys, *right = &site->finding.sides[SIDE_RIGHT].keys;
    for (uint32_t i = 0; i < left->count; i++) {
        const char *text = key_text(site, &left->items[i]);
        const char *other = i < right->count ? key_text(site, &right->items[i]) : text;
        g_string_append_printf(title, "%s%s", i ? ", " : lead, text);
        if (!g_str_equal(text, other))
            g_string_append_printf(title, " = %s", other);
    }
}

static void append_join(GString *title, const Site *site)
{
    const char *left = input_text(&site->finding.sides[SIDE_LEFT]),
               *right = input_text(&site->finding.sides[SIDE_RIGHT]);
    g_string_append_printf(title, "%s%s join", site->reads_shuffle ? "" : "broadcast ", describe_join_type(site));
    if (left || right)
        g_string_append_printf(title, " of %s and %s", left ? left : "an input", right ? right : "an input");
    append_keys(title, " on ", site);
}

static void append_operator(GString *title, const Site *site)
{
    static const struct {
        const char *noun, *before_input, *before_keys;
    } words[CAUSE_COUNT] = {
        [CAUSE_AGGREGATE] = {"aggregate", " of ", " by "}, [CAUSE_WINDOW] = {"window", " over ", " by "},
        [CAUSE_WRITE] = {"write", " from ", " by "},       [CAUSE_INPUT] = {"scan", " of ", " by "},
        [CAUSE_SHUFFLE] = {"shuffle", " of ", " by "},     [CAUSE_SLOW_TASK] = {"slow task", " of ", " by "},
        [CAUSE_EXPLODE] = {"explode", " of ", " on "},
    };
    const Finding *finding = &site->finding;
    const char *input = input_text(&finding->sides[SIDE_LEFT]);
    g_string_append(title, words[site->operation].noun);
    if (site->operation == CAUSE_WRITE && finding->where.writes)
        g_string_append_printf(title, " of %s", finding->where.writes);
    else if (input)
        g_string_append_printf(title, "%s%s", words[site->operation].before_input, input);
    append_keys(title, words[site->operation].before_keys, site);
}

static void append_where(GString *title, const Site *site)
{
    const Where *where = &site->finding.where;
    const char *writes = site->operation == CAUSE_WRITE ? NULL : where->writes;
    bool is_code = site->stage->query && site->stage->query->origin.is_code;
    if (where->description)
        g_string_append_printf(title, is_code ? " in \"%s\"" : " in %s", where->description);
    if (writes)
        g_string_append_printf(title, where->description ? " (writes %s)" : " in the query that writes %s", writes);
    if (where->call_site)
        g_string_append_printf(title, " at %s", where->call_site);
}

const char *identity_title(const Site *site)
{
    g_autoptr(GString) title = g_string_new(NULL);
    if (cause_is_join(site->operation))
        append_join(title, site);
    else
        append_operator(title, site);
    append_where(title, site);
    return say(site, "%s", title->str);
}
