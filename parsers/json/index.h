/* The first pass over a line of JSON: bitmaps of its quotes and of the brackets outside strings, which let a cursor
 * leap over what it does not want. The same pass finds the line's end. Memory: a quarter of the longest line. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* So many bytes must be readable after a line's newline. */
enum { JSON_PADDING = 64 };

typedef enum { JSON_PORTABLE, JSON_AVX2, JSON_AVX512 } JsonInstructions;

typedef struct {
    JsonInstructions instructions;
    /* Bit i stands for byte i of the line. The words are little-endian, so they can be read from any byte. */
    uint64_t *quotes, *brackets;
    size_t capacity; /* in words */
} JsonIndex;

/* An empty index that uses the best instructions of this processor. */
JsonIndex json_index_new(void);
void json_index_clear(JsonIndex *index);

/* Indexes the line at `text` and returns its length. A newline must come within `available` bytes. */
size_t json_index_line(JsonIndex *index, const char *text, size_t available);

/* A place in a line, within so many open brackets. */
typedef struct {
    size_t at;
    int64_t depth;
} JsonPlace;

/* Moves on by whole words of the bitmap, counting their brackets instead of visiting each. Stops before the bracket
 * that brings the depth to 0 or above `max_depth`, and before the word that holds `end`. */
JsonPlace json_index_leap(JsonInstructions instructions, const char *text, const uint64_t *brackets, JsonPlace from,
                          size_t end, int64_t max_depth);

enum { JSON_OPENING_BIT = 2 }; /* set in { and [, clear in } and ] */
