/* Gives the plugin's counts to the hot-key tables that the findings name, as a probe's would be. */
#pragma once

#include "service/cures/observations.h"
#include "service/service.h"

/* `groups` is an array of Observations. A table that refuses the counts, as one of other columns does, is left as it
 * is. Opens its own transactions. */
bool tables_feed(const Service *service, const PluginReport *report, const Report *diagnosis, const GArray *groups,
                 GError **error);
