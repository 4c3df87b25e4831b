/* What a plan says about itself. */
#pragma once

#include "service/plans/planner/strategies.h"

/* Sets `why`, and adds the assumptions and warnings of the layout and table that the plan already has. */
void explain_plan(Plan *plan, const Demand *demand, const Prediction *predicted, const Prediction *unsalted);
