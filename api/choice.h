/* A word out of a few, as flags and query parameters give it. */
#pragma once

#include "base/error.h"

/* The place of `value` among `choices` ("text|json"): 0 if it is NULL, -1 with *error set if it is none of them. */
int choice_parse(const char *name, const char *value, const char *choices, GError **error);
