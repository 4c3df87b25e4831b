#include "service/runs/upload.h"

#include "parsers/log/event_log.h"
#include "service/runs/condenser.h"

typedef struct {
    const Service *service;
    const Filing *filing;
    Upload *upload;
    unsigned stored;
} Storing;

static bool take_log(void *context, const char *path, Run *run, const GError *failure, GError **error)
{
    Storing *storing = context;
    Upload *upload = storing->upload;
    UploadedLog log = {arena_strdup(upload->arena, path)};
    if (!run) {
        log.failure = arena_strdup(upload->arena, failure->message);
        g_array_append_val(upload->logs, log);
        return true;
    }
    bool is_new;
    g_autoptr(Analysis) analysis = runs_store_run(storing->service, run, storing->filing, &is_new, error);
    if (!analysis)
        return false;
    storing->stored++;
    upload->has_new_run |= is_new;
    log.was_known = !is_new;
    log.run_id = arena_strdup(upload->arena, analysis->run->id);
    log.held_by = arena_strdup(upload->arena, analysis->report->held_by);
    if (path)
        g_array_append_val(upload->logs, log);
    else
        upload->only = g_steal_pointer(&analysis);
    return true;
}

Upload *upload_store(const Service *service, Source *body, const Filing *filing, GError **error)
{
    if (!filing_check(filing, error))
        return NULL;
    g_autoptr(Upload) upload = g_new(Upload, 1);
    *upload = (Upload){.logs = g_array_new(FALSE, FALSE, sizeof(UploadedLog)), .arena = arena_new()};
    Storing storing = {service, filing, upload};
    const SectionSink sections = condenser_sink(service, true);
    if (!event_log_read_each(body, NULL, &service->limits, &(LogSink){take_log, &storing, &sections}, error)) {
        if (storing.stored)
            g_prefix_error(error, "%u of the runs are stored, and sending all again is safe; for the next, ",
                           storing.stored);
        return NULL;
    }
    if (storing.stored)
        return g_steal_pointer(&upload);
    const UploadedLog *first = &g_array_index(upload->logs, UploadedLog, 0);
    return fail_null(error, ERROR_BAD_INPUT, "none of the %u logs can be read; the first, %.200s: %s",
                     upload->logs->len, first->path, first->failure);
}

void upload_free(Upload *upload)
{
    analysis_free(upload->only);
    g_array_unref(upload->logs);
    arena_free(upload->arena);
    g_free(upload);
}
