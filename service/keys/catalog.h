/* The names and ages under which hot-key tables and stored plans are kept. Only service/ uses this. */
#pragma once

#include "service/keys/hot_keys.h"
#include "storage/database.h"

/* `kind` is "plan" or "hot-key table". */
bool catalog_check_name(const char *kind, const char *name, GError **error);
/* Sets ERROR_NOT_FOUND, unless the transaction failed. Version 0 stands for any. Returns false. */
bool catalog_fail_missing(Transaction *transaction, const char *kind, const char *name, int64_t version,
                          GError **error);
Age catalog_age(const Service *service, int64_t time_ms);
int64_t catalog_now_ms(void);

/* A plan on counts that are not stored yet, and what else it was made from. */
typedef struct {
    RefreshedPlan outcome;
    const char *spec_text;
    char *body_text; /* the caller frees it */
    int64_t previous_body;
    int64_t snapshot_versions[2]; /* by Side; 0 for none */
} Replanned;

/* Replans and checks a stored plan, on the counts of `table` and the newest of its other one. Saves nothing.
 * *replanned lies in the counts' arena, and stays NULL if there is no such plan. */
bool plans_replan(const Service *service, Transaction *transaction, const char *name, const HotKeyTable *table,
                  Replanned **replanned, GError **error);
/* Deletes the plans' JSON that nothing uses any more, in short transactions. What fails waits for the next time. */
void plans_sweep(const Service *service);
