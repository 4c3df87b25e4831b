#include "storage/plan_versions.h"

enum { COLUMN_SPEC = 16, COLUMN_PLAN };

int64_t plan_body_add(Transaction *transaction, const char *plan_text, int64_t now_ms)
{
    Statement *added = query_start(transaction, "add_plan_body", SQL_TEXT(plan_text));
    int64_t body = query_next(added) ? query_int(added, 0) : 0;
    query_finish(added);
    query_run(transaction, "loosen_plan_body", SQL_INT(body), SQL_INT(now_ms));
    return body;
}

void plan_body_abandon(Transaction *transaction, int64_t body)
{
    query_run(transaction, "abandon_plan_body", SQL_INT(body));
}

bool plan_body_delete_loose(Transaction *transaction, int64_t before_ms)
{
    return query_run(transaction, "delete_a_loose_plan_body", SQL_INT(before_ms)) > 0;
}

void plan_version_save(Transaction *transaction, const PlanSummary *plan, const char *spec_text)
{
    query_run(transaction, "set_plan_version", SQL_TEXT(plan->name), SQL_INT(plan->version));
    query_run(transaction, "save_plan_version", SQL_TEXT(plan->name), SQL_INT(plan->version), SQL_TEXT(plan->reason),
              SQL_INT(plan->created_ms), SQL_INT(plan->age.time_ms), SQL_TEXT(plan->strategy), SQL_TEXT(plan->finding),
              SQL_TEXT(plan->tables[SIDE_LEFT]), SQL_TEXT(plan->tables[SIDE_RIGHT]), SQL_INT(plan->needs_redeploy),
              SQL_INT(plan->hot_keys), SQL_INT(plan->max_partition_rows), SQL_INT(plan->unsalted_max_partition_rows),
              SQL_TEXT(spec_text), SQL_INT(plan->body));
    query_run(transaction, "fasten_plan_body", SQL_INT(plan->body));
}

void plan_source_save(Transaction *transaction, const PlanSummary *plan)
{
    query_run(transaction, "set_plan_source", SQL_TEXT(plan->name), SQL_TEXT(plan->job), SQL_TEXT(plan->run));
}

static PlanSummary read_summary(Statement *row, Arena *arena)
{
    return (PlanSummary){
        .name = arena_strdup(arena, query_text(row, 0)),
        .version = query_int(row, 1),
        .reason = arena_strdup(arena, query_text(row, 2)),
        .created_ms = query_int(row, 3),
        .age = {query_int(row, 4)},
        .strategy = arena_strdup(arena, query_text(row, 5)),
        .finding = arena_strdup(arena, query_text(row, 6)),
        .tables = {arena_strdup(arena, query_text(row, 7)), arena_strdup(arena, query_text(row, 8))},
        .needs_redeploy = query_int(row, 9),
        .hot_keys = query_int(row, 10),
        .max_partition_rows = query_int(row, 11),
        .unsalted_max_partition_rows = query_int(row, 12),
        .body = query_int(row, 13),
        .job = arena_strdup(arena, query_text(row, 14)),
        .run = arena_strdup(arena, query_text(row, 15)),
    };
}

static PlanSummaries read_summaries(Statement *row, Arena *arena)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(PlanSummary));
    while (query_next(row)) {
        PlanSummary summary = read_summary(row, arena);
        g_array_append_val(found, summary);
    }
    return (PlanSummaries){arena_copy(arena, found->data, found->len, sizeof(PlanSummary)), found->len};
}

bool plan_version_load(Transaction *transaction, const char *name, int64_t version, Arena *arena, PlanRow *row)
{
    Statement *found = query_start(transaction, "load_plan_version", SQL_TEXT(name), SQL_INT(version));
    if (!query_next(found))
        return false;
    *row = (PlanRow){read_summary(found, arena), json_loads(query_text(found, COLUMN_SPEC), JSON_ALLOW_NUL, NULL),
                     json_loads(query_text(found, COLUMN_PLAN), JSON_ALLOW_NUL, NULL)};
    query_finish(found);
    return true;
}

PlanSummaries plan_versions_list(Transaction *transaction, const char *name, int64_t offset, int64_t limit,
                                 Arena *arena)
{
    if (!name)
        return read_summaries(query_start(transaction, "list_current_plans", SQL_INT(offset), SQL_INT(limit)), arena);
    return read_summaries(
        query_start(transaction, "list_plan_versions", SQL_TEXT(name), SQL_INT(offset), SQL_INT(limit)), arena);
}

static char *names_as_json(Names names)
{
    g_autoptr(json_t) json = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(json, json_string(names.items[i]));
    return json_dumps(json, JSON_COMPACT);
}

PlanSummaries plan_versions_depending(Transaction *transaction, Names findings, Names tables, Arena *arena)
{
    g_autofree char *finding_list = names_as_json(findings), *table_list = names_as_json(tables);
    return read_summaries(
        query_start(transaction, "list_dependent_plans", SQL_TEXT(finding_list), SQL_TEXT(table_list)), arena);
}

bool plan_versions_delete(Transaction *transaction, const char *name)
{
    return query_run(transaction, "delete_plan", SQL_TEXT(name)) > 0;
}
