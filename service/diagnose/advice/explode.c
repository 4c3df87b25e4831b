/* Cures for a generator that multiplies one task's rows. */
#include "service/diagnose/advice/advice.h"

static void deal_out_rows(Offers *offers, const Site *site)
{
    offer(offers, roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = "The rows that multiply most lie together. Deal the rows out evenly just before the explode.",
              .cost = "One shuffle of the rows while they are still few.",
              .wrong_if = "A single row yields most of the output. Then repartition just after the explode, which "
                          "spreads the steps that follow, or cut that row's list with slice() first.",
              .snippet = snippet_deal_out(site),
          });
    rule_out(offers, "Speculation", "A copy of the task would make the same rows.");
    rule_out(offers, "Salting, or AQE's settings", "They go by the rows that a task reads, and those are ordinary.");
}

Cure *const explode_cures[] = {deal_out_rows, NULL};
