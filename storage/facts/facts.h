/* A run as one compressed value, for the database. */
#pragma once

#include "base/error.h"
#include "model/run.h"

GBytes *run_facts_encode(const Run *run);
Run *run_facts_decode(const void *bytes, size_t length, GError **error);
Run *run_facts_copy(const Run *run); /* as it would be once stored, in memory of its own */
