/* Cures for a skewed write, sort or plain shuffle. */
#include <math.h>

#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static void rebalance(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    const Input *input = &site->inputs[0];
    if (!input->exchange || !finding->partitions || input->exchange->origin == ORIGIN_REQUIRED ||
        site->stage->streaming || !spark_since(site->diagnosis->version, 3, 2) || finding->aqe.status == AQE_TOO_COARSE)
        return;
    Advice advice = {
        .strategy = STRATEGY_REBALANCE,
        .why = input->exchange->origin == ORIGIN_REBALANCE
                   ? "With these settings AQE cuts the rebalance's large partitions."
                   : "Replace repartition() with a rebalance on the same columns. "
                     "Small keys still stay together, and AQE cuts the large ones.",
        .cost = "A hot key is written as several files.",
        .wrong_if = "Each key must end up in exactly one task or file, as for bucketing.",
        .snippet = snippet(site, "rebalance", NULL),
    };
    double advisory = site_setting(site, SETTING_ADVISORY_SIZE), hot_bytes = MAX(finding->hot_bytes, 1);
    if (!aqe_is_adaptive(input->exchange))
        advice_set(&advice, SETTING_AQE, "true");
    if (!site_setting(site, SETTING_SKEW_IN_REBALANCE))
        advice_set(&advice, SETTING_SKEW_IN_REBALANCE, "true");
    if (advisory > hot_bytes / 4) {
        advisory = exp2(floor(log2(MAX(hot_bytes / 8, 64.0 * KIB))));
        advice_set(&advice, SETTING_ADVISORY_SIZE, advice_size(site, quantity_round(advisory)));
    }
    offer(offers, (double)finding->hot * MAX(advisory, (double)aqe_largest_block(site)) / hot_bytes, &advice);
}

static void repartition(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    const PlanNode *exchange = site->inputs[0].exchange;
    Advice advice = {
        .strategy = STRATEGY_REPARTITION,
        .cost = "The hot key's rows no longer lie in one task.",
        .wrong_if = "What follows needs all of a key's rows together.",
    };
    if (!site->stage->query) {
        advice.why = "One key has most of the rows. If they are reduced, use reduceByKey or aggregateByKey, which "
                     "combine on the map side, in place of groupByKey. Otherwise give the hot key a second, varying "
                     "part; as a DataFrame the job gets a full diagnosis.";
    } else if (exchange && exchange->spread == SPREAD_RANGE) {
        advice.why = "A sort cannot cut between equal values, and one value has most of the rows. Add a column that "
                     "varies, such as a row id, to the end of the order.";
        advice.wrong_if = "No column varies among those rows.";
    } else if (finding->partitions && exchange && exchange->origin != ORIGIN_REQUIRED) {
        advice.why =
            say(site, "Repartition by the same columns and a number from 1 to %s taken from the rest of the row.",
                count_text(pieces_needed(site)));
        advice.cost = "Every key is spread over that many tasks, and so files.";
        advice.snippet = snippet(site, "repartition", pieces_json(site));
    } else if (!finding->partitions && exchange) {
        advice.why = "These tasks follow uneven mappers. Repartition evenly before the costly steps.";
        advice.cost = "One more shuffle.";
    } else {
        return;
    }
    offer(offers, 2 * even_load(site), &advice);
}

Cure *const shuffle_cures[] = {rebalance, repartition, NULL};
