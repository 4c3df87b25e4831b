#include "service/plans/plans.h"

#include "service/keys/catalog.h"
#include "service/plans/finding_spec.h"
#include "service/plans/planner/planner.h"
#include "service/plans/self_check.h"
#include "service/runs/runs.h"
#include "storage/plan_versions.h"
#include "storage/snapshots.h"

#define KIND "plan"

enum {
    SWEEP_SLICE_US = 1000,            /* deleting overwrites, and the commit has to sync all that it did */
    LONGEST_REFRESH_MS = 24 * 3600000 /* a body that is loose for longer was left by a crash */
};

/* A spec, with the newest counts of its tables. */
typedef struct {
    json_t *json;
    Spec *spec;
    const Counts *counts[2]; /* by Side; NULL without a table */
    Counts *loaded[2];       /* those of them that are owned */
    int64_t versions[2];
    int64_t counted_ms; /* of the older */
} Inputs;

static void inputs_clear(Inputs *inputs)
{
    json_decref(inputs->json);
    spec_free(inputs->spec);
    counts_free(inputs->loaded[SIDE_LEFT]);
    counts_free(inputs->loaded[SIDE_RIGHT]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

/* `coming`, unless NULL, stands for its table's newest snapshot. */
static bool gather_inputs(Transaction *transaction, json_t *json, const HotKeyTable *coming, Inputs *inputs,
                          GError **error)
{
    *inputs = (Inputs){json_incref(json), planner_parse_spec(json, error), .counted_ms = catalog_now_ms()};
    for (Side side = SIDE_LEFT; inputs->spec && side < spec_side_count(inputs->spec); side++) {
        const char *table = inputs->spec->sides[side].hot_keys;
        bool is_coming = coming && g_strcmp0(table, coming->snapshot.table) == 0;
        Snapshot snapshot = is_coming ? coming->snapshot : (Snapshot){0};
        if (table && !is_coming &&
            !snapshot_load(transaction, table, 0, SIZE_MAX, &inputs->loaded[side], &snapshot, error))
            return false;
        inputs->counts[side] = is_coming ? coming->counts : inputs->loaded[side];
        inputs->versions[side] = snapshot.version;
        if (inputs->counts[side])
            inputs->counted_ms = MIN(inputs->counted_ms, snapshot.age.time_ms);
    }
    return inputs->spec != NULL;
}

void stored_plan_free(StoredPlan *stored)
{
    if (!stored)
        return;
    plan_free(stored->plan);
    json_decref(stored->spec);
    g_free(stored);
}

static PlanSummary summarize(const Plan *plan, const char *reason, int64_t created_ms, Age age, Arena *arena)
{
    const SpecSide *sides = plan->spec->sides;
    return (PlanSummary){
        .name = arena_strdup(arena, plan->name),
        .version = plan->version,
        .reason = arena_strdup(arena, reason),
        .created_ms = created_ms,
        .age = age,
        .strategy = strategy_name(plan->layout.strategy),
        .finding = arena_strdup(arena, plan->spec->finding),
        .tables = {arena_strdup(arena, sides[SIDE_LEFT].hot_keys), arena_strdup(arena, sides[SIDE_RIGHT].hot_keys)},
        .needs_redeploy = plan->needs_redeploy,
        .hot_keys = (int64_t)plan->table.count,
        .max_partition_rows = plan->predicted.max_partition_rows,
        .unsalted_max_partition_rows = plan->unsalted.max_partition_rows,
    };
}

static StoredPlan *stored_plan_new(const Service *service, Plan *plan, json_t *spec, const PlanSummary *origin)
{
    StoredPlan *stored = g_new(StoredPlan, 1);
    Age age = catalog_age(service, origin->age.time_ms);
    *stored =
        (StoredPlan){plan, summarize(plan, origin->reason, origin->created_ms, age, plan->arena), json_incref(spec)};
    stored->summary.job = arena_strdup(plan->arena, origin->job);
    stored->summary.run = arena_strdup(plan->arena, origin->run);
    return stored;
}

/* *stored is NULL if there is no such plan. */
static bool load(const Service *service, Transaction *transaction, const char *name, int64_t version,
                 StoredPlan **stored, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    PlanRow row;
    *stored = NULL;
    if (!plan_version_load(transaction, name, version, arena, &row))
        return transaction_check(transaction, error);
    g_autoptr(json_t) spec = row.spec, json = row.plan;
    Plan *plan = spec && json ? plan_from_stored_json(json, NULL) : NULL;
    if (!plan)
        return fail(error, ERROR_STORAGE,
                    "the stored plan %s is corrupt: restore a backup, or delete it and put it again", name);
    *stored = stored_plan_new(service, plan, spec, &row.summary);
    (*stored)->summary.body = row.summary.body;
    return true;
}

/* Takes the plan over. `current` may be NULL. */
static StoredPlan *check(const Service *service, Plan *plan, const Inputs *inputs, const StoredPlan *current,
                         GError **error)
{
    PlanSummary origin = {.reason = current && json_equal(current->spec, inputs->json) ? "counts" : "spec",
                          .created_ms = catalog_now_ms()};
    if (current && current->plan->version == plan->version)
        origin = current->summary;
    origin.age.time_ms = inputs->counted_ms;
    if (plan->spec->finding && !inputs->counts[SIDE_LEFT] && !inputs->counts[SIDE_RIGHT])
        names_add(&plan->warnings, plan->arena,
                  "No keys have been counted, so the plan knows no hot key: run the finding's probe.");
    g_autoptr(StoredPlan) stored = stored_plan_new(service, plan, inputs->json, &origin);
    if (!self_check_plan(plan, inputs->counts[SIDE_LEFT], inputs->counts[SIDE_RIGHT], error))
        return NULL;
    return g_steal_pointer(&stored);
}

static char *body_text(const Plan *plan)
{
    g_autoptr(json_t) json = plan_to_stored_json(plan);
    return json_dumps(json, JSON_COMPACT);
}

static Plan *refresh(const Inputs *inputs, const StoredPlan *current, Refresh *outcome, GError **error)
{
    return planner_refresh(inputs->spec, current->plan, inputs->counts[SIDE_LEFT], inputs->counts[SIDE_RIGHT], outcome,
                           error);
}

bool plans_replan(const Service *service, Transaction *transaction, const char *name, const HotKeyTable *table,
                  Replanned **replanned, GError **error)
{
    g_autoptr(StoredPlan) current = NULL;
    g_auto(Inputs) inputs = {0};
    if (!load(service, transaction, name, 0, &current, error))
        return false;
    if (!current)
        return true;
    if (!gather_inputs(transaction, current->spec, table, &inputs, error))
        return false;
    Refresh outcome;
    Plan *plan = refresh(&inputs, current, &outcome, error);
    g_autoptr(StoredPlan) stored = plan ? check(service, plan, &inputs, current, error) : NULL;
    if (!stored)
        return false;
    Arena *arena = table->counts->arena;
    PlanSummary summary =
        summarize(plan, stored->summary.reason, stored->summary.created_ms, stored->summary.age, arena);
    g_autofree char *spec_text = json_dumps(stored->spec, JSON_COMPACT);
    *replanned = arena_array(arena, Replanned, 1);
    **replanned = (Replanned){
        .outcome = {summary, current->plan->version, plan->predicted, outcome.stale},
        .spec_text = arena_strdup(arena, spec_text),
        .body_text = body_text(plan),
        .previous_body = current->summary.body,
        .snapshot_versions = {inputs.versions[SIDE_LEFT], inputs.versions[SIDE_RIGHT]},
    };
    return true;
}

/* Returns whether more may be left. */
static bool sweep_a_slice(Transaction *transaction)
{
    int64_t end_us = g_get_monotonic_time() + SWEEP_SLICE_US;
    while (plan_body_delete_loose(transaction, catalog_now_ms() - LONGEST_REFRESH_MS))
        if (g_get_monotonic_time() > end_us)
            return true;
    return false;
}

void plans_sweep(const Service *service)
{
    for (;;) {
        g_autoptr(Transaction) transaction = database_write(service->database, NULL);
        bool has_more = transaction && sweep_a_slice(transaction);
        if (!transaction || !transaction_commit(transaction, NULL) || !has_more)
            return;
        g_clear_pointer(&transaction, transaction_end);
        g_usleep(SWEEP_SLICE_US); /* the writer's lock is not fair to those who wait */
    }
}

/* Whether a spec has been filled in before, as one that was read back from a stored plan has. */
static bool is_filled_in(const json_t *spec)
{
    return json_object_get(spec, "operation") && json_object_get(spec, "keys") && json_object_get(spec, "left");
}

static bool is_stored_spec(const Service *service, const char *name, const json_t *given)
{
    g_autoptr(StoredPlan) current = plans_load(service, name, 0, NULL);
    return current && json_equal(current->spec, given);
}

/* Sets `must_exist` for each side whose hot-key table the user chose, and `*source` to the run that filled it in. */
static json_t *fill_from_finding(const Service *service, const char *name, const json_t *given, FindingScope scope,
                                 bool must_exist[2], Analysis **source, GError **error)
{
    const char *id = json_string_value(json_object_get(given, "finding"));
    if (id && is_stored_spec(service, name, given))
        return json_deep_copy(given);
    g_autoptr(GError) failure = NULL;
    const Analysis *analysis = *source = id ? finding_load(service, id, scope, &failure) : NULL;
    if (g_error_matches(failure, UNSKEW_ERROR, ERROR_NOT_FOUND) && is_filled_in(given))
        return json_deep_copy(given);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const char *table = json_string_value(json_object_get(json_object_get(given, side_name(side)), "hot_keys"));
        must_exist[side] = table && (!analysis || g_strcmp0(table, analysis->finding->sides[side].hot_key_table) != 0);
    }
    return analysis ? finding_spec(analysis->finding, given, error) : json_deep_copy(given);
}

/* A finding names tables that may never be counted; one that the user names is more likely misspelt. */
static bool check_named_tables(const Inputs *inputs, const bool must_exist[2], const StoredPlan *current,
                               GError **error)
{
    for (Side side = SIDE_LEFT; side < spec_side_count(inputs->spec); side++) {
        const char *table = inputs->spec->sides[side].hot_keys;
        bool had_it = current && g_strcmp0(table, current->summary.tables[side]) == 0;
        if (must_exist[side] && !had_it && !inputs->counts[side])
            return fail(error, ERROR_BAD_INPUT,
                        "%s.hot_keys: there is no hot-key table \"%.200s\": post its counts first, or leave it out",
                        side_name(side), table);
    }
    return true;
}

static bool have_same_code(const Plan *a, const Plan *b)
{
    g_autofree char *a_signature = plan_signature(a), *b_signature = plan_signature(b);
    return g_str_equal(a_signature, b_signature);
}

/* Putting the same spec again is how a user adopts the better strategy that `needs_redeploy` tells of. */
static Plan *plan_anew(const char *name, const Inputs *inputs, const StoredPlan *current, GError **error)
{
    Refresh outcome;
    bool same_spec = current && json_equal(current->spec, inputs->json);
    g_autoptr(Plan) refreshed = same_spec ? refresh(inputs, current, &outcome, NULL) : NULL;
    if (refreshed && !refreshed->needs_redeploy)
        return g_steal_pointer(&refreshed);
    g_autoptr(Plan) plan = planner_plan(inputs->spec, inputs->counts[SIDE_LEFT], inputs->counts[SIDE_RIGHT], error);
    if (!plan)
        return NULL;
    if (refreshed && have_same_code(plan, refreshed))
        return g_steal_pointer(&refreshed);
    plan_set_name(plan, name);
    plan->version = current ? current->plan->version + 1 : 1;
    return g_steal_pointer(&plan);
}

/* A spec that is put back as it was still rests on the same run. */
static void note_source(StoredPlan *stored, const Analysis *source, const StoredPlan *current)
{
    PlanSummary *summary = &stored->summary;
    Arena *arena = stored->plan->arena;
    if (source) {
        summary->job = arena_strdup(arena, source->report->job);
        summary->run = arena_strdup(arena, source->run->id);
    } else if (current && g_strcmp0(current->summary.finding, summary->finding) == 0) {
        summary->job = arena_strdup(arena, current->summary.job);
        summary->run = arena_strdup(arena, current->summary.run);
    }
}

StoredPlan *plans_put(const Service *service, const char *name, const json_t *spec, FindingScope scope, bool *is_new,
                      GError **error)
{
    bool must_exist[2] = {false, false};
    g_autoptr(Analysis) source = NULL;
    g_autoptr(json_t) filled = catalog_check_name(KIND, name, error)
                                   ? fill_from_finding(service, name, spec, scope, must_exist, &source, error)
                                   : NULL;
    g_autoptr(Transaction) transaction = filled ? database_write(service->database, error) : NULL;
    g_autoptr(StoredPlan) current = NULL;
    g_auto(Inputs) inputs = {0};
    if (!transaction || !gather_inputs(transaction, filled, NULL, &inputs, error) ||
        !load(service, transaction, name, 0, &current, error) ||
        !check_named_tables(&inputs, must_exist, current, error))
        return NULL;
    *is_new = !current;
    Plan *plan = plan_anew(name, &inputs, current, error);
    g_autoptr(StoredPlan) stored = plan ? check(service, plan, &inputs, current, error) : NULL;
    if (!stored)
        return NULL;
    g_autofree char *spec_text = json_dumps(stored->spec, JSON_COMPACT), *body = body_text(plan);
    stored->summary.body = plan_body_add(transaction, body, catalog_now_ms());
    note_source(stored, source, current);
    plan_version_save(transaction, &stored->summary, spec_text);
    plan_source_save(transaction, &stored->summary);
    sweep_a_slice(transaction);
    return transaction_commit(transaction, error) ? g_steal_pointer(&stored) : NULL;
}

StoredPlan *plans_load(const Service *service, const char *name, int64_t version, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    StoredPlan *stored = NULL;
    if (transaction && load(service, transaction, name, version, &stored, error) && !stored)
        catalog_fail_missing(transaction, KIND, name, version, error);
    return stored;
}

bool plans_delete(const Service *service, const char *name, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    return plan_versions_delete(transaction, name) ? transaction_commit(transaction, error)
                                                   : catalog_fail_missing(transaction, KIND, name, 0, error);
}

static PlanSummaries with_ages(const Service *service, PlanSummaries plans)
{
    for (size_t i = 0; i < plans.count; i++)
        plans.items[i].age = catalog_age(service, plans.items[i].age.time_ms);
    return plans;
}

bool plans_list(const Service *service, const char *name, int64_t offset, int64_t limit, Arena *arena,
                PlanSummaries *plans, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    if (name && !plan_versions_list(transaction, name, 0, 1, arena).count)
        return catalog_fail_missing(transaction, KIND, name, 0, error);
    *plans = with_ages(service, plan_versions_list(transaction, name, offset, limit, arena));
    return transaction_check(transaction, error);
}

static void add_names(const Finding *operators, size_t count, Names *ids, Names *tables)
{
    for (size_t i = 0; i < count; i++) {
        ids->items[ids->count++] = operators[i].id;
        for (size_t former = 0; former < FORMER_IDS && operators[i].former_ids[former]; former++)
            ids->items[ids->count++] = operators[i].former_ids[former];
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (operators[i].sides[side].hot_key_table)
                tables->items[tables->count++] = operators[i].sides[side].hot_key_table;
    }
}

bool plans_of_report(const Service *service, const Report *report, Arena *arena, PlanSummaries *plans, GError **error)
{
    size_t operators = (size_t)report->finding_count + report->even_count;
    Names ids = {arena_array(arena, const char *, (1 + FORMER_IDS) * operators)},
          tables = {arena_array(arena, const char *, 2 * operators)};
    add_names(report->findings, report->finding_count, &ids, &tables);
    add_names(report->even, report->even_count, &ids, &tables);
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    *plans = with_ages(service, plan_versions_depending(transaction, ids, tables, arena));
    return transaction_check(transaction, error);
}
