/* The values that clear every obstacle of a verdict at once, so that one change is enough. */
#include <math.h>

#include "service/diagnose/site.h"

enum {
    SMALLEST_SIZE = 16 * KIB,
    PIECES_IN_ESTIMATE = 4, /* a split join's pieces come from several partitions, so only some are the hot one's */
};

static bool has(const AqeVerdict *verdict, AqeStatus status)
{
    for (uint32_t i = 0; i < verdict->further_count; i++)
        if (verdict->further[i].status == status)
            return true;
    return verdict->status == status;
}

/* Down to a power of two. Less than the smallest size would make pieces of a few rows. */
static int64_t round_size(double bytes)
{
    return quantity_round(exp2(floor(log2(MAX(bytes, SMALLEST_SIZE)))));
}

static bool clear_switches(const Site *site, Advice *advice)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    bool recent = spark_since(site->diagnosis->version, 3, 3);
    if (has(verdict, AQE_DISABLED) && !site_setting(site, SETTING_AQE))
        advice_set(advice, SETTING_AQE, "true");
    if (has(verdict, AQE_DISABLED) && aqe_is_cached(site->node) && !site_setting(site, SETTING_AQE_IN_CACHE))
        advice_set(advice, SETTING_AQE_IN_CACHE, "true");
    if (has(verdict, AQE_DISABLED) && advice->setting_count == 0)
        return false;
    if (has(verdict, AQE_SKEW_JOIN_DISABLED))
        advice_set(advice, SETTING_SKEW_JOIN, "true");
    bool may_need_force = verdict->status == AQE_UNKNOWN && recent && aqe_passes_size_test(site) &&
                          !site->diagnosis->run->databricks && !site_setting(site, SETTING_FORCE_SKEW_JOIN);
    if (has(verdict, AQE_NEEDS_EXTRA_SHUFFLE) || may_need_force)
        advice_set(advice, SETTING_FORCE_SKEW_JOIN, "true");
    if (has(verdict, AQE_INEXACT_STATISTICS) && recent && site_setting(site, SETTING_ACCURATE_BLOCK_FACTOR) <= 0)
        advice_set(advice, SETTING_ACCURATE_BLOCK_FACTOR, "5");
    else if (has(verdict, AQE_INEXACT_STATISTICS))
        advice_set(advice, SETTING_ACCURATE_BLOCK_THRESHOLD,
                   advice_size(site, round_size((double)aqe_largest_block(site) / THRESHOLD_MARGIN)));
    return recent || !has(verdict, AQE_NEEDS_EXTRA_SHUFFLE);
}

/* The largest partition besides the hot one that would be left whole: under the cut-off, or on the wrong side. */
static int64_t largest_left_whole(const Site *site, double cut_off)
{
    int64_t largest = 0;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        EACH_NOTABLE (task, site->stage) {
            int64_t bytes = site_share(site, task, site->inputs[side].read).bytes;
            bool stays = (double)bytes <= cut_off || !aqe_can_split(site->finding.join_type, side);
            if (stays && (double)bytes >= SKEW_RATIO * (double)site->finding.sides[side].typical_bytes)
                largest = MAX(largest, bytes);
        }
    return largest;
}

int64_t aqe_advisory_needed(const Site *site, int64_t partition_bytes)
{
    const FindingSide *sides = site->finding.sides;
    double advisory = site_advisory_bytes(site),
           typical = sides[SIDE_LEFT].typical_bytes + sides[SIDE_RIGHT].typical_bytes;
    bool is_fine = advisory * PIECES_ENOUGH <= (double)partition_bytes || advisory <= TARGET_OVERSHOOT * typical;
    return is_fine ? quantity_round(advisory) : round_size((double)partition_bytes / PIECES_WANTED);
}

bool aqe_find_settings(const Site *site, Advice *advice, int64_t *piece_bytes)
{
    const AqeVerdict *verdict = &site->finding.aqe;
    double hot = verdict->partition_bytes, median = MAX(verdict->median_bytes, 1);
    bool is_one_block = verdict->status == AQE_TOO_COARSE && hot > TARGET_OVERSHOOT * (double)verdict->advisory_bytes;
    if (verdict->status == AQE_NOT_APPLICABLE || has(verdict, AQE_UNSUPPORTED_JOIN) ||
        has(verdict, AQE_UNSUPPORTED_SIDE) || has(verdict, AQE_PLAN_SHAPE) || is_one_block ||
        hot < SETTING_MARGIN * median || !clear_switches(site, advice))
        return false;

    int64_t advisory = aqe_advisory_needed(site, verdict->partition_bytes), threshold = verdict->threshold_bytes;
    double factor = verdict->factor;
    if (advisory != verdict->advisory_bytes)
        advice_set(advice, SETTING_ADVISORY_SIZE, advice_size(site, advisory));
    bool was_split = verdict->status == AQE_TOO_COARSE;
    bool leaves_skew = (double)largest_left_whole(site, (double)threshold) >= SKEW_RATIO * (double)advisory;
    int64_t lower_threshold = MIN(round_size(hot / THRESHOLD_MARGIN), round_size(SKEW_RATIO * (double)advisory));
    if (!was_split && (SETTING_MARGIN * (double)threshold > hot || leaves_skew) && lower_threshold < threshold) {
        threshold = lower_threshold;
        advice_set(advice, SETTING_SKEW_THRESHOLD, advice_size(site, threshold));
    }
    if (!was_split && SETTING_MARGIN * factor * median > hot) {
        factor = MAX(floor(hot / median / SETTING_MARGIN), 1); /* a whole number, as Spark asks before 3.4 */
        advice_set(advice, SETTING_SKEW_FACTOR, advice_number(site, quantity_round(factor)));
    }
    /* A piece is the size of the target, but no less than a cold partition or one mapper's block. */
    int64_t block =
        aqe_largest_block(site) * (verdict->status == AQE_TOO_COARSE ? MIN(verdict->pieces, PIECES_IN_ESTIMATE) : 1);
    *piece_bytes = MAX(MAX(advisory, quantity_round(aqe_cold_mean(site))), block);
    *piece_bytes = MAX(*piece_bytes, largest_left_whole(site, MAX((double)threshold, factor * median)));
    return advice->setting_count > 0 && (double)*piece_bytes <= MOST_LEFT_BY_SETTINGS * hot;
}
