/* What a follower knows of its feed's logs: how each was last listed, how it was last read, and so which are due.
 * It does no I/O and takes no lock. Memory: about 400 bytes for each log. */
#pragma once

#include "service/fleet/feed.h"
#include "storage/followed.h"

typedef struct {
    FollowedLog record; /* the part that is stored */
    FeedLog *listed;    /* NULL while the feed does not show it */
    int64_t waiting_since_ms, missing_since_ms;
    int64_t not_before_ms; /* it is not read before then, unless it has just finished */
    int64_t doubt_ends_ms; /* if not 0, it was unreadable but might only have been too young, and is read again then */
    int failures;          /* in a row, of the kind that may pass */
    unsigned listing;      /* the last that showed it */
    bool is_other_file;    /* it proved to be no log, and never claimed to be one */
} LedgerEntry;

typedef struct Ledger Ledger;

Ledger *ledger_new(void);
void ledger_free(Ledger *ledger);

void ledger_restore(Ledger *ledger, FollowedLog record); /* takes it over */
/* Takes the logs over and empties the array. Of two with one name, the later counts. */
void ledger_take_listing(Ledger *ledger, GPtrArray *logs, bool is_whole, int64_t now_ms);
/* Removes the logs that have been missing for long, and returns their names. */
GPtrArray *ledger_forget_missing(Ledger *ledger, int64_t now_ms);
/* Lends the entries to read now, the most urgent first, until the next listing. */
GPtrArray *ledger_due(Ledger *ledger, int64_t backlog_before_ms, int64_t now_ms);

typedef struct {
    int64_t logs, waiting;
    int64_t waiting_since_ms; /* of the one that has waited longest; INT64_MAX if none does */
    GPtrArray *unreadable;    /* lent entries, the latest to fail first; the caller frees the array */
} LedgerSummary;

LedgerSummary ledger_summary(const Ledger *ledger);
