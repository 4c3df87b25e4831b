/* Cures for a skewed aggregate. */
#include "service/diagnose/advice/advice.h"

static void shrink_gathering(Offers *offers, const Site *site)
{
    Advice advice = {
        .strategy = STRATEGY_REWRITE_AGGREGATE,
        .cost = "The result has several rows for a key, or needs a second step.",
        .wrong_if = "The job needs the exact, whole group in one row.",
    };
    if (site->node->kind == NODE_GROUP_MAP) {
        advice.why = "The function gets a key's whole group in one task. Group by the key and a piece number, and "
                     "combine the pieces' results.";
    } else if (node_calls(site->node, "collect_list") || node_calls(site->node, "listagg")) {
        advice.why = "A list cannot shrink before the shuffle, and the hot key's is built in one task. Keep it as "
                     "several shorter lists, or compute what the list is for directly.";
    } else {
        advice.why = "An exact percentile gathers every value in one task. percentile_approx combines on the map side.";
        advice.cost = "The result is approximate.";
    }
    offer(offers, even_load(site), &advice);
    rule_out(offers, "Salting it in two stages",
             "The second stage would still gather all of the hot key's values in one task.");
}

static void mend_aggregate(Offers *offers, const Site *site)
{
    if (node_gathers_rows(site->node)) {
        shrink_gathering(offers, site);
    } else if (!site->finding.partial_aggregate && site->inputs[0].exchange &&
               exchange_is_jobs_own(site->inputs[0].exchange)) {
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_REPARTITION,
                  .why = "Remove the repartition() before this aggregate. It ships every row of the hot key, where the "
                         "aggregate alone would combine them on the map side first.",
                  .cost = "None.",
                  .wrong_if = "Another step needs that partitioning.",
              });
        rule_out(offers, "Salting",
                 "These functions already combine on the map side, once nothing shuffles the rows before them.");
    } else if (node_keeps_values(site->node) || site->bottleneck.kind == BOTTLENECK_KEYS) {
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_TWO_STAGE_AGGREGATE,
                  .why = "The hot key's partial results are large. Aggregate by key and salt first, then by key, so "
                         "that many tasks share the work.",
                  .cost = "One more shuffle.",
                  .wrong_if = "The hot key's values are mostly different, so that the first stage shrinks nothing.",
                  .needs_counts = true,
              });
    } else {
        Advice advice = {
            .strategy = STRATEGY_REPARTITION,
            .why = "These functions combine on the map side, so no single key weighs much: several large groups "
                   "share this partition. Another partition count parts them.",
            .cost = "More, smaller tasks in every shuffle of the job.",
            .wrong_if = "One group's own partial results are that large.",
        };
        /* A multiple of the old count would keep more of them together. */
        advice_set(&advice, SETTING_SHUFFLE_PARTITIONS,
                   advice_number(site, MAX(SPARSE_FACTOR * site->finding.partitions, DEFAULT_SHUFFLE_PARTITIONS) + 1));
        offer(offers, half_cured_load(site), &advice);
        rule_out(
            offers, "Salting",
            "A sum, count, minimum, maximum or average already combines on the map side; a salt only adds a shuffle.");
    }
}

Cure *const aggregate_cures[] = {mend_aggregate, NULL};
