#include "service/kernel/program.h"

/* With 2^31 rows at most, a sum of such values stays within 128 bits. */
enum { SUMMED_BITS = 94 };

static const Vector *find_column(const Program *program, Side side, const char *name, GError **error)
{
    return sample_find(program->inputs->sides[side].sample, side, name, error);
}

static Names row_id_of(Program *program, const Step *step)
{
    const Spec *spec = program->spec;
    if (step->kind == STEP_MANUAL_SALT)
        return (Names){arena_copy(program->arena, &spec->manual.column, 1, sizeof(char *)), 1};
    return step->row_id;
}

static bool bind_salt(Program *program, const Step *step, GError **error)
{
    Names names = row_id_of(program, step);
    Vectors *columns = &program->salt_columns[step->index];
    *columns = (Vectors){arena_array(program->arena, const Vector *, names.count), names.count};
    for (size_t i = 0; i < names.count; i++) {
        columns->items[i] = find_column(program, step->side, names.items[i], error);
        if (!columns->items[i])
            return false;
    }
    bool takes_remainder = step->kind == STEP_MANUAL_SALT && program->spec->manual.function <= MANUAL_PMOD;
    if (takes_remainder && !type_is_integer(columns->items[0]->type))
        return fail(error, ERROR_BAD_INPUT, "manual.column %.200s is %s, but %s needs an integer: try xxhash64",
                    names.items[0], type_name(columns->items[0]->type), manual_names[program->spec->manual.function]);
    return true;
}

static int summing_exponent(const Vector *column, size_t rows)
{
    double largest = 0;
    for (size_t row = 0; row < rows; row++) {
        double real = vector_value(column, row).real;
        largest = isfinite(real) ? MAX(largest, fabs(real)) : largest;
    }
    int exponent;
    frexp(largest, &exponent);
    return exponent - SUMMED_BITS;
}

static bool bind_measure(Program *program, const Aggregate *aggregate, Measure *measure, GError **error)
{
    if (!aggregate->column)
        return true;
    measure->column = find_column(program, SIDE_LEFT, aggregate->column, error);
    if (!measure->column)
        return false;
    Type type = measure->column->type;
    bool adds = aggregate->function == AGGREGATE_SUM || aggregate->function == AGGREGATE_AVG;
    if (adds && !type_is_integer(type) && !type_holds_real(type) && type.kind != TYPE_DECIMAL)
        return fail(error, ERROR_BAD_INPUT, "%s needs numbers, but %.200s is %s: state its type under `columns`",
                    aggregate_names[aggregate->function], aggregate->column, type_name(type));
    if (adds && type_holds_real(type))
        measure->exponent = summing_exponent(measure->column, program->inputs->sides[SIDE_LEFT].sample->rows);
    return true;
}

static bool bind_groups(Program *program, GError **error)
{
    const Spec *spec = program->spec;
    program->measures = arena_array(program->arena, Measure, spec->aggregate_count);
    for (size_t i = 0; i < spec->aggregate_count; i++)
        if (!bind_measure(program, &spec->aggregates[i], &program->measures[i], error))
            return false;
    program->order = arena_array(program->arena, const Vector *, spec->top.order_count);
    for (size_t i = 0; i < spec->top.order_count; i++) {
        program->order[i] = find_column(program, SIDE_LEFT, spec->top.order_by[i].column, error);
        if (!program->order[i])
            return false;
    }
    return true;
}

static void list_exact_keys(Program *program)
{
    SaltTable table = program->rewrite->table;
    for (size_t i = 0; i < table.count; i++) {
        KeyId key = inputs_find_key(program->inputs, table.items[i].key);
        if (key != NO_KEY)
            program->listed[key] = i + 1;
    }
}

static int by_look_up(const void *a, const void *b, void *program)
{
    return look_up_compare(((const Program *)program)->spec, a, b);
}

static void list_every_spelling(Program *program)
{
    SaltTable table = program->rewrite->table;
    g_autoptr(GTree) places = g_tree_new_with_data(by_look_up, program);
    for (size_t i = 0; i < table.count; i++)
        g_tree_insert(places, (void *)table.items[i].key, &table.items[i]);
    for (KeyId key = 0; table.count && key < program->inputs->key_count; key++) {
        Value values[SPEC_MAX_KEYS];
        inputs_key(program->inputs, key, values);
        const HotKey *hot = g_tree_lookup(places, values);
        program->listed[key] = hot ? hot - table.items + 1 : 0;
    }
}

Program *program_new(const Rewrite *rewrite, const Inputs *inputs, const Predicate *predicate, GError **error)
{
    Arena *arena = arena_new();
    g_autoptr(Program) program = arena_array(arena, Program, 1);
    *program =
        (Program){arena, inputs, rewrite->spec, rewrite, predicate, arena_array(arena, uint32_t, inputs->key_count)};
    program->limits = &default_limits;
    if (look_up_trims_any(rewrite->spec))
        list_every_spelling(program);
    else
        list_exact_keys(program);
    for (const Step *step = rewrite->steps; step <= rewrite_result(rewrite); step++) {
        bool salts = step->kind == STEP_SALT || step->kind == STEP_GRID || step->kind == STEP_MANUAL_SALT;
        if (salts && !bind_salt(program, step, error))
            return NULL;
    }
    return bind_groups(program, error) ? g_steal_pointer(&program) : NULL;
}

void program_free(Program *program)
{
    if (program)
        arena_free(program->arena);
}

const Step *program_find_step(const Program *program, StepKind kind)
{
    for (const Step *step = program->rewrite->steps; step <= rewrite_result(program->rewrite); step++)
        if (step->kind == kind)
            return step;
    return NULL;
}
