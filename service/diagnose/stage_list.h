/* The worst MAX_LISTED_STAGES of the stages that repeat one operator. */
#pragma once

#include "model/report.h"

typedef struct {
    int64_t id, load;
} ListedStage;

typedef struct {
    ListedStage *items;
    uint32_t count;
} StageList;

/* A stage's attempts come one after another, and count as one. */
void stage_list_add(StageList *list, ListedStage stage, Arena *arena);
/* Sets the finding's `stages`; to its own stage alone if the list is empty. */
void stage_list_finish(const StageList *list, Finding *finding, Arena *arena);
