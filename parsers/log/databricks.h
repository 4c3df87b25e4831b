/* What Databricks' properties say of the job that a cluster ran. Its applications are all "Databricks Shell". */
#pragma once

#include "parsers/log/event.h"

typedef struct {
    char *run_name, *cluster_name, *job_id; /* each may be NULL */
    bool has_read_tags;
    bool has_several_jobs; /* as a shared cluster does */
} DatabricksNames;

void databricks_names_fold(DatabricksNames *names, const DatabricksProperties *properties);
/* The same for each run of one job; NULL if the log has no such name. */
const char *databricks_names_job(const DatabricksNames *names, Arena *arena);
void databricks_names_clear(DatabricksNames *names);
