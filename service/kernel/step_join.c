/* Shuffles and hash joins. One table holds the right slices of a batch, and a slice's partition is part of what it is
 * filed under, so rows meet only within their partition, as they do on Spark. */
#include "service/kernel/steps.h"

/* Which rows of a slice have found a partner. */
typedef struct {
    uint32_t count;
    uint32_t next; /* in the table's chain, plus one */
    bool *rows;    /* only under a condition */
} Matches;

typedef struct {
    Execution *execution;
    Relation *sides[2];
    Matches *matches[2];
    bool by_salt;
    const Predicate *predicate;
    PartitionRows *partitions; /* NULL if a side is broadcast */
    bool emits_pairs;
} Join;

static bool can_match(const Join *join, const RowSlice *slice)
{
    return join->execution->inputs->key_facts[slice->key].can_match && slice->salt != NULL_SALT;
}

static void place_slices(Join *join, Side side, bool keeps_unmatched)
{
    for (size_t i = 0; i < join->sides[side]->count; i++) {
        RowSlice *slice = &join->sides[side]->slices[i];
        slice->partition = join->partitions ? slice_partition(join->execution, slice, join->by_salt) : 0;
        if (join->partitions && (keeps_unmatched || can_match(join, slice)))
            join->partitions[slice->partition].read += slice->count;
    }
}

static void count_written(const Join *join, const RowSlice *slice, int64_t rows)
{
    if (join->partitions)
        join->partitions[slice->partition].written += rows;
}

static void mark(const Join *join, Matches *matches, const RowSlice *slice, uint32_t i)
{
    if (!matches->rows)
        matches->rows = arena_array(join->execution->scratch, bool, slice->count);
    matches->count += !matches->rows[i];
    matches->rows[i] = true;
}

static void meet_under_condition(const Join *join, const RowSlice *left, Matches *left_matches, const RowSlice *right,
                                 Matches *right_matches)
{
    Execution *execution = join->execution;
    g_autofree Row *partners = g_new(Row, right->count);
    for (uint32_t i = 0; i < left->count && limits_still_wanted(execution->program->limits, NULL); i++) {
        uint32_t count = 0;
        for (uint32_t j = 0; j < right->count; j++)
            if (predicate_holds(join->predicate, left->rows[i], right->rows[j])) {
                partners[count++] = right->rows[j];
                mark(join, right_matches, right, j);
            }
        if (count)
            mark(join, left_matches, left, i);
        if (count && join->emits_pairs) {
            RowSlice row = slice_new(execution, SIDE_LEFT, left->key, &left->rows[i], 1);
            RowSlice others = slice_new(execution, SIDE_RIGHT, left->key, partners, count);
            count_written(join, left, emit(execution, (Block){left->key, &row, &others}));
        }
    }
}

static inline void meet(const Join *join, size_t left_index, size_t right_index)
{
    const RowSlice *left = &join->sides[SIDE_LEFT]->slices[left_index],
                   *right = &join->sides[SIDE_RIGHT]->slices[right_index];
    Matches *left_matches = &join->matches[SIDE_LEFT][left_index];
    Matches *right_matches = &join->matches[SIDE_RIGHT][right_index];
    if (left->partition != right->partition || left->key != right->key || (join->by_salt && left->salt != right->salt))
        return;
    if (join->predicate) {
        meet_under_condition(join, left, left_matches, right, right_matches);
        return;
    }
    left_matches->count = left->count;
    right_matches->count = right->count;
    if (join->emits_pairs)
        count_written(join, left, emit(join->execution, (Block){left->key, left, right}));
}

static inline size_t bucket_of(const Join *join, const RowSlice *slice, size_t mask)
{
    uint64_t salt = join->by_salt ? (uint32_t)slice->salt : 0;
    return hash_word(salt << 32 | slice->key, slice->partition) & mask;
}

static void match(Join *join)
{
    Arena *scratch = join->execution->scratch;
    const Relation *left = join->sides[SIDE_LEFT], *right = join->sides[SIDE_RIGHT];
    join->matches[SIDE_LEFT] = arena_array(scratch, Matches, left->count);
    Matches *chains = join->matches[SIDE_RIGHT] = arena_array(scratch, Matches, right->count);
    size_t mask = ((size_t)1 << g_bit_storage(right->count * 2)) - 1;
    uint32_t *buckets = arena_array(scratch, uint32_t, mask + 1);
    for (size_t i = 0; i < right->count; i++) {
        uint32_t *bucket = &buckets[bucket_of(join, &right->slices[i], mask)];
        if (can_match(join, &right->slices[i])) {
            chains[i].next = *bucket;
            *bucket = i + 1;
        }
    }
    for (size_t i = 0; i < left->count; i++)
        for (uint32_t link = buckets[bucket_of(join, &left->slices[i], mask)]; link; link = chains[link - 1].next)
            meet(join, i, link - 1);
}

/* The rows of a slice that found a partner, or else the others. The result may be empty. */
static inline RowSlice select_rows(const Join *join, Side side, size_t index, bool matched)
{
    const RowSlice *slice = &join->sides[side]->slices[index];
    const Matches *matches = &join->matches[side][index];
    uint32_t count = matched ? matches->count : slice->count - matches->count;
    if (count == 0 || count == slice->count)
        return count ? *slice : (RowSlice){0};
    Row *rows = arena_array(join->execution->scratch, Row, count);
    for (uint32_t i = 0, kept = 0; i < slice->count; i++)
        if (matches->rows[i] == matched)
            rows[kept++] = slice->rows[i];
    return slice_new(join->execution, side, slice->key, rows, count);
}

