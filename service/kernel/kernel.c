#include "service/kernel/kernel.h"

#include "service/kernel/problems.h"

/* A row's piece depends on the types of the hashed columns, and so does the load of each partition. */
static void list_salt_assumptions(Verdict *verdict, const Program *program, const Step *step)
{
    const Sample *sample = program->inputs->sides[step->side].sample;
    Vectors hashed = program->salt_columns[step->index];
    g_autoptr(GString) guessed = g_string_new(NULL);
    for (size_t i = 0; i < hashed.count; i++)
        if (hashed.items[i]->inferred || hashed.items[i]->type.kind == TYPE_OTHER)
            g_string_append_printf(guessed, "%s%s as %s", guessed->len ? ", " : "",
                                   sample->columns.items[hashed.items[i] - sample->vectors].name,
                                   hashed.items[i]->inferred ? type_name(hashed.items[i]->type) : "text");
    if (guessed->len)
        names_add(&verdict->assumptions, verdict->arena,
                  "The %s side's salt hashes %s. If Spark's types differ, it splits the rows "
                  "as evenly, but not in exactly the same way.",
                  side_name(step->side), guessed->str);
}

static void list_assumptions(Verdict *verdict, const Program *program)
{
    const Spec *spec = program->spec;
    if (spec->needs_on)
        names_add(&verdict->assumptions, verdict->arena,
                  "The join is taken to be on the keys alone. To try your own ON clause, use the full-size check.");
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        if (spec->key_source[i] != KEY_TYPE_STATED ||
            (spec->operation != OPERATION_JOIN && program->inputs->sides[SIDE_LEFT].keys[i].inferred))
            names_add(&verdict->assumptions, verdict->arena,
                      "The key %s is taken to be %s; another type would land in other partitions.",
                      spec_keys(spec).items[i].name, type_name(spec_keys(spec).items[i].type));
    for (size_t i = 0; i < program->rewrite->step_count; i++)
        if (program->salt_columns[i].count)
            list_salt_assumptions(verdict, program, &program->rewrite->steps[i]);
}

Verdict *kernel_validate(const Plan *plan, Inputs *inputs, const Limits *limits, GError **error)
{
    inputs_bind(inputs, plan->spec);
    g_autoptr(Arena) arena = arena_new();
    const Predicate *predicate = plan->spec->condition ? predicate_new(inputs, arena, error) : NULL;
    if (plan->spec->condition && !predicate)
        return NULL;
    g_autoptr(Comparison) comparison = comparison_run(plan, inputs, predicate, limits, error);
    if (!comparison)
        return NULL;

    g_autoptr(Verdict) verdict = verdict_new(plan);
    for (Side side = SIDE_LEFT; side < spec_side_count(plan->spec); side++)
        verdict->sample_rows[side] = inputs_total_rows(inputs, side);
    verdict->plain = execution_workload(comparison->executions[QUERY_PLAIN], verdict->arena);
    verdict->planned = execution_workload(comparison->executions[QUERY_PLANNED], verdict->arena);
    report_wrong_rows(verdict, comparison);
    report_problems(verdict, plan, comparison);
    list_assumptions(verdict, comparison->programs[QUERY_PLANNED]);
    return limits_still_wanted(limits, error) ? g_steal_pointer(&verdict) : NULL;
}
