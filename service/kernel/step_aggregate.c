/* Aggregates, in one stage or two. Sums are exact, so that their order cannot make a difference appear. */
#include <string.h>

#include "service/kernel/steps.h"

enum { SAW_NAN = 1, SAW_INFINITY = 2, SAW_MINUS_INFINITY = 4 };

struct Accumulator {
    __uint128_t sum __attribute__((aligned(8), packed)); /* an arena aligns to 8 */
    int64_t count;       /* of values that are not NULL; of distinct ones for count_distinct and collect_set */
    unsigned unsummable; /* SAW_ bits */
    Row extreme;         /* of min and max, if count > 0 */
    Fingerprint *set;    /* of collect_set, sorted */
};

typedef struct {
    Execution *execution;
    AggregateFunction function;
    const Measure *measure;
} Aggregator;

static Aggregator aggregator_of(Execution *execution, size_t i)
{
    return (Aggregator){execution, execution->program->spec->aggregates[i].function, &execution->program->measures[i]};
}

static void add_to_sum(const Measure *measure, Value value, Accumulator *into)
{
    Type type = measure->column->type;
    if (!type_holds_real(type))
        into->sum += value_unscaled(type, value);
    else if (isfinite(value.real))
        into->sum += (__int128_t)ldexp(value.real, -measure->exponent);
    else
        into->unsummable |= isnan(value.real) ? SAW_NAN : value.real > 0 ? SAW_INFINITY : SAW_MINUS_INFINITY;
}

static void keep_extreme(const Aggregator *aggregator, Row row, Accumulator *into)
{
    const Vector *column = aggregator->measure->column;
    int order =
        into->count ? value_compare(column->type, vector_value(column, row), vector_value(column, into->extreme)) : 0;
    if (!into->count || (aggregator->function == AGGREGATE_MIN ? order < 0 : order > 0))
        into->extreme = row;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const Fingerprint *)a, *(const Fingerprint *)b);
}

static void make_distinct(Accumulator *accumulator)
{
    Fingerprint *set = accumulator->set;
    qsort(set, accumulator->count, sizeof *set, by_value);
    int64_t kept = 0;
    for (int64_t i = 0; i < accumulator->count; i++)
        if (!kept || set[i] != set[kept - 1])
            set[kept++] = set[i];
    accumulator->count = kept;
}

static Accumulator accumulate(const Aggregator *aggregator, const RowSlice *group)
{
    AggregateFunction function = aggregator->function;
    const Vector *column = aggregator->measure->column;
    if (!column)
        return (Accumulator){.count = group->count};
    Accumulator total = {0};
    if (function == AGGREGATE_COUNT_DISTINCT || function == AGGREGATE_COLLECT_SET)
        total.set = arena_array(aggregator->execution->scratch, Fingerprint, group->count);
    for (uint32_t i = 0; i < group->count; i++) {
        Value value = vector_value(column, group->rows[i]);
        if (value.is_null)
            continue;
        if (total.set)
            total.set[total.count] =
                fingerprint_of_hash(hash_value(column->type, value, aggregator->execution->inputs->seed));
        else if (function == AGGREGATE_SUM || function == AGGREGATE_AVG)
            add_to_sum(aggregator->measure, value, &total);
        else if (function != AGGREGATE_COUNT)
            keep_extreme(aggregator, group->rows[i], &total);
        total.count++;
    }
    if (total.set)
        make_distinct(&total);
    return total;
}

/* Distinct counts are added like any others, which is right only if no value is in two parts. */
static Accumulator merge(const Aggregator *aggregator, const Accumulator *parts, size_t count, size_t stride)
{
    Accumulator total = {0};
    for (size_t i = 0; i < count; i++) {
        const Accumulator *part = &parts[i * stride];
        if (part->count && (aggregator->function == AGGREGATE_MIN || aggregator->function == AGGREGATE_MAX))
            keep_extreme(aggregator, part->extreme, &total);
        total.sum += part->sum;
        total.count += part->count;
        total.unsummable |= part->unsummable;
    }
    return total;
}

static void unite_sets(Execution *execution, const Accumulator *parts, size_t count, size_t stride, Accumulator *total)
{
    Fingerprint *end = total->set = arena_array(execution->scratch, Fingerprint, total->count);
    for (size_t i = 0; i < count; i++)
        end = mempcpy(end, parts[i * stride].set, parts[i * stride].count * sizeof(Fingerprint));
    make_distinct(total);
}

static void merge_partial_rows(Execution *execution, const Step *step, Relation *out)
{
    const Relation *in = step_rows(execution, step->inputs[0]);
    size_t width = execution->program->spec->aggregate_count;
    out->accumulators = arena_array(execution->scratch, Accumulator, in->count * width);
    for (size_t start = 0, end = 1; start < in->count; start = end++) {
        while (end < in->count && in->slices[end].key == in->slices[start].key)
            end++;
        for (size_t i = 0; i < width; i++) {
            Aggregator aggregator = aggregator_of(execution, i);
            const Accumulator *parts = &in->accumulators[start * width + i];
            Accumulator *total = &out->accumulators[out->count * width + i];
            *total = merge(&aggregator, parts, end - start, width);
            if (aggregator.function == AGGREGATE_COLLECT_SET)
                unite_sets(execution, parts, end - start, width, total);
        }
        PartitionRows *partition =
            &step_partitions(execution, step)[slice_partition(execution, &in->slices[start], false)];
        partition->read += (int64_t)(end - start);
        partition->written++;
        relation_add(out, in->slices[start]);
    }
}

