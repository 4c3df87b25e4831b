/* The steps that give rows a salt: by splitting a slice into pieces, by copying it, or both. */
#include "service/kernel/steps.h"

typedef struct {
    Execution *execution;
    const Step *step;
    Vectors columns;
    Relation *out;
} Salter;

typedef struct {
    Fingerprint fingerprint;
    uint32_t count, next;
} Piece;

static int64_t hash_row(Vectors columns, Row row)
{
    int64_t hash = SPARK_HASH_SEED;
    for (size_t i = 0; i < columns.count; i++)
        hash = spark_xxhash64(columns.items[i]->type, vector_value(columns.items[i], row), hash);
    return hash;
}

static int32_t manual_salt(const Salter *salter, Row row)
{
    const ManualSalting *manual = &salter->execution->program->spec->manual;
    const Vector *column = salter->columns.items[0];
    Value value = vector_value(column, row);
    if (manual->function == MANUAL_HASH)
        return spark_pmod(spark_hash(column->type, value, SPARK_HASH_SEED), manual->salts);
    if (manual->function == MANUAL_XXHASH64)
        return spark_pmod(hash_row(salter->columns, row), manual->salts);
    if (value.is_null)
        return NULL_SALT;
    return manual->function == MANUAL_MOD ? (int32_t)(value.integer % manual->salts)
                                          : spark_pmod(value.integer, manual->salts);
}

static void add_salted(const Salter *salter, RowSlice slice, int32_t salt)
{
    slice.salt = salt;
    relation_add(salter->out, slice);
}

static void add_copy(const Salter *salter, RowSlice slice, int32_t number, int32_t salt)
{
    slice.is_extra_copy = number > 0;
    add_salted(salter, slice, salt);
}

static void add_piece(const Salter *salter, const HotKey *hot, RowSlice piece, int32_t number)
{
    const Step *step = salter->step;
    if (!hot) {
        int32_t salts = salter->execution->program->spec->manual.salts;
        add_salted(salter, piece, number ? number - salts : NULL_SALT);
    } else if (step->kind == STEP_SALT) {
        add_salted(salter, piece, hot->salts[number]);
    } else {
        for (int32_t other = 0; other < hot->pieces[side_other(step->side)]; other++)
            add_copy(salter, piece, other, hot_key_salt(hot, step->side, number, other));
    }
}

/* Without `hot`, a piece is 0 for a NULL salt, and otherwise the salt, which may be negative, plus their number. */
static inline uint32_t piece_of(const Salter *salter, const HotKey *hot, const RowSlice *slice, uint32_t place)
{
    /* A sample does not show which task holds a row, so a key's rows are taken to be spread evenly over them. */
    if (hot && !salter->columns.count)
        return place % hot->pieces[salter->step->side];
    Row row = slice->rows[place];
    if (hot)
        return piece_of_row(hash_row(salter->columns, row), hot->pieces[salter->step->side]);
    int32_t salt = manual_salt(salter, row);
    return salt == NULL_SALT ? 0 : salt + salter->execution->program->spec->manual.salts;
}

/* A counting sort, which reads the rows' fingerprints while they are still in order. */
static void split(const Salter *salter, const HotKey *hot, const RowSlice *slice)
{
    const Execution *execution = salter->execution;
    const Fingerprint *fingerprints = execution->inputs->sides[salter->step->side].fingerprints;
    int32_t piece_count = hot ? hot->pieces[salter->step->side] : 2 * execution->program->spec->manual.salts;
    g_autofree Piece *pieces = g_new0(Piece, piece_count);
    g_autofree uint32_t *numbers = g_new(uint32_t, slice->count);
    for (uint32_t i = 0; i < slice->count; i++) {
        numbers[i] = piece_of(salter, hot, slice, i);
        Piece *piece = &pieces[numbers[i]];
        piece->count++;
        piece->fingerprint = fingerprint_add(piece->fingerprint, fingerprints[slice->rows[i]]);
    }
    Row *rows = arena_array(execution->scratch, Row, slice->count);
    uint32_t start = 0;
    for (int32_t number = 0; number < piece_count; number++) {
        Piece *piece = &pieces[number];
        if (piece->count)
            add_piece(salter, hot, (RowSlice){rows + start, piece->fingerprint, piece->count, slice->key}, number);
        piece->next = start;
        start += piece->count;
    }
    for (uint32_t i = 0; i < slice->count; i++)
        rows[pieces[numbers[i]].next++] = slice->rows[i];
}

static void salt_slice(const Salter *salter, const RowSlice *slice)
{
    const Program *program = salter->execution->program;
    const HotKey *hot = program_hot_key(program, slice->key);
    StepKind kind = salter->step->kind;
    if (kind == STEP_MANUAL_COPY) {
        for (int32_t salt = 0; salt < program->spec->manual.salts; salt++)
            add_salted(salter, *slice, salt);
    } else if (kind == STEP_MANUAL_SALT) {
        split(salter, NULL, slice);
    } else if (!hot) {
        add_salted(salter, *slice, COLD_SALT);
    } else if (kind == STEP_COPY) {
        for (int32_t cell = 0; cell < hot_key_cells(hot); cell++)
            add_copy(salter, *slice, cell, hot->salts[cell]);
    } else {
        split(salter, hot, slice);
    }
}

void salt_rows(Execution *execution, const Step *step, Relation *out)
{
    const Relation *in = step_rows(execution, step->inputs[0]);
    Salter salter = {execution, step, execution->program->salt_columns[step->index], out};
    for (size_t i = 0; i < in->count; i++)
        salt_slice(&salter, &in->slices[i]);
}
