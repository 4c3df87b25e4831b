/* Finds result rows on which two queries differ, without listing either result. One more run of the key tallies the
 * partners of each left row, which shows left rows that differ; a run for each of a few of those counts its partners
 * one by one. Declared in comparison.h. */
#include "service/kernel/comparison.h"

enum { EXAMPLES_OF_A_KIND = 2, NO_ROW = INT32_MAX };
#define NO_FINGERPRINT FINGERPRINT_PRIME

/* The result rows that share their left half, or all of their values. */
typedef struct {
    Fingerprint fingerprint; /* of the half that it is filed under */
    Row row;                 /* that has it, or NO_ROW */
    json_t *computed;
    Tally tallies[2];
} Group;

/* A slice's copies come one after another, and are summed before their rows are looked at. */
typedef struct {
    GArray *rows;
    Fingerprint fingerprint;
    Tally tally;
} Pending;

typedef struct {
    Sink sink;
    const Comparison *comparison;
    const Group *left; /* NULL: group by left half; else group this left half's rows by their right */
    QueryRole role;
    Arena *arena;
    GHashTable *by_fingerprint;
    GPtrArray *groups; /* in order of appearance, which does not depend on the fingerprints' seed */
    Pending pending;
    Fingerprint last_left; /* the fingerprint of the last block's left slice, and how often that has the left half */
    int64_t times_in_last_left;
} Search;

static json_t *values_to_json(Columns columns, const Value *values)
{
    json_t *json = json_object();
    for (size_t i = 0; i < columns.count; i++)
        json_object_set_new(json, columns.items[i].name, value_to_json(columns.items[i].type, values[i]));
    return json;
}

static Group *add_to_group(Search *search, Fingerprint fingerprint, Row row, Tally more)
{
    Group *group = g_hash_table_lookup(search->by_fingerprint, &fingerprint);
    if (!group) {
        group = arena_copy(search->arena, &(Group){fingerprint, row}, 1, sizeof *group);
        g_hash_table_add(search->by_fingerprint, group);
        g_ptr_array_add(search->groups, group);
    }
    tally_add(&group->tallies[search->role], more);
    return group;
}

static void flush(Search *search)
{
    const Fingerprint *fingerprints =
        search->comparison->inputs->sides[search->left ? SIDE_RIGHT : SIDE_LEFT].fingerprints;
    Pending *pending = &search->pending;
    for (guint i = 0; i < pending->rows->len; i++) {
        Row row = g_array_index(pending->rows, Row, i);
        add_to_group(search, fingerprints[row], row, pending->tally);
    }
    *pending = (Pending){g_array_set_size(pending->rows, 0), NO_FINGERPRINT};
}

/* Adds `more` to the group of each row that the block has on this side. */
static void add_side(Search *search, const Block *block, Side side, Tally more)
{
    const RowSlice *slice = side == SIDE_LEFT ? block->left : block->right;
    if (!slice) {
        Group *group = add_to_group(search, block_fingerprint(search->comparison->inputs, block, side), NO_ROW, more);
        if (side == SIDE_RIGHT && block->computed && !group->computed)
            group->computed = values_to_json(block->computed->columns, block->computed->values);
        return;
    }
    if (slice->fingerprint != search->pending.fingerprint) {
        flush(search);
        g_array_append_vals(search->pending.rows, slice->rows, slice->count);
        search->pending.fingerprint = slice->fingerprint;
    }
    tally_add(&search->pending.tally, more);
}

static int64_t times_with_left_half(Search *search, const RowSlice *slice)
{
    const InputSide *input = &search->comparison->inputs->sides[SIDE_LEFT];
    if (!slice)
        return input->absent_fingerprint == search->left->fingerprint;
    if (slice->fingerprint != search->last_left) {
        search->last_left = slice->fingerprint;
        search->times_in_last_left = 0;
        for (uint32_t i = 0; i < slice->count; i++)
            search->times_in_last_left += input->fingerprints[slice->rows[i]] == search->left->fingerprint;
    }
    return search->times_in_last_left;
}

static void take_block(Sink *sink, const Block *block)
{
    Search *search = (Search *)sink;
    if (!search->left) {
        Tally partners = {block->right ? block->right->count : 1,
                          block_fingerprint(search->comparison->inputs, block, SIDE_RIGHT)};
        add_side(search, block, SIDE_LEFT, partners);
        return;
    }
    int64_t times = times_with_left_half(search, block->left);
    if (times)
        add_side(search, block, SIDE_RIGHT, (Tally){times});
}

static void clear_group(void *group)
{
    json_decref(((Group *)group)->computed);
}

/* The first few groups that differ in each way. They lie in `arena`. */
static GPtrArray *find_differing(const Comparison *comparison, KeyId key, const Group *left, Arena *arena)
{
    g_autoptr(GHashTable) by_fingerprint = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_autoptr(GArray) pending_rows = g_array_new(false, false, sizeof(Row));
    Search search = {{take_block},  comparison,     left,   QUERY_PLAIN,
                     arena,         by_fingerprint, groups, {pending_rows, NO_FINGERPRINT},
                     NO_FINGERPRINT};
    for (; search.role <= QUERY_PLANNED; search.role++) {
        g_autoptr(Execution) execution = execution_new(comparison->programs[search.role]);
        execution_run(execution, key, key + 1, &search.sink);
        flush(&search);
    }
    GPtrArray *differing = g_ptr_array_new_with_free_func(clear_group);
    int found[DIFFERENCE_KINDS] = {0};
    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        DifferenceKind kind = tally_difference(group->tallies);
        if (kind != DIFFERENCE_KINDS && found[kind]++ < EXAMPLES_OF_A_KIND)
            g_ptr_array_add(differing, group);
        else
            clear_group(group);
    }
    return differing;
}

static json_t *half_to_json(const Inputs *inputs, KeyId key, Side side, const Group *group)
{
    if (group->row != NO_ROW)
        return sample_row_to_json(inputs->sides[side].sample, group->row);
    if (side == SIDE_RIGHT || inputs->spec->operation != OPERATION_AGGREGATE)
        return group->computed ? json_incref(group->computed) : json_null();
    Value values[SPEC_MAX_KEYS];
    inputs_key(inputs, key, values);
    return values_to_json(inputs->key_columns, values);
}

void comparison_find_examples(const Comparison *comparison, KeyId key, json_t *lost, json_t *multiplied)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GPtrArray) lefts = find_differing(comparison, key, NULL, arena);
    for (guint i = 0; i < lefts->len; i++) {
        g_autoptr(GPtrArray) rights = find_differing(comparison, key, lefts->pdata[i], arena);
        for (guint j = 0; j < rights->len; j++) {
            const Group *right = rights->pdata[j];
            json_int_t plain = right->tallies[QUERY_PLAIN].rows, planned = right->tallies[QUERY_PLANNED].rows;
            json_array_append_new(planned < plain ? lost : multiplied,
                                  json_pack("{so so sI sI}", "left",
                                            half_to_json(comparison->inputs, key, SIDE_LEFT, lefts->pdata[i]), "right",
                                            half_to_json(comparison->inputs, key, SIDE_RIGHT, right), "plain", plain,
                                            "planned", planned));
        }
    }
}
