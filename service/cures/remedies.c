#include "service/cures/remedies.h"

#include <inttypes.h>
#include <math.h>

#include "base/limits.h"
#include "base/units.h"

enum {
    PIECE_PARTITIONS = 2,           /* a piece of more mean partitions than this is nearly skew again */
    LEAST_PIECE_BYTES = 16 * KIB,   /* a task costs more than reading less */
    BROADCAST_BYTES = 64 * MIB,     /* its hash table, several times as large, fits in a default executor */
    BROADCAST_SHARE_OF_DRIVER = 32, /* the driver holds the rows, the table and its serialised copy */
    BROADCAST_HEADROOM = 2,         /* so that a day's growth does not undo the cure */
    FEWEST_PIECES_OF_A_JOIN = 8,    /* so that the cure still gains when the cluster grows */
    FEWEST_PIECES_OF_A_WRITE = 4,   /* fewer would leave it skewed */
    STALE_PIECES = 2,               /* a key that needs this many times its pieces has outgrown them */
};
/* A cure aims for no task above this many times the mean. */
static const double EVEN_RATIO = 1.5;

static Prescription refuse(const char *why_not)
{
    return (Prescription){.why_not = why_not};
}

static double setting_of(const Observation *observation, SettingId id)
{
    /* The plugin runs on no Spark old enough to have other defaults. */
    return settings_get(observation->finding->stage->settings, id, (SparkVersion){0});
}

static const Advice *find_advice(const Finding *finding, Strategy strategy)
{
    for (uint32_t i = 0; finding && i < finding->advice_count; i++)
        if (finding->advice[i].strategy == strategy)
            return &finding->advice[i];
    return NULL;
}

static Side hot_side(const Finding *finding)
{
    return finding->sides[SIDE_RIGHT].hot_bytes > finding->sides[SIDE_LEFT].hot_bytes ? SIDE_RIGHT : SIDE_LEFT;
}

/* So many bytes of the hot partition make a task no larger than the mean, in bytes or in rows. 0 if unknown. */
static double mean_piece_bytes(const Finding *finding)
{
    const FindingSide *sides = finding->sides, *hot = &sides[hot_side(finding)];
    if (!finding->partitions || !hot->hot_rows)
        return 0;
    double bytes = (double)sides[SIDE_LEFT].bytes + (double)sides[SIDE_RIGHT].bytes;
    double rows = (double)sides[SIDE_LEFT].rows + (double)sides[SIDE_RIGHT].rows;
    return MIN(bytes, rows * (double)hot->hot_bytes / (double)hot->hot_rows) / (double)finding->partitions;
}

/* Where AQE packs partitions into larger tasks, pieces may be as large, which keeps the tasks and their files few. */
static double even_piece_bytes(const Finding *finding)
{
    double typical_task = (double)finding->stage->metrics[METRIC_SHUFFLE_BYTES]->lower_median;
    double hot = (double)finding->aqe.partition_bytes;
    return MAX(mean_piece_bytes(finding), MIN(typical_task, hot / FEWEST_PIECES_OF_A_JOIN));
}

/* AQE's splits and a broadcast's local reads both keep what one mapper wrote of a partition together. */
static bool has_small_blocks(const Finding *finding)
{
    const AqeVerdict *verdict = &finding->aqe;
    double block = (double)verdict->block_bytes * (double)MAX(verdict->pieces, 1);
    return block > 0 && MIN(block, (double)verdict->partition_bytes) <= PIECE_PARTITIONS * even_piece_bytes(finding);
}

/* Whether a side that would be read whole, again for each piece of the other, has a hot key of its own. */
static bool has_hot_key(const Observation *observation, Side side)
{
    const CountedShuffle *shuffle = observation->reported->inputs[side];
    return shuffle && shuffle->counts.head_count &&
           shuffle->counts.head[0].rows > observation->trial.rows / shuffle->partitions;
}

/* The nearest power of two, so that the size holds still from run to run. */
static int64_t steady_size(double bytes)
{
    return quantity_round(exp2(round(log2(MAX(bytes, LEAST_PIECE_BYTES)))));
}

static bool is_allowed(SettingId id)
{
    return id == SETTING_SKEW_THRESHOLD || id == SETTING_SKEW_FACTOR || id == SETTING_ADVISORY_SIZE ||
           id == SETTING_FORCE_SKEW_JOIN;
}

