/* Puts a run together from parts of one application's events, which may overlap. It shares their memory. */
#pragma once

#include "model/run.h"

/* The header of `later`, with the counts and warnings of both, and the stages of both. Of a stage that both have, the
 * one that got further is kept. */
Run *run_merge(const Run *earlier, const Run *later);

void run_add_warning(Run *run, const char *warning); /* unless it has it */
