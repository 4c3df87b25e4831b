#include "service/diagnose/advice/advice.h"

#include <inttypes.h>
#include <math.h>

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

const char *advice_number(const Site *site, int64_t number)
{
    return say(site, "%" PRId64, number);
}

static Advice with_forecast(const Site *site, double load, Advice advice)
{
    bool lacks_code = advice_lacks_code(&advice);
    advice.expected_task_ms = lacks_code ? site->finding.task_ms : measure_time_for(site, load);
    if (lacks_code)
        advice.why =
            say(site, "%s There is no code for this, as none would be sure to give your query's result.", advice.why);
    return advice;
}

void offer(Offers *offers, double load, const Advice *advice)
{
    if (offers->count == MAX_ADVICE)
        return;
    offers->loads[offers->count] = load;
    offers->advice[offers->count++] = with_forecast(offers->site, load, *advice);
}

void offer_last(Offers *offers, double load, const Advice *advice)
{
    offers->last_resort = with_forecast(offers->site, load, *advice);
}

void rule_out(Offers *offers, const char *remedy, const char *why)
{
    if (offers->dead_end_count < MAX_DEAD_ENDS)
        offers->dead_ends[offers->dead_end_count++] = (DeadEnd){remedy, why};
}

double even_load(const Site *site)
{
    const Finding *finding = &site->finding;
    if (site->bottleneck.kind != BOTTLENECK_NONE)
        return (double)finding->typical;
    int64_t tasks = site->in_union ? finding->distribution->nonzero : site->stage->planned_tasks;
    return (double)finding->total / (double)MAX(MAX(tasks, finding->partitions), 1);
}

double roughly_even_load(const Site *site)
{
    return 2 * even_load(site);
}

double half_cured_load(const Site *site)
{
    return ((double)site->finding.hot + even_load(site)) / 2;
}

int64_t tasks_needed(const Site *site)
{
    int64_t even_tasks = quantity_round((double)site->finding.total / MAX(even_load(site), 1));
    int64_t asked = quantity_round(site_setting(site, SETTING_SHUFFLE_PARTITIONS));
    int64_t by_size = quantity_round((double)site->finding.total_bytes / MAX(site_advisory_bytes(site), 1));
    int64_t wanted = MAX(MAX(even_tasks, asked), MAX(by_size, site->stage->peak_cores));
    return MAX(MIN(wanted, MOST_PIECES), site->stage->planned_tasks);
}

int64_t pieces_needed(const Site *site)
{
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
    finding->advice = arena_array(arena, Advice, offers->count + 1);
    bool taken[MAX_ADVICE] = {0};
    while (finding->advice_count < offers->count) {
        double best = 0;
        for (uint32_t i = 0; i < offers->count; i++)
            best = taken[i] ? best : MAX(best, (double)finding->hot - offers->loads[i]);
        uint32_t next = 0;
        while (taken[next] || MAX((double)finding->hot - offers->loads[next], 0) < best * ABOUT_AS_WELL)
            next++;
        taken[next] = true;
        finding->advice[finding->advice_count++] = offers->advice[next];
    }
    if (offers->last_resort.why)
        finding->advice[finding->advice_count++] = offers->last_resort;
    finding->dead_end_count = offers->dead_end_count;
    finding->dead_ends = arena_copy(arena, offers->dead_ends, offers->dead_end_count, sizeof(DeadEnd));
}

static Cure *const *cures_for(const Site *site)
{
    static Cure *const *const by_cause[CAUSE_COUNT] = {
        [CAUSE_JOIN] = join_cures,           [CAUSE_JOIN_EXPLOSION] = join_cures, [CAUSE_AGGREGATE] = aggregate_cures,
        [CAUSE_WINDOW] = window_cures,       [CAUSE_WRITE] = shuffle_cures,       [CAUSE_INPUT] = input_cures,
        [CAUSE_SHUFFLE] = shuffle_cures,     [CAUSE_SLOW_TASK] = slow_task_cures, [CAUSE_EXPLODE] = explode_cures,
        [CAUSE_FEW_TASKS] = few_tasks_cures,
    };
    Cause cause = site->finding.cause;
    BottleneckKind bottleneck = site->bottleneck.kind;
    if (cause != CAUSE_SLOW_TASK && bottleneck != BOTTLENECK_COALESCE && site_state_keeper(site))
        return streaming_cures;
    if (site->collision.groups)
        return collision_cures;
    if (cause == CAUSE_JOIN && site_is_runtime_broadcast(site))
        return runtime_broadcast_cures;
    if (bottleneck == BOTTLENECK_SOURCE)
        return input_cures;
    return by_cause[bottleneck == BOTTLENECK_KEYS ? site->operation : cause];
}

static bool has_hot_key(const Site *site)
{
    bool has_enough_partitions = site->bottleneck.kind == BOTTLENECK_NONE || site->bottleneck.kind == BOTTLENECK_KEYS;
    return site->finding.partitions && has_enough_partitions && !site->collision.groups && !site_state_keeper(site);
}

void advise(Site *site)
{
    Offers offers = {site};
    Cure *const *cures = cures_for(site);
    for (; site->skewed && *cures; cures++)
        (*cures)(&offers, site);
    if (site->skewed && has_hot_key(site) && !advice_sets(&offers.advice[0], SETTING_SHUFFLE_PARTITIONS))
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
