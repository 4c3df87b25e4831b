#include "storage/cures.h"

#define INTEGER(value) ((json_int_t)(value))

static int64_t integer_at(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static const char *text_at(const json_t *object, const char *name, Arena *arena)
{
    return arena_strdup(arena, json_string_value(json_object_get(object, name)));
}

/* The first of the names stands for one that is unknown. */
static int choice_at(const json_t *object, const char *name, const char *const *names)
{
    int index = cure_name_index(names, json_string_value(json_object_get(object, name)));
    return MAX(index, 0);
}

static json_t *trial_to_json(const Trial *trial)
{
    return json_pack("{s:b, s:I, s:I, s:I, s:I, s:f, s:I, s:I}", "finished", trial->finished, "rows",
                     INTEGER(trial->rows), "key_rows", INTEGER(trial->key_rows), "task_ms", INTEGER(trial->task_ms),
                     "tasks", INTEGER(trial->tasks), "ratio", trial->ratio, "query_ms", INTEGER(trial->query_ms),
                     "query_cpu_ms", INTEGER(trial->query_cpu_ms));
}

static Trial trial_from_json(const json_t *json)
{
    return (Trial){
        .finished = json_is_true(json_object_get(json, "finished")),
        .rows = integer_at(json, "rows"),
        .key_rows = integer_at(json, "key_rows"),
        .task_ms = integer_at(json, "task_ms"),
        .tasks = integer_at(json, "tasks"),
        .ratio = json_number_value(json_object_get(json, "ratio")),
        .query_ms = integer_at(json, "query_ms"),
        .query_cpu_ms = integer_at(json, "query_cpu_ms"),
    };
}

static json_t *withdrawals_to_json(const Cure *cure)
{
    json_t *all = json_object();
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        const Withdrawal *held = &cure->withdrawals[remedy];
        if (held->times)
            json_object_set_new(all, remedy_names[remedy],
                                json_pack("{s:I, s:b, s:s, s:s, s:s, s:o}", "times", INTEGER(held->times), "bars",
                                          held->bars, "fault", fault_names[held->fault], "why", held->why, "run",
                                          held->run_id, "trial", trial_to_json(&held->trial)));
    }
    return all;
}

static Withdrawal withdrawal_from_json(const json_t *json, Arena *arena)
{
    return (Withdrawal){
        .times = integer_at(json, "times"),
        .bars = json_is_true(json_object_get(json, "bars")),
        .fault = choice_at(json, "fault", fault_names),
        .why = text_at(json, "why", arena),
        .run_id = text_at(json, "run", arena),
        .trial = trial_from_json(json_object_get(json, "trial")),
    };
}

static char *cure_to_text(const Cure *cure)
{
    g_autoptr(json_t) json =
        json_pack("{s:s?, s:s, s:s, s:s, s:s, s:s, s:I, s:s?, s:o, s:o, s:I, s:o, s:I, s:I, s:I, s:s, s:I, s:I}",
                  "finding", cure->finding, "title", cure->title, "control", control_names[cure->control], "state",
                  cure_state_names[cure->state], "why", cure->why, "remedy", remedy_names[cure->remedy], "revision",
                  INTEGER(cure->revision), "action", cure->action, "before", trial_to_json(&cure->before), "after",
                  trial_to_json(&cure->after), "strikes", INTEGER(cure->strikes), "withdrawals",
                  withdrawals_to_json(cure), "applications", INTEGER(cure->applications), "saved_ms",
                  INTEGER(cure->saved_ms), "total_saved_ms", INTEGER(cure->total_saved_ms), "run", cure->run_id,
                  "seen_ms", INTEGER(cure->seen_ms), "skewed_ms", INTEGER(cure->skewed_ms));
    return json_dumps(json, JSON_COMPACT);
}

static Cure read_cure(Statement *row, const char *job, Arena *arena)
{
    g_autoptr(json_t) json = json_loads(query_text(row, 3), 0, NULL);
    Cure cure = {
        .job = arena_strdup(arena, job),
        .id = arena_strdup(arena, query_text(row, 0)),
        .version = query_int(row, 1),
        .finding = text_at(json, "finding", arena),
        .title = text_at(json, "title", arena),
        .control = choice_at(json, "control", control_names),
        .state = choice_at(json, "state", cure_state_names),
        .why = text_at(json, "why", arena),
        .remedy = choice_at(json, "remedy", remedy_names),
        .revision = integer_at(json, "revision"),
        .order = json ? arena_strdup(arena, query_text(row, 2)) : NULL,
        .action = text_at(json, "action", arena),
        .before = trial_from_json(json_object_get(json, "before")),
        .after = trial_from_json(json_object_get(json, "after")),
        .strikes = integer_at(json, "strikes"),
        .applications = integer_at(json, "applications"),
        .saved_ms = integer_at(json, "saved_ms"),
        .total_saved_ms = integer_at(json, "total_saved_ms"),
        .run_id = text_at(json, "run", arena),
        .seen_ms = integer_at(json, "seen_ms"),
        .skewed_ms = integer_at(json, "skewed_ms"),
    };
    const json_t *withdrawals = json_object_get(json, "withdrawals");
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        cure.withdrawals[remedy] = withdrawal_from_json(json_object_get(withdrawals, remedy_names[remedy]), arena);
    return cure;
}