static bool settings_suffice(const Observation *observation)
{
    const Finding *finding = observation->finding;
    const Advice *advice = find_advice(finding, STRATEGY_TUNE_AQE);
    if (!advice)
        advice = find_advice(finding, STRATEGY_FORCE_AQE);
    if (!advice || !has_small_blocks(finding))
        return false;
    for (uint32_t i = 0; i < advice->setting_count; i++)
        if (!is_allowed(advice->settings[i].id))
            return false;
    Side hot = hot_side(finding);
    return join_can_copy(finding->join_type, hot) || !has_hot_key(observation, side_other(hot));
}

/* Advice is cautious, as its settings reach the whole job. These reach one join, so they aim at even tasks. */
static Prescription prescribe_settings(const Observation *observation, G_GNUC_UNUSED const Cure *cure, Arena *arena)
{
    if (observation->reported->cannot[MOVE_SETTINGS] || !settings_suffice(observation))
        return refuse(NULL);
    int64_t piece = steady_size(even_piece_bytes(observation->finding));
    int64_t advisory = MIN(piece, quantity_round(setting_of(observation, SETTING_ADVISORY_SIZE)));
    int64_t threshold = MIN(piece, quantity_round(setting_of(observation, SETTING_SKEW_THRESHOLD)));
    char factor[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(factor, sizeof factor, MIN(EVEN_RATIO, setting_of(observation, SETTING_SKEW_FACTOR)));
    json_t *order = json_pack("{s:s, s:{s:s, s:s, s:s, s:s}}", "kind", "settings", "settings",
                              setting_name(SETTING_ADVISORY_SIZE), arena_printf(arena, "%" PRId64, advisory),
                              setting_name(SETTING_SKEW_THRESHOLD), arena_printf(arena, "%" PRId64, threshold),
                              setting_name(SETTING_SKEW_FACTOR), factor, setting_name(SETTING_FORCE_SKEW_JOIN), "true");
    return (Prescription){REMEDY_SETTINGS, order,
                          arena_printf(arena,
                                       "AQE is set, for this join alone, to cut hot partitions into pieces of %s",
                                       bytes_text(advisory))};
}

static bool has_obstacle(const AqeVerdict *verdict, AqeStatus status)
{
    for (uint32_t i = 0; i < verdict->further_count; i++)
        if (verdict->further[i].status == status)
            return true;
    return verdict->status == status;
}

/* AQE measures only a side that comes straight from its shuffle, and reads the other by mappers only if no later step
 * relies on its partitioning. */
static bool broadcast_suffices(const Finding *finding)
{
    return find_advice(finding, STRATEGY_BROADCAST) && has_small_blocks(finding) &&
           !has_obstacle(&finding->aqe, AQE_PLAN_SHAPE) && !has_obstacle(&finding->aqe, AQE_NEEDS_EXTRA_SHUFFLE) &&
           !has_obstacle(&finding->aqe, AQE_DISABLED);
}

/* The plugin broadcasts only once Spark has measured the side again, and found it within `max_bytes`. */
static Prescription prescribe_broadcast(const Observation *observation, G_GNUC_UNUSED const Cure *cure, Arena *arena)
{
    const Finding *finding = observation->finding;
    /* Whoever turned Spark's own broadcasts off has usually been hurt by one. */
    if (!broadcast_suffices(finding) || setting_of(observation, SETTING_BROADCAST_THRESHOLD) <= 0)
        return refuse(NULL);
    Side side = side_other(hot_side(finding));
    int64_t size = finding->sides[side].data_size;
    int64_t driver_share = quantity_round(setting_of(observation, SETTING_DRIVER_MEMORY) / BROADCAST_SHARE_OF_DRIVER);
    int64_t limit = MIN(driver_share, BROADCAST_BYTES);
    if (observation->reported->cannot[side == SIDE_LEFT ? MOVE_BROADCAST_LEFT : MOVE_BROADCAST_RIGHT] ||
        !join_can_copy(finding->join_type, side) || size == 0 || size > limit / BROADCAST_HEADROOM)
        return refuse(NULL);
    json_t *order =
        json_pack("{s:s, s:s, s:I}", "kind", "broadcast", "side", side_name(side), "max_bytes", (json_int_t)limit);
    return (Prescription){REMEDY_BROADCAST, order,
                          arena_printf(arena, "the %s side is broadcast, as long as it measures at most %s",
                                       side_name(side), bytes_text(limit))};
}

static Prescription prescribe_rebalance(const Observation *observation, G_GNUC_UNUSED const Cure *cure, Arena *arena)
{
    const Finding *finding = observation->finding;
    if (!observation->reported->is_write || !finding || !finding->partitions)
        return refuse(NULL);
    if (observation->reported->cannot[MOVE_REBALANCE])
        return refuse(observation->reported->cannot[MOVE_REBALANCE]);
    double hot = (double)finding->hot_bytes, mean = (double)finding->total_bytes / (double)finding->partitions;
    int64_t piece = steady_size(CLAMP(mean, hot / MOST_PIECES_OF_A_WRITE, hot / FEWEST_PIECES_OF_A_WRITE));
    piece = MIN(piece, quantity_round(setting_of(observation, SETTING_ADVISORY_SIZE)));
    return (Prescription){REMEDY_REBALANCE,
                          json_pack("{s:s, s:I}", "kind", "rebalance", "advisory_bytes", (json_int_t)piece),
                          arena_printf(arena, "the write is rebalanced into tasks of about %s", bytes_text(piece))};
}

typedef Prescription Prescriber(const Observation *observation, const Cure *cure, Arena *arena);

/* The other remedies come from the planner. */
static Prescriber *const prescribers[REMEDY_COUNT] = {
    [REMEDY_SETTINGS] = prescribe_settings,
    [REMEDY_BROADCAST] = prescribe_broadcast,
    [REMEDY_REBALANCE] = prescribe_rebalance,
};

Prescription remedies_choose(const Observation *observation, const Cure *cure, Arena *arena)
{
    const Finding *finding = observation->finding;
    if (find_advice(finding, STRATEGY_REWRITE_WINDOW) || find_advice(finding, STRATEGY_REWRITE_AGGREGATE))
        return refuse("the step after the join gathers the hot key in one task again, whatever is done to the join");
    if (observation->is_packed && observation->trial.ratio <= EVEN_RATIO)
        return refuse("its hot key costs no time yet: AQE packs the other keys into tasks as large");
    const char *why_not = NULL;
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        if (!prescribers[remedy] || cure->withdrawals[remedy].bars)
            continue;
        Prescription prescription = prescribers[remedy](observation, cure, arena);
        if (prescription.remedy != REMEDY_NONE)
            return prescription;
        why_not = why_not ? why_not : prescription.why_not;
    }
    Prescription salts = salts_prescribe(observation, cure, arena);
    if (salts.remedy == REMEDY_NONE && why_not && !g_str_equal(why_not, salts.why_not))
        return refuse(arena_printf(arena, "%s; and %s", why_not, salts.why_not));
    return salts;
}

