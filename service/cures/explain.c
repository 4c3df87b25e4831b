/* Joins a run's outcomes, which are stored, to its findings, which are derived. */
#include "service/cures/cures.h"
#include "service/cures/wording.h"
#include "storage/cures.h"
#include "storage/plugin_runs.h"

enum { MOST_OUTCOMES = 1000 };

static GHashTable *index_by_finding(const Outcome *outcomes, size_t count)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++)
        for (size_t i = 0; i < outcome->findings.count; i++)
            g_hash_table_insert(index, (char *)outcome->findings.items[i], (void *)outcome);
    return index;
}

/* Diagnosis has no words for an operator whose tasks were even: either a cure made them so, or only the plugin's
 * counts show its hot key. */
static Finding as_finding(const Finding *even, const Outcome *outcome, Arena *arena)
{
    bool is_cured = outcome->status >= TREATED;
    Finding finding = *even;
    finding.outcome = outcome;
    finding.severity = SEVERITY_INFO;
    finding.side = SIDE_NONE;
    finding.evidence = is_cured ? "Its tasks ran evenly under the plugin's cure."
                                : "The plugin counted a hot key, which its tasks alone do not show.";
    finding.summary = arena_printf(arena, "The %s has a hot key. %s", finding.title, finding.evidence);
    finding.aqe = (AqeVerdict){AQE_NOT_APPLICABLE, "No task stood out for AQE to split."};
    const Advice advice = {.strategy = STRATEGY_NONE,
                           .why = "Nothing to do: the plugin looks after it.",
                           .cost = "None.",
                           .wrong_if = "The job runs without the plugin's cures, or cannot reach the service.",
                           .expected_task_ms = finding.task_ms};
    finding.advice = arena_copy(arena, &advice, 1, sizeof advice);
    finding.advice_count = 1;
    return finding;
}

static void promote_even(Report *report, GHashTable *by_finding)
{
    Finding *findings = arena_array(report->arena, Finding, (size_t)report->finding_count + report->even_count);
    for (uint32_t i = 0; i < report->finding_count; i++)
        findings[i] = report->findings[i];
    uint32_t still_even = 0;
    for (uint32_t i = 0; i < report->even_count; i++) {
        const Outcome *outcome = g_hash_table_lookup(by_finding, report->even[i].id);
        if (outcome)
            findings[report->finding_count++] = as_finding(&report->even[i], outcome, report->arena);
        else
            report->even[still_even++] = report->even[i];
    }
    report->findings = findings;
    report->even_count = still_even;
}

static Outcome out_of_reach(Finding *finding)
{
    return (Outcome){.findings = {&finding->id, 1}, .title = finding->title, .summary = wording_out_of_reach(finding)};
}

bool cures_explain_report(const Service *service, Report *report, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    if (!transaction)
        return false;
    if (!stored_plugin_run(transaction, report->run->id).sequence)
        return transaction_check(transaction, error);
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(Outcome));
    stored_outcomes(transaction, report->run->id, MOST_OUTCOMES, report->arena, stored);

    Outcome *outcomes = arena_array(report->arena, Outcome, (size_t)stored->len + report->finding_count);
    uint32_t count = 0;
    for (; count < stored->len; count++)
        outcomes[count] = g_array_index(stored, Outcome, count);
    g_autoptr(GHashTable) by_finding = index_by_finding(outcomes, count);
    for (Finding *finding = report->findings; finding < report->findings + report->finding_count; finding++) {
        finding->outcome = g_hash_table_lookup(by_finding, finding->id);
        if (!finding->outcome) {
            outcomes[count] = out_of_reach(finding);
            finding->outcome = &outcomes[count++];
        }
    }
    promote_even(report, by_finding);
    report->outcomes = outcomes;
    report->outcome_count = count;
    return transaction_check(transaction, error);
}
