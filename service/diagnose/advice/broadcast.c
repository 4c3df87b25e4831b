/* Broadcasts as a cure for a skewed join, and the cures for a join that AQE made a broadcast join too late. */
#include <math.h>

#include "base/units.h"
#include "service/diagnose/advice/join.h"

/* The side that could be broadcast, by its measured size; SIDE_NONE if neither. */
static Side broadcast_side(const Site *site, int64_t most_bytes)
{
    const Finding *finding = &site->finding;
    Side best = SIDE_NONE;
    if (!site->reads_shuffle || join_is_repartitioned(site) || finding->cause == CAUSE_JOIN_EXPLOSION ||
        finding->salted)
        return SIDE_NONE;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const FindingSide *it = &finding->sides[side];
        if (join_can_copy(finding->join_type, side) && it->data_size > 0 && it->data_size <= most_bytes &&
            it->rows <= MOST_BROADCAST_ROWS && finding->side != side &&
            (best == SIDE_NONE || it->data_size < finding->sides[best].data_size))
            best = side;
    }
    return best;
}

static int64_t broadcast_limit(const Site *site)
{
    return MIN(quantity_round(site_setting(site, SETTING_DRIVER_MEMORY) * BROADCAST_DRIVER_SHARE),
               LARGE_BROADCAST_BYTES);
}

static void offer_hint(Offers *offers, const Site *site, Side side)
{
    const FindingSide *small = &site->finding.sides[side];
    offer(
        offers, join_load_after_broadcast(site),
        &(Advice){
            .strategy = STRATEGY_BROADCAST,
            .why = say(site,
                       "The %s side shuffles only %s uncompressed (%s rows; Spark's limit is 8 GiB). Broadcast "
                       "it with a hint on this join, and the hot key's rows stay spread as they were read.",
                       describe_side(site, side), bytes_text(small->data_size), count_text(small->rows)),
            .cost = "A few times that size in the driver and in each executor.",
            .wrong_if = "That side is much larger in production, or a hint in the query asks for another kind of join.",
            .snippet = snippet_broadcast(site, side),
        });
}

void broadcast_small(Offers *offers, const Site *site)
{
    Side side = broadcast_side(site, SMALL_BROADCAST_BYTES);
    if (side != SIDE_NONE)
        offer_hint(offers, site, side);
}

void broadcast_larger(Offers *offers, const Site *site)
{
    const Finding *finding = &site->finding;
    if (finding->cause == CAUSE_JOIN_EXPLOSION || finding->salted || !side_is_one(finding->side) ||
        broadcast_side(site, SMALL_BROADCAST_BYTES) != SIDE_NONE)
        return;
    Side side = broadcast_side(site, broadcast_limit(site)), other = side_other(site_hot(site));
    int64_t size = finding->sides[other].data_size;
    if (side != SIDE_NONE)
        offer_hint(offers, site, side);
    else if (finding->join_type != JOIN_UNKNOWN && !join_can_copy(finding->join_type, other))
        rule_out(
            offers, "A broadcast hint",
            say(site, "Spark ignores it on the %s side of a %s join.", side_name(other), describe_join_type(site)));
    else if (size > broadcast_limit(site))
        rule_out(offers, "A broadcast",
                 say(site, "The %s side is %s uncompressed; above %s it puts this driver at risk.",
                     describe_side(site, other), bytes_text(size), bytes_text(broadcast_limit(site))));
}

/* The one that AQE holds the measured size against. Unless AQE has its own, that is the planner's, which can then
 * spare the shuffle too. */
static SettingId runtime_threshold(const Site *site)
{
    if (site->diagnosis->run->databricks)
        return SETTING_DATABRICKS_BROADCAST_THRESHOLD;
    bool has_own = settings_stated(site->stage->settings, SETTING_AQE_BROADCAST_THRESHOLD);
    return has_own ? SETTING_AQE_BROADCAST_THRESHOLD : SETTING_BROADCAST_THRESHOLD;
}

