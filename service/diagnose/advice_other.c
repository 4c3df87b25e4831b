/* Cures for all but joins. */
#include <math.h>

#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static bool calls(const Site *site, const char *function)
{
    for (uint32_t i = 0; i < site->node->call_count; i++)
        if (g_str_equal(site->node->calls[i].name, function))
            return true;
    return false;
}

static json_t *pieces_json(const Site *site)
{
    return json_pack("{s:I}", "pieces", (json_int_t)pieces_needed(site));
}

static const char *list_snippet(const Site *site)
{
    for (const PlanCall *call = site->node->calls; call < site->node->calls + site->node->call_count; call++)
        if (g_str_equal(call->name, "collect_list") && call->column) {
            json_t *values = pieces_json(site);
            json_object_set_new(values, "column", json_string(call->column));
            return snippet(site, "collect_in_pieces", values);
        }
    return NULL;
}

static void shrink_gathering(Offers *offers, const Site *site)
{
    Advice advice = {STRATEGY_REWRITE_AGGREGATE,
                     .cost = "The result has several rows for a key, or needs a second step.",
                     .wrong_if = "The job needs the exact, whole group in one row."};
    if (site->node->kind == NODE_GROUP_MAP) {
        advice.why = "The function gets a key's whole group in one task. Group by the key and a piece number, and "
                     "combine the pieces' results.";
    } else if (calls(site, "collect_list") || calls(site, "listagg")) {
        advice.why = "A list cannot shrink before the shuffle, and the hot key's is built in one task. Keep it as "
                     "several shorter lists, or compute what the list is for directly.";
        advice.snippet = list_snippet(site);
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
    if (site->finding.cause != CAUSE_AGGREGATE)
        return;
    if (node_gathers_rows(site->node)) {
        shrink_gathering(offers, site);
    } else if (!site->finding.partial_aggregate && site->inputs[0].exchange &&
               site->inputs[0].exchange->origin >= ORIGIN_REPARTITION) {
        offer(offers, even_load(site),
              &(Advice){STRATEGY_REPARTITION,
                        "Remove the repartition() before this aggregate. It ships every row of the hot key, where the "
                        "aggregate alone would combine them on the map side first.",
                        "None.", "Another step needs that partitioning."});
        rule_out(offers, "Salting",
                 "These functions already combine on the map side, once nothing shuffles the rows before them.");
    } else if (calls(site, "collect_set") || calls(site, "distinct") || calls(site, "mode") || calls(site, "other")) {
        offer(offers, even_load(site),
              &(Advice){STRATEGY_TWO_STAGE_AGGREGATE,
                        "The hot key's partial results are large. Aggregate by key and salt first, then by key, so "
                        "that many tasks share the work.",
                        "One more shuffle.",
                        "The hot key's values are mostly different, so that the first stage shrinks nothing.",
                        .needs_counts = true});
    } else {
        Advice advice = {STRATEGY_REPARTITION,
                         "These functions combine on the map side, so no single key weighs much: several large groups "
                         "share this partition. Another partition count parts them.",
                         "More, smaller tasks in every shuffle of the job.",
                         "One group's own partial results are that large."};
        advice_set(&advice, SETTING_SHUFFLE_PARTITIONS,
                   say(site, "%.0f", (double)MAX(site->finding.partitions, 50) * 4 + 1));
        offer(offers, (double)site->finding.hot / 2, &advice);
        rule_out(
            offers, "Salting",
            "A sum, count, minimum, maximum or average already combines on the map side; a salt only adds a shuffle.");
    }
}

/* The window's functions for a template; NULL unless all are among `allowed`, over plain columns. */
static json_t *window_calls(const Site *site, const char *const *allowed)
{
    g_autoptr(json_t) list = json_array();
    for (const PlanCall *call = site->node->calls; call < site->node->calls + site->node->call_count; call++) {
        bool ranks = g_str_equal(call->name, "row_number") || g_str_equal(call->name, "rank");
        if (!g_strv_contains(allowed, call->name) || !call->alias || (!call->column && !ranks))
            return NULL;
        bool counts = ranks || g_str_equal(call->name, "count");
        const char *combine = g_str_equal(call->name, "min")   ? "least"
                              : g_str_equal(call->name, "max") ? "greatest"
                                                               : NULL;
        json_array_append_new(list, json_pack("{s:s, s:s, s:s?, s:b, s:s, s:s?}", "function", call->name, "alias",
                                              call->alias, "input", ranks ? NULL : call->column, "ranks", ranks,
                                              "merge", counts ? "sum" : call->name, "combine", combine));
    }
    return site->node->call_count ? g_steal_pointer(&list) : NULL;
}

static const char *window_snippet(const Site *site)
{
    static const char *const whole[] = {"sum", "count", "min", "max", "avg", NULL};
    static const char *const running[] = {"sum", "count", "min", "max", NULL}, *const ranking[] = {"row_number", "rank",
                                                                                                   NULL};
    const PlanNode *window = site->node;
    const PlanKeys *order = &window->keys[1];
    bool only_running =
        (window->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME | NODE_WHOLE_FRAME)) == NODE_RUNNING_FRAME;
    bool only_whole = !(window->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    json_t *list = window_calls(site, only_whole ? whole : only_running ? running : ranking);
    if (!list || window->keys[0].count != site->finding.sides[0].keys.count) {
        json_decref(list);
        return NULL;
    }
    json_t *values =
        json_pack("{s:o, s:[], s:I}", "calls", list, "order", "pieces", (json_int_t)MAX(site->finding.partitions, 2));
    bool plain = true;
    for (const PlanKey *key = order->items; key < order->items + order->count; key++) {
        plain &= !(key->flags & KEY_EXPRESSION);
        json_array_append_new(json_object_get(values, "order"),
                              json_pack("{s:s, s:s, s:s}", "name", key->name, "direction",
                                        key->flags & KEY_DESCENDING ? "desc" : "asc", "nulls",
                                        key->flags & KEY_NULLS_LAST ? "last" : "first"));
    }
    const char *code = snippet(site, only_whole ? "whole_window" : "running_window", values);
    return only_whole || plain ? code : NULL;
}

static void mend_window(Offers *offers, const Site *site)
{
    if (site->finding.cause != CAUSE_WINDOW)
        return;
    bool whole = !(site->node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    bool ranks = calls(site, "row_number") || calls(site, "rank") || calls(site, "dense_rank");
    offer(
        offers, site_dependant(site) ? (double)site->finding.hot / 2 : 2 * even_load(site),
        &(Advice){STRATEGY_REWRITE_WINDOW,
                  whole ? "The window covers each whole key, so it is an aggregate joined back: the aggregate combines "
                          "on the map side, and AQE can split the join."
                  : ranks ? "If only the first rows of each key are kept, rank within salted pieces and then among "
                            "their winners; a plan does that. Otherwise cut each key into ranges of its order and add "
                            "what came before each range."
                          : "Cut each key into ranges of its order, run the window within each range, and carry in "
                            "what came before it.",
                  whole ? "The input is read twice." : "Two more shuffles, and the input is stored once.",
                  site_dependant(site)
                      ? say(site,
                            "The %s that follows on the same key is left as it is: it would gather the hot key again.",
                            site_dependant(site)->name)
                  : whole ? "The input differs between two reads."
                          : "The hot key's rows all have the same order value, which no range can part.",
                  .snippet = window_snippet(site)});
    rule_out(offers, "Adding a salt to partitionBy",
             "It changes the result: each piece would be ranked or summed by itself.");
}

static void rebalance(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    const Input *input = &site->inputs[0];
    if ((finding->cause != CAUSE_WRITE && finding->cause != CAUSE_SHUFFLE) || !input->exchange ||
        !finding->partitions || input->exchange->origin == ORIGIN_REQUIRED || site->stage->streaming ||
        !spark_since(site->diagnosis->version, 3, 2) || finding->aqe.status == AQE_TOO_COARSE)
        return;
    Advice advice = {
        STRATEGY_REBALANCE,
        input->exchange->origin == ORIGIN_REBALANCE ? "With these settings AQE cuts the rebalance's large partitions."
                                                    : "Replace repartition() with a rebalance on the same columns. "
                                                      "Small keys still stay together, and AQE cuts the large ones.",
        "A hot key is written as several files.", "Each key must end up in exactly one task or file, as for bucketing.",
        .snippet = snippet(site, "rebalance", NULL)};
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
    if (finding->cause != CAUSE_WRITE && finding->cause != CAUSE_SHUFFLE)
        return;
    Advice advice = {STRATEGY_REPARTITION, .cost = "The hot key's rows no longer lie in one task.",
                     .wrong_if = "What follows needs all of a key's rows together."};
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

static void split_input(Offers *offers, const Site *site)
{
    static const char *const texts[] = {"csv", "json", "text", "xml", NULL}, *const columnar[] = {"parquet", "orc",
                                                                                                  NULL};
    const Finding *finding = &site->finding;
    if (finding->cause != CAUSE_INPUT)
        return;
    const char *format = site->scan && site->scan->format ? site->scan->format : "";
    double split_bytes = site_setting(site, SETTING_MAX_PARTITION_BYTES);
    Advice advice = {STRATEGY_SPLIT_INPUT, .cost = "A change to whatever writes this input.",
                     .wrong_if = "The input is not yours to change: then repartition after reading it."};
    if (g_str_equal(format, "jdbc"))
        advice.why = "One range of the partition column holds most of the rows. Choose an even column, or bounds that "
                     "fit its values.";
    else if (g_strv_contains(texts, format) && (double)finding->hot_bytes > split_bytes)
        advice.why = say(site,
                         "One task read %s although splits are at most %s, so that file cannot be split: it is gzipped "
                         "or read as multi-line. Store it as several files, uncompressed, as bzip2 or as Parquet.",
                         bytes_text(finding->hot_bytes), bytes_text(quantity_round(split_bytes)));
    else if (g_strv_contains(columnar, format))
        advice.why = "One file or row group holds far more rows than the others. Write it as more files or smaller row "
                     "groups; a smaller spark.sql.files.maxPartitionBytes helps only if it has several.";
    else
        advice.why = "One input partition is far larger than the others: a file that cannot be split, such as a "
                     "gzipped one, or a skewed cache or source. Store it in even pieces.";
    offer(offers, even_load(site), &advice);
    offer(offers, ((double)finding->hot + even_load(site)) / 2,
          &(Advice){STRATEGY_REPARTITION,
                    "Repartition right after reading. One task still reads the large piece, but all share the work "
                    "that follows.",
                    "One more shuffle.", "Reading and parsing is most of the task's time.",
                    .snippet = snippet(site, "deal_out",
                                       json_pack("{s:I}", "tasks",
                                                 (json_int_t)MAX(site->stage->planned_tasks, pieces_needed(site))))});
    rule_out(offers, "Salting, or more shuffle partitions", "This skew is in the files, before any shuffle.");
}

static void mend_slow_task(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (finding->cause != CAUSE_SLOW_TASK)
        return;
    if (g_str_equal(finding->slow_reason, "output")) {
        offer(offers, 2.0 * (double)finding->typical,
              &(Advice){STRATEGY_REPARTITION,
                        "Deal the rows out evenly before the step that multiplies them, or right after it.",
                        "One more shuffle.", "A single row yields most of the output."});
        return;
    }
    if (finding->task->state > TASK_RUNNING) {
        offer(offers, (double)finding->hot,
              &(Advice){STRATEGY_NONE,
                        "A copy of the task would fail too. Its error is in the driver's log; if the stage has a join, "
                        "count both sides' keys to see whether one repeats on both.",
                        "The job keeps failing.", "Its executor was lost for another task's sake."});
    } else if (site_setting(site, SETTING_SPECULATION)) {
        offer(offers, (double)finding->hot,
              &(Advice){STRATEGY_NONE,
                        "Speculation is on already and did not help, so the cause travels with the task's rows. Look "
                        "at what the code does with them.",
                        "The time lost stays.", "No other executor was free to run a copy."});
    } else {
        Advice advice = {
            STRATEGY_SPECULATION,
            "Let Spark start a second copy of a lagging task on another host, and keep the first to finish.",
            "Some tasks run twice.", "The task has side effects, or its own rows make it slow anywhere."};
        advice_set(&advice, SETTING_SPECULATION, "true");
        offer(offers, 4.0 * (double)finding->typical, &advice);
    }
    rule_out(offers, "Salting, AQE or more partitions", "They move data, and the data is even.");
}

Cure *const other_cures[] = {mend_aggregate, mend_window, rebalance, repartition, split_input, mend_slow_task, NULL};
