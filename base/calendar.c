#include "base/calendar.h"

#include <string.h>
#include <time.h>

/* The calendar repeats every 400 years, which brings any year into GDate's range. */
enum { CYCLE_YEARS = 400, CYCLE_DAYS = 146097, JULIAN_1970 = 719163, MAX_YEAR = 99999 };

typedef struct {
    const char *next, *end;
} Cursor;

static bool take(Cursor *cursor, char character)
{
    bool found = cursor->next < cursor->end && g_ascii_toupper(*cursor->next) == character;
    cursor->next += found;
    return found;
}

/* -1 if there are too few digits. */
static int take_number(Cursor *cursor, int min_digits, int max_digits)
{
    int number = 0, digits = 0;
    for (; digits < max_digits && cursor->next < cursor->end && g_ascii_isdigit(*cursor->next); digits++)
        number = number * 10 + (*cursor->next++ - '0');
    return digits < min_digits ? -1 : number;
}

static bool take_date(Cursor *cursor, int64_t *days)
{
    int sign = take(cursor, '-') ? -1 : 1;
    take(cursor, '+');
    int year = take_number(cursor, 4, 5);
    int month = take(cursor, '-') ? take_number(cursor, 1, 2) : -1;
    int day = take(cursor, '-') ? take_number(cursor, 1, 2) : -1;
    int cycles = sign * year / CYCLE_YEARS - 1, near_year = sign * year - cycles * CYCLE_YEARS;
    if (year < 0 || month < 0 || day < 0 || !g_date_valid_dmy(day, month, near_year))
        return false;
    GDate date = {0};
    g_date_set_dmy(&date, day, month, near_year);
    *days = (int64_t)g_date_get_julian(&date) + (int64_t)cycles * CYCLE_DAYS - JULIAN_1970;
    return true;
}

static bool take_clock(Cursor *cursor, int64_t *microseconds)
{
    int hour = take_number(cursor, 1, 2);
    int minute = take(cursor, ':') ? take_number(cursor, 2, 2) : -1;
    int second = take(cursor, ':') ? take_number(cursor, 2, 2) : 0;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59)
        return false;
    *microseconds = ((hour * 60 + minute) * 60 + second) * G_TIME_SPAN_SECOND;
    if (take(cursor, '.')) {
        for (int unit = 100000; unit; unit /= 10)
            *microseconds += unit * take_number(cursor, 0, 1);
        return take_number(cursor, 0, 3) == 0; /* Spark has no nanoseconds */
    }
    return true;
}

static bool take_offset(Cursor *cursor, Moment *moment)
{
    take(cursor, ' ');
    moment->has_offset = cursor->next < cursor->end;
    if (!moment->has_offset || take(cursor, 'Z'))
        return true;
    if (take(cursor, 'U'))
        return take(cursor, 'T') && take(cursor, 'C');
    int sign = take(cursor, '-') ? -1 : take(cursor, '+');
    int hours = take_number(cursor, 2, 2);
    take(cursor, ':');
    int minutes = take_number(cursor, 0, 2);
    moment->offset_microseconds = sign * (hours * 60 + minutes) * G_TIME_SPAN_MINUTE;
    return sign && hours >= 0 && hours <= 18 && minutes < 60;
}

bool calendar_parse(const char *text, size_t length, Moment *moment)
{
    Cursor cursor = {text, text + length};
    int64_t days, clock = 0;
    *moment = (Moment){0};
    if (!take_date(&cursor, &days))
        return false;
    if ((take(&cursor, 'T') || take(&cursor, ' ')) && !(take_clock(&cursor, &clock) && take_offset(&cursor, moment)))
        return false;
    moment->local_microseconds = days * DAY_MICROSECONDS + clock;
    return cursor.next == cursor.end && calendar_holds(moment->local_microseconds - moment->offset_microseconds);
}

bool calendar_holds(int64_t microseconds)
{
    int64_t reach = (int64_t)(MAX_YEAR - 1970) * 365 * DAY_MICROSECONDS;
    return microseconds > -reach && microseconds < reach;
}

void calendar_append_date(GString *out, int64_t days)
{
    time_t seconds = days * (DAY_MICROSECONDS / G_TIME_SPAN_SECOND);
    struct tm date;
    gmtime_r(&seconds, &date);
    int year = date.tm_year + 1900;
    g_string_append_printf(out, year < 0 || year > 9999 ? "%+05d" : "%04d", year);
    g_string_append_printf(out, "-%02d-%02d", date.tm_mon + 1, date.tm_mday);
}

void calendar_append_time(GString *out, int64_t microseconds)
{
    int64_t clock = (microseconds % DAY_MICROSECONDS + DAY_MICROSECONDS) % DAY_MICROSECONDS;
    int seconds = (int)(clock / G_TIME_SPAN_SECOND), fraction = (int)(clock % G_TIME_SPAN_SECOND);
    calendar_append_date(out, (microseconds - clock) / DAY_MICROSECONDS);
    g_string_append_printf(out, "T%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (fraction) {
        g_string_append_printf(out, ".%06d", fraction);
        while (out->str[out->len - 1] == '0')
            g_string_truncate(out, out->len - 1);
    }
}
