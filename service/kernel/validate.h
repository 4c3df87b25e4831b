/* Proves plans on samples. A sample is read, run and forgotten; only verdicts are kept. */
#pragma once

#include "base/source.h"
#include "model/counts.h"
#include "model/verdict.h"
#include "service/service.h"

/* By Side. The right source is NULL for an aggregate or window. Errors in a sample start with its name. */
typedef struct {
    Source *sources[2];
    const char *names[2];
} SampleSources;

/* A file, "-", or a folder of Spark's part files. */
Source *validate_open_sample(const char *path, GError **error);

/* Plans the spec on the counts as `unskew plan` would or, if both are NULL, on the samples themselves. */
Verdict *validate_spec(const Spec *spec, const Counts *left, const Counts *right, const SampleSources *samples,
                       const Limits *limits, GError **error);
Verdict *validate_plan(const Plan *plan, const SampleSources *samples, const Limits *limits, GError **error);

/* Validates the plan's current version, and stores the verdict in its brief form. */
Verdict *validate_stored_plan(const Service *service, const char *name, const SampleSources *samples, GError **error);
/* The plan's stored verdicts, newest first, as a JSON array. */
json_t *validate_list_verdicts(const Service *service, const char *name, int64_t offset, int64_t limit, GError **error);
