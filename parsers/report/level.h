/* A finding's measures as JSON, under the names that a report gives them: its level, which later runs are held to. */
#pragma once

#include "base/json.h"
#include "model/reading.h"

/* Reads a report's finding too. Sets all but the reading's `id` and `title`. */
bool level_from_json(json_t *level, Reading *reading, Arena *arena, GError **error);
json_t *level_to_json(const Reading *reading);
