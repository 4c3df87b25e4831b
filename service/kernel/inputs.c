#include "service/kernel/inputs.h"

#include <string.h>

#include "service/kernel/threads.h"

enum { FIRST_SLOTS = 1024, BLOCK_ROWS = 256, ROWS_WORTH_A_THREAD = 20000 };

typedef struct {
    uint64_t hash;
    uint32_t key_plus_one; /* 0: the slot is free */
    bool is_unique;        /* no other key has this hash */
} Slot;

typedef struct {
    Row row : 31;
    unsigned side : 1;
} Origin;

/* Open addressing, at most half full. */
struct KeyTable {
    Slot *slots;
    size_t mask;
    Origin *origins; /* by KeyId: the first row that has it */
};

static void row_key(const Inputs *inputs, Origin origin, Value *values)
{
    for (size_t i = 0; i < inputs->key_columns.count; i++)
        values[i] = vector_value(&inputs->sides[origin.side].keys[i], origin.row);
}

void inputs_key(const Inputs *inputs, KeyId key, Value values[SPEC_MAX_KEYS])
{
    row_key(inputs, inputs->table->origins[key], values);
}

char *inputs_describe_key(const Inputs *inputs, KeyId key)
{
    Value values[SPEC_MAX_KEYS];
    inputs_key(inputs, key, values);
    return key_describe(inputs->key_columns, values);
}

static inline Slot hash_key(const Inputs *inputs, const Value *key)
{
    Columns columns = inputs->key_columns;
    Slot wanted = {inputs->seed};
    for (size_t i = 0; i < columns.count; i++)
        wanted.hash = hash_value(columns.items[i].type, key[i], wanted.hash);
    wanted.is_unique = columns.count == 1 && !key->is_null && !type_holds_bytes(columns.items->type);
    return wanted;
}

static bool key_is(const Inputs *inputs, KeyId known, const Value *key)
{
    Value values[SPEC_MAX_KEYS];
    inputs_key(inputs, known, values);
    return key_equal(inputs->key_columns, values, key);
}

/* The key's slot, or the free one where it belongs. */
static inline Slot *find_slot(const Inputs *inputs, Slot wanted, const Value *key)
{
    const KeyTable *table = inputs->table;
    for (size_t at = wanted.hash;; at++) {
        Slot *slot = &table->slots[at & table->mask];
        if (!slot->key_plus_one)
            return slot;
        if (slot->hash == wanted.hash &&
            ((slot->is_unique && wanted.is_unique) || key_is(inputs, slot->key_plus_one - 1, key)))
            return slot;
    }
}

KeyId inputs_find_key(const Inputs *inputs, const Value *key)
{
    return find_slot(inputs, hash_key(inputs, key), key)->key_plus_one - 1;
}

static void resize_table(KeyTable *table, size_t size)
{
    Slot *slots = g_new0(Slot, size);
    for (size_t i = 0; table->slots && i <= table->mask; i++) {
        if (!table->slots[i].key_plus_one)
            continue;
        size_t at = table->slots[i].hash;
        while (slots[at & (size - 1)].key_plus_one)
            at++;
        slots[at & (size - 1)] = table->slots[i];
    }
    g_free(table->slots);
    *table = (KeyTable){slots, size - 1, g_renew(Origin, table->origins, size / 2)};
}

