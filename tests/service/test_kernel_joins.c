/* The kernel against a nested-loop join, on random tables and plans. A table's columns are k, s, id and v. */
#include "model/spark_hash.h"
#include "service/kernel/comparison.h"
#include "tests/support/kernel_case.h"
#include "tests/support/test.h"

enum { K, S, ID, V, WIDTH };
enum { MAX_ROWS = 30, MAX_PARTITIONS = 7, NIL = -99, NO_SALT = -98, CASES_IN_A_ROUND = 500 };

typedef struct {
    int cells[MAX_ROWS][WIDTH];
    int rows;
} Tiny;

typedef struct {
    GRand *random;
    Tiny tables[2];
    JoinType type;
    int key_count, partitions;
    bool null_safe, has_condition;
    int salts; /* of a manual plan, which takes id % salts; else 0 */
    Side salted_side;
} Query;

static int pick(const Query *query, int count)
{
    return g_rand_int_range(query->random, 0, count);
}

/* Few values, and 0 the likeliest, so that rows repeat and keys are hot, unmatched and NULL. */
static int pick_cell(const Query *query, int values)
{
    return pick(query, 7) == 0 ? NIL : pick(query, 3) == 0 ? 0 : pick(query, values);
}

static char *fill_table(Query *query, Side side)
{
    Tiny *table = &query->tables[side];
    GString *text = g_string_new("k,s,id,v,unused\n");
    bool has_odd_ids = pick(query, 3) == 0;
    table->rows = pick(query, MAX_ROWS);
    for (int row = 0; row < table->rows; row++) {
        int *cells = table->cells[row];
        cells[K] = pick_cell(query, 6);
        cells[S] = pick_cell(query, 2);
        cells[ID] = has_odd_ids && pick(query, 5) == 0 ? (pick(query, 2) ? NIL : -3) : pick(query, 12);
        cells[V] = pick_cell(query, 4);
        for (int column = 0; column < WIDTH; column++) {
            if (cells[column] != NIL)
                g_string_append_printf(text, "%d", cells[column]);
            g_string_append_c(text, ',');
        }
        g_string_append(text, "x\n");
    }
    return g_string_free(text, false);
}

static KernelCase *new_case(Query *query, bool is_manual)
{
    query->type = pick(query, JOIN_LEFT_ANTI + 1);
    query->key_count = 1 + pick(query, 2);
    query->partitions = 1 + pick(query, MAX_PARTITIONS);
    query->null_safe = pick(query, 4) == 0;
    query->has_condition = pick(query, 3) == 0;
    query->salts = is_manual ? 1 + pick(query, 4) : 0;
    query->salted_side = pick(query, 2);

    g_autoptr(GString) spec = g_string_new(NULL);
    g_string_printf(spec,
                    "{'join_type': '%s', 'partitions': %d, 'keys': [{'name': 'k', 'type': 'int', 'null_safe': %s}%s],",
                    join_type_name(query->type), query->partitions, query->null_safe ? "true" : "false",
                    query->key_count > 1 ? ", {'name': 's', 'type': 'string'}" : "");
    if (query->has_condition)
        g_string_append(spec, "'condition': 'l.v <= r.v OR l.id IS NULL',");
    if (is_manual)
        g_string_append_printf(spec,
                               "'strategy': 'manual', 'manual': {'salted_side': '%s', 'salts': %d, 'column': 'id', "
                               "'function': 'mod'},",
                               side_name(query->salted_side), query->salts);
    g_string_append_printf(spec, "'left': {'alias': 'l'%s}, 'right': {'alias': 'r'}}",
                           pick(query, 2) ? ", 'row_id': ['id']" : "");
    g_autofree char *left = fill_table(query, SIDE_LEFT);
    g_autofree char *right = fill_table(query, SIDE_RIGHT);
    return kernel_case_new(spec->str, left, right);
}

