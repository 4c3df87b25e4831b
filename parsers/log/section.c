/* A stage is diagnosed with its query's other stages and with those that wrote what it reads, so these must not be
 * parted. They need not be of one execution: a DataFrame that is used twice runs its shuffles once, and under
 * foreachBatch a stage runs a part of the plan of an execution around its own. Shared metric ids show both. */
#include "parsers/log/section.h"

#include <stdlib.h>

#include "parsers/query/binding.h"

typedef struct {
    Attempt *attempt;
    Binding binding;
    bool stays;
} Candidate;

static Candidate *elect_all(const GPtrArray *attempts, Binder *binder)
{
    Candidate *candidates = g_new(Candidate, attempts->len);
    for (size_t i = 0; i < attempts->len; i++) {
        Attempt *attempt = attempts->pdata[i];
        candidates[i] = (Candidate){attempt, binder_elect(binder, &attempt->stage, attempt->context.execution_id)};
    }
    return candidates;
}

static int compare_candidates(const void *a, const void *b)
{
    return stage_compare(&((const Candidate *)a)->attempt->stage, &((const Candidate *)b)->attempt->stage);
}

static void move_stages(Candidate *candidates, GPtrArray *attempts, Binder *binder, Executions *executions, Run *run)
{
    size_t count = attempts->len, leaving = 0;
    g_ptr_array_set_size(attempts, 0);
    for (size_t i = 0; i < count; i++)
        if (candidates[i].stays)
            g_ptr_array_add(attempts, candidates[i].attempt);
        else
            candidates[leaving++] = candidates[i];
    if (leaving > 1)
        qsort(candidates, leaving, sizeof *candidates, compare_candidates);

    run->stage_count = leaving;
    run->stages = arena_array(run->arena, Stage, leaving);
    g_autofree Binding *bindings = g_new(Binding, leaving);
    for (size_t i = 0; i < leaving; i++) {
        const Attempt *attempt = candidates[i].attempt;
        Stage *stage = &run->stages[i];
        *stage = attempt->stage;
        stage->settings = attempt->context.settings ? attempt->context.settings : &run->settings;
        stage->streaming = attempt->context.streaming;
        stage->description = attempt->context.description;
        bindings[i] = candidates[i].binding;
        arena_keep(run->arena, attempt->arena);
    }
    binder_bind(binder, run, bindings);
    for (uint32_t i = 0; i < run->query_count; i++)
        executions_lend(executions, run->queries[i]->execution_id, run->arena);
}

void section_take_all(GPtrArray *attempts, Executions *executions, Run *run)
{
    g_autoptr(Binder) binder = binder_new(executions_queries(executions));
    g_autofree Candidate *candidates = elect_all(attempts, binder);
    move_stages(candidates, attempts, binder, executions, run);
}

/* A retry stays with its stage's first attempt, which failed and so is never boiled down before the log's end. */
static bool is_unsettled(const Attempt *attempt, int64_t oldest_open_execution)
{
    return attempt->tasks || attempt->unended_tasks > 0 || attempt->stage.attempt > 0 ||
           attempt->executions_started > oldest_open_execution;
}

static bool is_held(const Candidate *candidate, Executions *executions)
{
    const Query *query = candidate->binding.query;
    return executions_is_held(executions, candidate->attempt->context.execution_id) ||
           (query && executions_is_held(executions, query->execution_id));
}

static void let_stay(Candidate *candidate, Binder *binder, Executions *executions, bool is_pressed, GArray *ids)
{
    candidate->stays = true;
    g_array_set_size(ids, 0);
    g_array_append_val(ids, candidate->attempt->context.execution_id);
    if (!is_pressed)
        binder_list_executions(binder, &candidate->attempt->stage, ids);
    for (size_t i = 0; i < ids->len; i++)
        executions_hold(executions, g_array_index(ids, int64_t, i));
}

/* Links lead from a stage to earlier ones, so going backwards finds nearly all in one round. */
static void choose_stayers(Candidate *candidates, size_t count, Binder *binder, Executions *executions, bool is_pressed)
{
    if (is_pressed)
        executions_give_up_before(executions, candidates[count / 2].attempt->executions_started);
    int64_t oldest_open = executions_oldest_open(executions);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (bool found = true; found;) {
        found = false;
        for (size_t i = count; i-- > 0;) {
            Candidate *candidate = &candidates[i];
            if (!candidate->stays && (count - i <= NEWEST_STAGES || is_unsettled(candidate->attempt, oldest_open) ||
                                      is_held(candidate, executions))) {
                let_stay(candidate, binder, executions, is_pressed, ids);
                found = true;
            }
        }
    }
    /* A query whose stages leave now may be needed by those that stay. */
    for (size_t i = 0; i < count; i++)
        if (candidates[i].stays && candidates[i].binding.query)
            executions_hold(executions, candidates[i].binding.query->execution_id);
}

void section_take_settled(GPtrArray *attempts, Executions *executions, bool is_pressed, Run *run)
{
    g_autoptr(Binder) binder = binder_new(executions_queries(executions));
    g_autofree Candidate *candidates = elect_all(attempts, binder);
    choose_stayers(candidates, attempts->len, binder, executions, is_pressed);
    move_stages(candidates, attempts, binder, executions, run);
    executions_release(executions);
}
