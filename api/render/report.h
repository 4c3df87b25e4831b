/* A report as JSON and for people. */
#pragma once

#include "base/json.h"
#include "model/report.h"

/* {"run": ..., "findings": [...]} */
json_t *report_json(const Report *report);

/* `colour` adds terminal escapes. Text from the log never brings its own. */
void report_append_text(GString *out, const Report *report, bool colour);
void report_append_markdown(GString *out, const Report *report);
