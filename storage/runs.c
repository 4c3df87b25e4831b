#include "storage/runs.h"

#include "storage/facts/facts.h"

enum { READING_ID_COLUMN = 2 /* after the run's key and start */, READING_FORMER_ID_COLUMN = 23 };

/* Reads a row's columns in order. */
typedef struct {
    Statement *query;
    Arena *arena;
    int column;
} Row;

static int64_t next_int(Row *row)
{
    return query_int(row->query, row->column++);
}

static double next_real(Row *row)
{
    return query_real(row->query, row->column++);
}

static const char *next_text(Row *row)
{
    return arena_strdup(row->arena, query_text(row->query, row->column++));
}

/* SQLite does not notice a damaged value, and an enum indexes tables of names. */
static int next_enum(Row *row, int last)
{
    int64_t value = next_int(row);
    return CLAMP(value, 0, last);
}

static void read_summary(Row *row, void *item)
{
    RunSummary *run = item;
    run->key = next_int(row);
    run->id = next_text(row);
    run->job = next_text(row);
    run->app_id = next_text(row);
    run->app_name = next_text(row);
    run->spark_version = next_text(row);
    run->labels_json = next_text(row);
    run->start_ms = next_int(row);
    run->end_ms = next_int(row);
    run->stored_ms = next_int(row);
    run->events = next_int(row);
    run->stages = next_int(row);
    run->input_rows = next_int(row);
    run->complete = next_int(row);
    run->findings = next_int(row);
    run->lost_ms = next_int(row);
    run->severity = next_enum(row, SEVERITY_HIGH);
    run->max_ratio = next_real(row);
    run->headline = next_text(row);
    row->column++; /* the rules */
    run->outcome = next_enum(row, OUTCOME_COUNT - 1);
    run->gate_mark = next_enum(row, MARK_EXCUSED);
    run->unjudged_stages = next_int(row);
    run->slow.count = next_int(row);
    run->slow.lost_ms = next_int(row);
    run->slow.severity = next_enum(row, SEVERITY_HIGH);
}

static void read_bins(const char *text, Reading *reading)
{
    for (size_t i = 0; text && i < HISTOGRAM_BINS; i++)
        reading->bins[i] = g_ascii_strtoull(text, (char **)&text, 10);
}

static char *bins_text(const Reading *reading)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        g_string_append_printf(text, "%s%u", i ? " " : "", reading->bins[i]);
    return g_string_free(text, FALSE);
}

static void read_query(Row *row, void *item)
{
    *(uint64_t *)item = next_int(row);
}

static void read_reading(Row *row, void *item)
{
    Reading *reading = item;
    row->column = READING_ID_COLUMN;
    reading->id = next_text(row);
    reading->title = next_text(row);
    reading->is_finding = next_int(row);
    reading->finished = next_int(row);
    reading->cause = next_enum(row, CAUSE_COUNT - 1);
    reading->severity = next_enum(row, SEVERITY_HIGH);
    reading->stage_id = next_int(row);
    reading->attempt = next_int(row);
    reading->ratio = next_real(row);
    reading->unit = next_text(row);
    reading->hot = next_int(row);
    reading->total = next_int(row);
    reading->hot_bytes = next_int(row);
    reading->total_bytes = next_int(row);
    reading->task_ms = next_int(row);
    reading->typical_task_ms = next_int(row);
    reading->lost_ms = next_int(row);
    reading->query = next_int(row);
    reading->is_unjudged = next_int(row);
    reading->typical = next_int(row);
    read_bins(query_text(row->query, row->column++), reading);
    for (size_t i = 0; i < FORMER_IDS; i++)
        reading->former_ids[i] = next_text(row);
}

static void read_job(Row *row, void *item)
{
    JobSummary *job = item;
    job->name = next_text(row);
    job->runs = next_int(row);
    job->total_lost_ms = next_int(row);
    job->lost_ms = next_int(row);
}

static void *read_rows(Statement *query, void (*read)(Row *, void *), size_t item_size, Arena *arena, uint32_t *count)
{
    g_autoptr(GArray) items = g_array_new(FALSE, TRUE, item_size);
    while (query_next(query)) {
        g_array_set_size(items, items->len + 1);
        read(&(Row){query, arena}, items->data + (items->len - 1) * item_size);
    }
    *count = items->len;
    return arena_copy(arena, items->data, items->len, item_size);
}

