/* What is wrong with a plan's balance, or with the sample as evidence. docs/validation.md states these rules. */
#include "service/kernel/problems.h"

#include "base/units.h"
#include "service/kernel/steps.h"

enum { WATCHED_KEYS = 16, HOT_TIMES_TYPICAL = 3, NOISE_DEVIATIONS = 5, TYPICAL_ROWS_CAP = 4096, NAMED_KEYS = 5 };

typedef struct {
    Verdict *verdict;
    const Plan *plan;
    const Spec *spec;
    const Inputs *inputs;
    const Program *program; /* the plan's */
    const Execution *plain;
    KeyId hot[2 * WATCHED_KEYS]; /* of the sample, on either side */
    size_t hot_count;
    uint32_t typical_rows[2]; /* by Side */
} Review;

static bool beyond_chance(double seen, double expected)
{
    return seen > expected + NOISE_DEVIATIONS * sqrt(expected);
}

/* The median key's rows. */
static uint32_t typical_rows(const Inputs *inputs, Side side)
{
    g_autofree uint32_t *keys_with = g_new0(uint32_t, TYPICAL_ROWS_CAP + 1);
    for (KeyId key = 0; key < inputs->key_count; key++)
        keys_with[MIN(inputs_rows(inputs, side, key), TYPICAL_ROWS_CAP)]++;
    uint32_t keys = inputs->key_count - keys_with[0], rows = 1;
    for (uint32_t seen = keys_with[1]; rows < TYPICAL_ROWS_CAP && seen * 2 < keys;)
        seen += keys_with[++rows];
    return rows < TYPICAL_ROWS_CAP ? rows : inputs_total_rows(inputs, side) / keys;
}

static bool is_hot(const Review *review, Side side, uint32_t rows, uint32_t typical)
{
    double share = (double)rows / inputs_total_rows(review->inputs, side), even = 1.0 / review->spec->partitions;
    if (rows >= HOT_TIMES_TYPICAL && share > MAX(0.3, MIN(1.5 * even, 0.6)))
        return true;
    return rows >= HOT_TIMES_TYPICAL * typical && beyond_chance(rows, typical) && share >= MIN(even, 0.125) / 2;
}

static bool is_watched(const Review *review, KeyId key)
{
    for (size_t i = 0; i < review->hot_count; i++)
        if (review->hot[i] == key)
            return true;
    return false;
}

static void find_hot_keys(Review *review, Side side)
{
    KeyId keys[WATCHED_KEYS];
    size_t count = inputs_hottest_keys(review->inputs, side, keys, WATCHED_KEYS);
    uint32_t typical = review->typical_rows[side] = typical_rows(review->inputs, side);
    for (size_t i = 0; i < count; i++)
        if (is_hot(review, side, inputs_rows(review->inputs, side, keys[i]), typical) && !is_watched(review, keys[i]))
            review->hot[review->hot_count++] = keys[i];
}

static bool splits_rows(const Step *step)
{
    return step->kind == STEP_SALT || step->kind == STEP_GRID || step->kind == STEP_MANUAL_SALT;
}

static void check_salt_from_key(const Review *review)
{
    const ManualSalting *manual = &review->spec->manual;
    if (program_find_step(review->program, STEP_MANUAL_SALT) && manual->salts > 1 &&
        columns_find(review->spec->sides[manual->salted_side].keys, manual->column) >= 0)
        verdict_report(review->verdict, PROBLEM_CONSTANT_SALT,
                       "The salt comes from the join key %.200s, so all rows of a key get the same one and nothing "
                       "is spread. Take it from a column that varies within a key, such as a row id.",
                       manual->column);
}

static void check_salt_varies(const Review *review, const Step *step, const Relation *pieces, KeyId key)
{
    const HotKey *hot = program_hot_key(review->program, key);
    int32_t wanted = step->kind == STEP_MANUAL_SALT ? review->spec->manual.salts : hot ? hot->pieces[step->side] : 1;
    uint32_t rows = inputs_rows(review->inputs, step->side, key), largest = 0;
    for (size_t i = 0; i < pieces->count; i++)
        largest = MAX(largest, pieces->slices[i].count);
    double even = (double)rows / wanted;
    /* A count distinct is salted by its own column, whose repeats Spark removes before the shuffle. */
    if (review->verdict->problems[PROBLEM_CONSTANT_SALT].detail || spec_distinct_column(review->spec) || wanted < 2 ||
        largest < even * MIN(1.9, (wanted + 1) / 2.0) || !beyond_chance(largest, MAX(even, 2)))
        return;
    g_autofree char *name = inputs_describe_key(review->inputs, key);
    verdict_report(review->verdict, PROBLEM_CONSTANT_SALT,
                   "The %s side's salt hardly varies within key %.200s: one of its %d pieces has %s of its %s rows. %s",
                   side_name(step->side), name, wanted, count_text(largest), count_text(rows),
                   hot ? "Give a `row_id` that differs from row to row."
                       : "Take the salt from a column that differs from row to row.");
}

