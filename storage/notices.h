/* What the webhook has been told, and what it has yet to take. Failure stays on the transaction. */
#pragma once

#include "base/arena.h"
#include "base/json.h"
#include "storage/database.h"

void announced_level_put(Transaction *transaction, const char *job, const char *finding, const json_t *level);
void announced_level_delete(Transaction *transaction, const char *job, const char *finding);
json_t *announced_findings(Transaction *transaction, const char *job); /* each level, by its finding's id */

json_t *announced_plans(Transaction *transaction); /* the time of each one's counts, by its name */
void announced_plans_replace(Transaction *transaction, json_t *plans);

typedef struct {
    int64_t key, created_ms, attempts;
    const char *body;
} Notice;

void notice_add(Transaction *transaction, const char *body, int64_t now_ms);
const Notice *notice_next_due(Transaction *transaction, int64_t now_ms, Arena *arena); /* the oldest, or NULL */
void notice_delete(Transaction *transaction, const Notice *notice);
void notice_postpone(Transaction *transaction, const Notice *notice, int64_t due_ms);
