/* Cures for a skewed join. */
#include "service/diagnose/advice/join.h"

#include "base/units.h"

static bool explodes(const Site *site)
{
    return site->finding.cause == CAUSE_JOIN_EXPLOSION;
}

static bool is_plannable(const Site *site)
{
    return node_is_shuffled_join(site->node) && join_is_rewritable(site->finding.join_type) &&
           !(site->node->flags & NODE_KEYS_CUT);
}

static bool is_filter(const Site *site)
{
    return site->finding.join_type == JOIN_LEFT_SEMI || site->finding.join_type == JOIN_LEFT_ANTI;
}

/* The load left when the hot side's share of a task shrinks to so many bytes. */
static double load_of_piece(const Site *site, int64_t bytes)
{
    const Finding *finding = &site->finding;
    double hot_bytes = MAX(site_hot_side(site)->hot_bytes, 1);
    double others =
        explodes(site) || finding->side == SIDE_BOTH ? 0 : MAX(1 - hot_bytes / (double)MAX(finding->hot_bytes, 1), 0);
    return MAX((double)finding->hot * (others + (1 - others) * MIN((double)bytes / hot_bytes, 1)), even_load(site));
}

/* A mended join changes nothing if the next operator gathers the hot key again. */
static const PlanNode *regatherer(const Site *site)
{
    const PlanNode *dependant = site_dependant(site);
    return dependant && node_gathers_rows(dependant) ? dependant : NULL;
}

bool join_is_repartitioned(const Site *site)
{
    const PlanNode *exchange = site_hot_input(site)->exchange;
    return exchange && exchange->origin == ORIGIN_REPARTITION;
}

/* After a broadcast, a second join on the same key shuffles the hot rows together again. */
double join_load_after_broadcast(const Site *site)
{
    const PlanNode *dependant = site_dependant(site);
    return dependant && node_is_join(dependant) ? (double)site->finding.hot
                                                : load_of_piece(site, aqe_largest_block(site));
}

static void drop_repartition(Offers *offers, const Site *site)
{
    if (join_is_repartitioned(site))
        offer(
            offers, even_load(site),
            &(Advice){
                .strategy = STRATEGY_REPARTITION,
                .why = say(site,
                           "Remove the repartition() on the %s side. It puts the hot key in one task before the join "
                           "begins, and keeps AQE from splitting it. Every other cure needs it gone; run again to see "
                           "which is left to do.",
                           describe_side(site, site_hot(site))),
                .cost = "None: the join makes its own shuffle.",
                .wrong_if = "Several later steps share that partitioning.",
            });
}

void join_rewrite_what_follows(Offers *offers, const Site *site)
{
    const PlanNode *next = regatherer(site);
    if (!next)
        return;
    offer(offers, even_load(site),
          &(Advice){
              .strategy = next->kind == NODE_WINDOW ? STRATEGY_REWRITE_WINDOW : STRATEGY_REWRITE_AGGREGATE,
              .why = say(site,
                         "The %s after the join gathers the hot key in one task again, whatever is done to the join. "
                         "Rewrite it to work on pieces of a key, then apply the next advice.",
                         next->name),
              .cost = "A change to the query.",
              .wrong_if = "That step is cheap for each row, and the time goes in the join itself.",
          });
}

