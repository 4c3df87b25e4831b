#include "service/cures/judge.h"

#include <inttypes.h>

#include "service/cures/remedies.h"
#include "service/cures/savings.h"
#include "service/cures/wording.h"

enum {
    MOST_STRIKES = 3,    /* a doubtful run is one strike, and a clearly bad one is all of them */
    CHANCES = 2,         /* a remedy that is withdrawn this often is not excused again */
    GROWTH_TO_RETRY = 4, /* with this many times the rows, an old verdict is about another problem */
    DAYS_TO_RETIRE = 35, /* without a hot key; longer than a month, whose end may bring one back */
    DAY_MS = 24 * 3600 * 1000,
};
/* A cure helps if the fullest task keeps at most this much of the share that it had. */
static const double HELPED_SHARE = 2.0 / 3;

typedef struct {
    const Hearing *hearing;
    const Observation *observation; /* the one that decides */
    Cure *cure;
    const char *withdrawn_for; /* a clause, if the cure is withdrawn here */
} Case;

#define say(trying, ...) arena_printf((trying)->hearing->arena, __VA_ARGS__)

static bool has_ended(const Observation *observation)
{
    return observation->reported->status != EXECUTION_RUNNING;
}

static bool has_failed(const Observation *observation)
{
    return observation->reported->status == EXECUTION_FAILED;
}

static Remedy applied_remedy(const Observation *observation)
{
    const char *revision = observation->reported->applied;
    g_autofree char *name = revision ? g_strndup(revision, strcspn(revision, ".")) : NULL;
    int remedy = cure_name_index(remedy_names, name);
    return remedy < 0 ? REMEDY_NONE : remedy;
}

/* Takes the prescription over. */
static void adopt(Case *trying, Prescription prescription)
{
    Cure *cure = trying->cure;
    if (prescription.remedy != cure->remedy || (cure->state != CURE_WORKING && cure->state != CURE_PLANNED)) {
        cure->state = CURE_PLANNED;
        cure->why = "No run has tried it yet.";
        cure->after = (Trial){0};
        cure->strikes = 0;
        cure->saved_ms = 0;
    }
    cure->remedy = prescription.remedy;
    cure->action = prescription.action;
    g_autoptr(json_t) order = json_pack("{s:s, s:s}", "fingerprint", cure->id, "revision",
                                        say(trying, "%s.%" PRId64, remedy_names[cure->remedy], ++cure->revision));
    json_object_update_new(order, prescription.order);
    g_autofree char *text = json_dumps(order, JSON_COMPACT);
    cure->order = arena_strdup(trying->hearing->arena, text);
}

/* Keeps the old order where today's figures give none, as on a day without the hot key. */
static void renew(Case *trying)
{
    Cure *cure = trying->cure;
    Cure excused = *cure; /* it may have been pinned after its withdrawal */
    excused.withdrawals[cure->remedy].bars = false;
    Prescription fresh = remedies_renew(trying->observation, &excused, trying->hearing->arena);
    if (fresh.remedy == REMEDY_NONE)
        return;
    if (cure->control == CONTROL_PINNED && fresh.remedy != cure->remedy) {
        json_decref(fresh.order);
        return;
    }
    cure->skewed_ms = trying->hearing->report->time_ms;
    adopt(trying, fresh);
}

static bool has_withdrawals(const Cure *cure)
{
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++)
        if (cure->withdrawals[remedy].bars)
            return true;
    return false;
}

static void choose(Case *trying)
{
    Cure *cure = trying->cure;
    Prescription prescription = remedies_choose(trying->observation, cure, trying->hearing->arena);
    if (prescription.remedy != REMEDY_NONE) {
        adopt(trying, prescription);
    } else if (!has_withdrawals(cure)) {
        cure->state = CURE_LEFT_ALONE;
        cure->why = say(trying, "It is left alone, because %s.", prescription.why_not);
        cure->remedy = REMEDY_NONE;
        cure->order = cure->action = NULL;
    } else if (cure->state != CURE_WITHDRAWN) {
        cure->state = CURE_WITHDRAWN;
        cure->why = say(trying, "It is left alone, because %s.", prescription.why_not);
    }
}

