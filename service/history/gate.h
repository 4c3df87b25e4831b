/* Passes or fails a run. Only skew in the data counts: a slow task on even data comes and goes with the machine. */
#pragma once

#include "model/acceptance.h"
#include "service/service.h"

typedef enum { RULE_FAIL_ON = 1 << 0, RULE_MAX_RATIO = 1 << 1, RULE_BASELINE = 1 << 2 } GateRule;

const char *gate_rule_name(GateRule rule);

typedef struct {
    unsigned given; /* the rules that the user gave; with none, `fail_on` is low */
    Severity fail_on;
    double max_ratio;
    const char *baseline;
    const Acceptances *accepted; /* may be NULL; a stored run is gated with its job's instead */
} GateRules;

/* Each text may be NULL. The rules borrow `baseline`. */
bool gate_rules_parse(const char *fail_on, const char *max_ratio, const char *baseline, GateRules *rules,
                      GError **error);

/* In order of precedence, when several logs are gated together. */
typedef enum { GATE_PASSED, GATE_INCONCLUSIVE, GATE_FAILED } GateStatus;

const char *gate_status_name(GateStatus status);

typedef struct {
    Reading reading;              /* with its finding */
    Trend trend;                  /* TREND_NONE without a baseline */
    unsigned broken;              /* the rules that it breaks; 0 if it is tolerated */
    const Acceptance *acceptance; /* NULL unless it would be a breach, and was accepted once */
    AcceptanceState acceptance_state;
    const char *detail;
} GateFinding;

enum { MAX_GATE_NOTES = 8 };

typedef struct {
    const Report *report;
    GateStatus status;
    const char *summary;
    GateRules rules;          /* `given` has those that were applied */
    const char *baseline_run; /* its id; NULL if there is none */
    /* One for each of the report's, in its order; then each even operator that is over `max_ratio`. */
    GateFinding *findings;
    uint32_t finding_count, breach_count, excused_count;
    RunOutcome outcome;
    const char *doubt; /* why the run cannot pass; NULL if it is whole */
    const char *notes[MAX_GATE_NOTES];
    uint32_t note_count;
} Gate;

typedef struct {
    const RunReadings *readings;
    /* The findings of the runs that were the baseline before it, newest first. */
    const RunReadings *earlier;
    uint32_t earlier_count;
} Baseline;

/* A gate lies in its report's arena, and borrows the rules' acceptances. Without `baseline`, a baseline rule takes
 * every finding for new. */
Gate *gate_judge(const Report *report, const GateRules *rules, const Baseline *baseline);
Gate *gate_by_default(const Report *report); /* as if no rule were given */
void gate_add_note(Gate *gate, const char *note);

/* baseline.c */

/* For a stored run, whose baseline is a run's id, "previous" or a label. */
Gate *gate_stored_run(const Service *service, const Report *report, const GateRules *rules, GError **error);
/* Keeps a stored run that did not pass on its merits from becoming a baseline. Only the gate of an upload can clear
 * that mark, since anyone may ask for a laxer one later. */
bool gate_remember(const Service *service, const Gate *gate, bool is_upload, GError **error);

/* What `analyze --format json` printed earlier, for one log or for a folder. */
typedef struct SavedReports SavedReports;
const SavedReports *gate_read_saved(const char *path, Arena *arena, GError **error);
/* `in_folder`: the report is one of several, so only a saved report of its own job is its baseline. */
Gate *gate_against_saved(const Report *report, const GateRules *rules, const SavedReports *saved, bool in_folder);
