/* What can be kept of a job's or query's description. Users name their queries there; SQL servers and notebooks put the
 * whole statement there, literals and all. */
#pragma once

#include "parsers/query/text.h"

typedef struct {
    const char *text; /* one line, with `?` for each literal; NULL if it says nothing */
    bool is_code;     /* a statement, and not a name for one */
} Description;

Description description_read(Slice text, Arena *arena); /* `text` is valid UTF-8 */
