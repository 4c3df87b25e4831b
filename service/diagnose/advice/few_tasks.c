/* Cures for much data in few tasks: each lifts one bottleneck. */
#include "base/units.h"
#include "service/diagnose/advice/advice.h"

/* The rows that the stage wrote; 0 if the log does not show them. */
static int64_t result_rows(const Stage *stage)
{
    return stage->metrics[METRIC_OUTPUT_RECORDS]->total + stage->metrics[METRIC_WRITE_RECORDS]->total;
}

static void drop_coalesce(Offers *offers, const Site *site)
{
    const char *tasks = count_text(site->bottleneck.tasks);
    int64_t result = result_rows(site->stage);
    bool is_small = result > 0 && result < FEW_TASKS_FLOOR_ROWS * site->bottleneck.tasks;
    Advice shuffle = {
        .strategy = STRATEGY_REPARTITION,
        .why = say(site,
                   "Replace coalesce(%s) with repartition(%s). The steps before it then run in all their tasks, "
                   "and only their result%s is gathered.",
                   tasks, tasks, is_small ? say(site, " of %s rows", count_text(result)) : ""),
        .cost = "One more shuffle, of the result. It does not keep the rows' order.",
        .wrong_if = "Writing the result is most of the task's time.",
    };
    if (!is_small)
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_REPARTITION,
                  .why = say(site, "Remove coalesce(%s), so that the stage keeps all its tasks.", tasks),
                  .cost = "The result has a file for each task.",
                  .wrong_if = "Its reader needs so few files: then take the next advice.",
              });
    offer(offers, is_small ? even_load(site) : half_cured_load(site), &shuffle);
}

static void widen_repartition(Offers *offers, const Site *site)
{
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = say(site, "Remove repartition(%s), or give it about %s partitions.",
                         count_text(site->bottleneck.tasks), count_text(tasks_needed(site))),
              .cost = "The result has a file for each task.",
              .wrong_if = "Its reader needs so few files: then do the costly steps before the repartition().",
          });
}

static void raise_partitions(Offers *offers, const Site *site)
{
    Advice advice = {
        .strategy = STRATEGY_REPARTITION,
        .why = "Give the shuffles more partitions.",
        .cost = "More tasks in every shuffle of the job, which AQE merges again where they are small.",
        .wrong_if = "One key has most of the rows, which the next run will show.",
    };
    advice_set(&advice, SETTING_SHUFFLE_PARTITIONS, advice_number(site, tasks_needed(site)));
    offer(offers, even_load(site), &advice);
}

static void cut_window(Offers *offers, const Site *site)
{
    bool is_whole = !(site->bottleneck.node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    offer(offers, roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_REWRITE_WINDOW,
              .why = is_whole ? "The window covers the whole table, so it is one row of aggregates. Compute that row "
                                "with agg() and join it back."
                              : "Cut the rows into ranges of the window's order, run the window within each range, and "
                                "carry in what came before it. If the rows only need ids, "
                                "monotonically_increasing_id() needs no window.",
              .cost = is_whole ? "The input is read twice." : "Two more shuffles, and the input is stored once.",
              .wrong_if = "The result is meant for each key: then add the missing partitionBy.",
              .snippet = site->node == site->bottleneck.node ? snippet_window(site) : NULL,
          });
}

static void spread_gatherer(Offers *offers, const Site *site)
{
    const PlanNode *gatherer = site->bottleneck.node;
    if (gatherer->kind == NODE_WINDOW) {
        cut_window(offers, site);
    } else if (gatherer->kind == NODE_LIMIT) {
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_REPARTITION,
                  .why = "Take so many rows with sample() or a filter, which keep their tasks, in place of limit().",
                  .cost = "The number of rows is no longer exact.",
                  .wrong_if = "It must be exact: then repartition after the limit(), which spreads the later steps.",
              });
    } else {
        offer(offers, even_load(site),
              &(Advice){
                  .strategy = STRATEGY_REWRITE_AGGREGATE,
                  .why = "Use a function that combines on the map side, such as percentile_approx or "
                         "approx_count_distinct, or keep the values as rows in place of one list.",
                  .cost = "The result is approximate, or has several rows.",
                  .wrong_if = "The job needs the exact result in one row.",
              });
    }
}

static void keep_partitions(Offers *offers, const Site *site)
{
    Advice advice = {
        .strategy = STRATEGY_TUNE_AQE,
        .why = "Keep AQE from merging the join's partitions, which are small only before the join.",
        .cost = "More, smaller tasks after every shuffle of the job, unless it is set just for this query.",
        .wrong_if = "One key makes most of the pairs, which the next run will show.",
    };
    advice_set(&advice, SETTING_COALESCE, "false");
    offer(offers, even_load(site), &advice);
}

static void deal_out_first(Offers *offers, const Site *site)
{
    /* A join's own shuffle would undo a repartition before it. */
    if (site->reads_shuffle) {
        Cure *cure = site_shuffled_input(site)->reader ? keep_partitions : raise_partitions;
        cure(offers, site);
        return;
    }
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = say(site, "Repartition the input just before the %s, with a number, which AQE leaves as it is.",
                         site->operation == CAUSE_JOIN ? "join" : "explode"),
              .cost = "One shuffle of the small input.",
              .wrong_if = "A single row yields most of the output.",
              .snippet = snippet_deal_out(site),
          });
}

static void add_partitions(Offers *offers, const Site *site)
{
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = say(site,
                         "Give the step that makes this shuffle about %s partitions, and remove any coalesce() "
                         "after it.",
                         count_text(tasks_needed(site))),
              .cost = "The result has a file for each task.",
              .wrong_if = "That step needs all rows in one place.",
          });
}

/* Few keys and uncut files have the cures of their operators. */
static void lift_bottleneck(Offers *offers, const Site *site)
{
    static Cure *const cures[BOTTLENECK_COUNT] = {
        [BOTTLENECK_COALESCE] = drop_coalesce,     [BOTTLENECK_REPARTITION] = widen_repartition,
        [BOTTLENECK_SETTING] = raise_partitions,   [BOTTLENECK_NO_KEYS] = spread_gatherer,
        [BOTTLENECK_SMALL_INPUT] = deal_out_first, [BOTTLENECK_UNSEEN] = add_partitions,
    };
    cures[site->bottleneck.kind](offers, site);
    rule_out(offers, "More executors", "They would wait too: the stage has no tasks to give them.");
}

Cure *const few_tasks_cures[] = {lift_bottleneck, NULL};
