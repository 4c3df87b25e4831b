#include "model/outcome.h"
#include "tests/support/test.h"

TEST(a_run_fails_by_a_failed_stage_that_was_neither_retried_nor_merely_cancelled)
{
    Stage stages[] = {{.id = 1, .status = STAGE_FAILED},
                      {.id = 2, .status = STAGE_FAILED, .failed_attempts = 4},
                      {.id = 2, .attempt = 1, .status = STAGE_SUCCEEDED}};
    Run run = {.complete = true, .stages = stages, .stage_count = 3};
    ck_assert_int_eq(run_outcome(&run), OUTCOME_WHOLE);
    run.stage_count = 2;
    ck_assert_int_eq(run_outcome(&run), OUTCOME_FAILED);
}

TEST(a_stage_without_an_end_is_lost_unless_the_ends_of_jobs_explain_it)
{
    Run run = {.complete = true, .stages = &(Stage){.status = STAGE_RUNNING}, .stage_count = 1};
    ck_assert_int_eq(run_outcome(&run), OUTCOME_LOST_EVENTS);
    run.ending.is_known = true;
    ck_assert_int_eq(run_outcome(&run), OUTCOME_WHOLE);
    run.ending.lost_stages = 1;
    ck_assert_int_eq(run_outcome(&run), OUTCOME_LOST_EVENTS);
}

TEST(open_work_is_a_failure_only_once_the_application_has_ended)
{
    Run run = {.ending = {.is_known = true, .unfinished = 1}};
    ck_assert_int_eq(run_outcome(&run), OUTCOME_INCOMPLETE);
    run.complete = true;
    ck_assert_int_eq(run_outcome(&run), OUTCOME_FAILED);
}
