/* Reads what the Spark plugin posts: a line of its own, then Spark's events. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "model/plugin_report.h"

/* Unlike a log, a report that is cut off or damaged is refused whole: its sender will try again. */
PluginReport *plugin_report_read(Source *body, const Limits *limits, GError **error);
/* The first line alone. The report has no run. */
PluginReport *plugin_header_read(const char *text, size_t length, GError **error);
