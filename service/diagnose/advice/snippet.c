/* A join, or a window over each whole key, is rewritten by the plans' own code. snippets.tmpl has the rest: what only
 * moves rows, and the windows for which there is no plan. */
#include "service/code/code.h"
#include "service/code/template.h"
#include "service/diagnose/advice/advice.h"
#include "service/plans/finding_spec.h"

#define TEMPLATES "service/diagnose/advice/snippets.tmpl"

/* Takes both over. */
static const Snippet *keep(const Site *site, char *pyspark, char *sql)
{
    Arena *arena = site->diagnosis->report->arena;
    Snippet snippet = {arena_strdup(arena, pyspark), arena_strdup(arena, sql)};
    g_free(pyspark);
    g_free(sql);
    return snippet.pyspark ? arena_copy(arena, &snippet, 1, sizeof snippet) : NULL;
}

/* Takes `values` over; NULL if they are. `sql_part` may be NULL. */
static const Snippet *render(const Site *site, const char *part, const char *sql_part, json_t *values)
{
    g_autoptr(json_t) owned = values;
    if (!owned)
        return NULL;
    return keep(site, template_render(TEMPLATES, part, LANGUAGE_PYSPARK, owned),
                sql_part ? template_render(TEMPLATES, sql_part, LANGUAGE_SQL, owned) : NULL);
}

/* Takes `spec` over; NULL if it is, or has no code. The part `appendix`, unless NULL, follows the code. */
static const Snippet *plan_code(const Site *site, json_t *spec, const char *appendix)
{
    g_autoptr(json_t) owned = spec;
    g_autofree char *code = owned ? code_snippet(owned, LANGUAGE_PYSPARK) : NULL;
    g_autofree char *more = code && appendix ? template_render(TEMPLATES, appendix, LANGUAGE_PYSPARK, owned) : NULL;
    return code ? keep(site, g_strconcat(code, more, NULL), NULL) : NULL;
}

/* NULL unless they are all there, as plain columns. */
static json_t *key_names(const Site *site)
{
    const FindingSide *side = site_hot_side(site);
    if (!side->keys.count || (side->exchange && side->exchange->flags & NODE_KEYS_CUT))
        return NULL;
    g_autoptr(json_t) names = json_array();
    for (const PlanKey *key = side->keys.items; key < side->keys.items + side->keys.count; key++) {
        if (key->flags & KEY_EXPRESSION)
            return NULL;
        json_array_append_new(names, json_string(key->name));
    }
    return g_steal_pointer(&names);
}

/* What a hint calls the side, unless the query gives it an alias; NULL if it is no table. */
static const char *hint_name(const FindingSide *side)
{
    if (!side->table || side->is_folder || (side->input != INPUT_STORED && side->input != INPUT_FILTERED))
        return NULL;
    const char *dot = strrchr(side->table, '.');
    return dot ? dot + 1 : side->table;
}

const Snippet *snippet_broadcast(const Site *site, Side side)
{
    return render(site, "broadcast", "broadcast_sql",
                  json_pack("{ss ss?}", "small", side_name(side), "table", hint_name(&site->finding.sides[side])));
}

const Snippet *snippet_deal_out(const Site *site)
{
    return render(site, "deal_out", "deal_out_sql", json_pack("{sI}", "tasks", (json_int_t)tasks_needed(site)));
}

const Snippet *snippet_more_partitions(const Site *site, int64_t tasks)
{
    return render(site, "more_partitions", "more_partitions_sql",
                  json_pack("{so sI}", "keys", key_names(site), "tasks", (json_int_t)tasks));
}

const Snippet *snippet_rebalance(const Site *site)
{
    json_t *values = json_pack("{so}", "keys", key_names(site));
    if (!values)
        return NULL;
    g_autofree char *hint = template_render(TEMPLATES, "rebalance_hint", LANGUAGE_SQL, values);
    json_object_set_new(values, "hint", json_string(g_strchomp(hint)));
    return render(site, "rebalance", "rebalance_sql", values);
}

const Snippet *snippet_ranges(const Site *site, int64_t tasks)
{
    return render(site, "ranges", NULL, json_pack("{so sI}", "keys", key_names(site), "tasks", (json_int_t)tasks));
}

const Snippet *snippet_fix_salt(const Site *site, int64_t pieces)
{
    Side hot = site_hot(site);
    if (site->salt.flags & KEY_EXPRESSION)
        return NULL;
    return render(site, "fix_salt", NULL,
                  json_pack("{ss sI ss ss}", "salt", site->salt.name, "pieces", (json_int_t)pieces, "hot",
                            side_name(hot), "cold", side_name(side_other(hot))));
}

