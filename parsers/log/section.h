/* Moves stages that are boiled down, with their queries, into a run: all of them at a log's end, and before that those
 * on which no later event bears. */
#pragma once

#include "parsers/log/attempt.h"
#include "parsers/log/executions.h"

enum { NEWEST_STAGES = 100 }; /* always stay, in case the next query reads what they wrote */

/* Both take the attempts in the order that they began, and remove those that they give to `run`. */
void section_take_all(GPtrArray *attempts, Executions *executions, Run *run);
/* Also lets go of the executions that nothing needs any more. `is_pressed` gives up on keeping a stage with any query
 * but its own, and on waiting for other executions that have been open for half of the stages. */
void section_take_settled(GPtrArray *attempts, Executions *executions, bool is_pressed, Run *run);
