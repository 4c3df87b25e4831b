/* Whether a hot partition is growing, and when that will hurt. */
#pragma once

#include "service/history/history.h"

/* Sets the track's `growth_bytes` and `warning` from its points. */
void forecast_growth(Track *track, const Settings *settings, Arena *arena);