/* The rows of a slice that a STEP_MATCHES found, or else the others. The result may be empty. */
static RowSlice select_by_matches(Execution *execution, const Step *matches, const RowSlice *slice, bool matched)
{
    step_rows(execution, matches);
    const bool *is_matched = execution->is_matched[matches->side];
    Row *rows = arena_array(execution->scratch, Row, slice->count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < slice->count; i++)
        if (is_matched[slice->rows[i]] == matched)
            rows[count++] = slice->rows[i];
    return slice_new(execution, matches->side, slice->key, rows, count);
}

/* What a side returns by itself: the matched rows of a semi join, or the unmatched ones of an outer or anti join. */
static void emit_side(const Join *join, const Step *step, Side side)
{
    Execution *execution = join->execution;
    bool is_semi = step->join_type == JOIN_LEFT_SEMI && side == SIDE_LEFT;
    bool returns_rows = is_semi || join_keeps_unmatched(step->join_type, side);
    for (size_t i = 0; i < join->sides[side]->count; i++) {
        const RowSlice *slice = &join->sides[side]->slices[i];
        execution->matched_rows[side] += join->matches[side][i].count;
        execution->unmatched_rows[side] += slice->count - join->matches[side][i].count;
        if (!returns_rows || (step->matched[side] && slice->is_extra_copy))
            continue;
        RowSlice selected = select_rows(join, side, i, is_semi);
        if (selected.count && step->matched[side] && program_hot_key(execution->program, slice->key))
            selected = select_by_matches(execution, step->matched[side], &selected, false);
        if (selected.count)
            count_written(join, slice, emit_padded(execution, side, &selected));
    }
}

void join_emit(Execution *execution, const Step *step)
{
    /* These shuffle the same slices in their own way, so they must come first. */
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (step->matched[side])
            step_rows(execution, step->matched[side]);
    Join join = {execution,
                 {step_rows(execution, step->inputs[0]), step_rows(execution, step->inputs[1])},
                 .by_salt = step->inputs[0]->salted && step->inputs[1]->salted,
                 .predicate = execution->program->predicate,
                 .partitions = step->broadcast == SIDE_NONE ? step_partitions(execution, step) : NULL,
                 .emits_pairs = step->join_type != JOIN_LEFT_SEMI && step->join_type != JOIN_LEFT_ANTI};
    place_slices(&join, SIDE_LEFT, join_keeps_unmatched(step->join_type, SIDE_LEFT));
    place_slices(&join, SIDE_RIGHT, join_keeps_unmatched(step->join_type, SIDE_RIGHT));
    match(&join);
    emit_side(&join, step, SIDE_LEFT);
    emit_side(&join, step, SIDE_RIGHT);
}

/* The rows of inputs[0] that have a partner in inputs[1], or else the others. */
static void filter_by_partners(Execution *execution, const Step *step, bool wants_matches, Relation *out)
{
    Side side = step->inputs[0]->side;
    Join join = {execution, .by_salt = wants_matches && step->inputs[0]->salted && step->inputs[1]->salted,
                 .predicate = wants_matches ? execution->program->predicate : NULL,
                 .partitions = wants_matches && step->broadcast == SIDE_NONE ? step_partitions(execution, step) : NULL};
    join.sides[side] = step_rows(execution, step->inputs[0]);
    join.sides[side_other(side)] = step_rows(execution, step->inputs[1]);
    place_slices(&join, SIDE_LEFT, false);
    place_slices(&join, SIDE_RIGHT, false);
    match(&join);
    for (size_t i = 0; i < join.sides[side]->count; i++) {
        RowSlice selected = select_rows(&join, side, i, wants_matches);
        if (!selected.count)
            continue;
        count_written(&join, &join.sides[side]->slices[i], selected.count);
        selected.salt = join.sides[side]->slices[i].salt;
        relation_add(out, selected);
    }
}

void unmatched_rows(Execution *execution, const Step *step, Relation *out)
{
    filter_by_partners(execution, step, false, out);
}

void matching_rows(Execution *execution, const Step *step, Relation *out)
{
    filter_by_partners(execution, step, true, out);
    bool **is_matched = &execution->is_matched[step->side];
    if (!*is_matched)
        *is_matched = g_new0(bool, inputs_total_rows(execution->inputs, step->side) + 1);
    const Row *last_marked = NULL; /* a whole slice's copies follow one another */
    bool only_hot = !spec_filters_left(execution->program->spec);
    for (size_t i = 0; i < out->count; i++) {
        const RowSlice *slice = &out->slices[i];
        if (only_hot && slice->salt == COLD_SALT)
            continue;
        for (uint32_t j = 0; j < slice->count && slice->rows != last_marked; j++)
            (*is_matched)[slice->rows[j]] = true;
        last_marked = slice->rows;
    }
}

void rows_by_matches(Execution *execution, const Step *step, Relation *out)
{
    const Relation *in = step_rows(execution, step->inputs[0]);
    for (size_t i = 0; i < in->count; i++) {
        RowSlice kept = select_by_matches(execution, step->inputs[1], &in->slices[i], step->kind == STEP_KEEP_MATCHED);
        if (kept.count)
            relation_add(out, kept);
    }
}
