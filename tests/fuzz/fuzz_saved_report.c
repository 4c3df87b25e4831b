#include "model/trend.h"
#include "parsers/report/saved_report.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Source) source = source_from_memory(bytes, length);
    g_autoptr(GError) error = NULL;
    const SavedReports *saved = saved_reports_read(source, arena, &error);
    g_assert(!saved != !error);
    for (uint32_t i = 0; saved && i < saved->count; i++) {
        const RunReadings *run = &saved->items[i];
        for (const Reading *reading = run->items; reading < run->items + run->count; reading++) {
            g_assert(run_readings_find(run, reading->id));
            trend_between((Sighting){&run->run, run->items}, (Sighting){&run->run, reading});
        }
    }
    return 0;
}
