/* What holds for a whole list, of which a reply has one page. */
#pragma once

#include "model/history.h"
#include "service/service.h"

/* `name` is the table or plan that the list is of; NULL for the list of all tables, plans or jobs. */
bool totals_of_list(const Service *service, Listing listing, const char *name, int64_t *total, GError **error);
bool totals_of_runs(const Service *service, const RunFilter *filter, int64_t *total, GError **error);
const JobSummary *totals_of_job(const Service *service, const char *job, Arena *arena, GError **error);
