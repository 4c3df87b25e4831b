/* Strict reading of a JSON object's fields. The first mistake is kept and later reads do no harm, so a caller reads
 * all that it needs and checks once. A field that is null counts as absent. */
#pragma once

#include "model/spec.h"

typedef struct {
    const json_t *json;
    const char *path; /* for errors: "" at the top, "left." or "keys[0]." below */
    Arena *arena;     /* holds the text that is read */
    GError **error;   /* never NULL */
} Fields;

/* Names the field in ERROR_BAD_INPUT, unless there is an error already. */
void fields_fail(Fields fields, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Refuses what is not an object, or has a field that the NULL-ended list lacks. */
void fields_allow(Fields fields, const char *const *names);
void fields_require(Fields fields, const char *name, const char *example);
const json_t *fields_get(Fields fields, const char *name);

const char *fields_text(Fields fields, const char *name); /* not empty; NULL if absent */
bool fields_flag(Fields fields, const char *name);
int64_t fields_integer(Fields fields, const char *name, int64_t least, int64_t most, int64_t if_absent);
int fields_choice(Fields fields, const char *name, const char *const *choices); /* in any case; 0 if absent */
Names fields_names(Fields fields, const char *name);                            /* a list of strings, or one */

Fields fields_object(Fields fields, const char *name); /* with a NULL `json` if absent */
size_t fields_list_size(Fields fields, const char *name);
Fields fields_item(Fields fields, const char *name, size_t index);
