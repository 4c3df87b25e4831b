/* How far the plugin's reports of a run have come. Failure stays on the transaction. */
#pragma once

#include "model/run.h"
#include "storage/database.h"

typedef struct {
    int64_t sequence; /* of the last report taken in; 0 if there has been none */
    bool has_gap;     /* the plugin lost events */
    int64_t events;   /* of the stored run, as that report left it */
    bool is_long;     /* so its stages are added as they end, and the others are held apart */
} PluginRun;

PluginRun stored_plugin_run(Transaction *transaction, const char *run_id);
Run *stored_plugin_run_held(Transaction *transaction, const char *run_id, GError **error); /* of a long run */
/* `held` makes it a long run; NULL keeps what it holds. */
void stored_plugin_run_put(Transaction *transaction, const char *run_id, const PluginRun *progress, const Run *held);

bool stored_plugin_run_has_stage(Transaction *transaction, const char *run_id, const Stage *stage);
void stored_plugin_run_add_stage(Transaction *transaction, const char *run_id, const Stage *stage);
void stored_plugin_run_forget_stages(Transaction *transaction, const char *run_id);

typedef struct {
    const char *table;
    int64_t time_ms, rows;
} Counting;

/* Notes that the run gives counts to a hot-key table, unless it gave some in the last `pause_ms`, and these have at
 * most `growth` times their rows. Returns whether it did. */
bool stored_run_claim_counting(Transaction *transaction, const char *run_id, Counting counting, int64_t pause_ms,
                               double growth);
