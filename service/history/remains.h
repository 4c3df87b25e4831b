/* Why an operator's longest task is still far from the median. */
#pragma once

#include "service/history/compare.h"

/* Sets `longest_task`, `remains` and `remains_detail`. The readings must have their findings. */
void change_judge(Change *change, Arena *arena);
