#include "storage/notices.h"

json_t *announced_findings(Transaction *transaction, const char *job)
{
    json_t *levels = json_object();
    for (Statement *query = query_start(transaction, "announced_findings_of_job", SQL_TEXT(job)); query_next(query);)
        json_object_set_new(levels, query_text(query, 0), json_loads(query_text(query, 1), 0, NULL));
    return levels;
}

void announced_level_put(Transaction *transaction, const char *job, const char *finding, const json_t *level)
{
    g_autofree char *text = json_dumps(level, JSON_COMPACT);
    query_run(transaction, "announced_finding_put", SQL_TEXT(job), SQL_TEXT(finding), SQL_TEXT(text));
}

void announced_level_delete(Transaction *transaction, const char *job, const char *finding)
{
    query_run(transaction, "announced_finding_delete", SQL_TEXT(job), SQL_TEXT(finding));
}

json_t *announced_plans(Transaction *transaction)
{
    json_t *plans = json_object();
    for (Statement *query = query_start(transaction, "announced_plans_all"); query_next(query);)
        json_object_set_new(plans, query_text(query, 0), json_integer(query_int(query, 1)));
    return plans;
}

void announced_plans_replace(Transaction *transaction, json_t *plans)
{
    query_run(transaction, "announced_plans_clear");
    const char *name;
    json_t *counted_ms;
    json_object_foreach(plans, name, counted_ms)
        query_run(transaction, "announced_plan_add", SQL_TEXT(name), SQL_INT(json_integer_value(counted_ms)));
}

void notice_add(Transaction *transaction, const char *body, int64_t now_ms)
{
    query_run(transaction, "notice_add", SQL_TEXT(body), SQL_INT(now_ms));
}

const Notice *notice_next_due(Transaction *transaction, int64_t now_ms, Arena *arena)
{
    Statement *query = query_start(transaction, "notice_next_due", SQL_INT(now_ms));
    if (!query_next(query))
        return NULL;
    Notice notice = {query_int(query, 0), query_int(query, 1), query_int(query, 2),
                     arena_strdup(arena, query_text(query, 3))};
    return arena_copy(arena, &notice, 1, sizeof notice);
}

void notice_delete(Transaction *transaction, const Notice *notice)
{
    query_run(transaction, "notice_delete", SQL_INT(notice->key));
}

void notice_postpone(Transaction *transaction, const Notice *notice, int64_t due_ms)
{
    query_run(transaction, "notice_postpone", SQL_INT(notice->key), SQL_INT(due_ms));
}
