/* Cures for an operator that keeps a stream's state. Spark shuffles its rows by the state's key, into the number of
 * partitions that the checkpoint holds, whatever the job does before it. */
#include "service/diagnose/advice/advice.h"

static const char new_checkpoint[] = "The state's keys change, so the query must start from a new checkpoint.";

static void merge_sessions_early(Offers *offers, const Site *site)
{
    Advice advice = {
        .strategy = STRATEGY_PRE_AGGREGATE,
        .why = "Let each mapper merge its rows into sessions before the shuffle. The hot key then ships a few sessions "
               "in place of all its events, and the checkpoint stays valid.",
        .cost = "A sort in each mapper.",
        .wrong_if = "The hot key's events lie so far apart that each is a session.",
    };
    advice_set(&advice, SETTING_MERGE_SESSIONS, "true");
    offer(offers, even_load(site), &advice);
}

static void drop_duplicates_early(Offers *offers, const Site *site)
{
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_DISTINCT_KEYS,
              .why =
                  "The hot task's rows are copies of one key, of which dropDuplicates keeps a single row. If that key "
                  "is NULL or a placeholder, filter it out first, or send it around the step if its rows are "
                  "wanted. Otherwise drop the copies within each input partition first, with mapPartitions or "
                  "mapInPandas.",
              .cost = "A step before it. The checkpoint stays valid.",
              .wrong_if = "Each input partition has only a few of the copies.",
          });
}

static void salt_for_good(Offers *offers, const Site *site)
{
    bool can_salt =
        side_is_one(site->finding.side) && join_can_copy(site->finding.join_type, side_other(site->finding.side));
    if (!can_salt) {
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why = "No salt is safe for this join's hot side. If the hot key is NULL or a placeholder, filter it "
                         "out of both streams and union its rows back after the join.",
                  .cost = "The time lost stays.",
                  .wrong_if = "The hot key is a real one: then join it in a query of its own.",
              });
        return;
    }
    offer(offers, roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_BLANKET_SALT,
              .why = say(site,
                         "Add a salt to the join's keys: a hash of each row of the %s side, and a copy of the other "
                         "side's row for each value. Never change the number of salts: the state holds the old ones, "
                         "and matches would be lost.",
                         describe_side(site, site->finding.side)),
              .cost = say(site, "The other side's state grows by that number. %s", new_checkpoint),
              .wrong_if = "The hot key is NULL or a placeholder: then filter it out before the join.",
          });
}

static void add_piece_to_key(Offers *offers, const Site *site)
{
    offer(offers, roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_REWRITE_AGGREGATE,
              .why = "Add a piece number, a hash of the row, to the grouping key, and combine each key's pieces in "
                     "foreachBatch or in the sink.",
              .cost = new_checkpoint,
              .wrong_if = "The step must see all of a key's events together.",
          });
}

static void restart_with_more_partitions(Offers *offers, const Site *site)
{
    Advice advice = {
        .strategy = STRATEGY_REPARTITION,
        .why = "Start the query from a new checkpoint with more partitions. The old checkpoint would set their number "
               "back.",
        .cost = "The state is built again from the start.",
        .wrong_if = "One key has most of the rows.",
    };
    int64_t partitions = site->collision.groups ? collisions_partitions_needed(site) : tasks_needed(site);
    advice_set(&advice, SETTING_SHUFFLE_PARTITIONS, advice_number(site, partitions));
    offer(offers, roughly_even_load(site), &advice);
}

static void mend_stateful(Offers *offers, const Site *site)
{
    const PlanNode *keeper = site_state_keeper(site);
    if (keeper->flags & NODE_SESSIONS && !site_setting(site, SETTING_MERGE_SESSIONS))
        merge_sessions_early(offers, site);
    else if (site->collision.groups || site->bottleneck.kind == BOTTLENECK_SETTING)
        restart_with_more_partitions(offers, site);
    else if (node_is_join(keeper))
        salt_for_good(offers, site);
    else if (g_str_has_prefix(keeper->name, "StreamingDeduplicate"))
        drop_duplicates_early(offers, site);
    else
        add_piece_to_key(offers, site);
    rule_out(offers, "A repartition()", "Spark shuffles the rows by the state's key again after it.");
    if (!advice_sets(offers->advice, SETTING_SHUFFLE_PARTITIONS))
        rule_out(offers, "More shuffle partitions",
                 "The checkpoint sets their number back, and one key's rows would share a partition anyway.");
}

Cure *const streaming_cures[] = {mend_stateful, NULL};
