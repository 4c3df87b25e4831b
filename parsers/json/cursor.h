/* Walks one indexed line of JSON and reads only what is asked for; it builds no tree and allocates nothing.
 *
 * What it reads is checked as JSON. What it skips is checked only for closed strings and balanced brackets, which
 * catches lines that are cut or spliced. After a fault it stays at the line's end and every call returns nothing, so
 * callers check once, with cursor_finished. Everything is inline because a call for each token doubles the time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "model/distribution.h"
#include "parsers/json/index.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Bytes of the line. A string's are without its quotes, and with its escapes as written. */
typedef struct {
    const char *at; /* NULL if absent */
    size_t length;
} Slice;

#define slice_is(slice, literal) \
    ((slice).length == sizeof(literal) - 1 && memcmp((slice).at, literal, sizeof(literal) - 1) == 0)
#define slice_starts(slice, literal) \
    ((slice).length >= sizeof(literal) - 1 && memcmp((slice).at, literal, sizeof(literal) - 1) == 0)

/* Where a short, non-empty `part` first stands; NULL if nowhere. */
const char *slice_find(Slice slice, const char *part);

static inline bool slice_has(Slice slice, const char *part)
{
    return slice_find(slice, part) != NULL;
}

/* A string's value as valid UTF-8 without NULs, from at most `max_bytes` of it; NULL if absent. */
char *json_unescape(Slice string, size_t max_bytes);

typedef enum { JSON_FINE, JSON_BROKEN, JSON_TOO_DEEP } JsonFault;

typedef struct {
    const char *text;
    const uint64_t *quotes, *brackets;
    size_t at, end;
    int64_t max_nesting;
    JsonInstructions instructions;
    JsonFault fault;
} JsonCursor;

ALWAYS_INLINE JsonCursor cursor_open(JsonIndex *index, const char *text, size_t available, int64_t max_nesting)
{
    size_t length = json_index_line(index, text, available);
    return (JsonCursor){text, index->quotes, index->brackets, 0, length, max_nesting, index->instructions};
}

/* A local copy, which the compiler can keep in registers, and catching up with it. Assigning the whole struct would
 * stall the processor, by reading in wide words what was just written in narrow ones; `volatile` forbids that. */
ALWAYS_INLINE JsonCursor cursor_copy(const volatile JsonCursor *json)
{
    return (JsonCursor){json->text, json->quotes,      json->brackets,     json->at,
                        json->end,  json->max_nesting, json->instructions, json->fault};
}

ALWAYS_INLINE void cursor_follow(JsonCursor *json, const JsonCursor *copy)
{
    json->at = copy->at;
    json->fault = copy->fault;
}

ALWAYS_INLINE bool cursor_fail(JsonCursor *json, JsonFault fault)
{
    json->fault = MAX(json->fault, fault);
    json->at = json->end;
    return false;
}

/* The next byte that is not white space; the newline at the end. */
ALWAYS_INLINE char cursor_peek(JsonCursor *json)
{
    char byte = json->text[json->at];
    while (G_UNLIKELY((unsigned char)byte <= ' ') && (byte == ' ' || byte == '\t' || byte == '\r'))
        byte = json->text[++json->at];
    return byte;
}

ALWAYS_INLINE bool cursor_take(JsonCursor *json, char wanted)
{
    if (G_UNLIKELY(json->text[json->at] != wanted) && cursor_peek(json) != wanted)
        return false;
    json->at++;
    return true;
}

/* Steps over exactly these bytes, if they come next: a short cut for the spelling that Spark itself writes. */
#define cursor_take_exactly(json, literal) \
    (memcmp((json)->text + (json)->at, literal, sizeof(literal) - 1) == 0 && ((json)->at += sizeof(literal) - 1))

ALWAYS_INLINE bool cursor_finished(JsonCursor *json)
{
    cursor_peek(json);
    return json->at == json->end ? !json->fault : cursor_fail(json, JSON_BROKEN);
}

/* Reads the bitmap from the byte that holds `from`, not by words: whether a short string crosses a word's end is a
 * branch that no processor can predict. */
ALWAYS_INLINE size_t next_mark(const uint64_t *marks, size_t from)
{
    for (;; from = from / 8 * 8 + 64) {
        uint64_t word;
        memcpy(&word, (const char *)marks + from / 8, sizeof word);
        word = GUINT64_FROM_LE(word) >> from % 8;
        if (word)
            return from + __builtin_ctzll(word);
    }
}

/* The rest of a string whose opening quote has been taken. */
ALWAYS_INLINE Slice cursor_string_rest(JsonCursor *json)
{
    size_t start = json->at, close = next_mark(json->quotes, start);
    if (G_UNLIKELY(close >= json->end)) {
        cursor_fail(json, JSON_BROKEN);
        return (Slice){0};
    }
    json->at = close + 1;
    return (Slice){json->text + start, close - start};
}

/* Moves past the ends of so many of the objects and arrays that the cursor is in. */
ALWAYS_INLINE void cursor_leave_levels(JsonCursor *json, int64_t depth)
{
    while (depth > 0) {
        size_t bracket = next_mark(json->brackets, json->at);
        depth += (json->text[bracket] & JSON_OPENING_BIT) - 1;
        json->at = bracket + 1;
        if (G_UNLIKELY(bracket >= json->end || depth > json->max_nesting)) {
            cursor_fail(json, bracket < json->end ? JSON_TOO_DEEP : JSON_BROKEN);
            return;
        }
    }
}

ALWAYS_INLINE void cursor_leave(JsonCursor *json)
{
    cursor_leave_levels(json, 1);
}

