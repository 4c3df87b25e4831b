#include "service/diagnose/survey.h"

#include "base/hash.h"
#include "service/diagnose/identity/identity.h"

typedef struct {
    Survey *survey;
    bool for_excerpt;
    GHashTable *by_id;
    GHashTable *by_place; /* so that the repeats of one plan are identified once */
    GArray *sites;
    const Tally *tallies; /* of the stage at hand, in an excerpt */
    uint32_t tally_count;
} Surveyor;

bool site_is_finding(const Site *site)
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

bool site_is_unfinished(const Site *site)
{
    return site->skewed && site->finding.task->state != TASK_SUCCEEDED;
}

/* Among the repeats of one operator only data decides, so that the ratio holds still when timings wobble. */
static int compare_repeats(const Site *left, const Site *right)
{
    PREFER_GREATER(left->skewed, right->skewed);
    PREFER_GREATER(has_failed(left), has_failed(right));
    PREFER_GREATER(site_is_unfinished(left), site_is_unfinished(right));
    PREFER_GREATER(site_is_finding(left), site_is_finding(right));
    PREFER_GREATER(left->reads_shuffle, right->reads_shuffle);
    PREFER_GREATER(cause_multiplies(left->finding.cause), cause_multiplies(right->finding.cause));
    if (left->finding.unit != right->finding.unit)
        PREFER_GREATER(left->finding.hot_bytes, right->finding.hot_bytes);
    PREFER_GREATER(left->finding.hot, right->finding.hot);
    return stage_compare(left->stage, right->stage);
}

/* NULL unless the stage's plan is a repeat of a known one. */
static void *place_of(const Site *site, uint32_t number)
{
    const Query *query = site->stage->query;
    if (!query || !query->pattern)
        return NULL;
    const PlanNode *nodes[] = {site->stage->fragment, site->node, site->inputs[0].branch, site->inputs[1].branch};
    uint64_t place[G_N_ELEMENTS(nodes) + 3] = {GPOINTER_TO_SIZE(query->pattern), number, site->operation};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        place[i + 3] = nodes[i] ? nodes[i] - query->nodes + 1 : 0;
    return GSIZE_TO_POINTER(query_hash_origin(query, hash_bytes(place, sizeof place, 0)));
}

static Worst *find_worst(Surveyor *surveyor, Site *site, uint32_t number)
{
    void *place = place_of(site, number);
    Worst *worst = place ? g_hash_table_lookup(surveyor->by_place, place) : NULL;
    if (worst)
        return worst;
    Site named = *site;
    identity_assign(&named);
    const char *id = named.finding.id, *call_site = named.finding.where.call_site;
    const char *key = surveyor->for_excerpt && call_site ? say(site, "%s %s", id, call_site) : id;
    if (!(worst = g_hash_table_lookup(surveyor->by_id, key))) {
        worst = g_new0(Worst, 1);
        worst->site.finding.id = id;
        g_ptr_array_add(surveyor->survey->worst, worst);
        g_hash_table_insert(surveyor->by_id, (char *)key, worst);
    }
    if (place)
        g_hash_table_insert(surveyor->by_place, place, worst);
    return worst;
}

static const Repeats *find_tallied(const Surveyor *surveyor, uint32_t number)
{
    for (uint32_t i = 0; i < surveyor->tally_count; i++)
        if (surveyor->tallies[i].site == number)
            return &surveyor->tallies[i].repeats;
    return NULL;
}

static void keep(Surveyor *surveyor, Site *site, uint32_t number)
{
    Finding *finding = &site->finding;
    if (site->skewed && finding->estimated) {
        finding->task = unfinished_follow(site, finding->task);
        measure_cost(site);
    }
    finding->severity = grade(site);
    Worst *worst = find_worst(surveyor, site, number);
    finding->id = worst->site.finding.id;
    if (!worst->site.stage || compare_repeats(site, &worst->site) < 0) {
        worst->site = *site;
        worst->number = number;
    }
    ListedStage listed = {site->stage->id, finding->hot};
    const Repeats own = {
        finding->severity, site->skewed, finding->lost_ms, finding->peak_ratio, {&listed, site->skewed}};
    const Repeats *repeats = surveyor->tallies ? find_tallied(surveyor, number) : &own;
    if (repeats)
        repeats_add(&worst->repeats, repeats, site->diagnosis->report->arena);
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

static void examine_stage(Surveyor *surveyor, const Stage *stage)
{
    Survey *survey = surveyor->survey;
    GArray *found = g_array_set_size(surveyor->sites, 0);
    sites_find(&survey->diagnosis, stage, found);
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
        if (site->finding.task && (site_is_finding(site) || has_operator(site) || site->finding.peak_ratio > 0)) {
            keep(surveyor, site, site - sites);
            unjudged_note(site, survey->unjudged);
        }
    }
    survey->totals.split_partitions =
        quantity_add(survey->totals.split_partitions, MIN(split_partitions, QUANTITY_MAX));
    if (!skewed && slow_task_check(sites))
        keep(surveyor, sites, found->len);
}

static void add_to_totals(Survey *survey, const Stage *stage)
{
    RunTotals *totals = &survey->totals;
    SparkVersion version = survey->diagnosis.version;
    totals->has_plans |= stage->query != NULL;
    if (!stage->query || totals->skew_join_enabled)
        return;
    bool enabled = settings_get(stage->settings, SETTING_AQE, version) || aqe_is_adaptive(stage->fragment);
    totals->aqe_enabled |= enabled;
    totals->skew_join_enabled |= enabled && settings_get(stage->settings, SETTING_SKEW_JOIN, version);
}

static void examine_run(Surveyor *surveyor, const Run *run)
{
    Survey *survey = surveyor->survey;
    for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++) {
        add_to_totals(survey, stage);
        if (!run->excerpt || (surveyor->tallies = excerpt_find_tallies(run->excerpt, stage, &surveyor->tally_count)))
            examine_stage(surveyor, stage);
    }
    for (size_t i = 0; i < survey->unjudged->len; i++)
        survey->totals.unjudged[g_array_index(survey->unjudged, Unjudged, i).reason]++;
    survey->totals.stages = run->stage_count;
    survey->totals.input_rows = run_input_rows(run);
    if (run->excerpt)
        survey->totals = run->excerpt->totals;
}

Survey *survey_new(Report *report, int64_t medium_ms, int64_t high_ms, bool for_excerpt)
{
    const Run *run = report->run;
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){{run, report, spark_version_parse(run->spark_version), medium_ms, high_ms,
                        g_hash_table_new_full(NULL, NULL, NULL, g_free), identities_new(run)},
                       g_ptr_array_new_with_free_func(g_free),
                       g_array_new(FALSE, FALSE, sizeof(Unjudged))};
    if (!survey->diagnosis.version.major && run->query_count == 0) /* before 1.3 a log did not state its version */
        survey->diagnosis.version = (SparkVersion){1, 0};
    sites_index_writers(&survey->diagnosis);

    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal), by_place = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) sites = g_array_sized_new(FALSE, FALSE, sizeof(Site), 4);
    examine_run(&(Surveyor){survey, for_excerpt, by_id, by_place, sites}, run);
    return survey;
}

void survey_free(Survey *survey)
{
    g_hash_table_unref(survey->diagnosis.writers);
    identities_free(survey->diagnosis.identities);
    g_ptr_array_unref(survey->worst);
    g_array_unref(survey->unjudged);
    g_free(survey);
}
