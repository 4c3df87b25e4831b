/* Builds a stored run from the plugin's reports. A short run is merged and stored anew with each. A long one has the
 * stages of ended queries appended, so that a report costs no more on the tenth day than on the first. */
#pragma once

#include "model/plugin_report.h"
#include "service/service.h"

/* Stores the report's stages under `job`, or if that is NULL where the run is or belongs. Returns the job's name, in
 * the report's arena. *is_repeat says that the report had been taken in before, and nothing was done.
 * Reports of one run must come one at a time. */
const char *assembly_add(const Service *service, const PluginReport *report, const char *job, bool *is_repeat,
                         GError **error);