static Layout pick_layout(const Query *query)
{
    bool filters = query->type == JOIN_LEFT_SEMI || query->type == JOIN_LEFT_ANTI;
    bool may_be_distinct = filters && !query->has_condition;
    Side side = may_be_distinct ? SIDE_LEFT : pick(query, 2);
    bool distinct = may_be_distinct && pick(query, 2);
    switch (pick(query, 6)) {
    case 0:
        return (Layout){may_be_distinct ? STRATEGY_DISTINCT_KEYS : STRATEGY_HANDLE_NULLS, SIDE_NONE, may_be_distinct};
    case 1:
        return (Layout){STRATEGY_HANDLE_NULLS, SIDE_NONE};
    case 2:
        if (join_can_copy(query->type, side_other(side)) || (!filters && !query->has_condition))
            return (Layout){STRATEGY_ISOLATE_BROADCAST, side, distinct};
        break;
    case 3:
        if (!may_be_distinct)
            return (Layout){STRATEGY_SALT_2D, SIDE_BOTH};
        break;
    default:
        break;
    }
    return (Layout){STRATEGY_SALT, side, distinct};
}

/* Any keys at all, as a stale table would have: hot or not, absent, NULL. */
static void build_random_plan(const Query *query, KernelCase *made)
{
    static const char *const firsts[] = {"0", "1", "3", "8", "null"}, *const seconds[] = {"'0'", "'1'", "null"};
    Layout layout = pick_layout(query);
    for (size_t i = 0; layout.side != SIDE_NONE && i < G_N_ELEMENTS(firsts); i++) {
        g_autofree char *pair = g_strdup_printf("[%s, %s]", firsts[i], seconds[pick(query, 3)]);
        if (pick(query, 3))
            kernel_case_list(made, query->key_count > 1 ? pair : firsts[i],
                             layout.side == SIDE_RIGHT ? 1 : 1 + pick(query, 4),
                             layout.side == SIDE_LEFT ? 1 : 1 + pick(query, 4), 1 + pick(query, 1000));
    }
    kernel_case_build(made, layout);
}

/* A result is a sorted list of rows, each packed into a number. */
static void add_row(GArray *result, const int *left, const int *right)
{
    uint64_t packed = 0;
    for (int column = 0; column < 2 * WIDTH; column++) {
        const int *row = column < WIDTH ? left : right;
        packed = packed << 8 | (row ? (uint8_t)row[column % WIDTH] : 0x7f);
    }
    g_array_append_val(result, packed);
}

