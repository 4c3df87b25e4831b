/* The document of a plan's salts, which generated code reads. */
#pragma once

#include "model/plan.h"

/* {"name", "version", "strategy", "partitions", "signature", "hot_keys": [{"key", "key_text", "left_pieces",
 *  "right_pieces", "salts"}]}. `key_text` has a string or null for each key column, which Spark casts to its type. */
json_t *salts_to_json(const Plan *plan);
json_t *salts_key_text(Columns keys, const Value *key);
json_t *salts_values(const HotKey *hot);
