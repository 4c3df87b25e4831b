/* One JSON document from a file or a request. */
#pragma once

#include "base/json.h"
#include "base/source.h"

/* Skips a byte order mark and refuses duplicate keys. `what` names the document in ERROR_BAD_INPUT: "the body". */
json_t *json_document_read(Source *source, const char *what, size_t max_bytes, GError **error);
