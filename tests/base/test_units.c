#include "base/units.h"
#include "tests/support/test.h"

#define assert_text(actual, expected) \
    do { \
        UnitText shown = actual; \
        ck_assert_str_eq(shown.text, expected); \
    } while (0)

TEST(bytes_take_the_largest_unit_that_fits)
{
    assert_text(format_bytes(0), "0 B");
    assert_text(format_bytes(2202009), "2.1 MiB");
    assert_text(format_bytes(1048575), "1.0 MiB");
    assert_text(format_bytes(268435456), "256 MiB");
}

TEST(counts_are_grouped_in_thousands)
{
    assert_text(format_count(999), "999");
    assert_text(format_count(-123456), "-123,456");
    assert_text(format_count(INT64_MAX), "9,223,372,036,854,775,807");
}

TEST(durations_never_round_to_sixty_seconds)
{
    assert_text(format_duration(80), "80 ms");
    assert_text(format_duration(2155), "2.2 s");
    assert_text(format_duration(59700), "1 min 0 s");
    assert_text(format_duration(7500000), "2 h 5 min");
}
