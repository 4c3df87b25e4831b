/* The input is a spec, a left sample and a right sample, divided by form feeds. Any plan of ours must pass. */
#include "service/kernel/validate.h"
#include "service/plans/planner/planner.h"

enum { MAX_PARTITIONS = 1000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(text ?: "", "\f", 3);
    guint count = g_strv_length(parts);
    g_autoptr(json_t) json = count > 1 ? json_loads(parts[0], 0, NULL) : NULL;
    g_autoptr(Spec) spec = json ? planner_parse_spec(json, NULL) : NULL;
    if (!spec || spec->partitions > MAX_PARTITIONS)
        return 0;
    g_autoptr(Source) left = source_from_memory(parts[1], strlen(parts[1]));
    g_autoptr(Source) right = count > 2 ? source_from_memory(parts[2], strlen(parts[2])) : NULL;
    Limits limits = default_limits;
    limits.kernel_steps = 100000;
    g_autoptr(GError) error = NULL;
    g_autoptr(Verdict) verdict =
        validate_spec(spec, NULL, NULL, &(SampleSources){{left, right}, {"left", "right"}}, &limits, &error);
    g_assert(!verdict != !error);
    g_autoptr(json_t) reply = verdict ? verdict_to_json(verdict, VERDICT_FULL) : NULL;
    g_assert(!verdict || (reply && (verdict->equivalent || spec->strategy == STRATEGY_MANUAL)));
    return 0;
}
