/* One properties file for a job: what its findings' advice sets, and what it must go on setting to stay cured. */
#pragma once

#include "model/report.h"
#include "service/service.h"

typedef struct {
    const char *value;     /* NULL if the file leaves the setting alone */
    const char *asked_by;  /* the title of the finding that it cures; NULL if it is kept from the job */
    const char *overruled; /* the title of a lesser finding that wants it the other way, or NULL */
    bool is_set_in_code;   /* the job changes it after start-up, which a file cannot overrule */
} JobSetting;

typedef struct {
    const char *job, *run_id;
    const char *doubt; /* why that run may not show all; NULL if it is whole */
    JobSetting settings[SETTING_COUNT];
    const char **uncured; /* the titles of the findings that no setting cures */
    uint32_t uncured_count;
} JobSettings;

/* `reports` are of one job, newest first. The result lies in the arena and borrows nothing. */
const JobSettings *job_settings_of(const Report *const *reports, size_t count, Arena *arena);
/* From the job's newest run, and its newest whole one if that is another. */
const JobSettings *job_settings_stored(const Service *service, const char *job, Arena *arena, GError **error);
