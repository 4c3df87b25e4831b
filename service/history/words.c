#include "service/history/words.h"

#include "base/units.h"
#include "model/history_factors.h"

static const char *size_of_hot_task(const Reading *reading, Arena *arena)
{
    if (g_strcmp0(reading->unit, unit_name(UNIT_ROWS)) == 0)
        return arena_printf(arena, "%s rows", count_text(reading->hot));
    return arena_strdup(arena, bytes_text(reading_is_timed(reading) ? reading->hot_bytes : reading->hot));
}

const char *change_in_words(Worsening worsening, const Reading *before, const Reading *after, Arena *arena)
{
    if (!reading_is_skewed(before))
        return arena_printf(arena, "the ratio is %.2f, against %.2f", reading_ratio(after), reading_ratio(before));
    if (worsening == WORSENING_MORE_HOT_TASKS)
        return "more tasks are hot than";
    if (worsening == WORSENING_SEVERITY)
        return arena_printf(arena, "it is %s, with %s in the hot task, against %s with %s",
                            severity_name(after->severity), size_of_hot_task(after, arena),
                            severity_name(before->severity), size_of_hot_task(before, arena));
    if (MIN(reading_share(before), reading_share(after)) >= FULL_SHARE)
        return arena_printf(arena, "one task holds nearly all the data, %s, against %s", size_of_hot_task(after, arena),
                            size_of_hot_task(before, arena));
    return arena_printf(arena, "one task holds %.3g%% of the data, against %.3g%%", 100 * reading_share(after),
                        100 * reading_share(before));
}