void aggregate_rows(Execution *execution, const Step *step, Relation *out)
{
    if (step->kind == STEP_FINAL_AGGREGATE) {
        merge_partial_rows(execution, step, out);
        return;
    }
    size_t width = execution->program->spec->aggregate_count;
    group_input(execution, step, step->kind == STEP_PARTIAL_AGGREGATE, out);
    out->accumulators = arena_array(execution->scratch, Accumulator, out->count * width);
    for (size_t group = 0; group < out->count; group++) {
        const RowSlice *slice = &out->slices[group];
        for (size_t i = 0; i < width; i++) {
            Aggregator aggregator = aggregator_of(execution, i);
            out->accumulators[group * width + i] = accumulate(&aggregator, slice);
        }
        step_partitions(execution, step)[slice->partition].written += step->kind == STEP_WINDOW ? slice->count : 1;
    }
}

static double sum_as_double(const Measure *measure, const Accumulator *total)
{
    if (total->unsummable)
        return total->unsummable == SAW_INFINITY ? INFINITY : total->unsummable == SAW_MINUS_INFINITY ? -INFINITY : NAN;
    return ldexp((double)(__int128_t)total->sum, measure->exponent) / pow(10, measure->column->type.scale);
}

/* The result as people would see it; a set is shown by its size. */
static Value result_of(const Aggregator *aggregator, const Accumulator *total, Type *type)
{
    const Measure *measure = aggregator->measure;
    AggregateFunction function = aggregator->function;
    *type = (Type){TYPE_BIGINT};
    if (function == AGGREGATE_COUNT || function == AGGREGATE_COUNT_DISTINCT || function == AGGREGATE_COLLECT_SET)
        return (Value){.integer = total->count};
    if (!total->count)
        return NULL_VALUE;
    if (function == AGGREGATE_MIN || function == AGGREGATE_MAX) {
        *type = measure->column->type;
        return vector_value(measure->column, total->extreme);
    }
    if (function == AGGREGATE_SUM && type_is_integer(measure->column->type))
        return (Value){.integer = (int64_t)total->sum};
    *type = (Type){TYPE_DOUBLE};
    return (Value){.real = sum_as_double(measure, total) / (double)(function == AGGREGATE_AVG ? total->count : 1)};
}

/* `totals` is NULL for a key that has no aggregates to attach. */
static Computed compute(Execution *execution, const Accumulator *totals, Column *columns, Value *values)
{
    const Spec *spec = execution->program->spec;
    uint64_t hash = execution->inputs->seed;
    for (size_t i = 0; i < spec->aggregate_count; i++) {
        Aggregator aggregator = aggregator_of(execution, i);
        columns[i] = (Column){spec->aggregates[i].as};
        values[i] = totals ? result_of(&aggregator, &totals[i], &columns[i].type) : NULL_VALUE;
        hash = hash_value(columns[i].type, values[i], hash);
        if (totals && aggregator.function == AGGREGATE_SUM && !totals[i].unsummable)
            hash = hash_word((uint64_t)totals[i].sum, hash);
        for (int64_t member = 0; totals && aggregator.function == AGGREGATE_COLLECT_SET && member < totals[i].count;
             member++)
            hash = hash_word(totals[i].set[member], hash);
    }
    return (Computed){{columns, spec->aggregate_count}, values, fingerprint_of_hash(hash)};
}

void aggregate_emit(Execution *execution, const Step *step)
{
    size_t width = execution->program->spec->aggregate_count;
    Column *columns = arena_array(execution->scratch, Column, width);
    Value *values = arena_array(execution->scratch, Value, width);
    const Relation *groups = step_rows(execution, step->kind == STEP_ATTACH ? step->inputs[1] : step);
    const Accumulator **by_key =
        arena_array(execution->scratch, const Accumulator *, execution->end_key - execution->first_key);
    for (size_t i = 0; i < groups->count; i++)
        by_key[groups->slices[i].key - execution->first_key] = &groups->accumulators[i * width];

    const Relation *rows = step->kind == STEP_ATTACH ? step_rows(execution, step->inputs[0]) : groups;
    bool keeps_rows = step->kind == STEP_ATTACH || step->kind == STEP_WINDOW;
    for (size_t i = 0; i < rows->count; i++) {
        const RowSlice *slice = &rows->slices[i];
        Computed computed = compute(execution, by_key[slice->key - execution->first_key], columns, values);
        emit(execution, (Block){slice->key, keeps_rows ? slice : NULL, NULL, &computed});
    }
}
