/* The file of accepted findings that is kept beside a job: {"accepted": [...]}. docs/ci.md gives its form. */
#pragma once

#include "base/json.h"
#include "base/source.h"
#include "model/acceptance.h"

bool acceptances_read(Source *source, Acceptances *acceptances, Arena *arena, GError **error);
json_t *acceptances_to_json(const Acceptances *acceptances);

bool acceptance_from_json(json_t *entry, Acceptance *acceptance, Arena *arena, GError **error);
json_t *acceptance_to_json(const Acceptance *acceptance);
/* Checks and sets the reason and the date. Each may be NULL, which is an error. */
bool acceptance_set_terms(Acceptance *acceptance, const char *reason, const char *until, Arena *arena, GError **error);
