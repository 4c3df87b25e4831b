/* Comparing, copying and converting values and keys, and their JSON. Text is in value_text.c. */
#include "model/value.h"

#include <math.h>
#include <string.h>

#include "base/calendar.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

Value value_copy(Type type, Value value, Arena *arena)
{
    if (!value.is_null && type_holds_bytes(type))
        value.bytes = arena_copy(arena, value.bytes, value.length, 1);
    return value;
}

static GString *value_text(Type type, Value value)
{
    GString *text = g_string_new(NULL);
    value_append_text(text, type, value);
    return text;
}

bool value_convert(Type from, Value value, Type to, Arena *arena, Value *converted)
{
    if (value.is_null || type_equal(from, to)) {
        *converted = value_copy(from, value, arena);
        return true;
    }
    if (from.kind == TYPE_FLOAT && to.kind == TYPE_DOUBLE) { /* Spark widens the bits: 0.1f is not 0.1 */
        *converted = value;
        return true;
    }
    g_autoptr(GString) text = value_text(from, value);
    if (!value_parse(to, text->str, text->len, arena, converted))
        return false;
    *converted = value_copy(to, *converted, arena);
    return true;
}

json_t *value_to_json(Type type, Value value)
{
    if (value.is_null)
        return json_null();
    if (type.kind == TYPE_BOOLEAN)
        return json_boolean(value.integer);
    if (type_is_integer(type))
        return json_integer(value.integer);
    if (type_holds_real(type) && isfinite(value.real))
        return json_real(value.real);
    g_autoptr(GString) text = value_text(type, value);
    json_t *json = json_stringn(text->str, text->len);
    if (json)
        return json;
    g_autofree char *valid = g_utf8_make_valid(text->str, text->len);
    return json_string(valid);
}

bool value_from_json(Type type, const json_t *json, Arena *arena, Value *value)
{
    if (json_is_null(json)) {
        *value = NULL_VALUE;
        return true;
    }
    if (json_is_string(json)) {
        Value text = {.bytes = json_string_value(json), .length = json_string_length(json)};
        return value_convert((Type){TYPE_STRING}, text, type, arena, value);
    }
    if (json_is_boolean(json))
        return value_convert((Type){TYPE_BOOLEAN}, (Value){.integer = json_is_true(json)}, type, arena, value);
    if (json_is_real(json))
        return value_convert((Type){TYPE_DOUBLE}, (Value){.real = json_real_value(json)}, type, arena, value);
    if (!json_is_integer(json))
        return false;
    *value = (Value){.integer = json_integer_value(json)};
    if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMP_NTZ)
        return calendar_holds(value->integer);
    return value_convert((Type){TYPE_BIGINT}, *value, type, arena, value);
}

static int compare_bytes(Value a, Value b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : COMPARE(a.length, b.length);
}

/* Shortest two's complement: of two numbers with one sign, the longer is further from zero. */
static int compare_wide_decimals(Value a, Value b)
{
    int64_t a_reach = (signed char)a.bytes[0] < 0 ? -(int64_t)a.length : a.length;
    int64_t b_reach = (signed char)b.bytes[0] < 0 ? -(int64_t)b.length : b.length;
    return a_reach != b_reach ? COMPARE(a_reach, b_reach) : compare_bytes(a, b);
}

int value_compare(Type type, Value a, Value b)
{
    if (a.is_null || b.is_null)
        return COMPARE(b.is_null, a.is_null);
    if (type_holds_bytes(type))
        return type.kind == TYPE_DECIMAL ? compare_wide_decimals(a, b) : compare_bytes(a, b);
    if (!type_holds_real(type))
        return COMPARE(a.integer, b.integer);
    return isnan(a.real) || isnan(b.real) ? COMPARE(!isnan(b.real), !isnan(a.real)) : COMPARE(a.real, b.real);
}

bool value_equal(Type type, Value a, Value b)
{
    return value_compare(type, a, b) == 0;
}

int key_compare(Columns keys, const Value *a, const Value *b)
{
    int order = 0;
    for (size_t i = 0; i < keys.count && !order; i++)
        order = value_compare(keys.items[i].type, a[i], b[i]);
    return order;
}

bool key_equal(Columns keys, const Value *a, const Value *b)
{
    return key_compare(keys, a, b) == 0;
}

bool key_has_null(Columns keys, const Value *key)
{
    for (size_t i = 0; i < keys.count; i++)
        if (key[i].is_null)
            return true;
    return false;
}

Value *key_copy(Columns keys, const Value *key, Arena *arena)
{
    Value *copy = arena_array(arena, Value, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        copy[i] = value_copy(keys.items[i].type, key[i], arena);
    return copy;
}

json_t *key_to_json(Columns keys, const Value *key)
{
    if (keys.count == 1)
        return value_to_json(keys.items[0].type, key[0]);
    json_t *json = json_array();
    for (size_t i = 0; i < keys.count; i++)
        json_array_append_new(json, value_to_json(keys.items[i].type, key[i]));
    return json;
}

Value *key_from_json(Columns keys, const json_t *json, Arena *arena)
{
    bool listed = json_is_array(json);
    if (keys.count != (listed ? json_array_size(json) : 1))
        return NULL;
    Value *key = arena_array(arena, Value, keys.count);
    for (size_t i = 0; i < keys.count; i++)
        if (!value_from_json(keys.items[i].type, listed ? json_array_get(json, i) : json, arena, &key[i]))
            return NULL;
    return key;
}

static void describe_value(GString *out, Type type, Value value)
{
    if (value.is_null) {
        g_string_append(out, "NULL");
    } else if (type.kind == TYPE_STRING || type.kind == TYPE_OTHER) {
        g_autoptr(json_t) json = value_to_json(type, value);
        char *quoted = json_dumps(json, JSON_ENCODE_ANY);
        g_string_append(out, quoted);
        free(quoted);
    } else {
        value_append_text(out, type, value);
    }
}

char *key_describe(Columns keys, const Value *key)
{
    GString *text = g_string_new(keys.count > 1 ? "(" : "");
    for (size_t i = 0; i < keys.count; i++) {
        g_string_append(text, i ? ", " : "");
        describe_value(text, keys.items[i].type, key[i]);
    }
    g_string_append(text, keys.count > 1 ? ")" : "");
    return g_string_free(text, false);
}