const Snippet *snippet_join(const Site *site, Strategy strategy)
{
    const Finding *finding = &site->finding;
    return plan_code(site,
                     json_pack("{ss ss so sb}", "strategy", strategy_name(strategy), "join_type",
                               join_type_name(finding->join_type), "keys", finding_keys_json(finding), "needs_on",
                               !finding_proves_on(finding)),
                     NULL);
}

static bool is_rank(const PlanCall *call)
{
    return g_str_equal(call->name, "row_number") || g_str_equal(call->name, "rank");
}

/* Whether ranges can be added up for it, or else whether the whole window can be aggregated apart. */
static bool can_rewrite(const PlanNode *window, const PlanCall *call, bool is_whole)
{
    static const char *const adding_up[] = {"sum", "count", "min", "max", NULL};
    if (!call->alias || is_rank(call))
        return call->alias && !is_whole;
    bool counts_rows = g_strcmp0(call->expression, "count(?)") == 0;
    if (!call->column && !counts_rows)
        return false;
    if (is_whole)
        return g_strv_contains(adding_up, call->name) || g_str_equal(call->name, "avg");
    /* A run stored in format 1 has frames only for the window as a whole. */
    uint32_t frames = call->frame ?: window->flags;
    return g_strv_contains(adding_up, call->name) && !(frames & (NODE_OTHER_FRAME | NODE_WHOLE_FRAME));
}

/* Each with how its result within one range is joined to its total over the ranges before. */
static json_t *describe_calls(const PlanNode *window)
{
    json_t *calls = json_array();
    for (const PlanCall *call = window->calls; call < window->calls + window->call_count; call++) {
        bool counts = is_rank(call) || g_str_equal(call->name, "count");
        const char *combine = g_str_equal(call->name, "min")   ? "least"
                              : g_str_equal(call->name, "max") ? "greatest"
                                                               : NULL;
        json_array_append_new(calls, json_pack("{ss ss ss? sb ss ss?}", "function", call->name, "alias", call->alias,
                                               "input", call->column, "ranks", is_rank(call), "merge",
                                               counts ? "sum" : call->name, "combine", combine));
    }
    return calls;
}

static const Snippet *whole_window(const Site *site)
{
    const PlanNode *window = site->node;
    if (!window->keys[0].count)
        return render(site, "keyless_window", NULL, json_pack("{so}", "calls", describe_calls(window)));
    json_t *aggregates = json_array();
    for (const PlanCall *call = window->calls; call < window->calls + window->call_count; call++)
        json_array_append_new(
            aggregates, json_pack("{ss ss* ss}", "function", call->name, "column", call->column, "as", call->alias));
    json_t *partitions = site->finding.partitions > 0 ? json_integer(site->finding.partitions) : NULL;
    return plan_code(site,
                     json_pack("{ss ss so so* so}", "operation", "window", "strategy", "rewrite_window", "aggregates",
                               aggregates, "partitions", partitions, "keys", finding_keys_json(&site->finding)),
                     "counted_window");
}

static const Snippet *running_window(const Site *site)
{
    const PlanNode *window = site->node;
    g_autoptr(json_t) order = json_array();
    for (const PlanKey *key = window->keys[1].items; key < window->keys[1].items + window->keys[1].count; key++) {
        if (key->flags & KEY_EXPRESSION)
            return NULL;
        json_array_append_new(order, json_pack("{ss ss ss}", "name", key->name, "direction",
                                               key->flags & KEY_DESCENDING ? "desc" : "asc", "nulls",
                                               key->flags & KEY_NULLS_LAST ? "last" : "first"));
    }
    json_t *keys = window->keys[0].count ? key_names(site) : json_array();
    return render(site, "running_window", NULL,
                  json_pack("{so so sO sI}", "keys", keys, "calls", describe_calls(window), "order", order, "pieces",
                            (json_int_t)MAX(site->finding.partitions, pieces_needed(site))));
}

const Snippet *snippet_window(const Site *site)
{
    const PlanNode *window = site->node;
    bool is_whole = !(window->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    if (!window->call_count || window->flags & (NODE_CALLS_CUT | NODE_KEYS_CUT) ||
        window->keys[0].count != site->finding.sides[0].keys.count)
        return NULL;
    for (const PlanCall *call = window->calls; call < window->calls + window->call_count; call++)
        if (!can_rewrite(window, call, is_whole))
            return NULL;
    return is_whole ? whole_window(site) : running_window(site);
}