static int by_number(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool same_rows(GArray *a, GArray *b)
{
    g_array_sort(a, by_number);
    g_array_sort(b, by_number);
    return a->len == b->len && (!a->len || memcmp(a->data, b->data, a->len * sizeof(uint64_t)) == 0);
}

typedef struct {
    const int *cells;
    int salt;
} Salted;

static int salt_table(const Query *query, Side side, bool salted, Salted *out)
{
    int count = 0;
    for (int row = 0; row < query->tables[side].rows; row++) {
        const int *cells = query->tables[side].cells[row];
        if (!salted || side == query->salted_side)
            out[count++] = (Salted){cells, !salted ? NO_SALT : cells[ID] == NIL ? NIL : cells[ID] % query->salts};
        else
            for (int salt = 0; salt < query->salts; salt++)
                out[count++] = (Salted){cells, salt};
    }
    return count;
}

static bool joins(const Query *query, Salted left, Salted right)
{
    const int *l = left.cells, *r = right.cells;
    return l[K] == r[K] && (l[K] != NIL || query->null_safe) &&
           (query->key_count < 2 || (l[S] == r[S] && l[S] != NIL)) && left.salt == right.salt && left.salt != NIL &&
           (!query->has_condition || (l[V] != NIL && r[V] != NIL && l[V] <= r[V]) || l[ID] == NIL);
}

static int partition_of(const Query *query, Salted row)
{
    int32_t hash = SPARK_HASH_SEED;
    int k = row.cells[K];
    if (query->null_safe)
        hash = spark_hash_int(k == NIL, spark_hash_int(k == NIL ? 0 : k, hash));
    else if (k != NIL)
        hash = spark_hash_int(k, hash);
    if (query->key_count > 1 && row.cells[S] != NIL)
        hash = spark_hash((Type){TYPE_STRING}, (Value){.bytes = row.cells[S] ? "1" : "0", .length = 1}, hash);
    return spark_pmod(row.salt == NIL || row.salt == NO_SALT ? hash : spark_hash_int(row.salt, hash),
                      query->partitions);
}

/* `written` gets each partition's output. */
static GArray *nested_loop(const Query *query, bool salted, int64_t *written)
{
    Salted left[MAX_ROWS * 4], right[MAX_ROWS * 4];
    int left_count = salt_table(query, SIDE_LEFT, salted, left),
        right_count = salt_table(query, SIDE_RIGHT, salted, right);
    JoinType type = query->type;
    bool right_matched[MAX_ROWS * 4] = {false};
    GArray *result = g_array_new(false, false, sizeof(uint64_t));
    for (int i = 0; i < left_count; i++) {
        guint before = result->len;
        bool matched = false;
        for (int j = 0; j < right_count; j++)
            if (joins(query, left[i], right[j])) {
                matched = right_matched[j] = true;
                if (type != JOIN_LEFT_SEMI && type != JOIN_LEFT_ANTI)
                    add_row(result, left[i].cells, right[j].cells);
            }
        if (matched ? type == JOIN_LEFT_SEMI
                    : type == JOIN_LEFT_OUTER || type == JOIN_FULL_OUTER || type == JOIN_LEFT_ANTI)
            add_row(result, left[i].cells, NULL);
        written[partition_of(query, left[i])] += result->len - before;
    }
    for (int j = 0; j < right_count; j++)
        if (!right_matched[j] && (type == JOIN_RIGHT_OUTER || type == JOIN_FULL_OUTER)) {
            add_row(result, NULL, right[j].cells);
            written[partition_of(query, right[j])]++;
        }
    return result;
}

typedef struct {
    Sink sink;
    const Query *query;
    GArray *result;
} Collector;

static void collect(Sink *sink, const Block *block)
{
    const Collector *collector = (Collector *)sink;
    const Tiny *tables = collector->query->tables;
    for (uint32_t i = 0; i < (block->left ? block->left->count : 1); i++)
        for (uint32_t j = 0; j < (block->right ? block->right->count : 1); j++)
            add_row(collector->result, block->left ? tables[SIDE_LEFT].cells[block->left->rows[i]] : NULL,
                    block->right ? tables[SIDE_RIGHT].cells[block->right->rows[j]] : NULL);
}

static GArray *kernel_rows(const Query *query, const KernelCase *made, const Rewrite *rewrite)
{
    g_autoptr(Arena) arena = arena_new();
    const Predicate *predicate = query->has_condition ? predicate_new(made->inputs, arena, NULL) : NULL;
    g_autoptr(Program) program = program_new(rewrite, made->inputs, predicate, NULL);
    g_autoptr(Execution) execution = execution_new(program);
    Collector collector = {{collect}, query, g_array_new(false, false, sizeof(uint64_t))};
    execution_run(execution, 0, made->inputs->key_count, &collector.sink);
    return collector.result;
}

static void assert_written(const Query *query, const Workload *workload, const int64_t *written)
{
    for (int i = 0; i < query->partitions; i++)
        g_assert_cmpint(workload->partitions[i].written, ==, written[i]);
}

/* Check's assertions each cost a system call, so the loops use GLib's. */
TEST_LOOP(every_strategy_returns_the_nested_loops_rows, 6)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < CASES_IN_A_ROUND; i++) {
        Query query = {random};
        g_autoptr(KernelCase) made = new_case(&query, false);
        build_random_plan(&query, made);
        int64_t written[MAX_PARTITIONS] = {0};
        g_autoptr(GArray) expected = nested_loop(&query, false, written);
        g_autoptr(GArray) plain = kernel_rows(&query, made, made->plan->plain);
        g_autoptr(GArray) planned = kernel_rows(&query, made, made->plan->rewrite);
        g_autoptr(Verdict) verdict = kernel_case_validate(made);
        g_assert_true(same_rows(plain, expected));
        g_assert_true(same_rows(planned, expected));
        g_assert_true(verdict->equivalent);
        g_assert_cmpint(verdict->planned.rows, ==, expected->len);
        assert_written(&query, &verdict->plain, written);
    }
}

