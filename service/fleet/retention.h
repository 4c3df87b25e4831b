/* Deleting what has outlived the retention period and is not in use, so that no trace of it stays in the files. */
#pragma once

#include "service/service.h"

typedef struct {
    int64_t runs, snapshots, plan_versions;
} Expired;

/* Does nothing unless a period is set. It works in short transactions, so writes go on meanwhile. */
bool retention_expire(const Service *service, Expired *expired, GError **error);

/* Marks the runs that `baseline` stands for as in use. It may be NULL. A gate must work on a full disk, so a failure
 * to write is passed over. */
void retention_note_baseline(const Service *service, const char *job, const char *baseline);

/* See database_erase_deleted. */
void retention_erase_deleted(const Service *service);
void retention_finish_erasing(const Service *service);
