#include "base/units.h"
#include "service/notices/notices.h"
#include "service/plans/plans.h"
#include "storage/notices.h"

static json_t *read_announced(const Service *service, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    g_autoptr(json_t) announced = transaction ? announced_plans(transaction) : NULL;
    return announced && transaction_check(transaction, error) ? g_steal_pointer(&announced) : NULL;
}

bool notices_of_plans(const Service *service, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    PlanSummaries plans;
    g_autoptr(json_t) announced = read_announced(service, error);
    if (!announced || !plans_list(service, NULL, 0, INT32_MAX, arena, &plans, error))
        return false;
    g_autoptr(json_t) stale = json_object(), news = json_array();
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (const PlanSummary *plan = plans.items; plan < plans.items + plans.count; plan++) {
        if (!plan->age.stale)
            continue;
        json_object_set_new(stale, plan->name, json_integer(plan->age.time_ms));
        /* Newer counts that have gone stale in their turn are a new change. */
        if (json_equal(json_object_get(announced, plan->name), json_object_get(stale, plan->name)))
            continue;
        g_ptr_array_add(lines,
                        arena_printf(arena, "%s: its counts are %s old.", plan->name, duration_text(plan->age.age_ms)));
        json_array_append_new(news, json_pack("{s:s, s:I, s:I}", "name", plan->name, "version", plan->version, "age_ms",
                                              plan->age.age_ms));
    }
    if (json_equal(stale, announced))
        return true;
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    announced_plans_replace(transaction, stale);
    if (lines->len)
        notice_queue(transaction, "stale_plans", "Stale plans may miss today's hot keys. Post fresh counts for:", lines,
                     json_pack("{s:O}", "plans", news));
    return transaction_commit(transaction, error);
}
