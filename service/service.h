/* What every use case is given. It does not change while requests run, so threads share it freely. */
#pragma once

#include "base/limits.h"

typedef struct Database Database;

typedef struct {
    int64_t medium_ms, high_ms; /* the lost time at which a finding reaches each severity */
    int64_t stale_after_ms;     /* the age at which counts, and the plans made from them, are stale */
    int64_t retain_ms;          /* the age at which runs and superseded counts are deleted; 0 keeps everything */
    const char *webhook_url;    /* NULL if nobody is to be told */
    const char *public_url;     /* of the service, for links, with no slash at its end; may be NULL */
} Settings;

typedef struct {
    Database *database; /* NULL on the command line */
    Limits limits;
    Settings settings;
} Service;

/* The default limits and settings, with no database. */
Service service_defaults(void);

bool service_open_database(Service *service, const char *path, GError **error);
void service_close_database(Service *service);
bool service_backup(const char *database_path, const char *destination, GError **error);
