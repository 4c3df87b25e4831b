#include "service/diagnose/advice/advice.h"

#include <inttypes.h>
#include <math.h>

/* A simpler cure goes first if it does this much of what the best one does. */
static const double about_as_well = 0.7;

void advice_set(Advice *advice, SettingId id, const char *value)
{
    g_assert(advice->setting_count < MAX_ADVICE_SETTINGS);
    advice->settings[advice->setting_count++] = (AdviceSetting){id, value};
}

const char *advice_size(const Site *site, int64_t bytes)
{
    return bytes % MIB == 0 ? say(site, "%" PRId64 "MB", bytes / MIB)
                            : say(site, "%" PRId64 "KB", (bytes + KIB - 1) / KIB);
}

void offer(Offers *offers, double load, const Advice *advice)
{
    if (offers->count == MAX_ADVICE)
        return;
    offers->loads[offers->count] = load;
    offers->advice[offers->count] = *advice;
    offers->advice[offers->count++].expected_task_ms = measure_time_for(offers->site, load);
}

void rule_out(Offers *offers, const char *remedy, const char *why)
{
    if (offers->dead_end_count < MAX_DEAD_ENDS)
        offers->dead_ends[offers->dead_end_count++] = (DeadEnd){remedy, why};
}

double even_load(const Site *site)
{
    const Finding *finding = &site->finding;
    int64_t tasks = site->in_union ? finding->distribution->nonzero : site->stage->planned_tasks;
    return (double)finding->total / (double)MAX(MAX(tasks, finding->partitions), 1);
}

int64_t pieces_needed(const Site *site)
{
    enum { MOST_PIECES = 2000 };
    int64_t pieces = quantity_round(ceil((double)site->finding.hot / MAX(even_load(site), 1)));
    return CLAMP(pieces, 2, MOST_PIECES);
}

bool advice_sets(const Advice *advice, SettingId id)
{
    for (uint32_t i = 0; i < advice->setting_count; i++)
        if (advice->settings[i].id == id)
            return true;
    return false;
}

static void rank(Offers *offers)
{
    Finding *finding = &offers->site->finding;
    Arena *arena = offers->site->diagnosis->report->arena;
    finding->advice = arena_array(arena, Advice, offers->count);
    bool taken[MAX_ADVICE] = {0};
    while (finding->advice_count < offers->count) {
        double best = 0;
        for (uint32_t i = 0; i < offers->count; i++)
            best = taken[i] ? best : MAX(best, (double)finding->hot - offers->loads[i]);
        uint32_t next = 0;
        while (taken[next] || MAX((double)finding->hot - offers->loads[next], 0) < best * about_as_well)
            next++;
        taken[next] = true;
        finding->advice[finding->advice_count++] = offers->advice[next];
    }
    finding->dead_end_count = offers->dead_end_count;
    finding->dead_ends = arena_copy(arena, offers->dead_ends, offers->dead_end_count, sizeof(DeadEnd));
}

static Cure *const *cures_for(Cause cause)
{
    static Cure *const *const by_cause[] = {
        [CAUSE_JOIN] = join_cures,       [CAUSE_JOIN_EXPLOSION] = join_cures, [CAUSE_AGGREGATE] = aggregate_cures,
        [CAUSE_WINDOW] = window_cures,   [CAUSE_WRITE] = shuffle_cures,       [CAUSE_INPUT] = input_cures,
        [CAUSE_SHUFFLE] = shuffle_cures, [CAUSE_SLOW_TASK] = slow_task_cures,
    };
    return by_cause[cause];
}

void advise(Site *site)
{
    Offers offers = {site};
    Cure *const *cures = cures_for(site->finding.cause);
    for (; site->skewed && *cures; cures++)
        (*cures)(&offers, site);
    if (site->skewed && site->finding.partitions && !advice_sets(&offers.advice[0], SETTING_SHUFFLE_PARTITIONS))
        rule_out(&offers, "More shuffle partitions",
                 "All of one key's rows hash to one partition, however many there are.");
    if (!site->skewed)
        offer(&offers, (double)site->finding.hot,
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why = "Nothing to do: AQE has evened it out.",
                  .cost = "None.",
                  .wrong_if = "The hot key comes to lie in a few input files, since AQE cuts only between mappers.",
              });
    else if (offers.count == 0)
        offer(&offers, (double)site->finding.hot,
              &(Advice){
                  .strategy = STRATEGY_NONE,
                  .why = "The log shows too little of this operator to name a fix that is sure to be safe.",
                  .cost = "The time lost stays.",
                  .wrong_if = "You know the operator: count its keys and ask for a plan.",
              });
    rank(&offers);
}
