/* The pieces of a plan node's `simpleString`. That text is lossy, with unquoted names and literals, so these
 * functions never fail: on text that they misjudge they return something harmless, or nothing. */
#pragma once

#include "parsers/json/cursor.h"

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

Slice slice_trim(Slice text);
/* What follows the first `mark`; absent without one. */
Slice slice_after(Slice text, const char *mark);
/* Removes a suffix, and says whether it was there. */
bool slice_drop_suffix(Slice *text, const char *suffix);
/* The letters, digits and underscores at the start. */
Slice slice_word(Slice text);

/* Takes the next item of a comma-separated list, leaving commas inside brackets alone. */
bool plan_next_item(Slice *list, Slice *item);
/* What stands inside the first bracket pair that `open` begins; absent without one. */
Slice plan_inside(Slice text, char open);
/* The arguments, if all of `text` is one call of `function`; else absent. */
Slice plan_arguments(Slice text, const char *function);

/* A reference to a column, as in `merchant_id#12L`. */
typedef struct {
    Slice before; /* all the text before the `#`: its name, if the reference stands alone */
    int64_t id;
    bool is_bigint;
} Attribute;

bool plan_next_attribute(Slice *text, Attribute *attribute);
/* Whether all of `text` is one reference. */
bool plan_is_attribute(Slice text, Attribute *attribute);

/* The name of a scan's table, from its catalog name or else its first path; NULL if there is none fit to keep.
 * Dates, partition folders and file names are left out, so that it is the same every day. */
char *plan_table_name(Slice catalog_name, Slice location);
