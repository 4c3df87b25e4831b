/* Gathers the tasks of one stage attempt while it runs, then boils them down to a Stage's facts.
 * Memory: about 200 bytes a task, and 16 for each SQL metric that a task reports. */
#pragma once

#include "parsers/log/event.h"

typedef struct StageTasks StageTasks;

StageTasks *stage_tasks_new(void);
void stage_tasks_reset(StageTasks *tasks); /* for another stage, keeping the memory */
void stage_tasks_free(StageTasks *tasks);

/* `host` must outlive the run; equal names must be the same pointer. */
void stage_tasks_start(StageTasks *tasks, const TaskEvent *event, const char *host);
void stage_tasks_end(StageTasks *tasks, const TaskEvent *event, const char *host, const Update *updates, size_t count);

size_t stage_tasks_seen(const StageTasks *tasks);
size_t stage_tasks_succeeded(const StageTasks *tasks);

/* Fills the stage's distributions, series and notable tasks. Unfinished tasks have run until `now_ms`. */
void stage_tasks_summarise(StageTasks *tasks, Stage *stage, int64_t now_ms, Arena *arena);