static Cures read_cures(Statement *query, const char *job, Arena *arena)
{
    g_autoptr(GArray) cures = g_array_new(false, false, sizeof(Cure));
    while (query_next(query)) {
        Cure cure = read_cure(query, job, arena);
        if (cure.run_id)
            g_array_append_val(cures, cure);
    }
    return (Cures){arena_copy(arena, cures->data, cures->len, sizeof(Cure)), cures->len};
}

Cure stored_cure(Transaction *transaction, const char *job, const char *id, Arena *arena)
{
    Statement *query = query_start(transaction, "cure_by_id", SQL_TEXT(job), SQL_TEXT(id));
    if (query_next(query))
        return read_cure(query, job, arena);
    return (Cure){.job = arena_strdup(arena, job), .id = arena_strdup(arena, id)};
}

Cures stored_cures_named(Transaction *transaction, const char *job, const char *name, Arena *arena)
{
    return read_cures(query_start(transaction, "cures_by_id_or_finding", SQL_TEXT(job), SQL_TEXT(name)), job, arena);
}

Cures stored_cures(Transaction *transaction, const char *job, int64_t offset, int64_t limit, Arena *arena)
{
    Statement *query = query_start(transaction, "cures_of_job", SQL_TEXT(job), SQL_INT(limit), SQL_INT(offset));
    return read_cures(query, job, arena);
}

void stored_cures_sum(Transaction *transaction, const char *job, int64_t *count, int64_t *saved_ms)
{
    Statement *query = query_start(transaction, "cures_sum", SQL_TEXT(job));
    bool has_row = query_next(query);
    *count = has_row ? query_int(query, 0) : 0;
    *saved_ms = has_row ? query_int(query, 1) : 0;
}

void stored_cures_append_orders(Transaction *transaction, const char *job, size_t most_bytes, GString *out)
{
    size_t start = out->len;
    Statement *query = query_start(transaction, "cure_orders", SQL_TEXT(job));
    while (query_next(query)) {
        const char *order = query_text(query, 0);
        if (out->len - start + strlen(order) >= most_bytes)
            continue;
        g_string_append(out, out->len > start ? "," : "");
        g_string_append(out, order);
    }
}

void stored_cure_put(Transaction *transaction, const Cure *cure)
{
    g_autofree char *record = cure_to_text(cure);
    query_run(transaction, "cure_put", SQL_TEXT(cure->job), SQL_TEXT(cure->id), SQL_INT(cure->version),
              SQL_TEXT(cure->finding), SQL_INT(cure->seen_ms), SQL_INT(cure_is_served(cure)), SQL_TEXT(cure->order),
              SQL_TEXT(record));
}

void stored_cures_forget_unseen(Transaction *transaction, const char *job, int64_t since_ms)
{
    query_run(transaction, "cures_forget_unseen", SQL_TEXT(job), SQL_INT(since_ms));
}

static Outcome read_outcome(Statement *row, Arena *arena)
{
    g_autoptr(json_t) json = json_loads(query_text(row, 1), 0, NULL);
    Outcome outcome = {
        .cure_id = arena_strdup(arena, query_text(row, 0)),
        .title = text_at(json, "title", arena),
        .status = choice_at(json, "status", outcome_status_names),
        .applied = choice_at(json, "applied", remedy_names),
        .next = choice_at(json, "next", remedy_names),
        .summary = text_at(json, "summary", arena),
        .knows_savings = json_is_integer(json_object_get(json, "saved_ms")),
        .saved_ms = integer_at(json, "saved_ms"),
        .last_execution = integer_at(json, "last_execution"),
    };
    const json_t *findings = json_object_get(json, "findings");
    for (size_t i = 0; json_is_string(json_array_get(findings, i)); i++)
        names_add(&outcome.findings, arena, "%s", json_string_value(json_array_get(findings, i)));
    return outcome;
}

Outcome stored_outcome(Transaction *transaction, const char *run_id, const char *cure_id, Arena *arena)
{
    Statement *query = query_start(transaction, "outcome_by_cure", SQL_TEXT(run_id), SQL_TEXT(cure_id));
    if (query_next(query))
        return read_outcome(query, arena);
    return (Outcome){.cure_id = arena_strdup(arena, cure_id), .last_execution = -1};
}

void stored_outcomes(Transaction *transaction, const char *run_id, int64_t limit, Arena *arena, GArray *outcomes)
{
    Statement *query = query_start(transaction, "outcomes_of_run", SQL_TEXT(run_id), SQL_INT(limit));
    while (query_next(query)) {
        Outcome outcome = read_outcome(query, arena);
        if (outcome.summary)
            g_array_append_val(outcomes, outcome);
    }
}

void stored_outcome_put(Transaction *transaction, const char *run_id, const Outcome *outcome)
{
    if (!outcome->summary) {
        query_run(transaction, "outcome_delete", SQL_TEXT(run_id), SQL_TEXT(outcome->cure_id));
        return;
    }
    g_autoptr(json_t) json =
        json_pack("{s:o, s:s, s:s, s:s, s:s, s:s, s:o*, s:I}", "findings", names_to_json(outcome->findings), "title",
                  outcome->title, "status", outcome_status_names[outcome->status], "applied",
                  remedy_names[outcome->applied], "next", remedy_names[outcome->next], "summary", outcome->summary,
                  "saved_ms", outcome->knows_savings ? json_integer(outcome->saved_ms) : NULL, "last_execution",
                  INTEGER(outcome->last_execution));
    g_autofree char *record = json_dumps(json, JSON_COMPACT);
    query_run(transaction, "outcome_put", SQL_TEXT(run_id), SQL_TEXT(outcome->cure_id), SQL_TEXT(record));
}
