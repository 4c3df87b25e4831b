/* The reports of a folder's applications, ranked by time lost. Each is rendered as it is added, so that the caller
 * holds one run at a time. */
#pragma once

#include "api/render/gate.h"

typedef struct Ranking Ranking;

/* Text and Markdown have each log's report only `with_details`; JSON and JUnit always do. */
Ranking *ranking_new(OutputFormat format, bool colour, bool with_details);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

/* `gate` is NULL for all reports or for none; JUnit needs it. */
void ranking_add(Ranking *ranking, const char *path, const Report *report, const Gate *gate);
void ranking_add_unreadable(Ranking *ranking, const char *path, const char *why);
GString *ranking_render(Ranking *ranking);
