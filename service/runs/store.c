/* The use cases that write runs. Reading, diagnosing and encoding an upload all come before its one transaction. */
#include <stdlib.h>

#include "base/json.h"
#include "service/diagnose/diagnose.h"
#include "service/notices/notices.h"
#include "service/runs/condenser.h"
#include "service/runs/lookup.h"
#include "storage/facts/facts.h"

/* A batch is what one transaction takes on, while uploads wait. */
enum { MAX_LABELS = 32, REDIAGNOSE_BATCH = 500, REDIAGNOSE_BATCH_US = G_USEC_PER_SEC };

static bool add_label(json_t *object, const char *label, GError **error)
{
    if (!label_check(label, error))
        return false;
    g_autofree char *name = g_strndup(label, strcspn(label, ":"));
    const char *value = label + strlen(name) + 1, *earlier = json_string_value(json_object_get(object, name));
    if (earlier && !g_str_equal(earlier, value))
        return fail(error, ERROR_USAGE, "the label \"%s\" is given two values; a run has one for each name", name);
    json_object_set_new(object, name, json_string(value));
    if (json_object_size(object) > MAX_LABELS)
        return fail(error, ERROR_USAGE, "more than %d labels are given", MAX_LABELS);
    return true;
}

static const char *labels_json(const char *const *labels, Arena *arena, GError **error)
{
    g_autoptr(json_t) object = json_object();
    for (; labels && *labels; labels++)
        if (!add_label(object, *labels, error))
            return NULL;
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    return arena_strdup(arena, text);
}

static bool says_more(const Run *posted, const RunSummary *stored)
{
    if (posted->events == stored->events)
        return posted->complete && !stored->complete;
    /* A Databricks log is complete whenever its cluster is idle, and may then go on. */
    bool has_gone_on = posted->databricks && posted->ending.unfinished;
    return posted->events > stored->events && (posted->complete || !stored->complete || has_gone_on);
}

/* The same log again shows what an earlier release did not keep of it. */
static bool fills_in(const Run *posted, const Run *stored)
{
    return !stored->ending.is_known && posted->events == stored->events && posted->complete == stored->complete;
}

static bool commit_run(const Service *service, Transaction *transaction, RunChange *change, Analysis *analysis,
                       const Filing *filing, const char *labels, GError **error)
{
    Report *report = analysis->report;
    const RunSummary *old = change->old;
    bool is_held = old && filing->job && !g_str_equal(filing->job, old->job);
    bool stays = is_held && filing->leaves_held_run;
    if (filing->job || old)
        diagnose_set_job(report, filing->job && !stays ? filing->job : old->job);
    if (is_held)
        report_note_holder(report, old->job);
    change->new.run.job = report->job;
    change->new.run.labels_json = stays ? "{}" : labels;
    change->new.run.stored_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    if (!stored_sections_add(transaction, stored_run_put(transaction, change), analysis->run->shelf, error))
        return false;
    g_clear_pointer(&analysis->run->shelf, source_free);
    if (change->facts)
        notices_of_run(service, transaction, &change->new, filing->is_backlog);
    return transaction_commit(transaction, error);
}

/* Replaces *analysis by the stored run's if that says as much. */
static bool file_run(const Service *service, Analysis **analysis, const Filing *filing, const char *labels,
                     bool *is_new, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GBytes) facts = run_facts_encode((*analysis)->run);
    RunChange change = {NULL, run_readings_of((*analysis)->report, arena), current_rules(service, arena), facts};
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    const RunSummary *old = change.old = stored_run(transaction, change.new.run.id, arena);
    *is_new = !old;
    if (old && !says_more((*analysis)->run, old)) {
        /* Stored facts that are damaged are worth less than any log. */
        g_autoptr(Analysis) stored = lookup_analysis(service, transaction, old, NULL);
        if (stored && !fills_in((*analysis)->run, stored->run)) {
            analysis_free(*analysis);
            *analysis = g_steal_pointer(&stored);
            change = (RunChange){old, {*old}};
        }
    }
    if (old && change.facts)
        stored_sections_clear(transaction, old->key);
    return commit_run(service, transaction, &change, *analysis, filing, labels, error);
}

