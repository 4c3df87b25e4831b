#include "service/history/accept.h"

#include "base/json_document.h"
#include "parsers/report/accepted.h"
#include "service/runs/finding.h"
#include "service/runs/runs.h"
#include "storage/acceptances.h"

enum { MAX_TERMS_BYTES = 64 * KIB };

const Acceptances *accept_load(Transaction *transaction, const char *job, Arena *arena, GError **error)
{
    g_autoptr(json_t) entries = stored_acceptances(transaction, job);
    if (!transaction_check(transaction, error))
        return NULL;
    Acceptances *list = arena_array(arena, Acceptances, 1);
    *list = (Acceptances){arena_array(arena, Acceptance, json_array_size(entries)), json_array_size(entries)};
    for (uint32_t i = 0; i < list->count; i++)
        if (!acceptance_from_json(json_array_get(entries, i), &list->items[i], arena, NULL))
            return fail_null(error, ERROR_STORAGE, "an accepted finding of this job is damaged; put its list again");
    return list;
}

const Acceptances *accept_list(const Service *service, const char *job, Arena *arena, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    return transaction ? accept_load(transaction, job, arena, error) : NULL;
}

static Acceptance *make_acceptance(const Report *report, const char *id, const char *reason, const char *until,
                                   Arena *arena, GError **error)
{
    RunReadings readings = run_readings_of(report, arena);
    const Reading *reading = run_readings_find(&readings, id);
    if (!reading)
        return fail_null(error, ERROR_NOT_FOUND, "the run has no finding \"%.100s\"; take an id from its report", id);
    Acceptance *acceptance = arena_array(arena, Acceptance, 1);
    if (!acceptance_set_terms(acceptance, reason, until, arena, error))
        return NULL;
    if (acceptance_has_expired(acceptance))
        return fail_null(error, ERROR_BAD_INPUT, "until is %s, which is past", acceptance->until);
    acceptance->level = *reading;
    acceptance->level.id = arena_strdup(arena, reading->id);
    acceptance->level.title = arena_strdup(arena, reading->title);
    acceptance->level.finding = NULL;
    return acceptance;
}

static void store(Transaction *transaction, const char *job, const Acceptance *acceptance)
{
    g_autoptr(json_t) entry = acceptance_to_json(acceptance);
    stored_acceptance_put(transaction, job, acceptance->level.id, entry);
}

static bool check_count(size_t count, GError **error)
{
    return count <= MAX_ACCEPTANCES ||
           fail(error, ERROR_TOO_LARGE, "a job can have %d accepted findings; withdraw some", MAX_ACCEPTANCES);
}

const Acceptance *accept_finding(const Service *service, const char *job, const char *finding_id, Source *terms,
                                 Arena *arena, GError **error)
{
    g_autoptr(json_t) body = json_document_read(terms, "the body", MAX_TERMS_BYTES, error);
    if (!body)
        return NULL;
    const char *reason, *until;
    json_error_t problem;
    if (json_unpack_ex(body, &problem, JSON_STRICT, "{s:s, s:s}", "reason", &reason, "until", &until))
        return fail_null(error, ERROR_BAD_INPUT, "the body must be {\"reason\": TEXT, \"until\": \"2027-03-31\"} (%s)",
                         problem.text);
    g_autoptr(Analysis) analysis = finding_load(service, finding_id, (FindingScope){.job = job}, error);
    const Acceptance *acceptance =
        analysis ? make_acceptance(analysis->report, analysis->finding->id, reason, until, arena, error) : NULL;
    g_autoptr(Transaction) transaction = acceptance ? database_write(service->database, error) : NULL;
    if (!transaction)
        return NULL;
    store(transaction, job, acceptance);
    g_autoptr(json_t) all = stored_acceptances(transaction, job);
    return check_count(json_array_size(all), error) && transaction_commit(transaction, error) ? acceptance : NULL;
}

const Acceptances *accept_replace(const Service *service, const char *job, Source *file, Arena *arena, GError **error)
{
    Acceptances *list = arena_array(arena, Acceptances, 1);
    if (!job_name_check(job, error) || !acceptances_read(file, list, arena, error))
        return NULL;
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return NULL;
    stored_acceptances_delete(transaction, job, NULL);
    for (uint32_t i = 0; i < list->count; i++)
        store(transaction, job, &list->items[i]);
    return transaction_commit(transaction, error) ? list : NULL;
}

bool accept_withdraw(const Service *service, const char *job, const char *finding_id, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    int64_t deleted = stored_acceptances_delete(transaction, job, finding_id);
    return transaction_commit(transaction, error) &&
           (deleted || fail(error, ERROR_NOT_FOUND, "this job has not accepted the finding \"%.100s\"", finding_id));
}

const Acceptances *accept_read_path(const char *path, Arena *arena, GError **error)
{
    g_autoptr(Source) source = source_open(path, error);
    Acceptances *list = arena_array(arena, Acceptances, 1);
    if (!source)
        return NULL;
    if (acceptances_read(source, list, arena, error))
        return list;
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static const char *only_skew(const Report *report, GError **error)
{
    RunReadings readings = run_readings_of(report, report->arena);
    g_autoptr(GPtrArray) skewed = run_readings_skewed(&readings);
    if (skewed->len == 0)
        return fail_null(error, ERROR_NOT_FOUND, "the run has no skew to accept");
    if (skewed->len == 1)
        return ((const Reading *)skewed->pdata[0])->id;
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < skewed->len; i++) {
        const Reading *reading = skewed->pdata[i];
        g_string_append_printf(choices, "%s%s (%s)", i ? ", " : "", reading->id, reading->title);
    }
    return fail_null(error, ERROR_USAGE, "the run has several findings; name one with --finding: %s", choices->str);
}

static bool write_file(const char *path, const Acceptances *list, GError **error)
{
    enum { WRITTEN_DIGITS = 15, ANYONE_READS_AND_WRITES = 0666 };
    g_autoptr(json_t) document = acceptances_to_json(list);
    g_autofree char *json = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(WRITTEN_DIGITS));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, ANYONE_READS_AND_WRITES,
                                    &failure) ||
           fail(error, ERROR_IO, "%s", failure->message);
}

const Acceptance *accept_in_file(const char *path, const Report *report, const char *finding_id, const char *reason,
                                 const char *until, GError **error)
{
    Arena *arena = report->arena;
    const char *id = finding_id ? finding_id : only_skew(report, error);
    const Acceptance *added = id ? make_acceptance(report, id, reason, until, arena, error) : NULL;
    if (!added)
        return NULL;
    const Acceptances *old = g_file_test(path, G_FILE_TEST_EXISTS) ? accept_read_path(path, arena, error)
                                                                   : arena_array(arena, Acceptances, 1);
    if (!old)
        return NULL;
    const Acceptance *replaced = acceptances_find(old, &added->level);
    Acceptances list = {arena_array(arena, Acceptance, old->count + 1), old->count};
    for (uint32_t i = 0; i < old->count; i++)
        list.items[i] = &old->items[i] == replaced ? *added : old->items[i];
    if (!replaced)
        list.items[list.count++] = *added;
    return check_count(list.count, error) && write_file(path, &list, error) ? added : NULL;
}

json_t *accept_show(const Acceptance *acceptance)
{
    json_t *value = acceptance_to_json(acceptance);
    json_object_set_new(value, "expired", json_boolean(acceptance_has_expired(acceptance)));
    return value;
}
