#include "parsers/json/fields.h"

#include <math.h>

#include "base/units.h"

void fields_fail(Fields fields, const char *name, const char *format, ...)
{
    if (*fields.error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(fields.error, ERROR_BAD_INPUT, "\"%s%.80s\" %s", fields.path, name, text);
}

void fields_allow(Fields fields, const char *const *names)
{
    if (!fields.json || *fields.error)
        return;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    if (!json_is_object(fields.json)) {
        const char *path = *fields.path ? fields.path : "the document.";
        error_set(fields.error, ERROR_BAD_INPUT, "%.*s must be a JSON object, with fields among: %s",
                  (int)strlen(path) - 1, path, known);
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)fields.json, name, value)
    {
        if (!g_strv_contains(names, name))
            fields_fail(fields, name, "is not a field; the fields here are: %s", known);
    }
}

const json_t *fields_get(Fields fields, const char *name)
{
    const json_t *value = json_object_get(fields.json, name);
    return json_is_null(value) ? NULL : value;
}

void fields_require(Fields fields, const char *name, const char *example)
{
    if (!fields_get(fields, name))
        fields_fail(fields, name, "is missing: give it as in \"%s\": %s", name, example);
}

static const char *text_of(Fields fields, const char *name, const json_t *value)
{
    const char *text = json_string_value(value);
    if (text && *text && strlen(text) == json_string_length(value))
        return arena_strdup(fields.arena, text);
    fields_fail(fields, name, "must be text that is not empty");
    return "";
}

const char *fields_text(Fields fields, const char *name)
{
    const json_t *value = fields_get(fields, name);
    return value ? text_of(fields, name, value) : NULL;
}

bool fields_flag(Fields fields, const char *name)
{
    const json_t *value = fields_get(fields, name);
    if (value && !json_is_boolean(value))
        fields_fail(fields, name, "must be true or false");
    return json_is_true(value);
}

int64_t fields_integer(Fields fields, const char *name, int64_t least, int64_t most, int64_t if_absent)
{
    const json_t *value = fields_get(fields, name);
    if (!value)
        return if_absent;
    double number = json_number_value(value);
    if (json_is_number(value) && number == floor(number) && number >= least && number <= most)
        return json_is_integer(value) ? json_integer_value(value) : (int64_t)number;
    fields_fail(fields, name, "must be a whole number from %s to %s, without quotes", count_text(least),
                count_text(most));
    return if_absent;
}

int fields_choice(Fields fields, const char *name, const char *const *choices)
{
    const char *text = fields_text(fields, name);
    if (!text)
        return 0;
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(choices[i], text) == 0)
            return i;
    g_autofree char *known = g_strjoinv(", ", (char **)choices);
    fields_fail(fields, name, "cannot be \"%.80s\"; it is one of: %s", text, known);
    return 0;
}

Names fields_names(Fields fields, const char *name)
{
    const json_t *value = fields_get(fields, name);
    size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
    Names names = {arena_array(fields.arena, const char *, count), count};
    for (size_t i = 0; i < count; i++)
        names.items[i] = text_of(fields, name, json_is_array(value) ? json_array_get(value, i) : value);
    return names;
}

Fields fields_object(Fields fields, const char *name)
{
    fields.json = fields_get(fields, name);
    fields.path = arena_printf(fields.arena, "%s%s.", fields.path, name);
    return fields;
}

size_t fields_list_size(Fields fields, const char *name)
{
    const json_t *value = fields_get(fields, name);
    if (value && !json_array_size(value))
        fields_fail(fields, name, "must be a list that is not empty");
    return json_array_size(value);
}

Fields fields_item(Fields fields, const char *name, size_t index)
{
    fields.json = json_array_get(fields_get(fields, name), index);
    fields.path = arena_printf(fields.arena, "%s%s[%zu].", fields.path, name, index);
    return fields;
}