bool filing_check(const Filing *filing, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    return (!filing->job || job_name_check(filing->job, error)) && labels_json(filing->labels, arena, error);
}

Analysis *runs_store_run(const Service *service, Run *run, const Filing *filing, bool *is_new, GError **error)
{
    g_autoptr(Analysis) analysis = analysis_new(service, run);
    g_autoptr(Arena) arena = arena_new();
    if (!filing_check(filing, error))
        return NULL;
    const char *labels = labels_json(filing->labels, arena, NULL);
    return file_run(service, &analysis, filing, labels, is_new, error) ? g_steal_pointer(&analysis) : NULL;
}

Analysis *runs_append(const Service *service, Run *part, const Filing *filing, bool *is_new, GError **error)
{
    G_GNUC_UNUSED g_autoptr(Run) owned_part = part;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = filing_check(filing, error) ? database_write(service->database, error) : NULL;
    if (!transaction)
        return NULL;
    const RunSummary *old = stored_run(transaction, part->id, arena);
    *is_new = !old;
    g_autoptr(Run) earlier = old ? lookup_facts(service, transaction, old, error) : run_new_like(part);
    Run *run = earlier ? condense_with(service, earlier, part, error) : NULL;
    if (!run)
        return NULL;
    g_autoptr(Analysis) analysis = analysis_new(service, run);
    g_autoptr(GBytes) facts = run_facts_encode(run);
    RunChange change = {old, run_readings_of(analysis->report, arena), current_rules(service, arena), facts};
    const char *labels = labels_json(filing->labels, arena, NULL);
    return commit_run(service, transaction, &change, analysis, filing, labels, error) ? g_steal_pointer(&analysis)
                                                                                      : NULL;
}

bool runs_delete(const Service *service, const char *run_id, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    const RunSummary *run = transaction ? lookup_run(transaction, run_id, arena, error) : NULL;
    if (!run)
        return false;
    stored_run_delete(transaction, run);
    return transaction_commit(transaction, error);
}

/* A run whose facts are damaged keeps its findings, and the others are still served. Its report says what is wrong. */
static bool rediagnose_run(const Service *service, Transaction *transaction, const RunSummary *old, const char *rules,
                           GError **error)
{
    g_autoptr(Run) stored = lookup_facts(service, transaction, old, NULL);
    /* A long run that was stored in one piece is put in sections now, unless there is no room for them. */
    Run *run = stored && !stored->excerpt ? condense_whole(service, stored, NULL) : NULL;
    if (!run && !(run = g_steal_pointer(&stored)))
        return false;
    g_autoptr(Analysis) analysis = analysis_new(service, run);
    diagnose_set_job(analysis->report, old->job);
    if (!stored_sections_add(transaction, old->key, run->shelf, error))
        return false;
    g_autoptr(GBytes) facts = run->excerpt ? run_facts_encode(run) : NULL;
    RunChange change = {old, run_readings_of(analysis->report, analysis->report->arena), rules, facts};
    change.new.run.stored_ms = old->stored_ms;
    stored_run_put(transaction, &change);
    return true;
}

bool runs_rediagnose_some(const Service *service, Rediagnosis *progress, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    const char *rules = current_rules(service, arena);
    int64_t before_key = progress->last_key ? progress->last_key : INT64_MAX;
    RunList runs = stored_runs_of_other_rules(transaction, rules, before_key, REDIAGNOSE_BATCH, arena);
    int64_t deadline_us = g_get_monotonic_time() + REDIAGNOSE_BATCH_US;
    for (uint32_t i = 0; i < runs.count && g_get_monotonic_time() < deadline_us; i++) {
        GError *failure = NULL;
        progress->runs += rediagnose_run(service, transaction, &runs.items[i], rules, &failure);
        if (failure) {
            g_propagate_error(error, failure);
            return false;
        }
        progress->last_key = runs.items[i].key;
    }
    progress->is_done = !runs.count;
    return transaction_commit(transaction, error);
}
