/* A table's columns as Spark SQL can tell them: {"names": ["a", "b"], "struct": "struct<a:int,b:array<int>>"}.
 * The struct's text does not quote its names, so only the list shows where each ends. */
#pragma once

#include "model/value.h"

bool struct_columns_read(const json_t *json, Arena *arena, Columns *columns, GError **error);