static void withdraw(Case *trying, Fault fault, const char *why)
{
    Cure *cure = trying->cure;
    Withdrawal *held = &cure->withdrawals[cure->remedy];
    *held = (Withdrawal){held->times + 1, true, fault, why, trying->hearing->run_id, trying->observation->trial};
    /* A query fails, or changes, for many reasons. Only a broadcast is too likely a one to get another chance. */
    if (fault == FAULT_QUERY_FAILED || fault == FAULT_DECLINED)
        held->bars = held->times >= CHANCES || cure->remedy == REMEDY_BROADCAST;
    cure->state = CURE_WITHDRAWN;
    cure->why = say(trying, "The cure by %s was withdrawn, because %s.", wording_remedy(cure->remedy), why);
    trying->withdrawn_for = why;
}

static void keep(Case *trying, const char *why)
{
    trying->cure->state = CURE_WORKING;
    trying->cure->why = why;
}

static void retire(Case *trying, const char *why)
{
    trying->cure->state = CURE_RETIRED;
    trying->cure->why = why;
}

/* A run without a cure can show that an old verdict blamed the cure for something else. */
static void review_withdrawals(Case *trying)
{
    const Trial *today = &trying->observation->trial;
    for (Remedy remedy = 0; remedy < REMEDY_COUNT; remedy++) {
        Withdrawal *held = &trying->cure->withdrawals[remedy];
        bool has_grown = held->trial.rows && today->rows / GROWTH_TO_RETRY >= held->trial.rows;
        bool was_faster = held->fault == FAULT_COSTLY && savings_clearly_faster(&held->trial, today);
        if (held->fault == FAULT_QUERY_FAILED && has_failed(trying->observation) &&
            g_strcmp0(held->run_id, trying->hearing->run_id) != 0)
            *held = (Withdrawal){0};
        else if (has_grown || (was_faster && held->times < CHANCES))
            held->bars = false;
    }
}

static void hear_uncured(Case *trying)
{
    const Observation *observation = trying->observation;
    Cure *cure = trying->cure;
    bool is_pinned = cure->control == CONTROL_PINNED;
    if (observation->reported->declined && has_ended(observation) && cure_is_served(cure) && !is_pinned)
        withdraw(trying, FAULT_DECLINED, observation->reported->declined);
    if (!observation->is_skewed) {
        /* A loop's other turns may be even, so only a later run or the end of a stage that seemed stuck tells. */
        bool is_news = !cure->before.finished || g_strcmp0(cure->run_id, trying->hearing->run_id) != 0;
        if (observation->reported->status == EXECUTION_SUCCEEDED && is_news && cure->state != CURE_WORKING &&
            !is_pinned)
            retire(trying, "It ran evenly without a cure.");
        return;
    }
    cure->skewed_ms = trying->hearing->report->time_ms;
    if (observation->trial.finished || !cure->before.finished)
        cure->before = observation->trial;
    if (has_ended(observation))
        review_withdrawals(trying);
    if (is_pinned || cure->state == CURE_WORKING)
        renew(trying);
    else
        choose(trying);
}

static void judge_failure(Case *trying)
{
    /* What could not finish without a cure is never sent back to run without one. */
    if (!trying->cure->before.finished && !trying->observation->is_skewed)
        return;
    withdraw(trying, FAULT_QUERY_FAILED, "the query failed under it");
    if (!trying->cure->before.finished)
        choose(trying);
}

static bool has_helped(const Trial *before, const Trial *after)
{
    return !before->finished ||
           after->ratio / (double)MAX(after->tasks, 1) <= HELPED_SHARE * before->ratio / (double)MAX(before->tasks, 1);
}