/* The length of the number, `true`, `false` or `null` at `text`; 0 if there is none. */
size_t json_scalar_length(const char *text);

ALWAYS_INLINE bool json_is_digit(char byte)
{
    return (unsigned char)(byte - '0') < 10;
}

/* Steps over a value, and returns it as written. */
ALWAYS_INLINE Slice cursor_skip(JsonCursor *json)
{
    char first = cursor_peek(json);
    size_t start = json->at;
    if (first == '"') {
        json->at++;
        cursor_string_rest(json);
    } else if (first == '{' || first == '[') {
        json->at++;
        cursor_leave(json);
    } else {
        while (json_is_digit(json->text[json->at]))
            json->at++;
        if (json->at == start || (json->text[json->at] != ',' && json->text[json->at] != '}'))
            json->at = start + json_scalar_length(json->text + start);
        if (G_UNLIKELY(json->at == start))
            cursor_fail(json, JSON_BROKEN);
    }
    return (Slice){json->text + start, json->at - start};
}

/* As cursor_skip, and faster for a value that holds many objects or arrays. */
ALWAYS_INLINE Slice cursor_skip_large(JsonCursor *json)
{
    char first = cursor_peek(json);
    if (first != '{' && first != '[')
        return cursor_skip(json);
    size_t start = json->at;
    JsonPlace place = json_index_leap(json->instructions, json->text, json->brackets, (JsonPlace){start + 1, 1},
                                      json->end, json->max_nesting);
    json->at = place.at;
    cursor_leave_levels(json, place.depth);
    return (Slice){json->text + start, json->at - start};
}

/* Steps over a value of any type; only a string gives a result. */
ALWAYS_INLINE Slice cursor_string(JsonCursor *json)
{
    if (cursor_take(json, '"'))
        return cursor_string_rest(json);
    cursor_skip(json);
    return (Slice){0};
}

/* The quantity that a value spells in any other way than short plain digits; -1 if it is not a number. */
int64_t json_unusual_quantity(Slice value);

/* A number, or a string of one, held to 0..QUANTITY_MAX; `null` is 0. Any other value gives -1. */
ALWAYS_INLINE int64_t cursor_try_quantity(JsonCursor *json)
{
    enum { SAFE_DIGITS = 18 };
    const char *start = json->text + json->at;
    bool quoted = *start == '"';
    const char *digits = start + quoted, *at = digits;
    uint64_t value = 0;
    for (; json_is_digit(*at); at++)
        value = value * 10 + (*at - '0');
    if (G_LIKELY((size_t)(at - digits - 1) < SAFE_DIGITS && (quoted ? *at == '"' : *at == ',' || *at == '}'))) {
        json->at += at - start + quoted;
        return value;
    }
    return json_unusual_quantity(cursor_skip(json));
}

/* As cursor_try_quantity, but any other value is a fault. */
ALWAYS_INLINE int64_t cursor_quantity(JsonCursor *json)
{
    int64_t value = cursor_try_quantity(json);
    return G_LIKELY(value >= 0) ? value : cursor_fail(json, JSON_BROKEN);
}

/* Enters an object or array, and says whether it has a first member. `null` counts as empty. */
ALWAYS_INLINE bool cursor_enter(JsonCursor *json, char open, char close)
{
    if (G_LIKELY(cursor_take(json, open)))
        return cursor_peek(json) != close || !cursor_take(json, close);
    return cursor_take_exactly(json, "null") ? false : cursor_fail(json, JSON_BROKEN);
}

ALWAYS_INLINE bool cursor_more(JsonCursor *json, char close)
{
    if (cursor_take(json, ','))
        return true;
    return cursor_take(json, close) ? false : cursor_fail(json, JSON_BROKEN);
}

ALWAYS_INLINE bool cursor_key(JsonCursor *json, Slice *key)
{
    if (G_UNLIKELY(!cursor_take(json, '"')))
        return cursor_fail(json, JSON_BROKEN);
    *key = cursor_string_rest(json);
    return G_LIKELY(cursor_take(json, ':')) || cursor_fail(json, JSON_BROKEN);
}

/* The body must read or skip each value. */
#define JSON_EACH_MEMBER(json, key) \
    for (Slice key = {0}, *more_##key = cursor_enter(json, '{', '}') ? &key : NULL; \
         more_##key && cursor_key(json, &key); more_##key = cursor_more(json, '}') ? &key : NULL)
#define JSON_EACH_ITEM(json) for (bool more = cursor_enter(json, '[', ']'); more; more = cursor_more(json, ']'))

/* Reads an object whose members are known. `MEMBERS(X)` lists X("key", statement) in the order that they usually
 * have. While a line keeps to that order, each key costs one comparison; after that, or for a key that is not listed,
 * it is searched for. Listing a key that is only skipped keeps the order going. */
#define JSON_READ_OBJECT(json, MEMBERS) \
    do { \
        JsonCursor *reader = (json); \
        bool has_more = cursor_enter(reader, '{', '}'); \
        MEMBERS(JSON_MEMBER_IN_TURN) \
        for (Slice key = {0}; has_more && cursor_key(reader, &key); has_more = cursor_more(reader, '}')) { \
            MEMBERS(JSON_MEMBER_ANYWHERE) \
            cursor_skip(reader); \
        } \
    } while (0)
#define JSON_MEMBER_IN_TURN(name, statement) \
    if (has_more && cursor_take_exactly(reader, "\"" name "\":")) { \
        statement; \
        has_more = cursor_more(reader, '}'); \
    }
#define JSON_MEMBER_ANYWHERE(name, statement) \
    if (slice_is(key, name)) { \
        statement; \
        continue; \
    }
