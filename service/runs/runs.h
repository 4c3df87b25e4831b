/* Runs and their reports: read from a log, kept as facts, and diagnosed afresh whenever they are asked for. */
#pragma once

#include "base/source.h"
#include "model/history.h"
#include "service/service.h"

/* A run with its report. The report has no `hot_keys` until counts are added to it. */
typedef struct {
    Run *run;
    Report *report;
    const Finding *finding; /* the one that finding_load was asked for */
} Analysis;

const char *runs_default_job(const Run *run, Arena *arena); /* for a run that is given none */

Analysis *analysis_new(const Service *service, Run *run); /* takes the run over */
void analysis_free(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

typedef struct {
    /* Told how many decoded bytes have been read, on any thread, one call at a time; or NULL. */
    void (*progress)(void *context, int64_t bytes);
    void *context;
    bool lists_stages; /* the run is for run_list_stages */
} LogReading;

/* For the command line, which has no database: the path of each application under `path`, and one's analysis. */
GStrv runs_list_logs(const Service *service, const char *path, GError **error);
Analysis *runs_read_log(const Service *service, const char *path, const LogReading *reading, GError **error);

typedef struct {
    const char *job;           /* NULL: the job that the run has already, else the application's name */
    const char *const *labels; /* each "name:value"; ends with NULL */
    bool is_backlog;           /* the log lay there before the service began to follow its folder or server */
    bool leaves_held_run;      /* a run that another job holds stays there, and takes no labels */
} Filing;

bool filing_check(const Filing *filing, GError **error);

/* Takes the run over and stores it, durably. A known run keeps the longer of its two logs, whose analysis is returned,
 * and takes the job and labels that are given. */
Analysis *runs_store_run(const Service *service, Run *run, const Filing *filing, bool *is_new, GError **error);

/* Takes over a part of a run that is still going, and adds its stages to the stored run's, which must have none of
 * them. Its header replaces the stored one. It takes no longer for a long run than for a short one. */
Analysis *runs_append(const Service *service, Run *part, const Filing *filing, bool *is_new, GError **error);

/* These set ERROR_NOT_FOUND. Each opens a read transaction of its own. */
Analysis *runs_load(const Service *service, const char *run_id, GError **error);
Analysis *runs_load_newest(const Service *service, const char *job, GError **error);

/* Summaries and lists lie in the caller's arena. */
const RunSummary *runs_summary(const Service *service, const char *run_id, Arena *arena, GError **error);
bool runs_list(const Service *service, const RunFilter *filter, Arena *arena, RunList *runs, GError **error);
bool runs_list_jobs(const Service *service, JobOrder order, int64_t offset, int64_t limit, Arena *arena, JobList *jobs,
                    GError **error);
bool runs_count(const Service *service, int64_t *runs, int64_t *jobs, GError **error);

bool runs_delete(const Service *service, const char *run_id, GError **error);

typedef struct {
    int64_t last_key, runs;
    bool is_done;
} Rediagnosis;

/* Rebuilds some of the stored findings that other rules or other severity bands made, the last stored first, in one
 * short transaction. Start `progress` at zero, and call until it is done. */
bool runs_rediagnose_some(const Service *service, Rediagnosis *progress, GError **error);
