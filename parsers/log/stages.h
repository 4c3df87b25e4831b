/* Follows a log's jobs, stages and tasks. A stage is boiled down as soon as all its tasks have succeeded; one that
 * failed or has holes stays open, because its tasks can still end later. Events may be missing or out of order. */
#pragma once

#include "parsers/log/executions.h"

typedef struct Stages Stages;

Stages *stages_new(const Limits *limits, Run *run, Executions *executions);
void stages_free(Stages *stages);

/* Takes the job, stage and task events. */
bool stages_fold(Stages *stages, const Event *event, const Update *updates, GError **error);
size_t stages_held(const Stages *stages);
/* Gives `section` the stages on which no later event bears, as section_take_settled does. */
void stages_take_section(Stages *stages, bool is_pressed, Run *section);
/* Gives the run the stages that are left, tied to their queries. Returns how many lack some of their tasks. */
int64_t stages_finish(Stages *stages);
