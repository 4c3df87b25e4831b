/* A stage's attempt while its log is read. */
#pragma once

#include "parsers/log/stage_tasks.h"

/* What a job's properties say of its stages. */
typedef struct {
    int64_t execution_id;
    const SparkSettings *settings; /* NULL until known */
    bool streaming;
    const char *description; /* outside a SQL execution */
} JobContext;

typedef struct {
    Stage stage;
    Arena *arena; /* holds this, and the stage's summary */
    JobContext context;
    StageTasks *tasks; /* NULL once boiled down */
    int64_t first_launch_ms;
    int64_t unended_tasks;      /* a spare copy of a task can end long after its stage */
    int64_t executions_started; /* in the log, by the time that it was boiled down, or else began */
} Attempt;
