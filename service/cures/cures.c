/* What people ask of a job's cures. The plugin's own calls are in intake.c. */
#include "service/cures/cures.h"

#include "base/json_document.h"
#include "service/runs/lookup.h"
#include "storage/cures.h"

enum { MAX_CONTROL_BYTES = 4 * KIB };

bool cures_of_job(const Service *service, const char *job, int64_t offset, int64_t limit, Arena *arena, JobCures *cures,
                  GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction || !lookup_newest_run(transaction, job, arena, error))
        return false;
    cures->page = stored_cures(transaction, job, offset, limit, arena);
    stored_cures_sum(transaction, job, &cures->total, &cures->total_saved_ms);
    return transaction_check(transaction, error);
}

static bool read_control(Source *body, Control *control, GError **error)
{
    g_autoptr(json_t) json = json_document_read(body, "the body", MAX_CONTROL_BYTES, error);
    if (!json)
        return false;
    int index = cure_name_index(control_names, json_string_value(json_object_get(json, "control")));
    if (index < 0 || json_object_size(json) != 1)
        return fail(error, ERROR_BAD_INPUT, "the body must be {\"control\": \"pinned\"}, or \"stopped\" or \"auto\"");
    *control = index;
    return true;
}

const Cure *cures_control(const Service *service, const char *job, const char *name, Source *body, Arena *arena,
                          GError **error)
{
    Control control;
    g_autoptr(Transaction) transaction =
        read_control(body, &control, error) ? database_write(service->database, error) : NULL;
    if (!transaction)
        return NULL;
    Cures named = stored_cures_named(transaction, job, name, arena);
    if (!transaction_check(transaction, error))
        return NULL;
    if (!named.count)
        return fail_null(error, ERROR_NOT_FOUND,
                         "the job has no cure, nor a finding with one, of the id \"%.100s\"; GET /v1/jobs/{job}/cures "
                         "lists them",
                         name);
    for (Cure *cure = named.items; cure < named.items + named.count; cure++) {
        if (control == CONTROL_PINNED && !cure->order)
            return fail_null(error, ERROR_CONFLICT, "this operator has no cure to pin. %s", cure->why);
        cure->control = control;
        stored_cure_put(transaction, cure);
    }
    return transaction_commit(transaction, error) ? named.items : NULL;
}