/* A cure that helps, but too little, gives way only if there is another. */
static void judge_half_cure(Case *trying)
{
    Cure *cure = trying->cure, barred = *cure;
    barred.withdrawals[cure->remedy].bars = true;
    Prescription next = remedies_choose(trying->observation, &barred, trying->hearing->arena);
    if (next.remedy == REMEDY_NONE) {
        cure->strikes = 0;
        keep(trying, "It helps, though the tasks are still uneven.");
        return;
    }
    withdraw(trying, FAULT_NO_HELP, "it left the tasks uneven");
    adopt(trying, next);
}

static void judge_still_skewed(Case *trying)
{
    Cure *cure = trying->cure;
    bool helped = has_helped(&cure->before, &trying->observation->trial);
    Prescription fresh = remedies_renew(trying->observation, cure, trying->hearing->arena);
    bool was_stale = fresh.remedy != REMEDY_NONE && remedies_differ_much(cure, &fresh);
    json_decref(fresh.order);
    cure->strikes += was_stale ? 1 : MOST_STRIKES;
    if (cure->strikes < MOST_STRIKES) {
        keep(trying, "The data had changed since it was planned, so it was planned again.");
    } else if (helped) {
        judge_half_cure(trying);
    } else {
        withdraw(trying, FAULT_NO_HELP, was_stale ? "the hot keys change from run to run" : "it did not help");
        choose(trying);
    }
}

/* The query's time cannot be split among its cures, so one of them answers for it in each run. */
static void judge_cost(Case *trying)
{
    Cure *cure = trying->cure;
    const Observation *observation = trying->observation;
    int64_t lost_ms;
    Loss loss = savings_weigh_query(&cure->before, &observation->trial, &lost_ms);
    if (loss == LOSS_NONE)
        cure->strikes = 0;
    else if (g_hash_table_add(trying->hearing->charged,
                              GSIZE_TO_POINTER((size_t)observation->reported->execution_id + 1)))
        cure->strikes += loss == LOSS_CLEAR ? MOST_STRIKES : 1;
    if (cure->strikes < MOST_STRIKES) {
        keep(trying, "It ran evenly.");
        return;
    }
    withdraw(trying, FAULT_COSTLY, wording_loss(lost_ms, trying->hearing->arena));
    choose(trying);
}

static void hear_cured(Case *trying)
{
    const Observation *observation = trying->observation;
    Cure *cure = trying->cure;
    int64_t now_ms = trying->hearing->report->time_ms;
    if (observation->has_hot_key || cure->remedy == REMEDY_DISTINCT_KEYS)
        cure->skewed_ms = now_ms;
    if (observation->trial.finished) {
        cure->after = observation->trial;
        cure->saved_ms = savings_of(&cure->before, &observation->trial);
        Withdrawal *held = &cure->withdrawals[cure->remedy];
        if (held->fault == FAULT_QUERY_FAILED || held->fault == FAULT_DECLINED)
            *held = (Withdrawal){0};
    }
    if (cure->control == CONTROL_PINNED && observation->trial.finished)
        keep(trying, observation->is_skewed ? "The tasks are still uneven." : "It ran evenly.");
    else if (cure->control == CONTROL_PINNED)
        return;
    else if (has_failed(observation) && !observation->trial.finished)
        judge_failure(trying);
    else if (observation->is_skewed)
        judge_still_skewed(trying);
    else if (observation->trial.finished)
        judge_cost(trying);
    if (cure->state != CURE_WORKING)
        return;
    renew(trying);
    if (now_ms - cure->skewed_ms > (int64_t)DAYS_TO_RETIRE * DAY_MS && cure->control != CONTROL_PINNED)
        retire(trying, say(trying, "It has had no hot key for %d days.", DAYS_TO_RETIRE));
}

