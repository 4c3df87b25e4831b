#include "service/code/template.h"
#include "service/diagnose/advice/advice.h"

/* NULL if code that names these keys would be wrong. */
static json_t *keys_json(const Site *site, bool *same_names)
{
    const PlanKeys *left = &site->finding.sides[SIDE_LEFT].keys, *right = &site->finding.sides[SIDE_RIGHT].keys;
    right = right->count ? right : left;
    if ((!left->count && site->bottleneck.kind != BOTTLENECK_NO_KEYS) || left->count != right->count ||
        site->finding.has_condition || (site->node && site->node->flags & NODE_KEYS_CUT))
        return NULL;
    g_autoptr(json_t) keys = json_array();
    for (uint32_t i = 0; i < left->count; i++) {
        const PlanKey *pair[] = {&left->items[i], &right->items[i]};
        if ((pair[0]->flags | pair[1]->flags) & (KEY_EXPRESSION | KEY_NULL_SAFE))
            return NULL;
        *same_names &= g_str_equal(pair[0]->name, pair[1]->name);
        json_array_append_new(keys, json_pack("{s:s, s:s, s:s}", "left_key", pair[0]->name, "right_key", pair[1]->name,
                                              "key", pair[site_hot(site)]->name));
    }
    return g_steal_pointer(&keys);
}

const char *snippet(const Site *site, const char *part, json_t *extra)
{
    g_autoptr(json_t) values = extra ? extra : json_object();
    bool same_names = true, needs_keys = !g_str_equal(part, "broadcast") && !g_str_equal(part, "deal_out");
    json_t *keys = keys_json(site, &same_names);
    if (!keys && needs_keys)
        return NULL;
    const char *type = join_type_name(site->finding.join_type);
    json_object_update_new(values,
                           json_pack("{s:o?, s:b, s:s?, s:s, s:s}", "keys", keys, "same_names", same_names, "how", type,
                                     "hot", side_name(site_hot(site)), "cold", side_name(side_other(site_hot(site)))));
    g_autofree char *code = template_render("service/diagnose/advice/snippets.tmpl", part, LANGUAGE_PYSPARK, values);
    return say(site, "%s", code);
}

json_t *pieces_json(const Site *site)
{
    return json_pack("{s:I}", "pieces", (json_int_t)pieces_needed(site));
}
