/* The pieces of a plan node's `simpleString`. That text is lossy, with unquoted names and literals, so these
 * functions never fail: on text that they misjudge they return something harmless, or nothing. */
#pragma once

#include "base/arena.h"
#include "parsers/json/cursor.h"

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

static inline Slice slice_between(const char *from, const char *to)
{
    return (Slice){from, to - from};
}

static inline Slice slice_from(Slice text, const char *from)
{
    return slice_between(from, text.at + text.length);
}

static inline bool slice_has_prefix(Slice text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text.at && text.length >= length && memcmp(text.at, prefix, length) == 0;
}

static inline bool slice_equals(Slice text, const char *word)
{
    return text.length && text.at[0] == word[0] && text.length == strlen(word) && slice_has_prefix(text, word);
}

/* A letter of any script, a digit or an underscore. */
static inline bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

bool slice_is_among(Slice text, const char *const *words); /* which end with NULL */
Slice slice_trim(Slice text);
/* What follows the first or the last `mark`; absent without one. */
Slice slice_after(Slice text, const char *mark);
Slice slice_after_last(Slice text, const char *mark);
/* What stands before the first `mark`; all of it without one. */
Slice slice_before(Slice text, const char *mark);
/* Removes a suffix, and says whether it was there. */
bool slice_drop_suffix(Slice *text, const char *suffix);
/* The word bytes at the start. */
Slice slice_word(Slice text);
/* Whether it holds one of the words by which Spark redacts a setting. */
bool text_is_sensitive(Slice text);
/* A JSON string's value, in `scratch` if it has escapes. */
Slice slice_decode(Slice string, Arena *scratch);

/* Takes the next item of a comma-separated list, leaving commas inside brackets alone. */
bool plan_next_item(Slice *list, Slice *item);
/* What follows the first `open`, up to the bracket that closes there; absent without one. */
Slice plan_inside(Slice text, char open);
/* Removes "... 5 more fields" from a list's end, and says whether it was there. */
bool plan_drop_cut_mark(Slice *list);
/* For text that starts with an opening bracket. */
bool bracket_closes_before_column(Slice text);
/* Whether it can be all of a column's name, and not the start of an expression that ends in one. */
bool is_whole_name(Slice name);

/* What looks like a reference to a column, as `merchant_id#12L` does. */
typedef struct {
    Slice name; /* all from the caller's `start` to the `#`: the column's name, if the reference begins there */
    int64_t id;
    bool is_bigint;
    const char *end;
} Reference;

bool reference_at(const char *start, Slice text, Reference *reference);   /* if `text` begins with its `#` */
bool reference_next(const char *start, Slice text, Reference *reference); /* the first whose `#` is in `text` */