TEST_LOOP(a_users_salting_fails_exactly_when_the_nested_loops_differ, 3)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(100 + _i);
    int failures = 0;
    for (int i = 0; i < CASES_IN_A_ROUND; i++) {
        Query query = {random};
        g_autoptr(KernelCase) made = new_case(&query, true);
        kernel_case_build(made, (Layout){STRATEGY_MANUAL, query.salted_side});
        int64_t plain_written[MAX_PARTITIONS] = {0}, written[MAX_PARTITIONS] = {0};
        g_autoptr(GArray) plain = nested_loop(&query, false, plain_written);
        g_autoptr(GArray) salted = nested_loop(&query, true, written);
        g_autoptr(GArray) planned = kernel_rows(&query, made, made->plan->rewrite);
        g_autoptr(Verdict) verdict = kernel_case_validate(made);
        g_assert_true(same_rows(planned, salted));
        g_assert_cmpint(verdict->equivalent, ==, same_rows(plain, salted));
        assert_written(&query, &verdict->planned, written);
        g_assert_true(salted->len >= plain->len || json_array_size(verdict->problems[PROBLEM_ROWS_LOST].examples));
        g_assert_true(salted->len <= plain->len ||
                      json_array_size(verdict->problems[PROBLEM_ROWS_MULTIPLIED].examples));
        failures += !verdict->equivalent;
    }
    ck_assert_int_gt(failures, CASES_IN_A_ROUND / 5);
    ck_assert_int_lt(failures, CASES_IN_A_ROUND * 4 / 5);
}

static void damage_step(const Query *query, Rewrite *rewrite)
{
    Step *step = &rewrite->steps[2 + pick(query, (int)rewrite->step_count - 2)];
    if (step->kind == STEP_JOIN && pick(query, 2))
        step->join_type = pick(query, JOIN_LEFT_ANTI + 1);
    else if (step->kind == STEP_JOIN)
        step->matched[pick(query, 2)] = NULL;
    else if (step->kind == STEP_UNION)
        step->inputs[0] = step->inputs[1];
    else if (step->kind >= STEP_LISTED && step->kind <= STEP_NON_NULL_KEYS)
        step->kind = STEP_LISTED + pick(query, 4);
    else if (step->kind == STEP_SALT || step->kind == STEP_GRID || step->kind == STEP_COPY)
        step->kind = step->kind == STEP_COPY ? STEP_SALT : STEP_COPY;
    else if (step->kind == STEP_DROP_MATCHED || step->kind == STEP_KEEP_MATCHED)
        step->kind = step->kind == STEP_DROP_MATCHED ? STEP_KEEP_MATCHED : STEP_DROP_MATCHED;
}

TEST_LOOP(a_damaged_plan_fails_exactly_when_its_rows_differ, 3)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(200 + _i);
    int failures = 0;
    for (int i = 0; i < CASES_IN_A_ROUND; i++) {
        Query query = {random};
        g_autoptr(KernelCase) made = new_case(&query, false);
        build_random_plan(&query, made);
        damage_step(&query, made->plan->rewrite);
        int64_t written[MAX_PARTITIONS] = {0};
        g_autoptr(GArray) expected = nested_loop(&query, false, written);
        g_autoptr(GArray) planned = kernel_rows(&query, made, made->plan->rewrite);
        g_autoptr(Verdict) verdict = kernel_case_validate(made);
        g_assert_cmpint(verdict->equivalent, ==, same_rows(planned, expected));
        failures += !verdict->equivalent;
    }
    ck_assert_int_gt(failures, CASES_IN_A_ROUND / 5);
}

TEST(text_is_looked_up_without_its_trailing_spaces)
{
    static const char rows[] = "k,id\n\"ab\",1\n\"ab \",2\n\"ab   \",3\n\" ab\",4\n\"abc\",5\n";
    g_autoptr(KernelCase) made = kernel_case_new("{'keys': [{'name': 'k', 'type': 'string'}]}", rows, rows);
    kernel_case_list(made, "'ab  '", 2, 1, 1);
    kernel_case_build(made, (Layout){STRATEGY_SALT, SIDE_LEFT});
    g_autoptr(Program) program = program_new(made->plan->rewrite, made->inputs, NULL, NULL);
    ck_assert_uint_eq(made->inputs->key_count, 5);
    for (KeyId key = 0; key < made->inputs->key_count; key++)
        ck_assert_uint_eq(program->listed[key], key < 3);
    g_autoptr(Verdict) verdict = kernel_case_validate(made);
    ck_assert(verdict->equivalent);
}
