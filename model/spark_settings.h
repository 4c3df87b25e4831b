/* The Spark settings that bear on skew. This is an allow-list: no other setting is kept from a log, and these are
 * kept as numbers, so none can carry a secret. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    SETTING_AQE,
    SETTING_SKEW_JOIN,
    SETTING_SKEW_FACTOR,
    SETTING_SKEW_THRESHOLD,
    SETTING_ADVISORY_SIZE,
    SETTING_FORCE_SKEW_JOIN,
    SETTING_COALESCE,
    SETTING_SHUFFLE_PARTITIONS,
    SETTING_BROADCAST_THRESHOLD,
    SETTING_AQE_BROADCAST_THRESHOLD,
    SETTING_HIGHLY_COMPRESS_PARTITIONS,
    SETTING_ACCURATE_BLOCK_THRESHOLD,
    SETTING_ACCURATE_BLOCK_FACTOR,
    SETTING_MAX_PARTITION_BYTES,
    SETTING_OPEN_COST,
    SETTING_SPECULATION,
    SETTING_AQE_IN_CACHE,
    SETTING_SKEW_IN_REBALANCE,
    SETTING_DRIVER_MEMORY,
    SETTING_NON_EMPTY_RATIO,
    SETTING_LOCAL_READER,
    SETTING_DATABRICKS_BROADCAST_THRESHOLD,
    SETTING_MERGE_SESSIONS,
    SETTING_PARALLELISM_FIRST,
    SETTING_MIN_PARTITION_SIZE,
    SETTING_MIN_PARTITIONS,
    SETTING_DEFAULT_PARALLELISM,
    SETTING_COUNT,
} SettingId;

/* Spark's own constants. */
enum {
    DEFAULT_SHUFFLE_PARTITIONS = 200,
    MOST_BROADCAST_ROWS = 357913941, /* 512,000,000 if the key packs into one long */
};
/* A block's size is rounded up by at most this much. */
static const double SPARK_SIZE_ROUNDING = 1.1;
/* Two pieces of a partition are put together again if they are under this many times their target. */
static const double SPARK_PIECE_MERGING = 1.2;

typedef struct {
    int major, minor; /* 0.0 if unknown */
} SparkVersion;

SparkVersion spark_version_parse(const char *text);
/* An unknown version counts as a recent one. */
bool spark_since(SparkVersion version, int major, int minor);

typedef struct {
    uint64_t stated; /* bit i: values[i] was in the log */
    double values[SETTING_COUNT];
} SparkSettings;

const char *setting_name(SettingId id);
bool setting_needs_restart(SettingId id);
/* SETTING_COUNT for a name that is not on the list. */
SettingId setting_find(const char *name, size_t length);
/* Reads a value as Spark does; one that Spark would reject is ignored. */
void settings_state(SparkSettings *settings, SettingId id, const char *text);
/* Fills what `settings` does not state from `fallback`. */
void settings_inherit(SparkSettings *settings, const SparkSettings *fallback);
bool settings_stated(const SparkSettings *settings, SettingId id);
/* The stated value, or that version's default. Switches are 0 or 1, sizes are bytes. */
double settings_get(const SparkSettings *settings, SettingId id, SparkVersion version);
