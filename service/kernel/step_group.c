/* The steps that look at all rows of a key, or of a key and salt, together. Aggregates are in step_aggregate.c. */
#include <string.h>

#include "service/kernel/steps.h"

static int by_key_and_salt(const void *a, const void *b)
{
    const RowSlice *first = a, *second = b;
    return first->key != second->key ? COMPARE(first->key, second->key) : COMPARE(first->salt, second->salt);
}

static RowSlice concatenate(Execution *execution, const RowSlice *slices, size_t count)
{
    RowSlice whole = {.key = slices->key, .salt = slices->salt};
    for (size_t i = 0; i < count; i++)
        whole.count += slices[i].count;
    Row *rows = arena_array(execution->scratch, Row, whole.count);
    whole.rows = rows;
    for (size_t i = 0; i < count; i++) {
        rows = mempcpy(rows, slices[i].rows, slices[i].count * sizeof(Row));
        whole.fingerprint = fingerprint_add(whole.fingerprint, slices[i].fingerprint);
    }
    return whole;
}

static void gather(Execution *execution, const Step *source, bool by_salt, Relation *out)
{
    const Relation *in = step_rows(execution, source);
    RowSlice *slices = arena_copy(execution->scratch, in->slices, in->count, sizeof(RowSlice));
    bool is_sorted = true;
    for (size_t i = 0; i < in->count; i++) {
        slices[i].salt = by_salt ? slices[i].salt : COLD_SALT;
        is_sorted &= i == 0 || by_key_and_salt(&slices[i - 1], &slices[i]) <= 0;
    }
    if (!is_sorted)
        qsort(slices, in->count, sizeof(RowSlice), by_key_and_salt);
    out->count = 0;
    for (size_t start = 0, end = 1; start < in->count; start = end++) {
        while (end < in->count && by_key_and_salt(&slices[start], &slices[end]) == 0)
            end++;
        relation_add(out, end - start > 1 ? concatenate(execution, &slices[start], end - start) : slices[start]);
    }
}

void group_input(Execution *execution, const Step *step, bool by_salt, Relation *out)
{
    gather(execution, step->inputs[0], by_salt, out);
    PartitionRows *partitions = step_partitions(execution, step);
    for (size_t i = 0; i < out->count; i++) {
        RowSlice *group = &out->slices[i];
        group->partition = slice_partition(execution, group, by_salt && step->inputs[0]->salted);
        partitions[group->partition].read += group->count;
    }
}

void distinct_key_rows(Execution *execution, const Step *step, Relation *out)
{
    gather(execution, step->inputs[0], false, out);
    for (size_t i = 0; i < out->count; i++)
        out->slices[i] = slice_new(execution, step->side, out->slices[i].key, out->slices[i].rows, 1);
}

static Row *sorted_rows(Execution *execution, const RowSlice *slice, GCompareDataFunc compare, const void *data)
{
    Row *rows = arena_copy(execution->scratch, slice->rows, slice->count, sizeof(Row));
    g_qsort_with_data(rows, (int)slice->count, sizeof(Row), compare, (void *)data);
    return rows;
}

static int compare_in_order(const Program *program, Row a, Row b)
{
    const TopN *top = &program->spec->top;
    for (size_t i = 0; i < top->order_count; i++) {
        const Vector *column = program->order[i];
        int order = value_compare(column->type, vector_value(column, a), vector_value(column, b));
        if (order)
            return top->order_by[i].descending ? -order : order;
    }
    return 0;
}

/* Spark's row_number breaks ties as it likes. Here both queries break them alike, so that a tie is no difference. */
static int by_order_then_row(const void *a, const void *b, void *program)
{
    Row first = *(const Row *)a, second = *(const Row *)b;
    int order = compare_in_order(program, first, second);
    return order ? order : COMPARE(first, second);
}

/* The rows of a group within the limit, in order. Their ranks are put in *ranks. */
static RowSlice top_of_group(Execution *execution, const RowSlice *group, uint32_t **ranks)
{
    const Program *program = execution->program;
    const TopN *top = &program->spec->top;
    const Row *rows = sorted_rows(execution, group, by_order_then_row, program);
    *ranks = arena_array(execution->scratch, uint32_t, group->count);
    uint32_t count = 0;
    for (uint32_t rank = 0; count < group->count; count++) {
        if (!count || top->function == RANK_ROW_NUMBER || compare_in_order(program, rows[count - 1], rows[count]) != 0)
            rank = top->function == RANK_DENSE_RANK ? rank + 1 : count + 1;
        if (rank > (uint32_t)top->limit)
            break;
        (*ranks)[count] = rank;
    }
    return slice_new(execution, SIDE_LEFT, group->key, rows, count);
}

void partial_top_rows(Execution *execution, const Step *step, Relation *out)
{
    group_input(execution, step, true, out);
    for (size_t i = 0; i < out->count; i++) {
        RowSlice *group = &out->slices[i];
        uint32_t *ranks;
        RowSlice top = top_of_group(execution, group, &ranks);
        step_partitions(execution, step)[group->partition].written += top.count;
        *group = top;
    }
}

void top_emit(Execution *execution, const Step *step)
{
    Relation *groups = &execution->relations[step->index];
    Column column = {execution->program->spec->top.as, {TYPE_INT}};
    group_input(execution, step, false, groups);
    for (size_t group = 0; group < groups->count; group++) {
        uint32_t *ranks;
        RowSlice top = top_of_group(execution, &groups->slices[group], &ranks);
        step_partitions(execution, step)[groups->slices[group].partition].written += top.count;
        for (uint32_t i = 0; i < top.count; i++) {
            RowSlice row = slice_new(execution, SIDE_LEFT, top.key, &top.rows[i], 1);
            Value rank = {.integer = ranks[i]};
            Computed computed = {
                {&column, 1}, &rank, fingerprint_of_hash(hash_word(ranks[i], execution->inputs->seed))};
            emit(execution, (Block){top.key, &row, NULL, &computed});
        }
    }
}
