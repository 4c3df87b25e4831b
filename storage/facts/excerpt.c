/* The walk over an excerpt's sums. Its enums need no codes: an excerpt that other rules made is not used. */
#include "model/excerpt.h"
#include "storage/facts/codes.h"

static void transfer_totals(Tape *tape, RunTotals *totals)
{
    NUMBER(totals->stages);
    NUMBER(totals->input_rows);
    NUMBER(totals->split_partitions);
    size_t reasons = transfer_up_to(tape, UNJUDGED_REASON_COUNT, UNJUDGED_REASON_COUNT);
    for (size_t i = 0; i < reasons; i++)
        NUMBER(totals->unjudged[i]);
    BOUNDED(totals->has_plans, 1);
    BOUNDED(totals->aqe_enabled, 1);
    BOUNDED(totals->skew_join_enabled, 1);
}

static void transfer_tally(Tape *tape, Tally *tally)
{
    Repeats *repeats = &tally->repeats;
    NUMBER(tally->stage_id);
    NUMBER(tally->attempt);
    BOUNDED(tally->site, G_MAXUINT32);
    BOUNDED(repeats->severity, SEVERITY_HIGH);
    NUMBER(repeats->occurrences);
    NUMBER(repeats->lost_ms);
    SET(repeats->peak_ratio, transfer_real(tape, repeats->peak_ratio));
    EACH (stage, repeats->stages.items, repeats->stages.count) {
        NUMBER(stage->id);
        BOUNDED(stage->load, G_MAXINT64);
    }
}

void transfer_excerpt(Tape *tape, Run *run)
{
    if (!transfer_up_to(tape, run->excerpt != NULL, 1))
        return;
    if (!run->excerpt)
        run->excerpt = arena_array(run->arena, Excerpt, 1);
    Excerpt *excerpt = run->excerpt;
    TEXT(excerpt->rules);
    transfer_totals(tape, &excerpt->totals);
    EACH (tally, excerpt->tallies, excerpt->tally_count)
        transfer_tally(tape, tally);
    uint32_t query_count = run->query_count;
    EACH (count, excerpt->query_counts, query_count)
        NUMBER(*count);
    tape->broken |= !excerpt->rules || query_count != run->query_count;
}
