/* The service's own log: one JSON object a line, on standard error. */
#pragma once

#include "base/json.h"

/* Takes over `fields`, an object or NULL. */
void log_event(const char *event, json_t *fields);
