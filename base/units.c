#include "base/units.h"

#include <glib.h>
#include <inttypes.h>

UnitText format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = bytes;
    size_t unit = 0;
    for (; value >= 1023.5; unit++)
        value /= 1024;
    UnitText out;
    g_snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 && value < 9.95, value, units[unit]);
    return out;
}

UnitText format_count(int64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRId64, count);
    UnitText out = {0};
    for (int from = 0, to = 0; from < length; from++) {
        out.text[to++] = digits[from];
        if (digits[from] != '-' && from + 1 < length && (length - from - 1) % 3 == 0)
            out.text[to++] = ',';
    }
    return out;
}

UnitText format_duration(int64_t milliseconds)
{
    UnitText out;
    int64_t seconds = milliseconds / 1000 + (milliseconds % 1000 >= 500);
    if (milliseconds < 1000)
        g_snprintf(out.text, sizeof out.text, "%" PRId64 " ms", milliseconds);
    else if (seconds < 60)
        g_snprintf(out.text, sizeof out.text, "%.*f s", milliseconds < 9950, milliseconds / 1000.0);
    else if (seconds < 3600)
        g_snprintf(out.text, sizeof out.text, "%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    else
        g_snprintf(out.text, sizeof out.text, "%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds % 3600 / 60);
    return out;
}
