/* The salt table as each language embeds it. */
#include "service/code/values.h"
#include "service/plans/planner/salts.h"

/* A JVM method holds 64 KiB of code and a string constant 64 KiB of text, which bounds Scala's lines and their length.
 */
enum { SALTS_PER_LINE = 8, SCALA_MAX_LINES = 2000, SCALA_MAX_LINE_BYTES = 30000 };

static json_t *salt_lines(const HotKey *hot)
{
    json_t *lines = json_array(), *line = NULL;
    for (int32_t i = 0; hot->salts && i < hot_key_cells(hot); i++) {
        if (i % SALTS_PER_LINE == 0)
            json_array_append_new(lines, line = json_array());
        json_array_append_new(line, json_integer(hot->salts[i]));
    }
    return lines;
}

Type values_look_up_type(const Spec *spec, size_t key_column)
{
    Type type = spec_keys(spec).items[key_column].type;
    if (spec->key_source[key_column] != KEY_TYPE_STATED)
        return (Type){TYPE_STRING};
    return type_is_integer(type) ? (Type){TYPE_BIGINT} : type;
}

static json_t *key_sql(const Spec *spec, const Value *key)
{
    g_autoptr(GString) sql = g_string_new(NULL), text = g_string_new(NULL);
    for (size_t i = 0; i < spec_keys(spec).count; i++) {
        Type type = values_look_up_type(spec, i);
        Value value = key[i];
        if (type.kind == TYPE_STRING && !value.is_null) {
            value_append_text(g_string_truncate(text, 0), spec_keys(spec).items[i].type, value);
            value = (Value){.bytes = text->str, .length = text->len};
        }
        quote_sql_value(g_string_append(sql, i ? ", " : ""), type, value);
    }
    return json_stringn(sql->str, sql->len);
}

static json_t *hot_key_values(const Plan *plan, Language language)
{
    Columns keys = spec_keys(plan->spec);
    json_t *list = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++) {
        json_t *key = language == LANGUAGE_SQL ? key_sql(plan->spec, hot->key) : salts_key_text(keys, hot->key);
        json_array_append_new(list, json_pack("{so si si so}", "key", key, "left_pieces", hot->pieces[SIDE_LEFT],
                                              "right_pieces", hot->pieces[SIDE_RIGHT], "salt_lines", salt_lines(hot)));
    }
    return list;
}

/* JSON in parts: one for each key, as far as the JVM allows. */
static json_t *hot_keys_text(const Plan *plan)
{
    json_t *parts = json_array();
    g_autoptr(GString) text = g_string_new("[");
    for (size_t i = 0; i < plan->table.count; i++) {
        const HotKey *hot = &plan->table.items[i];
        g_autoptr(json_t) entry =
            json_pack("{so si si so}", "key_text", salts_key_text(spec_keys(plan->spec), hot->key), "left_pieces",
                      hot->pieces[SIDE_LEFT], "right_pieces", hot->pieces[SIDE_RIGHT], "salts", salts_values(hot));
        char *json = json_dumps(entry, JSON_COMPACT | JSON_ENSURE_ASCII);
        bool is_last = i + 1 == plan->table.count;
        g_string_append_printf(text, "%s%s", json, is_last ? "" : ",");
        free(json);
        size_t wanted = !is_last && i < SCALA_MAX_LINES ? 1 : SCALA_MAX_LINE_BYTES;
        while (text->len >= wanted) {
            size_t length = MIN(text->len, SCALA_MAX_LINE_BYTES);
            json_array_append_new(parts, json_stringn(text->str, length));
            g_string_erase(text, 0, (gssize)length);
        }
    }
    json_array_append_new(parts, json_string(g_string_append_c(text, ']')->str));
    return parts;
}

json_t *values_of_salts(const Plan *plan, Language language)
{
    if (language == LANGUAGE_SCALA)
        return json_pack("{so}", "hot_keys_text", hot_keys_text(plan));
    return json_pack("{so sb}", "hot_keys", hot_key_values(plan, language), "has_hot_keys", plan->table.count > 0);
}
