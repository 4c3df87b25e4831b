/* A side's sample, held by column. Memory: nine bytes for each value, and the bytes of its strings. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "model/spec.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef uint32_t Row;

typedef struct {
    Type type;
    bool inferred;  /* nobody stated the type */
    int64_t *words; /* a Value's integer, or the bits of its real, or where its bytes end */
    bool *nulls;
    GString *bytes; /* NULL unless the type holds bytes */
} Vector;

typedef struct {
    Arena *arena;
    Columns columns; /* each with its vector's type */
    Vector *vectors;
    size_t rows, capacity;
} Sample;

Sample *sample_new(Columns columns); /* with no rows */
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

void sample_append(Sample *sample, const Value *values);
json_t *sample_row_to_json(const Sample *sample, Row row);
/* NULL, with an error that lists the sample's columns, if there is none of that name. */
const Vector *sample_find(const Sample *sample, Side side, const char *name, GError **error);
/* False, and no change, unless the type holds every value of the column. */
bool sample_retype(Sample *sample, size_t column, Type type);

/* The first `rows` values in another type, with room for `capacity`. If one does not fit, its row is in *misfit. */
bool vector_convert(const Vector *from, size_t rows, size_t capacity, Type type, Vector *converted, Row *misfit);
void vector_clear(Vector *vector);

static inline Value vector_value(const Vector *vector, Row row)
{
    if (!vector->bytes)
        return (Value){.integer = vector->words[row], .is_null = vector->nulls[row]};
    int64_t start = row ? vector->words[row - 1] : 0;
    return (Value){
        .bytes = vector->bytes->str + start, .length = vector->words[row] - start, .is_null = vector->nulls[row]};
}

/* The digits of an integer or a decimal. */
static inline __int128_t value_unscaled(Type type, Value value)
{
    __int128_t unscaled = type_holds_bytes(type) ? (int8_t)value.bytes[0] : value.integer;
    for (uint32_t i = 1; i < value.length; i++)
        unscaled = unscaled * 256 + (uint8_t)value.bytes[i];
    return unscaled;
}

/* Reads a sample for each of the spec's sides, at once. Columns have the spec's types; others are bigint or string,
 * or double where the query compares or adds them. Errors start with `names[side]`. The caller frees the samples. */
bool samples_read(const Spec *spec, Source *const sources[2], const char *const names[2], const Limits *limits,
                  Sample *samples[2], GError **error);
