/* A temporary file that has no name, so nothing is left of it however the program ends. */
#pragma once

#include "base/source.h"

/* A file source that is empty at first. Append to it, then read it from its start. */
Source *spool_new(GError **error);
bool spool_append(Source *spool, const void *bytes, size_t length, GError **error);
int64_t spool_length(const Source *spool);
