/* A report of the plugin, from its bytes to the cures that it plans and then judges. */
#include "parsers/plugin/report.h"
#include "service/cures/judge.h"
#include "service/diagnose/diagnose.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(Source) source = source_from_memory(bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(PluginReport) report = plugin_report_read(source, &default_limits, &error);
    g_assert(!report != !error);
    if (!report)
        return 0;
    g_autoptr(Report) diagnosis = diagnose_run(report->run, 1, 2);
    g_autoptr(GArray) groups = observations_find(report, diagnosis);
    g_autoptr(GHashTable) charged = g_hash_table_new(NULL, NULL);
    const Hearing hearing = {report, report->run->id, report->arena, charged};
    Cure cure = {.job = "job", .id = "id"};
    for (guint i = 0; i < groups->len; i++) {
        Outcome outcome = {.last_execution = -1};
        if (judge_operator(&hearing, g_array_index(groups, Observations, i), &cure, &outcome))
            g_assert(cure.why && cure.title && (cure.remedy == REMEDY_NONE) == !cure.order);
    }
    return 0;
}
