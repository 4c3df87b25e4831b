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

/* Replans a stored plan on the newest counts that `transaction` sees. `refreshed` lies in `arena`. */
bool plans_refresh(const Service *service, Transaction *transaction, const char *name, Arena *arena,
                   RefreshedPlan *refreshed, GError **error);