static void mend_salt(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (!finding->salted || !site->salt.name)
        return;
    if (finding->salted_by_plan) {
        offer(
            offers, even_load(site),
            &(Advice){
                .strategy = STRATEGY_FIX_SALT,
                .why =
                    "The join is salted by a plan, but one task is still heavy: a key has grown or is not listed. Post "
                    "fresh counts, which replans it.",
                .cost = "One run of the probe.",
                .wrong_if =
                    "The row id hardly varies within the hot key, or the job runs with fewer partitions than planned.",
                .needs_counts = true,
            });
        return;
    }
    bool from_key = site->salt.flags & KEY_FROM_OTHER_KEYS;
    bool can_salt =
        join_is_rewritable(finding->join_type) && join_can_copy(finding->join_type, side_other(site_hot(site)));
    int64_t pieces = pieces_needed(site);
    offer(
        offers, roughly_even_load(site),
        &(Advice){
            .strategy = STRATEGY_FIX_SALT,
            .why = say(
                site,
                "%s Take it from the row's other columns, with about %s values; a plan from key counts salts only the "
                "hot keys.",
                from_key ? "A salt computed from the key is the same for all of the key's rows, so it spreads nothing."
                         : "The salt has too few values, or hardly varies within the hot key.",
                count_text(pieces)),
            .cost = say(site, "%s copies of each row of the %s side.", count_text(pieces),
                        describe_side(site, side_other(site_hot(site)))),
            .wrong_if = "The hot key's rows are duplicates of each other, and so hash alike.",
            .snippet = can_salt ? snippet_fix_salt(site, pieces) : NULL,
            .needs_counts = !can_salt,
        });
}

static void route_nulls(Offers *offers, const Site *site)
{
    if (!site->finding.null_keys || !is_plannable(site))
        return;
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_HANDLE_NULLS,
              .why =
                  "A NULL key matches nothing, so those rows need no shuffle: send them around the join and add them "
                  "back. Filtering them out would lose rows.",
              .cost = say(site, "The %s side is read twice.", describe_side(site, site_hot(site))),
              .wrong_if =
                  say(site, "The hot key is another that hashes to the same partition (1 in %s); key counts settle it.",
                      count_text(site->finding.partitions)),
              .snippet = snippet_join(site, STRATEGY_HANDLE_NULLS),
          });
}

static void use_aqe(Offers *offers, const Site *site)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    Advice advice = {0};
    int64_t piece_bytes;
    if (explodes(site) || !aqe_find_settings(site, &advice, &piece_bytes)) {
        if (verdict->status != AQE_NOT_APPLICABLE)
            rule_out(offers, "Lower AQE thresholds",
                     explodes(site) ? "The hot task's input is not what makes it slow."
                                    : "The size test is not all that stops AQE here.");
        return;
    }
    bool forced = advice_sets(&advice, SETTING_FORCE_SKEW_JOIN);
    advice.strategy = aqe_is_switched_off(verdict->status)         ? STRATEGY_ENABLE_AQE
                      : verdict->status == AQE_NEEDS_EXTRA_SHUFFLE ? STRATEGY_FORCE_AQE
                                                                   : STRATEGY_TUNE_AQE;
    advice.why = say(site, "With %s AQE splits the %s partition into pieces of about %s, with no change to the code.",
                     advice.setting_count == 1 ? "this setting" : "these settings",
                     bytes_text(verdict->partition_bytes), bytes_text(piece_bytes));
    advice.cost = say(site, "Each piece reads the other side's partition again%s.",
                      forced ? ", and the join's output is shuffled once more" : "");
    advice.wrong_if =
        "A few mappers write most of the hot key, as when the input is sorted by it: AQE cuts only between mappers.";
    offer(offers, load_of_piece(site, piece_bytes), &advice);
}

static void use_distinct_keys(Offers *offers, const Site *site)
{
    if (!is_filter(site) || site->finding.side == SIDE_LEFT || site->finding.side == SIDE_NONE ||
        site->finding.has_condition)
        return;
    offer(offers, site->finding.side == SIDE_BOTH ? half_cured_load(site) : even_load(site),
          &(Advice){
              .strategy = STRATEGY_DISTINCT_KEYS,
              .why = say(site, "A %s join asks only whether a key exists, so the %s side needs each key once.",
                         describe_join_type(site), describe_side(site, SIDE_RIGHT)),
              .cost = "An aggregate that combines on the map side. It stops AQE from splitting the left side.",
              .wrong_if = "The left side has a hot key too.",
              .snippet = snippet_join(site, STRATEGY_DISTINCT_KEYS),
          });
}

