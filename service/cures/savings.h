/* Compares a cured execution with the last one that had no cure, scaled to today's rows. */
#pragma once

#include "model/cure.h"

/* How much shorter the longest task was; negative if it was longer. 0 unless both finished. */
int64_t savings_of(const Trial *uncured, const Trial *cured);
int64_t savings_add(int64_t total_ms, int64_t saved_ms);

typedef enum { LOSS_NONE, LOSS_SLIGHT, LOSS_CLEAR } Loss;

/* Whether the whole query took longer for the cure, by more than timings wobble. */
Loss savings_weigh_query(const Trial *uncured, const Trial *cured, int64_t *lost_ms);
bool savings_clearly_faster(const Trial *cured, const Trial *uncured);
