#include "service/kernel/steps.h"

Execution *execution_new(const Program *program)
{
    Execution *execution = g_new(Execution, 1);
    *execution = (Execution){.program = program, .inputs = program->inputs};
    return execution;
}

void execution_free(Execution *execution)
{
    if (!execution)
        return;
    for (size_t i = 0; i < REWRITE_MAX_STEPS; i++) {
        g_free(execution->relations[i].slices);
        g_free(execution->partitions[i]);
    }
    g_free(execution->is_matched[SIDE_LEFT]);
    g_free(execution->is_matched[SIDE_RIGHT]);
    arena_free(execution->scratch);
    g_free(execution);
}

PartitionRows *step_partitions(Execution *execution, const Step *step)
{
    PartitionRows **partitions = &execution->partitions[step->index];
    if (!*partitions)
        *partitions = g_new0(PartitionRows, execution->program->spec->partitions);
    return *partitions;
}

static void input_rows(Execution *execution, const Step *step, Relation *out)
{
    const InputSide *input = &execution->inputs->sides[step->side];
    for (KeyId key = execution->first_key; key < execution->end_key; key++) {
        uint32_t count = inputs_rows(execution->inputs, step->side, key);
        if (count)
            relation_add(out, slice_new(execution, step->side, key, input->rows + input->starts[key], count));
    }
}

static void filter_rows(Execution *execution, const Step *step, Relation *out)
{
    const Relation *in = step_rows(execution, step->inputs[0]);
    bool by_table = step->kind == STEP_LISTED || step->kind == STEP_UNLISTED;
    bool wanted = step->kind == STEP_LISTED || step->kind == STEP_NON_NULL_KEYS;
    for (size_t i = 0; i < in->count; i++) {
        KeyId key = in->slices[i].key;
        if (wanted == (by_table ? execution->program->listed[key] != 0 : execution->inputs->key_facts[key].can_match))
            relation_add(out, in->slices[i]);
    }
}

static void same_rows(Execution *execution, const Step *step, Relation *out)
{
    const Relation *in = step_rows(execution, step->inputs[0]);
    for (size_t i = 0; i < in->count; i++)
        relation_add(out, in->slices[i]);
}

Relation *step_rows(Execution *execution, const Step *step)
{
    static void (*const makers[])(Execution *, const Step *, Relation *) = {
        [STEP_INPUT] = input_rows,
        [STEP_LISTED] = filter_rows,
        [STEP_UNLISTED] = filter_rows,
        [STEP_NULL_KEYS] = filter_rows,
        [STEP_NON_NULL_KEYS] = filter_rows,
        [STEP_DISTINCT_KEYS] = distinct_key_rows,
        [STEP_UNMATCHED] = unmatched_rows,
        [STEP_DEAL] = same_rows,
        [STEP_SALT] = salt_rows,
        [STEP_COPY] = salt_rows,
        [STEP_GRID] = salt_rows,
        [STEP_MANUAL_SALT] = salt_rows,
        [STEP_MANUAL_COPY] = salt_rows,
        [STEP_MATCHES] = matching_rows,
        [STEP_KEEP_MATCHED] = rows_by_matches,
        [STEP_DROP_MATCHED] = rows_by_matches,
        [STEP_AGGREGATE] = aggregate_rows,
        [STEP_PARTIAL_AGGREGATE] = aggregate_rows,
        [STEP_FINAL_AGGREGATE] = aggregate_rows,
        [STEP_WINDOW] = aggregate_rows,
        [STEP_PARTIAL_TOP] = partial_top_rows,
    };
    Relation *relation = &execution->relations[step->index];
    if (!relation->is_ready) {
        g_assert(step->kind < G_N_ELEMENTS(makers) && makers[step->kind]);
        makers[step->kind](execution, step, relation);
        relation->is_ready = true;
    }
    return relation;
}

static void emit_result(Execution *execution, const Step *step)
{
    switch (step->kind) {
    case STEP_UNION:
        emit_result(execution, step->inputs[0]);
        emit_result(execution, step->inputs[1]);
        break;
    case STEP_JOIN:
        join_emit(execution, step);
        break;
    case STEP_AGGREGATE:
    case STEP_FINAL_AGGREGATE:
    case STEP_WINDOW:
    case STEP_ATTACH:
        aggregate_emit(execution, step);
        break;
    case STEP_TOP:
        top_emit(execution, step);
        break;
    default: {
        const Step *source = step->kind == STEP_PAD ? step->inputs[0] : step;
        const Relation *rows = step_rows(execution, source);
        for (size_t i = 0; i < rows->count; i++)
            emit_padded(execution, source->side, &rows->slices[i]);
    }
    }
}

void execution_run(Execution *execution, KeyId first, KeyId end, Sink *sink)
{
    arena_free(execution->scratch);
    execution->scratch = arena_new();
    execution->first_key = first;
    execution->end_key = end;
    execution->sink = sink;
    for (Relation *relation = execution->relations; relation < execution->relations + REWRITE_MAX_STEPS; relation++)
        *relation = (Relation){relation->slices, .capacity = relation->capacity};
    emit_result(execution, rewrite_result(execution->program->rewrite));
}

void execution_absorb(Execution *execution, const Execution *other)
{
    const Rewrite *rewrite = execution->program->rewrite;
    execution->rows += other->rows;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        execution->matched_rows[side] += other->matched_rows[side];
        execution->unmatched_rows[side] += other->unmatched_rows[side];
    }
    for (size_t step = 0; step < rewrite->step_count; step++) {
        if (!other->partitions[step])
            continue;
        PartitionRows *partitions = step_partitions(execution, &rewrite->steps[step]);
        for (int32_t i = 0; i < rewrite->spec->partitions; i++) {
            partitions[i].read += other->partitions[step][i].read;
            partitions[i].written += other->partitions[step][i].written;
        }
    }
}

static Workload measure(PartitionRows *partitions, int32_t count)
{
    Workload workload = {.partitions = partitions};
    for (int32_t i = 0; i < count; i++) {
        workload.fullest.read = MAX(workload.fullest.read, partitions[i].read);
        workload.fullest.written = MAX(workload.fullest.written, partitions[i].written);
        workload.total.read += partitions[i].read;
        workload.total.written += partitions[i].written;
    }
    return workload;
}

Workload execution_workload(const Execution *execution, Arena *arena)
{
    int32_t count = execution->program->spec->partitions;
    Workload heaviest = {0};
    for (size_t step = 0; step < REWRITE_MAX_STEPS; step++) {
        if (!execution->partitions[step])
            continue;
        Workload workload = measure(execution->partitions[step], count);
        if (workload.fullest.read + workload.fullest.written >= heaviest.fullest.read + heaviest.fullest.written)
            heaviest = workload;
    }
    heaviest.partitions = heaviest.partitions ? arena_copy(arena, heaviest.partitions, count, sizeof(PartitionRows))
                                              : arena_array(arena, PartitionRows, count);
    heaviest.rows = execution->rows;
    return heaviest;
}
