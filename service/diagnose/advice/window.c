/* Cures for a skewed window. */
#include "service/diagnose/advice/advice.h"

/* The window's functions for a template; NULL unless all are among `allowed`, over plain columns. */
static json_t *window_calls(const Site *site, const char *const *allowed)
{
    g_autoptr(json_t) list = json_array();
    for (const PlanCall *call = site->node->calls; call < site->node->calls + site->node->call_count; call++) {
        bool ranks = g_str_equal(call->name, "row_number") || g_str_equal(call->name, "rank");
        if (!g_strv_contains(allowed, call->name) || !call->alias || (!call->column && !ranks))
            return NULL;
        bool counts = ranks || g_str_equal(call->name, "count");
        const char *combine = g_str_equal(call->name, "min")   ? "least"
                              : g_str_equal(call->name, "max") ? "greatest"
                                                               : NULL;
        json_array_append_new(list, json_pack("{s:s, s:s, s:s?, s:b, s:s, s:s?}", "function", call->name, "alias",
                                              call->alias, "input", ranks ? NULL : call->column, "ranks", ranks,
                                              "merge", counts ? "sum" : call->name, "combine", combine));
    }
    return site->node->call_count ? g_steal_pointer(&list) : NULL;
}

const char *window_snippet(const Site *site)
{
    static const char *const whole[] = {"sum", "count", "min", "max", "avg", NULL};
    static const char *const running[] = {"sum", "count", "min", "max", NULL}, *const ranking[] = {"row_number", "rank",
                                                                                                   NULL};
    const PlanNode *window = site->node;
    const PlanKeys *order = &window->keys[1];
    bool only_running =
        (window->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME | NODE_WHOLE_FRAME)) == NODE_RUNNING_FRAME;
    bool only_whole = !(window->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    json_t *list = window_calls(site, only_whole ? whole : only_running ? running : ranking);
    if (!list || window->keys[0].count != site->finding.sides[0].keys.count) {
        json_decref(list);
        return NULL;
    }
    json_t *values = json_pack("{s:o, s:[], s:I}", "calls", list, "order", "pieces",
                               (json_int_t)MAX(site->finding.partitions, pieces_needed(site)));
    bool plain = true;
    for (const PlanKey *key = order->items; key < order->items + order->count; key++) {
        plain &= !(key->flags & KEY_EXPRESSION);
        json_array_append_new(json_object_get(values, "order"),
                              json_pack("{s:s, s:s, s:s}", "name", key->name, "direction",
                                        key->flags & KEY_DESCENDING ? "desc" : "asc", "nulls",
                                        key->flags & KEY_NULLS_LAST ? "last" : "first"));
    }
    const char *code = snippet(site, only_whole ? "whole_window" : "running_window", values);
    return only_whole || plain ? code : NULL;
}

static void mend_window(Offers *offers, const Site *site)
{
    bool whole = !(site->node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    bool ranks =
        node_calls(site->node, "row_number") || node_calls(site->node, "rank") || node_calls(site->node, "dense_rank");
    offer(offers, site_dependant(site) ? half_cured_load(site) : roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_REWRITE_WINDOW,
              .why =
                  whole ? "The window covers each whole key, so it is an aggregate joined back: the aggregate combines "
                          "on the map side, and AQE can split the join."
                  : ranks ? "If only the first rows of each key are kept, rank within salted pieces and then among "
                            "their winners; a plan does that. Otherwise cut each key into ranges of its order and add "
                            "what came before each range."
                          : "Cut each key into ranges of its order, run the window within each range, and carry in "
                            "what came before it.",
              .cost = whole ? "The input is read twice." : "Two more shuffles, and the input is stored once.",
              .wrong_if =
                  site_dependant(site)
                      ? say(site,
                            "The %s that follows on the same key is left as it is: it would gather the hot key again.",
                            site_dependant(site)->name)
                  : whole ? "The input differs between two reads."
                          : "The hot key's rows all have the same order value, which no range can part.",
              .snippet = window_snippet(site),
          });
    rule_out(offers, "Adding a salt to partitionBy",
             "It changes the result: each piece would be ranked or summed by itself.");
}

Cure *const window_cures[] = {mend_window, NULL};
