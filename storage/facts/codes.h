/* The numbers that stand for enums' values in stored facts. */
#pragma once

#include "storage/facts/tape.h"

enum { FORMAT_1_METRICS = 16 }; /* later formats state the count */

extern const Codes metric_codes, setting_codes, task_state_codes, series_kind_codes, stage_status_codes,
    node_kind_codes, join_type_codes, spread_codes, origin_codes, input_kind_codes;
