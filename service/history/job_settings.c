#include "service/history/job_settings.h"

#include <math.h>

#include "service/runs/lookup.h"

typedef struct {
    JobSettings *file;
    Arena *arena;
    /* For each setting that has a value: that value, and whether it was asked to be higher (1) or lower (-1). */
    double numbers[SETTING_COUNT];
    int directions[SETTING_COUNT];
    GPtrArray *uncured;
} Merge;

typedef enum { FORM_SWITCH, FORM_NUMBER, FORM_SIZE } Form;

/* The way in which cures move each setting: up (1) or down (-1). */
static const struct {
    int direction;
    Form form;
} cures[SETTING_COUNT] = {
    [SETTING_AQE] = {1, FORM_SWITCH},
    [SETTING_SKEW_JOIN] = {1, FORM_SWITCH},
    [SETTING_FORCE_SKEW_JOIN] = {1, FORM_SWITCH},
    [SETTING_AQE_IN_CACHE] = {1, FORM_SWITCH},
    [SETTING_SKEW_IN_REBALANCE] = {1, FORM_SWITCH},
    [SETTING_COALESCE] = {-1, FORM_SWITCH},
    [SETTING_LOCAL_READER] = {1, FORM_SWITCH},
    [SETTING_MERGE_SESSIONS] = {1, FORM_SWITCH},
    [SETTING_DATABRICKS_BROADCAST_THRESHOLD] = {1, FORM_SIZE},
    [SETTING_SPECULATION] = {1, FORM_SWITCH},
    [SETTING_SKEW_FACTOR] = {-1, FORM_NUMBER},
    [SETTING_SKEW_THRESHOLD] = {-1, FORM_SIZE},
    [SETTING_ADVISORY_SIZE] = {-1, FORM_SIZE},
    [SETTING_SHUFFLE_PARTITIONS] = {1, FORM_NUMBER},
    [SETTING_BROADCAST_THRESHOLD] = {1, FORM_SIZE},
    [SETTING_AQE_BROADCAST_THRESHOLD] = {1, FORM_SIZE},
    [SETTING_NON_EMPTY_RATIO] = {-1, FORM_NUMBER},
    [SETTING_ACCURATE_BLOCK_THRESHOLD] = {-1, FORM_SIZE},
    [SETTING_ACCURATE_BLOCK_FACTOR] = {1, FORM_NUMBER},
    [SETTING_HIGHLY_COMPRESS_PARTITIONS] = {1, FORM_NUMBER},
    [SETTING_MAX_PARTITION_BYTES] = {-1, FORM_SIZE},
};

static int sign_of(double difference)
{
    return (difference > 0) - (difference < 0);
}

/* Advice that needs a change to the code as well has its settings in its own words. */
static const Advice *cure_by_settings(const Finding *finding)
{
    for (const Advice *advice = finding->advice; advice < finding->advice + finding->advice_count; advice++)
        if (advice->setting_count && !advice->snippet && !advice->needs_counts)
            return advice;
    return NULL;
}

static bool is_changed_in_code(const Run *run, const Stage *stage, SettingId id)
{
    SparkVersion version = spark_version_parse(run->spark_version);
    return settings_get(stage->settings, id, version) != settings_get(&run->settings, id, version);
}

/* Of two values that lead the same way, the one that goes further serves both findings. */
static void merge_asked(Merge *merge, const Run *run, const Finding *finding, const AdviceSetting *asked)
{
    SettingId id = asked->id;
    SparkSettings parsed = {0};
    settings_state(&parsed, id, asked->value);
    double number = parsed.values[id];
    int direction =
        sign_of(number - settings_get(finding->stage->settings, id, spark_version_parse(run->spark_version)));
    JobSetting *setting = &merge->file->settings[id];
    setting->is_set_in_code |= is_changed_in_code(run, finding->stage, id);
    if (setting->value && direction != merge->directions[id] && number != merge->numbers[id]) {
        setting->overruled = arena_strdup(merge->arena, finding->title);
    } else if (!setting->value || sign_of(number - merge->numbers[id]) == direction) {
        setting->value = arena_strdup(merge->arena, asked->value);
        setting->asked_by = arena_strdup(merge->arena, finding->title);
        merge->numbers[id] = number;
        merge->directions[id] = direction;
    }
}

static bool wants_cure(const Finding *finding)
{
    /* A low slow task comes and goes with the machine, and the file should not. */
    return finding->severity >= (finding->cause == CAUSE_SLOW_TASK ? SEVERITY_MEDIUM : SEVERITY_LOW);
}

