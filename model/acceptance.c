#include "model/acceptance.h"

#include "base/calendar.h"
#include "model/history_factors.h"

const char *acceptance_state_name(AcceptanceState state)
{
    static const char *const names[] = {NULL, "holds", "expired", "outgrown"};
    return names[state];
}

const Acceptance *acceptances_find(const Acceptances *acceptances, const Reading *reading)
{
    for (uint32_t i = 0; acceptances && i < acceptances->count; i++) {
        const RunReadings accepted = {.items = &acceptances->items[i].level, .count = 1};
        if (sighting_in(&accepted, reading).reading)
            return &acceptances->items[i];
    }
    return NULL;
}

bool acceptance_has_expired(const Acceptance *acceptance)
{
    Moment last_day;
    return !calendar_parse(acceptance->until, strlen(acceptance->until), &last_day) ||
           g_get_real_time() >= last_day.local_microseconds + DAY_MICROSECONDS;
}

static bool is_outgrown(const Acceptance *acceptance, Sighting now)
{
    const Reading *level = &acceptance->level;
    if (acceptance->max_ratio > 0)
        return reading_ratio(now.reading) > acceptance->max_ratio;
    if (!reading_is_skewed(level))
        return reading_ratio(now.reading) > reading_ratio(level) * NOTABLE_CHANGE;
    if (!reading_is_skewed(now.reading))
        return false;
    return trend_between((Sighting){.reading = level}, now) == TREND_WORSE ||
           worsening_between(level, now.reading) == WORSENING_SEVERITY;
}

AcceptanceState acceptance_state(const Acceptance *acceptance, Sighting now)
{
    if (!acceptance)
        return ACCEPTANCE_NONE;
    if (acceptance_has_expired(acceptance))
        return ACCEPTANCE_EXPIRED;
    return is_outgrown(acceptance, now) ? ACCEPTANCE_OUTGROWN : ACCEPTANCE_HOLDS;
}
