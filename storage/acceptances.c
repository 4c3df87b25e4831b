#include "storage/acceptances.h"

json_t *stored_acceptances(Transaction *transaction, const char *job)
{
    json_t *entries = json_array();
    for (Statement *query = query_start(transaction, "acceptances_of_job", SQL_TEXT(job)); query_next(query);) {
        json_t *entry = json_loads(query_text(query, 0), 0, NULL);
        json_array_append_new(entries, entry ? entry : json_null());
    }
    return entries;
}

void stored_acceptance_put(Transaction *transaction, const char *job, const char *finding, const json_t *entry)
{
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    query_run(transaction, "acceptance_put", SQL_TEXT(job), SQL_TEXT(finding), SQL_TEXT(text));
}

int64_t stored_acceptances_delete(Transaction *transaction, const char *job, const char *finding)
{
    return query_run(transaction, "acceptances_delete", SQL_TEXT(job), SQL_TEXT(finding));
}