static RunList read_runs(Statement *query, Arena *arena)
{
    RunList runs;
    runs.items = read_rows(query, read_summary, sizeof(RunSummary), arena, &runs.count);
    return runs;
}

static const RunSummary *first_of(RunList runs)
{
    return runs.count ? runs.items : NULL;
}

const RunSummary *stored_run(Transaction *transaction, const char *id, Arena *arena)
{
    return first_of(read_runs(query_start(transaction, "run_by_id", SQL_TEXT(id)), arena));
}

const RunSummary *stored_run_with_operator(Transaction *transaction, const char *id, const char *job, Arena *arena)
{
    const RunSummary *run =
        first_of(read_runs(query_start(transaction, "run_with_operator", SQL_TEXT(id), SQL_TEXT(job)), arena));
    return run ? run
               : first_of(
                     read_runs(query_start(transaction, "run_with_former_id", SQL_TEXT(id), SQL_TEXT(job)), arena));
}

const RunSummary *stored_rival_run(Transaction *transaction, const char *id, const RunSummary *run, Arena *arena)
{
    return first_of(
        read_runs(query_start(transaction, "run_rival", SQL_TEXT(id), SQL_INT(run->key), SQL_TEXT(run->job)), arena));
}

bool stored_run_has_label(Transaction *transaction, const RunSummary *run, const char *label)
{
    return query_next(query_start(transaction, "run_has_label", SQL_INT(run->key), SQL_TEXT(label)));
}

Run *stored_run_facts(Transaction *transaction, const RunSummary *run, GError **error)
{
    Statement *query = query_start(transaction, "run_facts_get", SQL_INT(run->key));
    size_t length = 0;
    const void *facts = query_next(query) ? query_blob(query, 0, &length) : NULL;
    if (!transaction_check(transaction, error))
        return NULL;
    if (!facts)
        return fail_null(error, ERROR_STORAGE, "the database is damaged (run %s has no facts); restore a backup",
                         run->id);
    return run_facts_decode(facts, length, error);
}

RunList stored_runs(Transaction *transaction, const RunFilter *filter, Arena *arena)
{
    static const char *const statements[2][2] = {{"runs_newest", "runs_with_label"},
                                                 {"runs_of_job", "runs_of_job_with_label"}};
    static const RunSummary end_of_time = {.key = INT64_MAX, .start_ms = INT64_MAX};
    const RunSummary *before = filter->before ? filter->before : &end_of_time;
    if (filter->app_name || filter->only_whole || filter->only_unmarked)
        return read_runs(query_start(transaction, filter->label ? "baselines_with_label" : "baselines",
                                     SQL_TEXT(filter->job), SQL_TEXT(filter->label), SQL_INT(before->start_ms),
                                     SQL_INT(before->key), SQL_INT(filter->limit), SQL_TEXT(filter->app_name),
                                     SQL_INT(filter->only_whole), SQL_INT(filter->only_unmarked)),
                         arena);
    return read_runs(query_start(transaction, statements[filter->job != NULL][filter->label != NULL],
                                 SQL_TEXT(filter->job), SQL_TEXT(filter->label), SQL_INT(before->start_ms),
                                 SQL_INT(before->key), SQL_INT(filter->limit), SQL_INT(filter->offset)),
                     arena);
}

int64_t stored_runs_count(Transaction *transaction, const RunFilter *filter)
{
    Statement *query = query_start(transaction, "runs_count", SQL_TEXT(filter->job), SQL_TEXT(filter->label));
    return query_next(query) ? query_int(query, 0) : 0;
}

RunList stored_runs_of_other_rules(Transaction *transaction, const char *rules, int64_t before_key, int64_t limit,
                                   Arena *arena)
{
    return read_runs(
        query_start(transaction, "runs_of_other_rules", SQL_TEXT(rules), SQL_INT(before_key), SQL_INT(limit)), arena);
}

RunReadings stored_findings(Transaction *transaction, const RunSummary *run, Arena *arena)
{
    RunReadings findings = {*run};
    Statement *query = query_start(transaction, "run_findings", SQL_INT(run->key));
    findings.items = read_rows(query, read_reading, sizeof(Reading), arena, &findings.count);
    for (uint32_t i = 0; i < findings.count; i++)
        findings.items[i].input_rows = run->input_rows;
    return findings;
}