/* Hashes a block before looking any of it up, so that its cache misses overlap. */
static void number_block(Inputs *inputs, Side side, Row first, size_t count, Value *keys, KeyId *ids)
{
    KeyTable *table = inputs->table;
    size_t width = inputs->key_columns.count;
    if (inputs->key_count + count > table->mask / 2)
        resize_table(table, (table->mask + 1) * 2);
    Slot wanted[BLOCK_ROWS];
    for (size_t i = 0; i < count; i++) {
        row_key(inputs, (Origin){first + i, side}, &keys[i * width]);
        wanted[i] = hash_key(inputs, &keys[i * width]);
        __builtin_prefetch(&table->slots[wanted[i].hash & table->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        Slot *slot = find_slot(inputs, wanted[i], &keys[i * width]);
        if (!slot->key_plus_one) {
            table->origins[inputs->key_count] = (Origin){first + i, side};
            *slot = wanted[i];
            slot->key_plus_one = ++inputs->key_count;
        }
        ids[i] = slot->key_plus_one - 1;
    }
}

static size_t sample_rows(const InputSide *side)
{
    return side->sample ? side->sample->rows : 0;
}

static KeyId *number_keys(Inputs *inputs, Side side)
{
    size_t rows = sample_rows(&inputs->sides[side]);
    KeyId *ids = g_new(KeyId, rows);
    g_autofree Value *keys = g_new0(Value, BLOCK_ROWS * inputs->key_columns.count);
    for (size_t first = 0; first < rows; first += BLOCK_ROWS)
        number_block(inputs, side, first, MIN(BLOCK_ROWS, rows - first), keys, ids + first);
    return ids;
}

static void group_rows(InputSide *side, const KeyId *ids, KeyId key_count)
{
    size_t rows = sample_rows(side);
    side->rows = g_new(Row, rows + 1);
    side->starts = g_new0(uint32_t, key_count + 2);
    for (size_t row = 0; row < rows; row++)
        side->starts[ids[row] + 2]++;
    for (KeyId key = 0; key < key_count; key++)
        side->starts[key + 2] += side->starts[key + 1];
    for (size_t row = 0; row < rows; row++)
        side->rows[side->starts[ids[row] + 1]++] = row;
}

static void group_by_key(Inputs *inputs)
{
    resize_table(inputs->table, FIRST_SLOTS);
    g_autofree KeyId *left = number_keys(inputs, SIDE_LEFT);
    g_autofree KeyId *right = number_keys(inputs, SIDE_RIGHT);
    group_rows(&inputs->sides[SIDE_LEFT], left, inputs->key_count);
    group_rows(&inputs->sides[SIDE_RIGHT], right, inputs->key_count);
}

static void fingerprint_rows(Inputs *inputs, Side side)
{
    InputSide *input = &inputs->sides[side];
    const Sample *sample = input->sample;
    size_t rows = sample_rows(input);
    uint64_t absent = hash_word(side, inputs->seed);
    input->fingerprints = g_new(Fingerprint, rows);
    for (size_t row = 0; row < rows; row++)
        input->fingerprints[row] = absent;
    for (size_t i = 0; sample && i < sample->columns.count; i++) {
        /* A join on names returns each key once, and results are compared key by key. */
        if (!inputs->spec->on_expression &&
            columns_find(inputs->spec->sides[side].keys, sample->columns.items[i].name) >= 0)
            continue;
        const Vector vector = sample->vectors[i];
        for (size_t row = 0; row < rows; row++)
            input->fingerprints[row] = hash_value(vector.type, vector_value(&vector, row), input->fingerprints[row]);
        absent = hash_value(vector.type, NULL_VALUE, absent);
    }
    for (size_t row = 0; row < rows; row++)
        input->fingerprints[row] = fingerprint_of_hash(input->fingerprints[row]);
    input->absent_fingerprint = fingerprint_of_hash(absent);
}

typedef struct {
    Inputs *inputs;
    bool groups; /* or else fingerprints */
} Preparation;

static void prepare(void *data)
{
    const Preparation *preparation = data;
    if (preparation->groups) {
        group_by_key(preparation->inputs);
    } else {
        fingerprint_rows(preparation->inputs, SIDE_LEFT);
        fingerprint_rows(preparation->inputs, SIDE_RIGHT);
    }
}

static bool cast_key(Inputs *inputs, Side side, size_t key, const Vector *column, GError **error)
{
    InputSide *input = &inputs->sides[side];
    Type type = inputs->key_columns.items[key].type;
    size_t rows = input->sample->rows;
    Row misfit;
    if (type_equal(column->type, type))
        input->keys[key] = *column;
    else if (!vector_convert(column, rows, rows, type, &input->keys[key], &misfit))
        return fail(error, ERROR_BAD_INPUT,
                    "in row %u of the %s sample, the key %s is not a %s: correct its type in the spec", misfit + 1,
                    side_name(side), inputs->spec->sides[side].keys.items[key].name, type_name(type));
    return true;
}

static bool find_key_column(Inputs *inputs, size_t key, GError **error)
{
    const Spec *spec = inputs->spec;
    Side sides = spec_side_count(spec);
    const Vector *columns[2] = {NULL};
    for (Side side = 0; side < sides; side++) {
        columns[side] = sample_find(inputs->sides[side].sample, side, spec->sides[side].keys.items[key].name, error);
        if (!columns[side])
            return false;
    }
    if (spec->key_source[key] == KEY_TYPE_UNKNOWN) {
        const Vector *left = columns[SIDE_LEFT], *right = columns[sides - 1];
        bool prefer_right = left->inferred && (!right->inferred || right->bytes);
        inputs->key_columns.items[key].type = prefer_right ? right->type : left->type;
    }
    for (Side side = 0; side < sides; side++)
        if (!cast_key(inputs, side, key, columns[side], error))
            return false;
    return true;
}

Inputs *inputs_new(const Spec *spec, Sample *const samples[2], GError **error)
{
    g_autoptr(Inputs) inputs = g_new0(Inputs, 1);
    Columns keys = spec_keys(spec);
    inputs->spec = spec;
    inputs->key_columns = (Columns){g_memdup2(keys.items, keys.count * sizeof(Column)), keys.count};
    inputs->table = g_new0(KeyTable, 1);
    inputs->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    for (Side side = 0; side < spec_side_count(spec); side++)
        inputs->sides[side] = (InputSide){samples[side], g_new0(Vector, keys.count)};
    for (size_t key = 0; key < keys.count; key++)
        if (!find_key_column(inputs, key, error))
            return NULL;
    run_both(prepare, &(Preparation){inputs, true}, &(Preparation){inputs, false},
             samples[SIDE_LEFT]->rows > ROWS_WORTH_A_THREAD);
    return g_steal_pointer(&inputs);
}

void inputs_bind(Inputs *inputs, const Spec *spec)
{
    inputs->spec = spec;
    inputs->key_facts = g_renew(KeyFacts, inputs->key_facts, inputs->key_count);
    Value values[SPEC_MAX_KEYS];
    for (KeyId key = 0; key < inputs->key_count; key++) {
        inputs_key(inputs, key, values);
        inputs->key_facts[key] = (KeyFacts){spec_key_hash(spec, values), spec_key_can_match(spec, values)};
    }
}

static bool belongs_to(const Vector *vector, const Sample *sample)
{
    for (size_t i = 0; i < sample->columns.count; i++)
        if (vector->words == sample->vectors[i].words)
            return true;
    return false;
}

void inputs_free(Inputs *inputs)
{
    if (!inputs)
        return;
    for (InputSide *side = inputs->sides; side < inputs->sides + 2; side++) {
        for (size_t i = 0; side->sample && i < inputs->key_columns.count; i++)
            if (!belongs_to(&side->keys[i], side->sample))
                vector_clear(&side->keys[i]);
        g_free(side->keys);
        g_free(side->rows);
        g_free(side->starts);
        g_free(side->fingerprints);
    }
    g_free(inputs->key_columns.items);
    g_free(inputs->key_facts);
    g_free(inputs->table->slots);
    g_free(inputs->table->origins);
    g_free(inputs->table);
    g_free(inputs);
}
