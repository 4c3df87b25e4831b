#include "service/fleet/intake.h"

#include "service/runs/condenser.h"
#include "service/runs/runs.h"

typedef struct {
    const Service *service;
    Filing filing;
    const char *partial_run;
    Intake *intake;
    GError *member_failure; /* of the first log in an archive that cannot be read */
} Taking;

/* Parts that are copied in any order can give a run without its start, and so with another id than the whole has. */
static bool drop_fragment(const Taking *taking, const Run *run, GError **error)
{
    if (!taking->partial_run || g_str_equal(taking->partial_run, run->id))
        return true;
    g_autoptr(Arena) arena = arena_new();
    const RunSummary *old = runs_summary(taking->service, taking->partial_run, arena, NULL);
    if (!old || old->complete || (old->app_id && g_strcmp0(old->app_id, run->app_id) != 0))
        return true;
    return runs_delete(taking->service, old->id, error);
}

static bool take_log(void *context, const char *path, Run *run, const GError *failure, GError **error)
{
    Taking *taking = context;
    Intake *intake = taking->intake;
    if (!run) {
        if (!taking->member_failure)
            error_set(&taking->member_failure, failure->code, "%s in it: %s", path, failure->message);
        return true;
    }
    bool is_new;
    g_autoptr(Analysis) analysis = runs_store_run(taking->service, run, &taking->filing, &is_new, error);
    if (!analysis)
        return false;
    intake->runs++;
    intake->is_new |= is_new;
    intake->is_whole &= analysis->run->complete;
    g_free(intake->run_id);
    intake->run_id = g_strdup(analysis->run->id);
    return path || drop_fragment(taking, analysis->run, error);
}

Intake intake_log(const Service *service, Feed *feed, const FeedLog *log, const char *partial_run, bool is_backlog)
{
    Intake intake = {.is_whole = true};
    Taking taking = {service, {.is_backlog = is_backlog}, log->parts ? partial_run : NULL, &intake};
    const SectionSink sections = condenser_sink(service, true);
    if (feed->read(feed, service, log, &(LogSink){take_log, &taking, &sections}, &intake.failure))
        intake.failure = g_steal_pointer(&taking.member_failure);
    g_clear_error(&taking.member_failure);
    return intake;
}

void intake_clear(Intake *intake)
{
    g_free(intake->run_id);
    g_clear_error(&intake->failure);
}
