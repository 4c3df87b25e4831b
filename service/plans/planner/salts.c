#include "service/plans/planner/salts.h"

json_t *salts_key_text(Columns keys, const Value *key)
{
    json_t *texts = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < keys.count; i++) {
        if (!key[i].is_null)
            value_append_text(g_string_truncate(text, 0), keys.items[i].type, key[i]);
        json_array_append_new(texts, key[i].is_null ? json_null() : json_stringn(text->str, text->len));
    }
    return texts;
}

json_t *salts_values(const HotKey *hot)
{
    json_t *salts = json_array();
    for (int32_t i = 0; hot->salts && i < hot_key_cells(hot); i++)
        json_array_append_new(salts, json_integer(hot->salts[i]));
    return salts;
}

json_t *salts_to_json(const Plan *plan)
{
    Columns keys = spec_keys(plan->spec);
    json_t *hot_keys = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++)
        json_array_append_new(hot_keys, json_pack("{so so si si so}", "key", key_to_json(keys, hot->key), "key_text",
                                                  salts_key_text(keys, hot->key), "left_pieces", hot->pieces[SIDE_LEFT],
                                                  "right_pieces", hot->pieces[SIDE_RIGHT], "salts", salts_values(hot)));
    g_autofree char *signature = plan_signature(plan);
    return json_pack("{ss? sI ss si ss so}", "name", plan->name, "version", (json_int_t)plan->version, "strategy",
                     strategy_name(plan->layout.strategy), "partitions", plan->spec->partitions, "signature", signature,
                     "hot_keys", hot_keys);
}
