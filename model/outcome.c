#include "model/outcome.h"

#include <inttypes.h>

#define RAISE_CAPACITY "If Spark dropped events, raise spark.scheduler.listenerbus.eventqueue.capacity."

const char *outcome_name(RunOutcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"whole", "incomplete", "failed", "lost_events", "no_stages"};
    return names[outcome];
}

const char *outcome_clause(RunOutcome outcome)
{
    static const char *const clauses[OUTCOME_COUNT] = {
        [OUTCOME_INCOMPLETE] = "the log is incomplete",
        [OUTCOME_FAILED] = "the run failed",
        [OUTCOME_LOST_EVENTS] = "the log has lost events",
        [OUTCOME_NO_STAGES] = "no stage ran",
    };
    return clauses[outcome];
}

static bool was_retried(const Run *run, const Stage *stage)
{
    return stage + 1 < run->stages + run->stage_count && stage[1].id == stage->id;
}

/* AQE also cancels stages that it no longer needs, but none of their tasks fails. */
static bool failed_for_good(const Run *run, const Stage *stage)
{
    return stage->status == STAGE_FAILED && stage->failed_attempts > 0 && !was_retried(run, stage);
}

static bool lacks_tasks(const Run *run G_GNUC_UNUSED, const Stage *stage)
{
    return stage_lacks_tasks(stage);
}

/* Without the ends of jobs, a stage that was left running cannot be told from one whose end is lost. */
static bool never_ended(const Run *run, const Stage *stage)
{
    return !run->ending.is_known && stage->status == STAGE_RUNNING && stage->attempt == 0 && !stage->streaming &&
           !was_retried(run, stage);
}

static const Stage *first_stage(const Run *run, bool (*test)(const Run *, const Stage *))
{
    for (uint32_t i = 0; i < run->stage_count; i++)
        if (test(run, &run->stages[i]))
            return &run->stages[i];
    return NULL;
}

static bool has_failed(const Run *run)
{
    const Ending *ending = &run->ending;
    bool was_stopped_at_work = run->complete && ending->unfinished;
    return ending->failed_jobs || ending->failed_queries || ending->exit_code || was_stopped_at_work ||
           first_stage(run, failed_for_good);
}

RunOutcome run_outcome(const Run *run)
{
    if (has_failed(run))
        return OUTCOME_FAILED;
    if (!run->complete)
        return OUTCOME_INCOMPLETE;
    if (run->ending.lost_stages || first_stage(run, lacks_tasks) || first_stage(run, never_ended))
        return OUTCOME_LOST_EVENTS;
    return run->stage_count ? OUTCOME_WHOLE : OUTCOME_NO_STAGES;
}

static const char *counted(int64_t count, const char *one, const char *several, Arena *arena)
{
    return arena_printf(arena, "%" PRId64 " %s", count, count == 1 ? one : several);
}

static const char *evidence_of_failure(const Run *run, Arena *arena)
{
    const Ending *ending = &run->ending;
    const Stage *stage = first_stage(run, failed_for_good);
    if (stage)
        return arena_printf(arena, "Stage %" PRId64 " failed", stage->id);
    if (ending->failed_jobs)
        return counted(ending->failed_jobs, "Spark job failed", "Spark jobs failed", arena);
    if (ending->failed_queries)
        return counted(ending->failed_queries, "query failed", "queries failed", arena);
    if (ending->exit_code)
        return arena_printf(arena, "The application ended with exit code %" PRId64, ending->exit_code);
    return "The application ended before a job or query did";
}

static const char *explain_lost_events(const Run *run, Arena *arena)
{
    const Stage *stage = first_stage(run, lacks_tasks);
    if (stage)
        return arena_printf(arena,
                            "The log has only %" PRId64 " of the %" PRId64 " tasks of stage %" PRId64
                            ", so it may hide skew. " RAISE_CAPACITY,
                            stage->tasks, stage->planned_tasks, stage->id);
    return arena_printf(arena, "The log lacks the end of %s, so it may hide skew. " RAISE_CAPACITY,
                        counted(MAX(run->ending.lost_stages, 1), "stage", "stages", arena));
}

const char *run_outcome_explain(const Run *run, Arena *arena)
{
    switch (run_outcome(run)) {
    case OUTCOME_FAILED:
        return arena_printf(arena, "%s, so the work that was to follow may never have run.",
                            evidence_of_failure(run, arena));
    case OUTCOME_INCOMPLETE:
        return "The log is incomplete. Use the whole log, once the application has ended.";
    case OUTCOME_LOST_EVENTS:
        return explain_lost_events(run, arena);
    case OUTCOME_NO_STAGES:
        return "The application ran no stage, so there is nothing to judge.";
    default:
        return NULL;
    }
}
