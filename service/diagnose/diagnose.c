/* Explains the worst stage of each operator. */
#include "service/diagnose/diagnose.h"

#include <stdlib.h>

#include "service/diagnose/identity/identity.h"
#include "service/diagnose/survey.h"

static int compare_findings(const void *a, const void *b)
{
    const Site *left = &(*(Worst *const *)a)->site, *right = &(*(Worst *const *)b)->site;
    PREFER_GREATER(left->finding.severity, right->finding.severity);
    PREFER_GREATER(site_is_unfinished(left), site_is_unfinished(right));
    PREFER_GREATER(left->finding.cause != CAUSE_SLOW_TASK, right->finding.cause != CAUSE_SLOW_TASK);
    PREFER_GREATER(left->finding.total_lost_ms, right->finding.total_lost_ms);
    int order = stage_compare(left->stage, right->stage);
    return order ? order : strcmp(left->finding.id, right->finding.id);
}

static void note_aqe(const Survey *survey)
{
    const Diagnosis *diagnosis = &survey->diagnosis;
    const SparkSettings *settings = &diagnosis->run->settings;
    Report *report = diagnosis->report;
    report->split_partitions = survey->totals.split_partitions;
    report->aqe_enabled = survey->totals.aqe_enabled;
    report->skew_join_enabled = survey->totals.skew_join_enabled;
    if (!survey->totals.has_plans) {
        report->aqe_enabled = settings_get(settings, SETTING_AQE, diagnosis->version);
        report->skew_join_enabled =
            report->aqe_enabled && settings_get(settings, SETTING_SKEW_JOIN, diagnosis->version);
    }
    report->skew_join_enabled &= spark_since(diagnosis->version, 3, 0);
}

/* An operator that was never skewed lists its own stage alone. */
static void add_repeats(Finding *finding, const Repeats *repeats, Arena *arena)
{
    finding->severity = repeats->severity;
    finding->peak_ratio = repeats->peak_ratio;
    finding->occurrences = MAX(repeats->occurrences, 1);
    finding->total_lost_ms = repeats->lost_ms;
    finding->stage_count = MAX(repeats->stages.count, 1);
    finding->stages = arena_array(arena, int64_t, finding->stage_count);
    finding->stages[0] = finding->stage->id;
    for (uint32_t i = 0; i < repeats->stages.count; i++)
        finding->stages[i] = repeats->stages.items[i].id;
}

static void write_findings(Report *report, GPtrArray *operators)
{
    size_t findings = 0;
    for (size_t i = 0; i < operators->len; i++) {
        Worst *worst = operators->pdata[i];
        identity_assign(&worst->site);
        add_repeats(&worst->site.finding, &worst->repeats, report->arena);
        findings += site_is_finding(&worst->site);
    }
    g_ptr_array_sort(operators, compare_findings);
    report->findings = arena_array(report->arena, Finding, findings);
    report->even = arena_array(report->arena, Finding, operators->len - findings);
    for (size_t i = 0; i < operators->len; i++) {
        Site *site = &((Worst *)operators->pdata[i])->site;
        if (!site_is_finding(site)) {
            site->finding.title = identity_title(site);
            report->even[report->even_count++] = site->finding;
            continue;
        }
        aqe_judge(site);
        describe_site(site);
        advise(site);
        report->findings[report->finding_count++] = site->finding;
    }
}

Report *diagnose_run(const Run *run, int64_t medium_ms, int64_t high_ms)
{
    Arena *arena = arena_new();
    Report *report = arena_array(arena, Report, 1);
    *report = (Report){arena, run, run->app_name ? run->app_name : run->app_id ? run->app_id : "unnamed"};
    g_autoptr(Survey) survey = survey_new(report, medium_ms, high_ms, false);
    note_aqe(survey);
    write_findings(report, survey->worst);
    diagnose_set_job(report, report->job);
    unjudged_report(report, survey->unjudged, survey->totals.unjudged);
    return report;
}
