/* Cures for a skewed write, sort or plain shuffle. */
#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static void rebalance(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    const Input *input = &site->inputs[0];
    if (!input->exchange || !finding->partitions || input->exchange->origin == ORIGIN_REQUIRED ||
        site->stage->streaming || !spark_since(site->diagnosis->version, 3, 2) || finding->aqe.status == AQE_TOO_COARSE)
        return;
    if (finding->aqe.status == AQE_UNKNOWN ||
        (aqe_is_barred_by_cache(site, input->exchange) && !site_since(site, 4, 0)))
        return;
    Advice advice = {
        .strategy = STRATEGY_REBALANCE,
        .why = input->exchange->origin == ORIGIN_REBALANCE
                   ? "With these settings AQE cuts the rebalance's large partitions."
                   : "Replace repartition() with a rebalance on the same columns. "
                     "Small keys still stay together, and AQE cuts the large ones.",
        .cost = "A hot key is written as several files.",
        .wrong_if = "Each key must end up in exactly one task or file, as for bucketing.",
        .snippet = input->exchange->origin == ORIGIN_REBALANCE ? NULL : snippet_rebalance(site),
    };
    int64_t advisory = aqe_advisory_needed(site, finding->hot_bytes);
    if (!aqe_is_adaptive(input->exchange) && !site_setting(site, SETTING_AQE))
        advice_set(&advice, SETTING_AQE, "true");
    if (!site_setting(site, SETTING_SKEW_IN_REBALANCE))
        advice_set(&advice, SETTING_SKEW_IN_REBALANCE, "true");
    if (aqe_is_barred_by_cache(site, input->exchange))
        advice_set(&advice, SETTING_AQE_IN_CACHE, "true");
    if (advisory != quantity_round(site_advisory_bytes(site)) && input->exchange->advisory_bytes)
        advice.why = say(site,
                         "The sink gives this rebalance its own advisory size of %s, which Spark's setting does not "
                         "override. Lower it to %s among the sink's options; Iceberg calls it "
                         "write.spark.advisory-partition-size-bytes.",
                         bytes_text(input->exchange->advisory_bytes), bytes_text(advisory));
    else if (advisory != quantity_round(site_advisory_bytes(site)))
        advice_set(&advice, SETTING_ADVISORY_SIZE, advice_size(site, advisory));
    double piece_share = (double)MAX(advisory, aqe_largest_block(site)) / (double)MAX(finding->hot_bytes, 1);
    offer(offers, (double)finding->hot * piece_share, &advice);
}

static void ask_for_the_plan(Offers *offers, const Site *site)
{
    if (stage_lacks_plan(site->stage))
        offer(offers, (double)site->finding.hot,
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why =
                      "This stage ran a SQL plan that the log lacks, so its operator and its cure are unknown. Run the "
                      "job again with all SQL events logged; see spark.eventLog.excludedPatterns.",
                  .cost = "The time lost stays.",
                  .wrong_if = "The job reads a DataFrame through .rdd, whose plan Spark may not log.",
              });
}

/* A hash of the keys and a piece number would cut every key, into pieces that collide. */
static void offer_ranges(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    /* As large as a typical task is now, so that there are hardly more files. */
    int64_t tasks = CLAMP(finding->total / MAX(finding->typical, 1), 2, MAX(finding->partitions, 2));
    offer(offers, (double)finding->total / (double)tasks,
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = say(site,
                         "Repartition into %s even ranges of the same columns and a number taken from the rest of the "
                         "row. Small keys mostly stay whole, and a hot one is cut.",
                         count_text(tasks)),
              .cost = "Spark samples the rows to draw the ranges, which runs the stage before it twice. A hot key is "
                      "written as several files.",
              .wrong_if = "What follows needs all of a key's rows together.",
              .snippet = snippet_ranges(site, tasks),
          });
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
    if (stage_lacks_plan(site->stage))
        return;
    if (!site->stage->query) {
        advice.why = "One key has most of the rows. If they are reduced, use reduceByKey or aggregateByKey, which "
                     "combine on the map side, in place of groupByKey. Otherwise give the hot key a second, varying "
                     "part; as a DataFrame the job gets a full diagnosis.";
    } else if (exchange && exchange->spread == SPREAD_RANGE) {
        advice.why = "A sort cannot cut between equal values, and very many rows have the same. Add a column that "
                     "varies, such as a row id, to the end of the order.";
        advice.wrong_if = "No column varies among those rows.";
    } else if (finding->partitions && exchange && exchange->origin != ORIGIN_REQUIRED) {
        offer_ranges(offers, site);
        return;
    } else if (!finding->partitions && exchange) {
        advice.why = "These tasks follow uneven mappers. Repartition evenly before the costly steps.";
        advice.cost = "One more shuffle.";
    } else {
        return;
    }
    offer(offers, roughly_even_load(site), &advice);
}

Cure *const shuffle_cures[] = {ask_for_the_plan, rebalance, repartition, NULL};
