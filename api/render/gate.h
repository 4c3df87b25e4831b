/* A gate's verdict, alone or with its report, in each format. */
#pragma once

#include "api/render/prose.h"
#include "base/json.h"
#include "service/history/gate.h"

typedef enum { OUTPUT_JSON, OUTPUT_TEXT, OUTPUT_MARKDOWN, OUTPUT_JUNIT } OutputFormat;
/* Their names, in that order, for choice_parse. */
#define PROSE_FORMATS "json|text|markdown"
#define REPORT_FORMATS PROSE_FORMATS "|junit"

json_t *gate_json(const Gate *gate);
void gate_append(Prose *prose, const Gate *gate);

/* `gate` may be NULL. In JSON, its fields lie beside the report's. */
json_t *gated_report_json(const Report *report, const Gate *gate);
void gated_report_append(Prose *prose, const Report *report, const Gate *gate);