static bool has_any_id(Statement *reading, GHashTable *ids)
{
    for (size_t i = 0; i < FORMER_IDS; i++) {
        const char *former_id = query_text(reading, READING_FORMER_ID_COLUMN + i);
        if (former_id && g_hash_table_contains(ids, former_id))
            return true;
    }
    return g_hash_table_contains(ids, query_text(reading, READING_ID_COLUMN));
}

void stored_add_even_readings(Transaction *transaction, RunReadings *readings, GHashTable *ids, Arena *arena)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Reading));
    g_array_append_vals(items, readings->items, readings->count);
    Statement *query = query_start(transaction, "run_even_readings", SQL_INT(readings->run.key));
    while (query_next(query)) {
        if (!has_any_id(query, ids))
            continue;
        Reading reading = {.input_rows = readings->run.input_rows};
        read_reading(&(Row){query, arena}, &reading);
        g_array_append_val(items, reading);
    }
    readings->items = arena_copy(arena, items->data, items->len, sizeof(Reading));
    readings->count = items->len;
    run_readings_sort(readings);
}

void stored_add_queries(Transaction *transaction, RunReadings *readings, Arena *arena)
{
    Statement *query = query_start(transaction, "run_queries_get", SQL_INT(readings->run.key));
    readings->queries = read_rows(query, read_query, sizeof(uint64_t), arena, &readings->query_count);
}

static const RunSummary *newest_whole_run(Transaction *transaction, const char *job, Arena *arena)
{
    return first_of(read_runs(query_start(transaction, "job_newest_whole_run", SQL_TEXT(job)), arena));
}

static Statement *recent_runs(Transaction *transaction, const char *job)
{
    return query_start(transaction, "job_recent_runs", SQL_TEXT(job), SQL_INT(RECENT_RUNS));
}

static JobList read_jobs(Transaction *transaction, Statement *query, Arena *arena)
{
    JobList jobs;
    jobs.items = read_rows(query, read_job, sizeof(JobSummary), arena, &jobs.count);
    for (JobSummary *job = jobs.items; job < jobs.items + jobs.count; job++) {
        for (query = recent_runs(transaction, job->name); query_next(query); job->recent_count++) {
            job->recent_lost_ms[job->recent_count] = query_int(query, 0);
            job->recent_whole[job->recent_count] = query_int(query, 1) == OUTCOME_WHOLE;
        }
        const RunSummary *newest = first_of(stored_runs(transaction, &(RunFilter){job->name, .limit = 1}, arena));
        if (newest)
            job->newest = *newest;
        job->newest_whole =
            newest && run_summary_is_whole(newest) ? newest : newest_whole_run(transaction, job->name, arena);
    }
    return jobs;
}

JobList stored_job(Transaction *transaction, const char *name, Arena *arena)
{
    return read_jobs(transaction, query_start(transaction, "job_by_name", SQL_TEXT(name)), arena);
}

JobList stored_jobs(Transaction *transaction, JobOrder order, int64_t offset, int64_t limit, Arena *arena)
{
    static const char *const statements[] = {"jobs_by_lost", "jobs_by_total_lost", "jobs_by_newest", "jobs_by_name"};
    return read_jobs(transaction, query_start(transaction, statements[order], SQL_INT(limit), SQL_INT(offset)), arena);
}

void stored_jobs_count(Transaction *transaction, int64_t *runs, int64_t *jobs)
{
    Statement *query = query_start(transaction, "jobs_count");
    bool found = query_next(query);
    *runs = found ? query_int(query, 0) : 0;
    *jobs = found ? query_int(query, 1) : 0;
}

/* A run that is not whole may not have reached its skew, so it can raise the job's rank but not lower it. */
static void note_newest_runs(Transaction *transaction, const char *job)
{
    g_autoptr(Arena) arena = arena_new();
    const RunSummary *whole = newest_whole_run(transaction, job, arena);
    Statement *recent = recent_runs(transaction, job);
    if (!query_next(recent))
        return;
    int64_t lost_ms = whole ? whole->lost_ms : 0, start_ms = query_int(recent, 2);
    for (bool more = true; more && query_int(recent, 1) != OUTCOME_WHOLE; more = query_next(recent))
        lost_ms = MAX(lost_ms, query_int(recent, 0));
    query_run(transaction, "job_set_newest", SQL_TEXT(job), SQL_INT(lost_ms), SQL_INT(start_ms));
}