static void salt_both_sides(Offers *offers, const Site *site)
{
    if (site->finding.side != SIDE_BOTH || site->finding.join_type != JOIN_INNER || !is_plannable(site))
        return;
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_SALT_2D,
              .why = say(site,
                         "Cut the hot key into a grid, rows of one side by rows of the other, so that about %s tasks "
                         "share its pairs.",
                         count_text(pieces_needed(site))),
              .cost = "The hot key's rows are copied along the grid on both sides.",
              .wrong_if = "The repeats are a mistake in the data or the join's keys: then mend that instead.",
              .needs_counts = true,
          });
}

static void isolate_hot_keys(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (!is_plannable(site) || join_is_repartitioned(site) || !side_is_one(finding->side) || finding->salted ||
        finding->null_keys || (is_filter(site) && finding->side == SIDE_RIGHT))
        return;
    const FindingSide *other = &finding->sides[side_other(finding->side)];
    if (other->hot_bytes > SMALL_BROADCAST_BYTES &&
        (double)other->hot_bytes >= SKEW_RATIO * (double)other->typical_bytes)
        return;
    offer(offers, join_load_after_broadcast(site),
          &(Advice){
              .strategy = STRATEGY_ISOLATE_BROADCAST,
              .why = say(site,
                         "Join the hot keys against a broadcast of just their %s rows, and all other keys as before.",
                         describe_side(site, side_other(finding->side))),
              .cost = "Both inputs are read twice.",
              .wrong_if = "The hot keys have many rows on the other side too.",
              .needs_counts = true,
          });
}

static void salt_hot_keys(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (!is_plannable(site) || finding->salted ||
        (is_filter(site) && finding->side == SIDE_RIGHT && !finding->has_condition))
        return;
    bool needs_split = side_is_one(finding->side) && !join_can_copy(finding->join_type, side_other(finding->side));
    offer(
        offers, even_load(site),
        &(Advice){
            .strategy = STRATEGY_SALT,
            .why = say(
                site, "Salt only the hot keys, the hottest into about %s pieces.%s", count_text(pieces_needed(site)),
                needs_split ? " Plain salting would repeat this join's unmatched rows; the plan finds those separately."
                            : ""),
            .cost = "A copy of each hot key's matching rows for each piece, and key counts to keep fresh.",
            .wrong_if = "The hot keys change faster than their counts are refreshed, which costs speed but never rows.",
            .needs_counts = true,
        });
}

static void narrow_the_key(Offers *offers, const Site *site)
{
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_PRE_AGGREGATE,
              .why =
                  "The join tests every pair of the hot key. Make it test fewer: drop rows that cannot match first, or "
                  "turn a part of the condition into a key, as a range of times becomes a day on both sides.",
              .cost = "A change to the query.",
              .wrong_if = "The condition has no part that an equality can stand for.",
          });
}

static void shrink_output(Offers *offers, const Site *site)
{
    if (!explodes(site))
        return;
    if (!site->reads_shuffle || site_is_runtime_broadcast(site))
        offer(
            offers, even_load(site),
            &(Advice){
                .strategy = STRATEGY_REPARTITION,
                .why =
                    "The rows that multiply lie together in the streamed input. Deal them out evenly before the join.",
                .cost = "One shuffle of that input.",
                .wrong_if = "A single row has most of the matches.",
                .snippet = snippet_deal_out(site),
            });
    if (site->finding.unit == UNIT_MS) {
        narrow_the_key(offers, site);
        return;
    }
    offer(offers, even_load(site),
          &(Advice){
              .strategy = STRATEGY_PRE_AGGREGATE,
              .why = "If the result is aggregated or deduplicated later, reduce one side to a row for each key first. "
                     "Nothing else shrinks the output.",
              .cost = "A change to the query's meaning, unless those later steps are adjusted.",
              .wrong_if = "Every pair of rows is really needed.",
          });
}

Cure *const join_cures[] = {drop_repartition,
                            join_rewrite_what_follows,
                            mend_salt,
                            broadcast_small,
                            route_nulls,
                            use_aqe,
                            use_distinct_keys,
                            broadcast_larger,
                            salt_both_sides,
                            isolate_hot_keys,
                            salt_hot_keys,
                            shrink_output,
                            broadcast_by_settings,
                            NULL};
