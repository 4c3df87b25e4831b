/* Measures every operator of every stage, keeps the worst stage of each operator, and explains only those. */
#include "service/diagnose/diagnose.h"

#include <stdlib.h>

#include "service/diagnose/identity/identity.h"

static bool is_finding(const Site *site)
{
    return site->skewed || site_was_split(site);
}

static bool has_failed(const Site *site)
{
    const Task *task = site->finding.task;
    /* A slow task that got through in the end failed for reasons of its own. */
    bool counts = site->finding.cause != CAUSE_SLOW_TASK || task->state != TASK_SUCCEEDED;
    return site->skewed && counts && task_failed_itself(task);
}

static Severity grade(const Site *site)
{
    const Finding *finding = &site->finding;
    if (!site->skewed)
        return SEVERITY_INFO;
    return has_failed(site) || finding->lost_ms >= site->diagnosis->high_ms ? SEVERITY_HIGH
           : finding->lost_ms >= site->diagnosis->medium_ms                 ? SEVERITY_MEDIUM
                                                                            : SEVERITY_LOW;
}

static bool is_unfinished(const Site *site)
{
    return site->skewed && site->finding.task->state != TASK_SUCCEEDED;
}

#define PREFER_GREATER(expression_of_left, expression_of_right) \
    if ((expression_of_left) != (expression_of_right)) \
    return (expression_of_left) > (expression_of_right) ? -1 : 1

/* Among the repeats of one operator only data decides, so that the ratio holds still when timings wobble. */
static int compare_repeats(const Site *left, const Site *right)
{
    PREFER_GREATER(left->skewed, right->skewed);
    PREFER_GREATER(has_failed(left), has_failed(right));
    PREFER_GREATER(is_unfinished(left), is_unfinished(right));
    PREFER_GREATER(is_finding(left), is_finding(right));
    PREFER_GREATER(left->reads_shuffle, right->reads_shuffle);
    PREFER_GREATER(cause_multiplies(left->finding.cause), cause_multiplies(right->finding.cause));
    if (left->finding.unit != right->finding.unit)
        PREFER_GREATER(left->finding.hot_bytes, right->finding.hot_bytes);
    PREFER_GREATER(left->finding.hot, right->finding.hot);
    return stage_compare(left->stage, right->stage);
}

static int compare_findings(const void *a, const void *b)
{
    const Site *left = *(Site *const *)a, *right = *(Site *const *)b;
    PREFER_GREATER(left->finding.severity, right->finding.severity);
    PREFER_GREATER(is_unfinished(left), is_unfinished(right));
    PREFER_GREATER(left->finding.cause != CAUSE_SLOW_TASK, right->finding.cause != CAUSE_SLOW_TASK);
    PREFER_GREATER(left->finding.total_lost_ms, right->finding.total_lost_ms);
    int order = stage_compare(left->stage, right->stage);
    return order ? order : strcmp(left->finding.id, right->finding.id);
}

static void keep(GHashTable *worst, Site *site)
{
    Finding *finding = &site->finding;
    if (site->skewed && finding->estimated) {
        finding->task = unfinished_follow(site, finding->task);
        measure_cost(site);
    }
    finding->severity = grade(site);
    identity_assign(site);
    Site *known = g_hash_table_lookup(worst, finding->id);
    int64_t occurrences = (known ? known->finding.occurrences : 0) + site->skewed;
    int64_t total_lost_ms = quantity_add(known ? known->finding.total_lost_ms : 0, finding->lost_ms);
    Severity severity = MAX(known ? known->finding.severity : SEVERITY_INFO, finding->severity);
    double peak_ratio = MAX(known ? known->finding.peak_ratio : 0, finding->peak_ratio);
    StageList repeats = known ? known->repeats : (StageList){0};
    if (site->skewed)
        stage_list_add(&repeats, (ListedStage){site->stage->id, finding->hot}, site->diagnosis->report->arena);
    if (!known) {
        known = g_memdup2(site, sizeof *site);
        g_hash_table_insert(worst, (char *)finding->id, known);
    } else if (compare_repeats(site, known) < 0) {
        *known = *site;
    }
    known->repeats = repeats;
    known->finding.severity = severity;
    known->finding.peak_ratio = peak_ratio;
    known->finding.occurrences = occurrences;
    known->finding.total_lost_ms = total_lost_ms;
}

/* One hot task makes one finding: that of an operator that multiplies rows, else that of the largest read; of equals,
 * the lowest operator's. */
static bool is_better_culprit(const Site *site, const Site *other)
{
    bool explodes = cause_multiplies(site->finding.cause);
    if (explodes != cause_multiplies(other->finding.cause))
        return explodes;
    if (site->reads_shuffle != other->reads_shuffle && !explodes)
        return site->reads_shuffle;
    bool same_read = site_hot_input(site)->read && site_hot_input(site)->read == site_hot_input(other)->read;
    if (explodes || same_read || site->finding.hot == other->finding.hot)
        return site->node && other->node && site->node > other->node;
    return site->finding.hot > other->finding.hot;
}

