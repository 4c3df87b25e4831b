/* Passes or fails a run. Only skew in the data counts: a slow task on even data comes and goes with the machine. */
#pragma once

#include "model/history.h"
#include "service/service.h"

typedef enum { RULE_FAIL_ON = 1 << 0, RULE_MAX_RATIO = 1 << 1, RULE_BASELINE = 1 << 2 } GateRule;

const char *gate_rule_name(GateRule rule);

typedef struct {
    unsigned given; /* the rules that the user gave; with none, `fail_on` is low */
    Severity fail_on;
    double max_ratio;
    const char *baseline;
} GateRules;

/* Each text may be NULL. The rules borrow `baseline`. */
bool gate_rules_parse(const char *fail_on, const char *max_ratio, const char *baseline, GateRules *rules,
                      GError **error);

/* In order of precedence, when several logs are gated together. */
typedef enum { GATE_PASSED, GATE_INCONCLUSIVE, GATE_FAILED } GateStatus;

const char *gate_status_name(GateStatus status);

typedef struct {
    Reading reading; /* with its finding */
    Trend trend;     /* TREND_NONE without a baseline */
    unsigned broken; /* the rules that it breaks; 0 if it is tolerated */
    const char *detail;
} GateFinding;

enum { MAX_GATE_NOTES = 4 };

typedef struct {
    const Report *report;
    GateStatus status;
    const char *summary;
    GateRules rules;          /* `given` has those that were applied */
    const char *baseline_run; /* its id; NULL if there is none */
    GateFinding *findings;    /* one for each of the report's, in its order */
    uint32_t breach_count;
    bool saw_all; /* the log is complete, and has every task of its finished stages */
    const char *notes[MAX_GATE_NOTES];
    uint32_t note_count;
} Gate;

/* A gate lies in its report's arena. Without `baseline`, a baseline rule takes every finding for new. */
Gate *gate_judge(const Report *report, const GateRules *rules, const RunReadings *baseline);
Gate *gate_by_default(const Report *report); /* as if no rule were given */
/* For a stored run, whose baseline is a run's id, "previous" or a label. */
Gate *gate_stored_run(const Service *service, const Report *report, const GateRules *rules, GError **error);

/* What `analyze --format json` printed earlier, for one log or for a folder. */
typedef struct SavedReports SavedReports;
const SavedReports *gate_read_saved(const char *path, Arena *arena, GError **error);
/* `in_folder`: the report is one of several, so only a saved report of its own job is its baseline. */
Gate *gate_against_saved(const Report *report, const GateRules *rules, const SavedReports *saved, bool in_folder);
