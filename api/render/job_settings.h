/* A job's settings as a Java properties file, for spark-submit --properties-file. */
#pragma once

#include "service/history/job_settings.h"

GString *job_settings_text(const JobSettings *file);
