/* Holds a spec against the finding that it names. */
#pragma once

#include "model/report.h"
#include "model/spec.h"

/* NULL if the log allows that the spec describes the finding's operator. Otherwise how they differ, in `arena`. */
const char *contradiction_find(const Spec *spec, Operation logged, const Finding *finding, Arena *arena);
