#include "service/kernel/comparison.h"

#include <stdatomic.h>

#include "base/units.h"
#include "service/kernel/threads.h"

/* A batch is small enough for its slices to stay in the cache, and for two threads to finish together. */
enum { BATCH_RUNS = 2048, BATCH_ROWS = 65536, BATCHES_WORTH_A_THREAD = 8 };

typedef struct {
    Sink sink;
    const Inputs *inputs;
    GArray *batch_ends;
    atomic_size_t *next_batch;
    Execution *executions[2];
    Difference differences[DIFFERENCE_KINDS];

    QueryRole role; /* of the execution that is running */
    Tally tallies[BATCH_RUNS][2];
} Worker;

/* How many slices the plan may make of a key on one side. */
static int64_t slices_of_key(const Program *program, bool salts_all, KeyId key)
{
    const HotKey *hot = program_hot_key(program, key);
    return salts_all ? program->spec->manual.salts : hot ? MAX(hot_key_cells(hot), 1) : 1;
}

static GArray *cut_into_batches(const Program *program, const Limits *limits, GError **error)
{
    const Inputs *inputs = program->inputs;
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(KeyId));
    bool salts_all = program_find_step(program, STEP_MANUAL_SALT) || program_find_step(program, STEP_MANUAL_COPY);
    int64_t slices = 0, rows = 0, copies = 0, pairs = 0;
    for (KeyId key = 0; key < inputs->key_count; key++) {
        int64_t left = inputs_rows(inputs, SIDE_LEFT, key), right = inputs_rows(inputs, SIDE_RIGHT, key);
        int64_t key_slices = slices_of_key(program, salts_all, key);
        slices += key_slices;
        copies += key_slices - 1;
        rows += left + right + (program->predicate ? left * right : 0);
        pairs += program->predicate && inputs->key_facts[key].can_match ? left * right : 0;
        if (slices >= BATCH_RUNS || rows >= BATCH_ROWS || key + 1 == inputs->key_count) {
            g_array_append_vals(ends, &(KeyId){key + 1}, 1);
            slices = rows = 0;
        }
    }
    int64_t comparisons = program->predicate ? predicate_comparisons(program->predicate) : 1;
    bool has_too_many_pairs = pairs > limits->kernel_steps / comparisons;
    if (!has_too_many_pairs && copies <= limits->kernel_steps)
        return g_steal_pointer(&ends);
    limit_error_set(error, "kernel_steps", limits->kernel_steps);
    if (has_too_many_pairs)
        g_prefix_error(error,
                       "the condition would make %s comparison%s on each of %s pairs of rows, so sample fewer rows of "
                       "the hot keys: ",
                       count_text(comparisons), comparisons == 1 ? "" : "s", count_text(pairs));
    else
        g_prefix_error(error, "the salts would make %s copies of keys, so use fewer salts or a smaller sample: ",
                       count_text(copies));
    return NULL;
}

static void tally_block(Sink *sink, const Block *block)
{
    Worker *worker = (Worker *)sink;
    Tally *tally = &worker->tallies[block->key - worker->executions[worker->role]->first_key][worker->role];
    Fingerprint left = block_fingerprint(worker->inputs, block, SIDE_LEFT),
                right = block_fingerprint(worker->inputs, block, SIDE_RIGHT);
    tally_add(tally, (Tally){block_rows(block), fingerprint_multiply(left, right)});
}

static void add_difference(const Inputs *inputs, Difference *total, Difference more)
{
    if (!more.keys)
        return;
    KeyId keys[2] = {more.example, total->example};
    int64_t rows[2];
    for (int i = 0; i < 2; i++)
        rows[i] = (int64_t)inputs_rows(inputs, SIDE_LEFT, keys[i]) + inputs_rows(inputs, SIDE_RIGHT, keys[i]);
    if (!total->keys || rows[0] < rows[1] || (rows[0] == rows[1] && keys[0] < keys[1]))
        total->example = more.example;
    total->keys += more.keys;
    total->rows += more.rows;
}

static void compare_batch(Worker *worker, KeyId first, KeyId end)
{
    memset(worker->tallies, 0, (end - first) * sizeof *worker->tallies);
    for (worker->role = QUERY_PLAIN; worker->role <= QUERY_PLANNED; worker->role++)
        execution_run(worker->executions[worker->role], first, end, &worker->sink);
    for (KeyId key = first; key < end; key++) {
        const Tally *tallies = worker->tallies[key - first];
        DifferenceKind kind = tally_difference(tallies);
        if (kind != DIFFERENCE_KINDS)
            add_difference(worker->inputs, &worker->differences[kind],
                           (Difference){1, ABS(tallies[QUERY_PLANNED].rows - tallies[QUERY_PLAIN].rows), key});
    }
}

static void work(void *data)
{
    Worker *worker = data;
    const KeyId *ends = (const KeyId *)worker->batch_ends->data;
    const Limits *limits = worker->executions[QUERY_PLAIN]->program->limits;
    while (limits_still_wanted(limits, NULL)) {
        size_t batch = atomic_fetch_add(worker->next_batch, 1);
        if (batch >= worker->batch_ends->len)
            return;
        compare_batch(worker, batch ? ends[batch - 1] : 0, ends[batch]);
    }
}

static void compare_batches(Comparison *comparison, GArray *batch_ends)
{
    atomic_size_t next_batch = 0;
    g_autofree Worker *workers = g_new0(Worker, 2);
    for (Worker *worker = workers; worker < workers + 2; worker++) {
        worker->sink.take = tally_block;
        worker->inputs = comparison->inputs;
        worker->batch_ends = batch_ends;
        worker->next_batch = &next_batch;
        for (QueryRole role = QUERY_PLAIN; role <= QUERY_PLANNED; role++)
            worker->executions[role] = execution_new(comparison->programs[role]);
    }
    run_both(work, &workers[0], &workers[1], batch_ends->len >= BATCHES_WORTH_A_THREAD);
    for (QueryRole role = QUERY_PLAIN; role <= QUERY_PLANNED; role++) {
        comparison->executions[role] = workers[0].executions[role];
        execution_absorb(comparison->executions[role], workers[1].executions[role]);
        execution_free(workers[1].executions[role]);
    }
    for (Worker *worker = workers; worker < workers + 2; worker++)
        for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++)
            add_difference(comparison->inputs, &comparison->differences[kind], worker->differences[kind]);
}

Comparison *comparison_run(const Plan *plan, const Inputs *inputs, const Predicate *predicate, const Limits *limits,
                           GError **error)
{
    g_autoptr(Comparison) comparison = g_new0(Comparison, 1);
    comparison->inputs = inputs;
    for (QueryRole role = QUERY_PLAIN; role <= QUERY_PLANNED; role++) {
        const Rewrite *rewrite = role == QUERY_PLAIN ? plan->plain : plan->rewrite;
        comparison->programs[role] = program_new(rewrite, inputs, predicate, error);
        if (!comparison->programs[role])
            return NULL;
        comparison->programs[role]->limits = limits;
    }
    g_autoptr(GArray) batch_ends = cut_into_batches(comparison->programs[QUERY_PLANNED], limits, error);
    if (!batch_ends)
        return NULL;
    compare_batches(comparison, batch_ends);
    return limits_still_wanted(limits, error) ? g_steal_pointer(&comparison) : NULL;
}

void comparison_free(Comparison *comparison)
{
    for (QueryRole role = QUERY_PLAIN; comparison && role <= QUERY_PLANNED; role++) {
        execution_free(comparison->executions[role]);
        program_free(comparison->programs[role]);
    }
    g_free(comparison);
}