void broadcast_by_settings(Offers *offers, const Site *site)
{
    Side side = broadcast_side(site, MAX(broadcast_limit(site), SMALL_BROADCAST_BYTES));
    /* AQE broadcasts after the shuffle, and keeps the hot partition whole if the next step needs its rows grouped. */
    if (side == SIDE_NONE || !spark_since(site->diagnosis->version, 3, 0) || site->stage->streaming ||
        site_dependant(site))
        return;
    const FindingSide *small = &site->finding.sides[side];
    Advice advice = {
        .strategy = STRATEGY_BROADCAST,
        .why = say(site, "If the code cannot take a hint, these settings let Spark broadcast the %s side.",
                   describe_side(site, side)),
        .cost = "They reach every join of the job, and both sides may still be shuffled.",
        .wrong_if = "Other joins have sides of that size, and the driver cannot hold them all.",
    };
    /* The planner's estimate may be far above the measured size, so it gets no less than its default. */
    double usual = settings_get(&(SparkSettings){0}, runtime_threshold(site), site->diagnosis->version);
    int64_t threshold = quantity_round(exp2(ceil(log2(MAX(SETTING_MARGIN * (double)small->data_size, usual)))));
    if (!aqe_is_adaptive(site->node) && !site_setting(site, SETTING_AQE))
        advice_set(&advice, SETTING_AQE, "true");
    if (site_setting(site, runtime_threshold(site)) < (double)small->data_size)
        advice_set(&advice, runtime_threshold(site), advice_size(site, threshold));
    if (!site_setting(site, SETTING_LOCAL_READER))
        advice_set(&advice, SETTING_LOCAL_READER, "true");
    /* AQE will not broadcast a side that leaves most partitions empty. A few rows may all have one key. */
    const Series *read = site->inputs[side].read;
    double filled =
        read && !site->inputs[side].reader ? (double)read->bytes->nonzero / (double)MAX(site->stage->tasks, 1) : 1;
    if (site_setting(site, SETTING_NON_EMPTY_RATIO) > 0 &&
        (small->rows < site->finding.partitions || filled < site_setting(site, SETTING_NON_EMPTY_RATIO)))
        advice_set(&advice, SETTING_NON_EMPTY_RATIO, "0");
    if (advice.setting_count)
        offer_last(offers, join_load_after_broadcast(site), &advice);
}

static void read_locally(Offers *offers, const Site *site)
{
    if (site_setting(site, SETTING_LOCAL_READER) || site_dependant(site))
        return;
    Advice advice = {
        .strategy = STRATEGY_TUNE_AQE,
        .why = "With the local reader each task takes one mapper's output in place of one key's, so the hot key's rows "
               "stay spread as they were read.",
        .cost = "None: it is Spark's default.",
        .wrong_if = "A few mappers write most of the hot key, as when the input is sorted by it.",
    };
    advice_set(&advice, SETTING_LOCAL_READER, "true");
    offer(offers, join_load_after_broadcast(site), &advice);
}

static void hint_before_the_shuffle(Offers *offers, const Site *site)
{
    Side small = site->node->flags & NODE_BUILD_LEFT ? SIDE_LEFT : SIDE_RIGHT;
    offer(offers, join_load_after_broadcast(site),
          &(Advice){
              .strategy = STRATEGY_BROADCAST,
              .why = say(site,
                         "Hint the broadcast of the %s side. Spark then plans it from the start, and never "
                         "shuffles the other side by the hot key.",
                         describe_side(site, small)),
              .cost = "None: that side is broadcast already.",
              .wrong_if = "That side is much larger on other days, when AQE would not have broadcast it.",
              .snippet = snippet_broadcast(site, small),
          });
    rule_out(offers, "Lower AQE thresholds", "AQE's skew rule does not split a broadcast join.");
}

Cure *const runtime_broadcast_cures[] = {join_rewrite_what_follows, read_locally, hint_before_the_shuffle, NULL};
