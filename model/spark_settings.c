#include "model/spark_settings.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"

typedef enum { SWITCH, NUMBER, BYTES, MEBIBYTES } ValueKind;

#define ADAPTIVE "spark.sql.adaptive."

static const struct {
    const char *name;
    ValueKind kind;
    double usual;
    bool needs_restart;
} known[SETTING_COUNT] = {
    [SETTING_AQE] = {ADAPTIVE "enabled", SWITCH, 1},
    [SETTING_SKEW_JOIN] = {ADAPTIVE "skewJoin.enabled", SWITCH, 1},
    [SETTING_SKEW_FACTOR] = {ADAPTIVE "skewJoin.skewedPartitionFactor", NUMBER, 5},
    [SETTING_SKEW_THRESHOLD] = {ADAPTIVE "skewJoin.skewedPartitionThresholdInBytes", BYTES, 256 * MIB},
    [SETTING_ADVISORY_SIZE] = {ADAPTIVE "advisoryPartitionSizeInBytes", BYTES, 64 * MIB},
    [SETTING_FORCE_SKEW_JOIN] = {ADAPTIVE "forceOptimizeSkewedJoin", SWITCH, 0},
    [SETTING_COALESCE] = {ADAPTIVE "coalescePartitions.enabled", SWITCH, 1},
    [SETTING_SHUFFLE_PARTITIONS] = {"spark.sql.shuffle.partitions", NUMBER, DEFAULT_SHUFFLE_PARTITIONS},
    [SETTING_BROADCAST_THRESHOLD] = {"spark.sql.autoBroadcastJoinThreshold", BYTES, 10 * MIB},
    [SETTING_AQE_BROADCAST_THRESHOLD] = {ADAPTIVE "autoBroadcastJoinThreshold", BYTES},
    [SETTING_HIGHLY_COMPRESS_PARTITIONS] = {"spark.shuffle.minNumPartitionsToHighlyCompress", NUMBER, 2000, true},
    [SETTING_ACCURATE_BLOCK_THRESHOLD] = {"spark.shuffle.accurateBlockThreshold", BYTES, 100 * MIB, true},
    [SETTING_ACCURATE_BLOCK_FACTOR] = {"spark.shuffle.accurateBlockSkewedFactor", NUMBER, -1, true},
    [SETTING_MAX_PARTITION_BYTES] = {"spark.sql.files.maxPartitionBytes", BYTES, 128 * MIB},
    [SETTING_OPEN_COST] = {"spark.sql.files.openCostInBytes", BYTES, 4 * MIB},
    [SETTING_SPECULATION] = {"spark.speculation", SWITCH, 0, true},
    [SETTING_AQE_IN_CACHE] = {"spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", SWITCH, 0},
    [SETTING_SKEW_IN_REBALANCE] = {ADAPTIVE "optimizeSkewsInRebalancePartitions.enabled", SWITCH, 1},
    [SETTING_DRIVER_MEMORY] = {"spark.driver.memory", MEBIBYTES, GIB, true},
    [SETTING_NON_EMPTY_RATIO] = {ADAPTIVE "nonEmptyPartitionRatioForBroadcastJoin", NUMBER, 0.2},
    [SETTING_LOCAL_READER] = {ADAPTIVE "localShuffleReader.enabled", SWITCH, 1},
    [SETTING_DATABRICKS_BROADCAST_THRESHOLD] = {"spark.databricks.adaptive.autoBroadcastJoinThreshold", BYTES,
                                                30 * MIB},
    [SETTING_MERGE_SESSIONS] = {"spark.sql.streaming.sessionWindow.merge.sessions.in.local.partition", SWITCH, 0},
    [SETTING_PARALLELISM_FIRST] = {ADAPTIVE "coalescePartitions.parallelismFirst", SWITCH, 1},
    [SETTING_MIN_PARTITION_SIZE] = {ADAPTIVE "coalescePartitions.minPartitionSize", BYTES, MIB},
    [SETTING_MIN_PARTITIONS] = {ADAPTIVE "coalescePartitions.minPartitionNum", NUMBER},
    [SETTING_DEFAULT_PARALLELISM] = {"spark.default.parallelism", NUMBER, 0, true},
};

SparkVersion spark_version_parse(const char *text)
{
    char *end = NULL;
    guint64 major = text ? g_ascii_strtoull(text, &end, 10) : 0;
    if (major == 0 || major > 99 || *end != '.')
        return (SparkVersion){0};
    guint64 minor = g_ascii_strtoull(end + 1, NULL, 10);
    return (SparkVersion){major, MIN(minor, 99)};
}

bool spark_since(SparkVersion version, int major, int minor)
{
    return version.major == 0 || version.major > major || (version.major == major && version.minor >= minor);
}

const char *setting_name(SettingId id)
{
    return known[id].name;
}

bool setting_needs_restart(SettingId id)
{
    return known[id].needs_restart;
}

SettingId setting_find(const char *name, size_t length)
{
    /* Unrolled, the names' lengths are constants. Every job and stage lists dozens of settings. */
#pragma GCC unroll 64
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (strlen(known[id].name) == length && memcmp(known[id].name, name, length) == 0)
            return id;
    return SETTING_COUNT;
}

/* Spark's sizes are powers of 1024, whether spelled "m" or "mb". NAN for an unknown suffix. */
static double size_unit(const char *suffix, ValueKind kind)
{
    static const char prefixes[] = "bkmgtp";
    if (!*suffix)
        return kind == MEBIBYTES ? MIB : 1;
    const char *prefix = strchr(prefixes, *suffix);
    if (kind == NUMBER || !prefix || (suffix[1] && !g_str_equal(suffix + 1, "b")))
        return NAN;
    return pow(1024, prefix - prefixes);
}

void settings_state(SparkSettings *settings, SettingId id, const char *text)
{
    g_autofree char *folded = g_strstrip(g_ascii_strdown(text, -1));
    double value = NAN;
    if (known[id].kind != SWITCH) {
        char *suffix;
        double number = g_ascii_strtod(folded, &suffix);
        if (suffix != folded)
            value = number * size_unit(suffix, known[id].kind);
    } else if (g_str_equal(folded, "true") || g_str_equal(folded, "false")) {
        value = folded[0] == 't';
    }
    if (!isfinite(value))
        return;
    settings->values[id] = value;
    settings->stated |= UINT64_C(1) << id;
}

bool settings_stated(const SparkSettings *settings, SettingId id)
{
    return settings->stated >> id & 1;
}

void settings_inherit(SparkSettings *settings, const SparkSettings *fallback)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        if (!settings_stated(settings, id))
            settings->values[id] = fallback->values[id];
    settings->stated |= fallback->stated;
}

double settings_get(const SparkSettings *settings, SettingId id, SparkVersion version)
{
    if (settings_stated(settings, id))
        return settings->values[id];
    if (id == SETTING_AQE)
        return spark_since(version, 3, 2);
    if (id == SETTING_AQE_IN_CACHE)
        return version.major == 3 && version.minor == 5;
    if (id == SETTING_AQE_BROADCAST_THRESHOLD)
        return settings_get(settings, SETTING_BROADCAST_THRESHOLD, version);
    return known[id].usual;
}
