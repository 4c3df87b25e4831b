#include "model/run_merge.h"

#include <stdlib.h>

#include "model/excerpt.h"

enum { MOST_WARNINGS = 50 };

static bool got_further(const Stage *stage, const Stage *other)
{
    if ((stage->status == STAGE_RUNNING) != (other->status == STAGE_RUNNING))
        return other->status == STAGE_RUNNING;
    return stage->tasks > other->tasks;
}

static Run *join_without_repeats(const Run *earlier, const Run *later)
{
    g_autofree bool *keeps_old = g_new(bool, earlier->stage_count + 1);
    g_autofree bool *keeps_new = g_new(bool, later->stage_count + 1);
    for (uint32_t i = 0; i < earlier->stage_count; i++)
        keeps_old[i] = true;
    for (uint32_t i = 0; i < later->stage_count; i++) {
        const Stage *stage = &later->stages[i];
        const Stage *old = earlier->stage_count
                               ? bsearch(stage, earlier->stages, earlier->stage_count, sizeof *stage, stage_compare)
                               : NULL;
        keeps_new[i] = !old || !got_further(old, stage);
        if (old)
            keeps_old[old - earlier->stages] = !keeps_new[i];
    }
    g_autoptr(Run) old_part = run_select(earlier, keeps_old, NULL);
    g_autoptr(Run) new_part = run_select(later, keeps_new, NULL);
    return runs_join((Run *[]){old_part, new_part}, 2);
}

void run_add_warning(Run *run, const char *warning)
{
    for (uint32_t i = 0; i < run->warning_count; i++)
        if (g_str_equal(run->warnings[i], warning))
            return;
    if (run->warning_count == MOST_WARNINGS)
        return;
    const char **warnings = arena_array(run->arena, const char *, run->warning_count + 1);
    for (uint32_t i = 0; i < run->warning_count; i++)
        warnings[i] = run->warnings[i];
    warnings[run->warning_count++] = arena_strdup(run->arena, warning);
    run->warnings = warnings;
}

static void add_earlier_header(Run *run, const Run *earlier)
{
    Ending *ending = &run->ending;
    ending->failed_jobs = quantity_add(ending->failed_jobs, earlier->ending.failed_jobs);
    ending->failed_queries = quantity_add(ending->failed_queries, earlier->ending.failed_queries);
    /* An end that one part lacks may have come in the next. */
    int64_t unended = 0;
    for (uint32_t i = 0; i < run->stage_count; i++)
        unended += run->stages[i].status == STAGE_RUNNING;
    ending->lost_stages = MIN(quantity_add(ending->lost_stages, earlier->ending.lost_stages), unended);
    ending->caught_errors = quantity_add(ending->caught_errors, earlier->ending.caught_errors);
    run->end_ms = MAX(run->end_ms, earlier->end_ms);
    run->databricks_job = run->databricks_job ? run->databricks_job : earlier->databricks_job;
    for (uint32_t i = 0; i < earlier->warning_count; i++)
        if (!g_str_equal(earlier->warnings[i], WARNING_OF_NO_END))
            run_add_warning(run, earlier->warnings[i]);
}

Run *run_merge(const Run *earlier, const Run *later)
{
    Run *run = join_without_repeats(earlier, later);
    add_earlier_header(run, earlier);
    return run;
}
