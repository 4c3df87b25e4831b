/* Each classic mistake is made in a right plan, and must be caught with no sample given. */
#include "service/plans/self_check.h"
#include "tests/support/kernel_case.h"
#include "tests/support/test.h"

static Step *step_of(Plan *plan, StepKind kind)
{
    Step *step = plan->rewrite->steps;
    while (step->kind != kind)
        ck_assert_ptr_ne(step++, rewrite_result(plan->rewrite));
    return step;
}

static void drop_last_branch(Plan *plan)
{
    Rewrite *rewrite = plan->rewrite;
    rewrite->step_count = rewrite_result(rewrite)->inputs[0]->index + 1;
}

static void repeat_a_salt(Plan *plan)
{
    plan->table.items[1].salts[2] = plan->table.items[1].salts[0];
}

static void keep_unmatched_copies(Plan *plan)
{
    Step *join = step_of(plan, STEP_JOIN);
    join->matched[SIDE_LEFT] = join->matched[SIDE_RIGHT] = NULL;
}

static void take_every_hot_row_to_match(Plan *plan)
{
    Step *step = step_of(plan, STEP_MATCHES);
    step->inputs[1] = step->inputs[0];
}

static void salt_both_sides(Plan *plan)
{
    step_of(plan, STEP_COPY)->kind = STEP_SALT;
}

static void copy_both_sides(Plan *plan)
{
    step_of(plan, STEP_SALT)->kind = STEP_COPY;
}

static void make_it_inner(Plan *plan)
{
    step_of(plan, STEP_JOIN)->join_type = JOIN_INNER;
}

static void join_hot_rows_twice(Plan *plan)
{
    for (Step *step = plan->rewrite->steps; step < rewrite_result(plan->rewrite); step++)
        step->kind = step->kind == STEP_UNLISTED ? STEP_NON_NULL_KEYS : step->kind;
}

static void forget_the_condition_for_unmatched_rows(Plan *plan)
{
    step_of(plan, STEP_DROP_MATCHED)->kind = STEP_UNMATCHED;
    Step *step = step_of(plan, STEP_UNMATCHED);
    step->inputs[1] = &plan->rewrite->steps[side_other(step->side)];
}

static void salt_by_row_id(Plan *plan)
{
    step_of(plan, STEP_SALT)->row_id = (Names){0};
}

static void rank_the_listed_keys_only(Plan *plan)
{
    step_of(plan, STEP_SALT)->kind = STEP_LISTED;
}

static const struct {
    const char *fields;
    Layout layout;
    void (*damage)(Plan *);
} mistakes[] = {
    {"'join_type': 'inner'", {STRATEGY_SALT, SIDE_LEFT}, repeat_a_salt},
    {"'join_type': 'inner'", {STRATEGY_SALT_2D, SIDE_BOTH}, repeat_a_salt},
    {"'join_type': 'inner'", {STRATEGY_SALT, SIDE_LEFT}, salt_both_sides},
    {"'join_type': 'semi'", {STRATEGY_SALT, SIDE_LEFT}, copy_both_sides},
    {"'join_type': 'anti'", {STRATEGY_SALT, SIDE_LEFT}, salt_both_sides},
    {"'join_type': 'left'", {STRATEGY_SALT, SIDE_LEFT}, make_it_inner},
    {"'join_type': 'left'", {STRATEGY_SALT, SIDE_RIGHT}, keep_unmatched_copies},
    {"'join_type': 'left'", {STRATEGY_SALT, SIDE_RIGHT}, take_every_hot_row_to_match},
    {"'join_type': 'full'", {STRATEGY_SALT, SIDE_LEFT}, take_every_hot_row_to_match},
    {"'join_type': 'full'", {STRATEGY_ISOLATE_BROADCAST, SIDE_LEFT}, drop_last_branch},
    {"'join_type': 'inner'", {STRATEGY_ISOLATE_BROADCAST, SIDE_LEFT}, join_hot_rows_twice},
    {"'join_type': 'left'", {STRATEGY_HANDLE_NULLS, SIDE_NONE}, drop_last_branch},
    {"'join_type': 'full', 'condition': 'f(a, b)'", {STRATEGY_SALT, SIDE_LEFT}, keep_unmatched_copies},
    {"'join_type': 'anti', 'condition': 'f(a, b)'",
     {STRATEGY_SALT, SIDE_RIGHT},
     forget_the_condition_for_unmatched_rows},
    {"'operation': 'aggregate', 'aggregates': [{'function': 'count_distinct', 'column': 'v', 'as': 'd'}]",
     {STRATEGY_TWO_STAGE_AGGREGATE, SIDE_LEFT},
     salt_by_row_id},
    {"'operation': 'window', 'aggregates': [{'function': 'max', 'column': 'v', 'as': 'm'}]",
     {STRATEGY_REWRITE_WINDOW, SIDE_LEFT},
     drop_last_branch},
    {"'operation': 'window', 'top': {'function': 'rank', 'order_by': [{'column': 'v'}], 'limit': 2, 'as': 'r'}",
     {STRATEGY_REWRITE_WINDOW, SIDE_LEFT},
     rank_the_listed_keys_only},
};

TEST_LOOP(a_right_plan_passes_and_the_same_with_a_mistake_does_not, G_N_ELEMENTS(mistakes))
{
    Layout layout = mistakes[_i].layout;
    g_autofree char *spec = g_strdup_printf("{%s, 'keys': [{'name': 'k', 'type': 'string'}]}", mistakes[_i].fields);
    g_autoptr(KernelCase) made = kernel_case_new(spec, "k,v\n", strstr(spec, "join_type") ? "k,w\n" : NULL);
    for (int i = 0; layout.side != SIDE_NONE && i < 2; i++)
        kernel_case_list(made, i ? "'b'" : "'a'", layout.side == SIDE_RIGHT ? 1 : 5, layout.side == SIDE_LEFT ? 1 : 3,
                         1);
    kernel_case_build(made, layout);
    g_autoptr(GError) error = NULL;
    self_check_plan(made->plan, NULL, NULL, &error);
    assert_no_error(error);

    mistakes[_i].damage(made->plan);
    ck_assert(!self_check_plan(made->plan, NULL, NULL, &error));
    assert_contains(error->message, "failed its self-check");
}

TEST(keys_of_every_type_can_be_made_up)
{
    static const char *const types[] = {"boolean",      "tinyint",       "smallint", "int",  "float",    "double",
                                        "decimal(5,2)", "decimal(30,2)", "binary",   "date", "timestamp"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *spec =
            g_strdup_printf("{'join_type': 'full', 'keys': [{'name': 'k', 'type': '%s'}]}", types[i]);
        g_autoptr(KernelCase) made = kernel_case_new(spec, "k,v\n", "k,w\n");
        kernel_case_list(made, "null", 4, 1, 1);
        kernel_case_build(made, (Layout){STRATEGY_SALT, SIDE_LEFT});
        ck_assert(self_check_plan(made->plan, NULL, NULL, NULL));
        make_it_inner(made->plan);
        ck_assert(!self_check_plan(made->plan, NULL, NULL, NULL));
    }
}
