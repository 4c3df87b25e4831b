#include "parsers/counts/struct_columns.h"

#include <string.h>

static bool starts_field(const char *text, const char *name)
{
    return g_str_has_prefix(text, name) && text[strlen(name)] == ':';
}

/* The comma before the next field, or the bracket after the last. NULL if there is none. */
static const char *type_end(const char *type, const char *next_name)
{
    if (!next_name)
        return strrchr(type, '>');
    int depth = 0;
    for (const char *at = type; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth <= 0 && *at == ',' && starts_field(at + 1, next_name))
            return at;
    }
    return NULL;
}

bool struct_columns_read(const json_t *json, Arena *arena, Columns *columns, GError **error)
{
    const json_t *names = json_object_get(json, "names");
    const char *text = json_string_value(json_object_get(json, "struct"));
    const char *end = text && g_str_has_prefix(text, "struct<") ? text + strlen("struct") : NULL;
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; end && i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char *type = name && starts_field(end + 1, name) ? end + 1 + strlen(name) + 1 : NULL;
        end = type ? type_end(type, json_string_value(json_array_get(names, i + 1))) : NULL;
        /* The probe's user adds those for keys that the log does not show. */
        if (end && !g_str_has_prefix(name, "unskew_key_"))
            json_array_append_new(list, json_pack("{ss ss%}", "name", name, "type", type, (size_t)(end - type)));
    }
    if (!end)
        return fail(error, ERROR_BAD_INPUT, "columns: \"struct\" is not a struct<...> of the columns in \"names\"");
    return columns_from_json(list, "columns", arena, columns, error);
}
