#include "model/spec.h"

#include "model/spark_hash.h"

const char *const operation_names[] = {"join", "aggregate", "window", NULL};
const char *const rank_names[] = {"row_number", "rank", "dense_rank", NULL};
const char *const manual_names[] = {"mod", "pmod", "hash", "xxhash64", NULL};
#define X(constant, name) #name,
const char *const aggregate_names[] = {AGGREGATE_FUNCTIONS(X) NULL};
#undef X

void names_add(Names *names, Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char **items = arena_array(arena, const char *, names->count + 1);
    for (size_t i = 0; i < names->count; i++)
        items[i] = names->items[i];
    items[names->count++] = arena_strdup(arena, text);
    names->items = items;
}

json_t *names_to_json(Names names)
{
    json_t *json = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(json, json_string(names.items[i]));
    return json;
}

void spec_free(Spec *spec)
{
    if (spec)
        arena_free(spec->arena);
}

bool spec_key_can_match(const Spec *spec, const Value *key)
{
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        if (key[i].is_null && !spec->null_safe[i])
            return false;
    return true;
}

/* What Spark puts in the place of NULL to join on `<=>`. A wide decimal's zero is one zero byte. */
static Value zero_value(Type type)
{
    if (type_holds_bytes(type))
        return (Value){.bytes = "", .length = type.kind == TYPE_DECIMAL};
    return (Value){0};
}

int32_t spec_key_hash(const Spec *spec, const Value *key)
{
    int32_t hash = SPARK_HASH_SEED;
    for (size_t i = 0; i < spec_keys(spec).count; i++) {
        Type type = spec_keys(spec).items[i].type;
        if (spec->operation == OPERATION_JOIN && spec->null_safe[i])
            hash = spark_hash_int(key[i].is_null, spark_hash(type, key[i].is_null ? zero_value(type) : key[i], hash));
        else
            hash = spark_hash(type, key[i], hash);
    }
    return hash;
}

const char *spec_distinct_column(const Spec *spec)
{
    for (size_t i = 0; i < spec->aggregate_count; i++)
        if (spec->aggregates[i].function == AGGREGATE_COUNT_DISTINCT)
            return spec->aggregates[i].column;
    return NULL;
}

Names spec_row_id(const Spec *spec, Side side)
{
    Names row_id = spec->sides[side].row_id;
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        Aggregate *aggregate = &spec->aggregates[i];
        if (aggregate->function == AGGREGATE_COUNT_DISTINCT)
            return (Names){&aggregate->column, 1};
        if (aggregate->function == AGGREGATE_COLLECT_SET)
            row_id = (Names){&aggregate->column, 1};
    }
    return row_id;
}