/* `sign` is 1 for a run that has joined its job, and -1 for one that has left it. */
static void count_in_job(Transaction *transaction, const RunSummary *run, int sign)
{
    query_run(transaction, "job_adjust", SQL_TEXT(run->job), SQL_INT(sign), SQL_INT(sign * run->lost_ms));
    if (!query_run(transaction, "job_delete_if_empty", SQL_TEXT(run->job)))
        note_newest_runs(transaction, run->job);
}

static int64_t put_summary(Transaction *transaction, const RunSummary *run, const char *rules)
{
    Statement *query =
        query_start(transaction, "run_put", SQL_TEXT(run->id), SQL_TEXT(run->job), SQL_TEXT(run->app_id),
                    SQL_TEXT(run->app_name), SQL_TEXT(run->spark_version), SQL_TEXT(run->labels_json),
                    SQL_INT(run->start_ms), SQL_INT(run->end_ms), SQL_INT(run->stored_ms), SQL_INT(run->events),
                    SQL_INT(run->stages), SQL_INT(run->input_rows), SQL_INT(run->complete), SQL_INT(run->outcome),
                    SQL_INT(run->findings), SQL_INT(run->lost_ms), SQL_INT(run->severity), SQL_REAL(run->max_ratio),
                    SQL_TEXT(run->headline), SQL_TEXT(rules), SQL_INT(run->unjudged_stages), SQL_INT(run->slow.count),
                    SQL_INT(run->slow.lost_ms), SQL_INT(run->slow.severity));
    int64_t key = query_next(query) ? query_int(query, 0) : 0;
    query_finish(query);
    return key;
}

static void put_readings(Transaction *transaction, int64_t key, const RunReadings *readings)
{
    query_run(transaction, "run_readings_clear", SQL_INT(key));
    for (const Reading *item = readings->items; item < readings->items + readings->count; item++) {
        g_autofree char *bins = item->is_finding ? bins_text(item) : NULL;
        query_run(transaction, "run_reading_add", SQL_INT(key), SQL_INT(readings->run.start_ms), SQL_TEXT(item->id),
                  SQL_TEXT(item->is_finding ? item->title : NULL), SQL_INT(item->is_finding), SQL_INT(item->finished),
                  SQL_INT(item->cause), SQL_INT(item->severity), SQL_INT(item->stage_id), SQL_INT(item->attempt),
                  SQL_REAL(item->ratio), SQL_TEXT(item->unit), SQL_INT(item->hot), SQL_INT(item->total),
                  SQL_INT(item->hot_bytes), SQL_INT(item->total_bytes), SQL_INT(item->task_ms),
                  SQL_INT(item->typical_task_ms), SQL_INT(item->lost_ms), SQL_INT(item->query),
                  SQL_INT(item->is_unjudged), SQL_INT(item->typical), SQL_TEXT(bins), SQL_TEXT(item->former_ids[0]),
                  SQL_TEXT(item->former_ids[1]));
    }
    query_run(transaction, "run_queries_clear", SQL_INT(key));
    for (uint32_t i = 0; i < readings->query_count; i++)
        query_run(transaction, "run_query_add", SQL_INT(key), SQL_INT(readings->queries[i]));
}

int64_t stored_run_put(Transaction *transaction, const RunChange *change)
{
    int64_t key = put_summary(transaction, &change->new.run, change->rules);
    query_run(transaction, "run_labels_clear", SQL_INT(key));
    query_run(transaction, "run_labels_index", SQL_INT(key));
    if (change->rules)
        put_readings(transaction, key, &change->new);
    if (change->facts)
        query_run(transaction, "run_facts_put", SQL_INT(key),
                  SQL_BLOB(g_bytes_get_data(change->facts, NULL), g_bytes_get_size(change->facts)));
    count_in_job(transaction, &change->new.run, 1);
    if (change->old)
        count_in_job(transaction, change->old, -1);
    return key;
}

void stored_run_mark(Transaction *transaction, const char *id, GateMark mark)
{
    query_run(transaction, "run_mark", SQL_TEXT(id), SQL_INT(mark));
}

void stored_run_delete(Transaction *transaction, const RunSummary *run)
{
    query_run(transaction, "run_delete", SQL_INT(run->key));
    count_in_job(transaction, run, -1);
    query_run(transaction, "announced_findings_forget_job", SQL_TEXT(run->job));
}
