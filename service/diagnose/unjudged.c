/* The stages of which the log cannot tell whether they were skewed, and the warnings that name them. */
#include <inttypes.h>

#include "base/units.h"
#include "service/diagnose/site.h"

enum { STAGES_NAMED = 20 };

void unjudged_note(const Site *site, GArray *unjudged)
{
    const Stage *stage = site->stage;
    bool is_listed = unjudged->len && g_array_index(unjudged, Unjudged, unjudged->len - 1).stage == stage;
    /* Partitions that are too few may still hide a hot one among them. */
    if (is_listed || (site->skewed && site->bottleneck.kind != BOTTLENECK_KEYS))
        return;
    Unjudged entry = {.stage = stage, .reason = UNJUDGED_COALESCED, .id = site->finding.id};
    /* Without its plan, a stage may have been packed by AQE unseen. */
    if (stage_lacks_plan(stage) && site->finding.peak_ratio > 0 && site_setting(site, SETTING_AQE) &&
        (double)site->finding.hot >= PACKED_LEAST_SHARE * (double)site->finding.total)
        entry.reason = UNJUDGED_NO_PLAN;
    else if (!packing_hides(site))
        return;
    g_array_append_val(unjudged, entry);
}

/* "Stages 7, 24 and 31"; NULL if none has that reason. */
static char *list_stages(const Report *report, UnjudgedReason reason, int64_t total)
{
    int64_t count = 0, named = 0;
    for (uint32_t i = 0; i < report->unjudged_count; i++)
        count += report->unjudged[i].reason == reason;
    if (count == 0)
        return NULL;
    GString *list = g_string_new(total == 1 ? "Stage " : "Stages ");
    for (const Unjudged *entry = report->unjudged; named < MIN(count, STAGES_NAMED); entry++) {
        if (entry->reason != reason)
            continue;
        const char *separator = named == 0 ? "" : named + 1 == total ? " and " : ", ";
        g_string_append_printf(list, "%s%" PRId64, separator, entry->stage->id);
        named++;
    }
    if (named < total)
        g_string_append_printf(list, " and %s more", count_text(total - named));
    return g_string_free(list, FALSE);
}

void unjudged_report(Report *report, const GArray *unjudged, const int64_t totals[UNJUDGED_REASON_COUNT])
{
    static const char *const reasons[] = {
        [UNJUDGED_COALESCED] = "AQE coalesced the partitions into so few tasks that a hot one may be hidden. Set "
                               "spark.sql.adaptive.coalescePartitions.enabled=false in test runs to see each.",
        [UNJUDGED_NO_PLAN] = "the log lacks the plan that ran, and AQE may have coalesced a hot partition with others.",
    };
    const Run *run = report->run;
    report->unjudged = arena_copy(report->arena, unjudged->data, unjudged->len, sizeof(Unjudged));
    report->unjudged_count = unjudged->len;
    report->warnings = arena_array(report->arena, const char *, run->warning_count + G_N_ELEMENTS(reasons));
    for (report->warning_count = 0; report->warning_count < run->warning_count; report->warning_count++)
        report->warnings[report->warning_count] = run->warnings[report->warning_count];
    for (UnjudgedReason reason = 0; reason < G_N_ELEMENTS(reasons); reason++) {
        report->unjudged_total += totals[reason];
        g_autofree char *stages = list_stages(report, reason, totals[reason]);
        if (stages)
            report->warnings[report->warning_count++] =
                arena_printf(report->arena, "%s could not be judged: %s", stages, reasons[reason]);
    }
}
