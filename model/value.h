/* Spark SQL's types, and values of those that can be keys. A value does not carry its type: its column does. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"

typedef enum {
    TYPE_STRING,
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,
    TYPE_BINARY,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMP_NTZ,
    TYPE_OTHER, /* arrays, maps, structs, collated strings and the rest: carried as text, never a key */
} TypeKind;

enum { DECIMAL_LONG_PRECISION = 18, DECIMAL_MAX_PRECISION = 38 };

typedef struct {
    uint8_t kind; /* a TypeKind */
    uint8_t precision, scale;
    const char *other_name; /* of TYPE_OTHER, as it was given */
} Type;

typedef struct {
    char text[16];
} TypeText;

/* Takes SQL's names and their aliases ("long", "varchar(8)", "LongType"). False if `name` is no type of Spark's. */
bool type_parse(const char *name, Arena *arena, Type *type);
const char *type_format(Type type, TypeText *buffer);
#define type_name(type) type_format(type, &(TypeText){0}) /* "decimal(10,2)"; lives to the end of the block */
bool type_equal(Type a, Type b);
bool type_is_integer(Type type);
bool type_is_hashable(Type type); /* whether Spark's hash() takes it: all but those that hold a map or a variant */

/* Whether values are in `bytes`, not `integer` or `real`. */
static inline bool type_holds_bytes(Type type)
{
    return type.kind == TYPE_STRING || type.kind == TYPE_BINARY || type.kind == TYPE_OTHER ||
           (type.kind == TYPE_DECIMAL && type.precision > DECIMAL_LONG_PRECISION);
}

static inline bool type_holds_real(Type type)
{
    return type.kind == TYPE_FLOAT || type.kind == TYPE_DOUBLE;
}

typedef struct {
    union {
        int64_t integer;   /* boolean, integers, days or microseconds since 1970, a narrow decimal unscaled */
        double real;       /* float, double */
        const char *bytes; /* borrowed, with no closing NUL; a wide decimal unscaled, as Java's BigInteger has it */
    };
    uint32_t length; /* of `bytes`; otherwise 0 */
    bool is_null;
} Value;

#define NULL_VALUE ((Value){.is_null = true})

/* Reads text as Spark and ISO 8601 write it; never gives NULL. False if it is not exactly a value of the type.
 * Strings borrow `text`; binary (base64, or "[0A FF]") and wide decimals use `arena`. A timestamp with no offset is
 * UTC. */
bool value_parse(Type type, const char *text, size_t length, Arena *arena, Value *value);
/* The inverse, for a value that is not NULL: 1.50, NaN, -Infinity, 2024-01-31, 2024-01-31T08:00:00.25Z, base64. */
void value_append_text(GString *out, Type type, Value value);
/* Booleans, integers and finite floats are JSON's own; the rest are strings of their text. */
json_t *value_to_json(Type type, Value value);
bool value_from_json(Type type, const json_t *json, Arena *arena, Value *value); /* copies into `arena` */
Value value_copy(Type type, Value value, Arena *arena);
/* The same value in another type, by way of its text. False if that type cannot hold it exactly. */
bool value_convert(Type from, Value value, Type to, Arena *arena, Value *converted);
/* As Spark groups and sorts: NULL equals NULL and comes first, NaN equals NaN and comes last, -0.0 equals 0.0. */
bool value_equal(Type type, Value a, Value b);
int value_compare(Type type, Value a, Value b);

typedef struct {
    const char *name;
    Type type;
} Column;

typedef struct {
    Column *items;
    size_t count;
} Columns;

/* [{"name": ..., "type": ...}]. `what` names the list in errors. */
bool columns_from_json(const json_t *json, const char *what, Arena *arena, Columns *columns, GError **error);
json_t *columns_to_json(Columns columns);
Columns columns_copy(Columns columns, Arena *arena);
int columns_find(Columns columns, const char *name); /* in any letter case, an exact match first; -1 if absent */

/* A key is one value for each key column. */
bool key_equal(Columns keys, const Value *a, const Value *b);
int key_compare(Columns keys, const Value *a, const Value *b);
bool key_has_null(Columns keys, const Value *key);
Value *key_copy(Columns keys, const Value *key, Arena *arena);
json_t *key_to_json(Columns keys, const Value *key);                  /* a value, or an array for several columns */
Value *key_from_json(Columns keys, const json_t *json, Arena *arena); /* NULL if it does not fit the columns */
char *key_describe(Columns keys, const Value *key); /* for people: 17, NULL, ("eu", 4); the caller frees it */
