#include "model/run.h"

const Distribution all_zero;

const char *metric_name(Metric metric)
{
    static const char *const names[] = {
#define X(constant, name) #name,
        METRICS(X)
#undef X
    };
    return names[metric];
}

const char *task_state_name(TaskState state)
{
    static const char *const names[] = {"succeeded", "running",      "out_of_memory", "executor_lost",
                                        "failed",    "fetch_failed", "killed"};
    return names[state];
}

const char *stage_status_name(StageStatus status)
{
    static const char *const names[] = {"running", "succeeded", "failed"};
    return names[status];
}

Run *run_new(void)
{
    Arena *arena = arena_new();
    Run *run = arena_array(arena, Run, 1);
    run->arena = arena;
    return run;
}

Run *run_new_like(const Run *like)
{
    Arena *arena = arena_new();
    arena_keep(arena, like->arena);
    Run *run = arena_copy(arena, like, 1, sizeof *like);
    run->arena = arena;
    run->stages = NULL;
    run->queries = NULL;
    run->stage_count = run->query_count = 0;
    run->excerpt = NULL;
    run->shelf = NULL;
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    source_free(run->shelf);
    arena_free(run->arena);
}

int stage_compare(const void *a, const void *b)
{
    const Stage *left = a, *right = b;
    if (left->id != right->id)
        return left->id < right->id ? -1 : 1;
    return (left->attempt > right->attempt) - (left->attempt < right->attempt);
}