/* The worst news decides: a cure's before the lack of one, a failure before skew, and skew before size. */
static int rank(const Observation *observation)
{
    bool was_tried = observation->reported->applied && has_ended(observation);
    return 16 * was_tried + 8 * (was_tried && has_failed(observation)) + 4 * observation->is_skewed +
           2 * (observation->reported->declined != NULL) + (observation->finding != NULL);
}

static bool is_new(const Observation *observation, const Outcome *outcome)
{
    return !has_ended(observation) || observation->reported->execution_id > outcome->last_execution;
}

static const Observation *pick_decisive(Observations observations, const Outcome *outcome)
{
    const Observation *best = NULL;
    for (const Observation *next = observations.items; next < observations.items + observations.count; next++)
        if (is_new(next, outcome) && (!best || rank(next) > rank(best) ||
                                      (rank(next) == rank(best) && next->trial.key_rows > best->trial.key_rows)))
            best = next;
    return best;
}

static void add_finding(Outcome *outcome, const Finding *finding, Arena *arena)
{
    for (size_t i = 0; i < outcome->findings.count; i++)
        if (g_str_equal(outcome->findings.items[i], finding->id))
            return;
    if (outcome->findings.count < MOST_FINDINGS_OF_AN_OUTCOME)
        names_add(&outcome->findings, arena, "%s", finding->id);
}

/* A cure that was planned while its operator still ran may be applied, in a loop, before that run's end is reported. */
static void complete_baseline(Observations observations, Cure *cure)
{
    for (const Observation *next = observations.items; next < observations.items + observations.count; next++)
        if (!cure->before.query_ms && !next->reported->applied && next->is_skewed && next->trial.finished)
            cure->before = next->trial;
}

/* Counts each execution once, though a report that got no answer is sent again within the next. */
static void tally(const Hearing *hearing, Observations observations, Cure *cure, Outcome *outcome)
{
    int64_t last_execution = outcome->last_execution;
    for (const Observation *observation = observations.items; observation < observations.items + observations.count;
         observation++) {
        if (observation->finding)
            add_finding(outcome, observation->finding, hearing->arena);
        if (!has_ended(observation) || !is_new(observation, outcome))
            continue;
        last_execution = MAX(last_execution, observation->reported->execution_id);
        if (!observation->reported->applied)
            continue;
        int64_t saved_ms = savings_of(&cure->before, &observation->trial);
        cure->applications++;
        cure->total_saved_ms = savings_add(cure->total_saved_ms, saved_ms);
        outcome->saved_ms = savings_add(outcome->saved_ms, saved_ms);
        outcome->knows_savings |= cure->before.finished && observation->trial.finished;
    }
    outcome->last_execution = last_execution;
}

bool judge_operator(const Hearing *hearing, Observations observations, Cure *cure, Outcome *outcome)
{
    const Observation *observation = pick_decisive(observations, outcome);
    if (!observation || (!cure->run_id && !observation->is_skewed))
        return false;
    if (observation->finding) {
        cure->finding = observation->finding->id;
        cure->title = observation->finding->title;
    } else if (!cure->title) {
        cure->title = observation->reported->is_write ? "write" : "join";
    }
    complete_baseline(observations, cure);
    tally(hearing, observations, cure, outcome);

    const Cure served = *cure;
    Remedy applied = applied_remedy(observation);
    Case trying = {hearing, observation, cure};
    /* A run that began before the cure was replaced or stopped says nothing of the present one. */
    if (!observation->reported->applied || !cure->run_id)
        hear_uncured(&trying);
    else if (applied == cure->remedy && cure_is_served(cure) && has_ended(observation))
        hear_cured(&trying);
    cure->run_id = hearing->run_id;
    cure->seen_ms = MAX(cure->seen_ms, hearing->report->time_ms);

    const Story story = {observation, applied, &served, cure, trying.withdrawn_for, hearing->report->applies_cures};
    wording_tell_outcome(&story, outcome, hearing->arena);
    return true;
}