Prescription remedies_renew(const Observation *observation, const Cure *cure, Arena *arena)
{
    if (!prescribers[cure->remedy])
        return salts_prescribe(observation, cure, arena);
    /* Once these work, the tasks no longer show the sizes that they were made from. */
    return observation->is_skewed ? prescribers[cure->remedy](observation, cure, arena) : refuse(NULL);
}

/* 1 for a key that is not listed. */
static size_t cells_of(const json_t *hot_keys, const json_t *key)
{
    for (size_t i = 0; i < json_array_size(hot_keys); i++)
        if (json_equal(json_object_get(json_array_get(hot_keys, i), "key"), key))
            return json_array_size(json_object_get(json_array_get(hot_keys, i), "salts"));
    return 1;
}

bool remedies_differ_much(const Cure *cure, const Prescription *fresh)
{
    static const char *const members[] = {"settings", "side", "partitions", "distinct_right"};
    g_autoptr(json_t) served = json_loads(cure->order, JSON_ALLOW_NUL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        const json_t *member = json_object_get(fresh->order, members[i]);
        if (member && !json_equal(member, json_object_get(served, members[i])))
            return true;
    }
    const json_t *hottest = json_array_get(json_object_get(fresh->order, "hot_keys"), 0);
    size_t needed = json_array_size(json_object_get(hottest, "salts"));
    return needed >= STALE_PIECES * cells_of(json_object_get(served, "hot_keys"), json_object_get(hottest, "key"));
}