/* `told` has the ids of the findings that a newer run has had its say on. */
static void merge_findings(Merge *merge, const Report *report, GHashTable *told)
{
    for (const Finding *finding = report->findings; finding < report->findings + report->finding_count; finding++) {
        if (!wants_cure(finding) || !g_hash_table_add(told, (char *)finding->id))
            continue;
        const Advice *cure = cure_by_settings(finding);
        if (!cure)
            g_ptr_array_add(merge->uncured, arena_strdup(merge->arena, finding->title));
        for (uint32_t i = 0; cure && i < cure->setting_count; i++)
            merge_asked(merge, report->run, finding, &cure->settings[i]);
    }
}

/* Whether the job may owe a cure to this value. The log does not show the cluster's defaults, so Spark's stand in,
 * except where clusters often have their own: switches, the partition count, and the sizes under which AQE has split.
 */
static bool may_be_cure(const SparkSettings *settings, SettingId id, SparkVersion version, bool has_split)
{
    if (!cures[id].direction || !settings_stated(settings, id))
        return false;
    bool decides_split = id == SETTING_SKEW_FACTOR || id == SETTING_SKEW_THRESHOLD || id == SETTING_ADVISORY_SIZE;
    if (id == SETTING_SHUFFLE_PARTITIONS || (has_split && decides_split))
        return true;
    double usual = cures[id].form == FORM_SWITCH ? 0 : settings_get(&(SparkSettings){0}, id, version);
    return sign_of(settings->values[id] - usual) == cures[id].direction;
}

static const char *value_text(SettingId id, double value, Arena *arena)
{
    if (cures[id].form == FORM_SWITCH)
        return "true";
    if (cures[id].form == FORM_SIZE && value > 0 && fmod(value, MIB) == 0)
        return arena_printf(arena, "%.0fMB", value / MIB);
    return arena_printf(arena, "%.15g", value);
}

static void keep(Merge *merge, const Run *run, const SparkSettings *settings, SettingId id, bool has_split)
{
    if (!may_be_cure(settings, id, spark_version_parse(run->spark_version), has_split))
        return;
    JobSetting *setting = &merge->file->settings[id];
    int direction = cures[id].direction;
    bool is_asked_otherwise = setting->value && merge->directions[id] != direction;
    bool goes_further = !setting->value || sign_of(settings->values[id] - merge->numbers[id]) == direction;
    if (is_asked_otherwise || !goes_further)
        return;
    setting->value = value_text(id, settings->values[id], merge->arena);
    merge->numbers[id] = settings->values[id];
    merge->directions[id] = direction;
}

/* A cure that worked leaves no finding behind, unless it is AQE's. So all that the job starts with and that leans
 * the way of a cure is kept. What its code sets for one query is kept only where AQE split a partition with it. */
static void merge_kept(Merge *merge, const Report *report)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        keep(merge, report->run, &report->run->settings, id, false);
        for (const Finding *finding = report->findings; finding < report->findings + report->finding_count; finding++)
            if (finding->aqe.split_partitions > 0)
                keep(merge, report->run, finding->stage->settings, id, true);
    }
}

const JobSettings *job_settings_of(const Report *const *reports, size_t count, Arena *arena)
{
    JobSettings *file = arena_array(arena, JobSettings, 1);
    file->job = arena_strdup(arena, reports[0]->job);
    file->run_id = arena_strdup(arena, reports[0]->run->id);
    file->doubt = outcome_clause(run_outcome(reports[count - 1]->run));
    g_autoptr(GPtrArray) uncured = g_ptr_array_new();
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    Merge merge = {file, arena, .uncured = uncured};
    for (size_t i = 0; i < count; i++)
        merge_findings(&merge, reports[i], told);
    for (size_t i = 0; i < count; i++)
        merge_kept(&merge, reports[i]);
    file->uncured = arena_copy(arena, uncured->pdata, uncured->len, sizeof(char *));
    file->uncured_count = uncured->len;
    return file;
}

const JobSettings *job_settings_stored(const Service *service, const char *job, Arena *arena, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *run = transaction ? lookup_newest_run(transaction, job, arena, error) : NULL;
    g_autoptr(Analysis) newest = run ? lookup_analysis(service, transaction, run, error) : NULL;
    if (!newest)
        return NULL;
    RunList whole = stored_runs(transaction, &(RunFilter){job, .limit = 1, .only_whole = true}, arena);
    if (!transaction_check(transaction, error))
        return NULL;
    if (!whole.count || whole.items->key == run->key)
        return job_settings_of((const Report *[]){newest->report}, 1, arena);
    g_autoptr(Analysis) older = lookup_analysis(service, transaction, whole.items, error);
    return older ? job_settings_of((const Report *[]){newest->report, older->report}, 2, arena) : NULL;
}
