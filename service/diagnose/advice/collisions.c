/* The cure for equal groups that hash to one partition. */
#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static void part_groups(Offers *offers, const Site *site)
{
    int64_t partitions = collisions_partitions_needed(site);
    bool is_own = exchange_is_jobs_own(site_hot_input(site)->exchange);
    Advice advice = {
        .strategy = STRATEGY_REPARTITION,
        .why =
            say(site, "No group is hot, so more partitions part them. Among %s, three of the %s groups seldom meet.%s",
                count_text(partitions), count_text(site->collision.groups),
                is_own ? " Give the job's repartition() that number." : ""),
        .cost = is_own ? "Many empty tasks, which take a few milliseconds each."
                       : "More, smaller tasks in every shuffle of the job.",
        .wrong_if = "One group is in fact a multiple of the others' size; key counts settle it.",
        .snippet = is_own ? snippet_more_partitions(site, partitions) : NULL,
    };
    if (!is_own)
        advice_set(&advice, SETTING_SHUFFLE_PARTITIONS, advice_number(site, partitions));
    /* Two groups may still meet. */
    offer(offers, 2 * (double)site->finding.hot / (double)site->collision.in_hot_task, &advice);
    rule_out(offers, "Salting", "It cuts a hot group, and these are all of one size.");
}

Cure *const collision_cures[] = {part_groups, NULL};