static void check_collisions(const Review *review, const Execution *execution, const Relation *pieces, KeyId key)
{
    const Workload *planned = &review->verdict->planned;
    int32_t partitions = review->spec->partitions, worst = 0, used = 0;
    g_autofree int32_t *landed = g_new0(int32_t, partitions);
    for (size_t i = 0; i < pieces->count; i++) {
        int32_t partition = slice_partition(execution, &pieces->slices[i], true);
        used += !landed[partition]++;
        worst = landed[partition] > landed[worst] ? partition : worst;
    }
    /* The planner may cut finer than it needs to, and then stacks pieces evenly. */
    bool is_balanced = planned->fullest.read * partitions <= planned->total.read * 5 / 4;
    bool size_was_chosen = review->plan->layout.strategy == STRATEGY_MANUAL || review->spec->target_rows;
    if (review->verdict->problems[PROBLEM_PIECES_COLLIDE].detail || landed[worst] < 2 ||
        planned->partitions[worst].read * 2 < planned->fullest.read || (is_balanced && !size_was_chosen))
        return;
    g_autofree char *name = inputs_describe_key(review->inputs, key);
    verdict_report(review->verdict, PROBLEM_PIECES_COLLIDE,
                   "The %zu pieces of key %.200s land in %d of the %d partitions, and partition %d gets %d of them. %s",
                   pieces->count, name, used, partitions, worst, landed[worst],
                   pieces->count > (size_t)partitions
                       ? "There are too few partitions: raise spark.sql.shuffle.partitions, and `partitions` with it."
                       : "Use more partitions, or the `salt` strategy, which picks salts that land apart.");
}

/* The rows that the plan leaves of this key in one partition. */
static int64_t check_hot_key(const Review *review, KeyId key)
{
    Program unconditional = *review->program; /* a condition is slow, and changes nothing that a partition reads */
    unconditional.predicate = NULL;
    g_autoptr(Execution) execution = execution_new(&unconditional);
    g_autoptr(Arena) arena = arena_new();
    execution_run(execution, key, key + 1, NULL);
    int64_t fullest = execution_workload(execution, arena).fullest.read;
    const Rewrite *rewrite = review->program->rewrite;
    for (const Step *step = rewrite->steps; fullest && step <= rewrite_result(rewrite); step++)
        if (splits_rows(step)) {
            check_salt_varies(review, step, &execution->relations[step->index], key);
            check_collisions(review, execution, &execution->relations[step->index], key);
        }
    return fullest;
}

static void check_hot_keys(const Review *review)
{
    const Verdict *verdict = review->verdict;
    g_autoptr(GString) unlisted = g_string_new(NULL);
    size_t unlisted_count = 0;
    for (size_t i = 0; i < review->hot_count; i++) {
        KeyId key = review->hot[i];
        int64_t rows = check_hot_key(review, key);
        double mean = (double)verdict->plain.total.read / review->spec->partitions;
        if (review->plan->layout.strategy == STRATEGY_MANUAL || review->program->listed[key] ||
            !beyond_chance((double)rows, MAX(mean, 2)) || ++unlisted_count > NAMED_KEYS)
            continue;
        g_autofree char *name = inputs_describe_key(review->inputs, key);
        g_string_append_printf(unlisted, "%s%.200s (%s rows)", unlisted->len ? ", " : "", name, count_text(rows));
    }
    if (unlisted_count)
        verdict_report(review->verdict, PROBLEM_UNLISTED_HOT_KEY,
                       "The plan does not list %s %s%s, which the sample shows to be more than a partition's share "
                       "(%s rows). No row is lost, but the skew remains: count the keys again and refresh the plan.",
                       unlisted_count == 1 ? "key" : "keys", unlisted->str,
                       unlisted_count > NAMED_KEYS ? " and more" : "",
                       count_text(verdict->plain.total.read / review->spec->partitions));
}

static void check_copies(const Review *review)
{
    const Workload *plain = &review->verdict->plain, *planned = &review->verdict->planned;
    const Step *copy = program_find_step(review->program, STEP_MANUAL_COPY);
    int64_t extra = planned->total.read - plain->total.read;
    int64_t saved = MAX(plain->fullest.read - planned->fullest.read, plain->fullest.written - planned->fullest.written);
    if (copy && extra > MAX(saved, 0))
        verdict_report(review->verdict, PROBLEM_EXCESS_COPIES,
                       "Copying every %s row %d times shuffles %s more rows, to take %s off the fullest partition. "
                       "The `salt` strategy copies only the hot keys' rows.",
                       side_name(copy->side), review->spec->manual.salts, count_text(extra), count_text(MAX(saved, 0)));
}

static bool is_clearly_more(int64_t rows, int64_t other)
{
    static const double margin = 1.1; /* salts placed for the whole table fit a sample only about this well */
    return rows > margin * other && beyond_chance(rows, other);
}

