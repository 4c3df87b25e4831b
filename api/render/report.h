/* A report, and a run's stages, as JSON and for people. */
#pragma once

#include "base/json.h"
#include "model/report.h"

/* {"run": ..., "findings": [...]} */
json_t *report_json(const Report *report);
/* Appends {"stages": [...]}. Written as text because a run may have a million stages. */
void stages_append_json(GString *out, const Run *run);

/* `colour` adds terminal escapes. Text from the log never brings its own. */
void report_append_text(GString *out, const Report *report, bool colour);
void report_append_markdown(GString *out, const Report *report);
void stages_append_text(GString *out, const Run *run);
void stages_append_markdown(GString *out, const Run *run);
