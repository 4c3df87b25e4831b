/* The check that stands between the planner and anyone who would run a plan's code. */
#pragma once

#include "model/counts.h"
#include "model/plan.h"

/* Runs the plan and the plain query on a small sample made from the plan's hot keys and the counts that it came from
 * (either may be NULL), with NULLs, duplicates and unmatched keys added. If their rows differ, sets ERROR_BAD_INPUT
 * with the reason: that plan must not be served. A manual plan passes: it has no code, and is there to be validated. */
bool self_check_plan(const Plan *plan, const Counts *left, const Counts *right, GError **error);
