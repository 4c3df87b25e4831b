/* ISO 8601 dates and times on Spark's calendar, the proleptic Gregorian one.
 * GDateTime allocates, and stops at years 1 and 9999, which a sentinel date with an offset passes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DAY_MICROSECONDS G_TIME_SPAN_DAY

typedef struct {
    int64_t local_microseconds; /* since 1970, on the clock that the text shows */
    int64_t offset_microseconds;
    bool has_offset;
} Moment;

/* 2024-01-31, then perhaps T or a space and 08:00[:00[.123456]], then perhaps Z, UTC or +01[:00]. */
bool calendar_parse(const char *text, size_t length, Moment *moment);
bool calendar_holds(int64_t microseconds); /* whether its year has at most five digits */
void calendar_append_date(GString *out, int64_t days);
void calendar_append_time(GString *out, int64_t microseconds); /* date and time, with no offset */
