#include "base/limits.h"
#include "model/spark_settings.h"
#include "tests/support/test.h"

static double read_as(SettingId id, const char *text)
{
    SparkSettings settings = {0};
    settings_state(&settings, id, text);
    return settings_get(&settings, id, (SparkVersion){3, 5});
}

TEST(values_are_read_as_spark_reads_them)
{
    ck_assert_double_eq(read_as(SETTING_SKEW_THRESHOLD, " 32MB "), 32 * MIB);
    ck_assert_double_eq(read_as(SETTING_SKEW_THRESHOLD, "1g"), GIB);
    ck_assert_double_eq(read_as(SETTING_SKEW_THRESHOLD, "1000b"), 1000);
    ck_assert_double_eq(read_as(SETTING_AQE_BROADCAST_THRESHOLD, "-1"), -1);
    ck_assert_double_eq(read_as(SETTING_DRIVER_MEMORY, "512"), 512 * MIB);
    ck_assert_double_eq(read_as(SETTING_AQE, "False"), 0);
}

TEST(a_value_that_is_none_leaves_the_default)
{
    ck_assert_double_eq(read_as(SETTING_SKEW_THRESHOLD, "*********(redacted)"), 256 * MIB);
    ck_assert_double_eq(read_as(SETTING_SHUFFLE_PARTITIONS, "auto"), 200);
    ck_assert_double_eq(settings_get(&(SparkSettings){0}, SETTING_AQE, spark_version_parse("3.1.1-amzn-0")), 0);
    ck_assert_double_eq(settings_get(&(SparkSettings){0}, SETTING_AQE, spark_version_parse("3.10.0")), 1);
}
