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

/* A log without its first part can give a run with another id than the whole has. That happens while parts are copied
 * in any order, and once the oldest are cleaned away. Returns the log's earlier run if it is such a twin. */
static const RunSummary *find_twin(const Taking *taking, const Run *run, Arena *arena)
{
    if (!taking->partial_run || g_str_equal(taking->partial_run, run->id))
        return NULL;
    const RunSummary *old = runs_summary(taking->service, taking->partial_run, arena, NULL);
    bool is_same = old && (!old->app_id || !run->app_id || g_str_equal(old->app_id, run->app_id));
    return is_same ? old : NULL;
}

static void count_run(Intake *intake, const char *id, bool is_new, bool is_complete)
{
    intake->runs++;
    intake->is_new |= is_new;
    intake->is_whole &= is_complete;
    g_free(intake->run_id);
    intake->run_id = g_strdup(id);
}

static bool take_log(void *context, const char *path, Run *run, const GError *failure, GError **error)
{
    Taking *taking = context;
    if (!run) {
        if (!taking->member_failure)
            error_set(&taking->member_failure, failure->code, "%s in it: %s", path, failure->message);
        return true;
    }
    g_autoptr(Arena) arena = arena_new();
    const RunSummary *twin = path ? NULL : find_twin(taking, run, arena);
    if (twin && !run->complete && twin->events >= run->events) {
        run_free(run);
        count_run(taking->intake, twin->id, false, false);
        return true;
    }
    bool is_new;
    g_autoptr(Analysis) analysis = runs_store_run(taking->service, run, &taking->filing, &is_new, error);
    if (!analysis)
        return false;
    count_run(taking->intake, analysis->run->id, is_new, analysis->run->complete);
    return !twin || twin->complete || runs_delete(taking->service, twin->id, error);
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
