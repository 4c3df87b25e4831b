/* Fills a spec's gaps from the counts, and checks what it states against them. */
#pragma once

#include "model/counts.h"
#include "model/plan.h"

/* An empty plan that has the completed spec and its first assumptions. Either counts may be NULL. */
Plan *resolve_spec(const Spec *spec, const Counts *const counts[2], GError **error);
