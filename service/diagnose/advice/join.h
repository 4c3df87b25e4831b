/* What the files of a join's cures share. */
#pragma once

#include "service/diagnose/advice/advice.h"

/* join.c */
/* The job's own shuffle by the key stays in the plan, and stays hot, whatever becomes of the join. */
bool join_is_repartitioned(const Site *site);
double join_load_after_broadcast(const Site *site);
Cure join_rewrite_what_follows;

/* broadcast.c */
Cure broadcast_small, broadcast_larger, broadcast_by_settings;
