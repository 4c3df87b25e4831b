#include "storage/followed.h"

void followed_log_clear(FollowedLog *log)
{
    g_free(log->name);
    g_free(log->stamp);
    g_free(log->partial_run);
    g_free(log->error);
}

void followed_source_open(Transaction *transaction, const char *location, int64_t now_ms, FollowedSource *source)
{
    query_run(transaction, "followed_source_add", SQL_TEXT(location), SQL_INT(now_ms));
    Statement *query = query_start(transaction, "followed_source_get", SQL_TEXT(location));
    if (query_next(query)) {
        source->id = query_int(query, 0);
        source->since_ms = query_int(query, 1);
    }
}

GArray *followed_logs_load(Transaction *transaction, const FollowedSource *source)
{
    GArray *logs = g_array_new(FALSE, FALSE, sizeof(FollowedLog));
    Statement *row = query_start(transaction, "followed_logs_get", SQL_INT(source->id), SQL_TEXT(source->reader));
    while (query_next(row)) {
        FollowedLog log = {g_strdup(query_text(row, 0)), g_strdup(query_text(row, 1)), g_strdup(query_text(row, 2)),
                           g_strdup(query_text(row, 3)), query_int(row, 4)};
        g_array_append_val(logs, log);
    }
    return logs;
}

void followed_log_put(Transaction *transaction, const FollowedSource *source, const FollowedLog *log)
{
    query_run(transaction, "followed_log_put", SQL_INT(source->id), SQL_TEXT(log->name), SQL_TEXT(log->stamp),
              SQL_TEXT(log->partial_run), SQL_TEXT(log->error), SQL_INT(log->error_ms), SQL_TEXT(source->reader));
}

void followed_log_delete(Transaction *transaction, const FollowedSource *source, const char *name)
{
    query_run(transaction, "followed_log_delete", SQL_INT(source->id), SQL_TEXT(name));
}