static void check_load(const Review *review)
{
    const Workload *plain = &review->verdict->plain, *planned = &review->verdict->planned;
    /* A join that multiplies rows may well read more, to spread what it writes. */
    int64_t extra = MAX(planned->total.read - plain->total.read, 0);
    bool is_relieved = is_clearly_more(plain->fullest.read, planned->fullest.read) ||
                       plain->fullest.written - planned->fullest.written > extra;
    bool costs_more = is_clearly_more(planned->fullest.read, plain->fullest.read) ||
                      is_clearly_more(planned->total.read, plain->total.read);
    if (is_relieved || !costs_more || review->verdict->problems[PROBLEM_EXCESS_COPIES].detail)
        return;
    verdict_report(
        review->verdict, PROBLEM_LOAD_WORSE,
        "With the plan the fullest partition reads %s rows, against %s without it, and %s rows are shuffled, "
        "against %s. %s",
        count_text(planned->fullest.read), count_text(plain->fullest.read), count_text(planned->total.read),
        count_text(plain->total.read),
        review->spec->operation == OPERATION_JOIN
            ? "Check that the samples are not swapped, and that the counts are those of the same side."
            : "Check that the counts are those of this input.");
}

/* Whether the key has rows to spread on this side, and they reach the result. */
static bool is_exercised(const Review *review, KeyId key, Side side)
{
    const Spec *spec = review->spec;
    bool matches = review->inputs->key_facts[key].can_match && inputs_rows(review->inputs, side_other(side), key);
    return inputs_rows(review->inputs, side, key) > 1 &&
           (spec->operation != OPERATION_JOIN || matches || join_keeps_unmatched(spec->join_type, side));
}

/* In a sample too small for any key to be hot by itself, it is enough that a key known to be hot stands out. */
static bool exercises_listed_key(const Review *review, KeyId key, Side side)
{
    const HotKey *hot = program_hot_key(review->program, key);
    if (!hot || review->plan->layout.side == side_other(side) || !is_exercised(review, key, side))
        return false;
    uint32_t rows = inputs_rows(review->inputs, side, key);
    return review->hot_count || (hot->rows[side] > rows && rows * 2 >= review->typical_rows[side] * 3);
}

static bool exercises_hot_key(const Review *review)
{
    bool by_table = review->plan->table.count > 0;
    for (KeyId key = 0; by_table && key < review->inputs->key_count; key++)
        if (exercises_listed_key(review, key, SIDE_LEFT) || exercises_listed_key(review, key, SIDE_RIGHT))
            return true;
    for (size_t i = 0; !by_table && i < review->hot_count; i++)
        if (is_exercised(review, review->hot[i], SIDE_LEFT) || is_exercised(review, review->hot[i], SIDE_RIGHT))
            return true;
    return false;
}

static bool exercises_null_keys(const Review *review)
{
    for (KeyId key = 0; key < review->inputs->key_count; key++)
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (!review->inputs->key_facts[key].can_match && inputs_rows(review->inputs, side, key) &&
                join_keeps_unmatched(review->spec->join_type, side))
                return true;
    return false;
}

static void check_sample(const Review *review)
{
    Verdict *verdict = review->verdict;
    const Spec *spec = review->spec;
    if (review->plan->layout.strategy == STRATEGY_HANDLE_NULLS) {
        if (!exercises_null_keys(review))
            verdict_report(verdict, PROBLEM_WEAK_SAMPLE, "The sample has no NULL key for the plan to route.");
    } else if (!exercises_hot_key(review)) {
        verdict_report(verdict, PROBLEM_WEAK_SAMPLE, "The sample has no %s with rows that reach the result.",
                       review->plan->table.count ? "hot key of the plan's" : "hot key");
    }
    if (spec->operation == OPERATION_JOIN && !review->plain->matched_rows[SIDE_LEFT])
        verdict_report(verdict, PROBLEM_WEAK_SAMPLE, "No left row matches a right row.");
    for (Side side = SIDE_LEFT; spec->operation == OPERATION_JOIN && side <= SIDE_RIGHT; side++)
        if (join_keeps_unmatched(spec->join_type, side) && !review->plain->unmatched_rows[side])
            verdict_report(verdict, PROBLEM_WEAK_SAMPLE,
                           "The sample has no unmatched %s row, which a %s join must keep.", side_name(side),
                           join_type_name(spec->join_type));
    if (verdict->problems[PROBLEM_WEAK_SAMPLE].detail)
        verdict_report(verdict, PROBLEM_WEAK_SAMPLE, "The generated sampler draws samples that have what it takes.");
}

void report_problems(Verdict *verdict, const Plan *plan, const Comparison *comparison)
{
    Review review = {verdict,
                     plan,
                     plan->spec,
                     comparison->inputs,
                     comparison->programs[QUERY_PLANNED],
                     comparison->executions[QUERY_PLAIN]};
    for (Side side = SIDE_LEFT; side < spec_side_count(plan->spec); side++)
        find_hot_keys(&review, side);
    check_salt_from_key(&review);
    check_hot_keys(&review);
    check_copies(&review);
    check_load(&review);
    if (verdict->equivalent)
        check_sample(&review);
}