static void blame_once(const Stage *stage, Site *sites, size_t count)
{
    g_autofree Site **blamed = g_new0(Site *, stage->notable_count + 1);
    for (Site *site = sites; site < sites + count; site++) {
        if (!site->skewed)
            continue;
        Site **holder = &blamed[site->finding.task - stage->notable], *loser = site;
        if (!*holder || is_better_culprit(site, *holder)) {
            loser = *holder;
            *holder = site;
        }
        if (loser)
            loser->finding.task = NULL;
    }
}

static bool has_operator(const Site *site)
{
    return (site->operation != CAUSE_INPUT && site->operation != CAUSE_SHUFFLE) || site->inputs[0].exchange;
}

static void examine_stage(Diagnosis *diagnosis, const Stage *stage, GArray *found, GHashTable *worst, GArray *unjudged)
{
    g_array_set_size(found, 0);
    sites_find(diagnosis, stage, found);
    Site *sites = (Site *)found->data;
    if (found->len == 0)
        return;
    measure_sites(sites, found->len);
    blame_once(stage, sites, found->len);
    bool skewed = false;
    int64_t split_partitions = 0;
    for (Site *site = sites; site < sites + found->len; site++) {
        skewed |= site->skewed;
        const PlanNode *reader = site_hot_input(site)->reader;
        split_partitions += reader && site_was_split(site) && stage->attempt == 0 ? reader->read->skewed_partitions : 0;
        if (site->finding.task && (is_finding(site) || has_operator(site) || site->finding.peak_ratio > 0)) {
            keep(worst, site);
            unjudged_note(site, unjudged);
        }
    }
    diagnosis->report->split_partitions =
        quantity_add(diagnosis->report->split_partitions, MIN(split_partitions, QUANTITY_MAX));
    if (!skewed && slow_task_check(sites))
        keep(worst, sites);
}

static void note_aqe(const Diagnosis *diagnosis)
{
    const Run *run = diagnosis->run;
    Report *report = diagnosis->report;
    bool has_plans = false;
    for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++) {
        bool enabled = stage->query && (settings_get(stage->settings, SETTING_AQE, diagnosis->version) ||
                                        aqe_is_adaptive(stage->fragment));
        has_plans |= stage->query != NULL;
        report->aqe_enabled |= enabled;
        report->skew_join_enabled |= enabled && settings_get(stage->settings, SETTING_SKEW_JOIN, diagnosis->version);
    }
    if (!has_plans) {
        report->aqe_enabled = settings_get(&run->settings, SETTING_AQE, diagnosis->version);
        report->skew_join_enabled =
            report->aqe_enabled && settings_get(&run->settings, SETTING_SKEW_JOIN, diagnosis->version);
    }
    report->skew_join_enabled &= spark_since(diagnosis->version, 3, 0);
}

static void write_findings(Report *report, GHashTable *worst)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, worst);
    size_t findings = 0;
    for (void *site; g_hash_table_iter_next(&each, NULL, &site);) {
        g_ptr_array_add(sites, site);
        findings += is_finding(site);
    }
    g_ptr_array_sort(sites, compare_findings);
    report->findings = arena_array(report->arena, Finding, findings);
    report->even = arena_array(report->arena, Finding, sites->len - findings);
    for (size_t i = 0; i < sites->len; i++) {
        Site *site = sites->pdata[i];
        site->finding.occurrences = MAX(site->finding.occurrences, 1);
        stage_list_finish(&site->repeats, &site->finding, report->arena);
        if (!is_finding(site)) {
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
    g_autoptr(GHashTable) writers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(Identities) identities = identities_new(run);
    Diagnosis diagnosis = {run,     report,    spark_version_parse(run->spark_version), medium_ms, high_ms,
                           writers, identities};
    if (!diagnosis.version.major && run->query_count == 0) /* before 1.3 a log did not state its version */
        diagnosis.version = (SparkVersion){1, 0};
    sites_index_writers(&diagnosis);
    note_aqe(&diagnosis);

    g_autoptr(GHashTable) worst = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) unjudged = g_array_new(FALSE, FALSE, sizeof(Unjudged));
    g_autoptr(GArray) sites = g_array_sized_new(FALSE, FALSE, sizeof(Site), 4);
    for (uint32_t i = 0; i < run->stage_count; i++)
        examine_stage(&diagnosis, &run->stages[i], sites, worst, unjudged);
    write_findings(report, worst);
    diagnose_set_job(report, report->job);
    unjudged_report(report, unjudged);
    return report;
}
