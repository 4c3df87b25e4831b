/* Cures for a task that is slow on even data. */
#include "service/diagnose/advice/advice.h"

static void mend_slow_task(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (finding->slow_reason == SLOW_OUTPUT) {
        offer(offers, roughly_even_load(site),
              &(Advice){
                  .strategy = STRATEGY_REPARTITION,
                  .why = "Deal the rows out evenly before the step that multiplies them, or right after it.",
                  .cost = "One more shuffle.",
                  .wrong_if = "A single row yields most of the output.",
              });
        return;
    }
    if (task_state_is_lost(finding->task->state)) {
        offer(offers, (double)finding->hot,
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why =
                      "A copy of the task would fail too. Its error is in the driver's log; if the stage has a join, "
                      "count both sides' keys to see whether one repeats on both.",
                  .cost = "The job keeps failing.",
                  .wrong_if = "Its executor was lost for another task's sake.",
              });
    } else if (finding->slow_reason == SLOW_UNEXPLAINED && slow_task_computes(site)) {
        offer(offers, half_cured_load(site),
              &(Advice){
                  .strategy = STRATEGY_REPARTITION,
                  .why =
                      "The task's own rows are costly, so a copy of it would be as slow. If they lie together in the "
                      "input, deal the rows out evenly before the costly step.",
                  .cost = "One more shuffle.",
                  .wrong_if = "A single row or key takes most of the time.",
              });
        return;
    } else if (site_setting(site, SETTING_SPECULATION)) {
        offer(offers, (double)finding->hot,
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why = "Speculation is on already and did not help, so the cause travels with the task's rows. Look "
                         "at what the code does with them.",
                  .cost = "The time lost stays.",
                  .wrong_if = "No other executor was free to run a copy.",
              });
    } else {
        Advice advice = {
            .strategy = STRATEGY_SPECULATION,
            .why = "Let Spark start a second copy of a lagging task on another host, and keep the first to finish.",
            .cost = "Some tasks run twice.",
            .wrong_if = "The task has side effects, or its own rows make it slow anywhere.",
        };
        advice_set(&advice, SETTING_SPECULATION, "true");
        offer(offers, SLOW_RATIO * (double)finding->typical, &advice);
    }
    rule_out(offers, "Salting, AQE or more partitions", "They move data, and the data is even.");
}

Cure *const slow_task_cures[] = {mend_slow_task, NULL};
