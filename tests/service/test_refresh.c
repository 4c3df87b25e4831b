#include <glib/gstdio.h>

#include "service/keys/hot_keys.h"
#include "service/plans/plans.h"
#include "tests/support/test.h"

static bool planner_is_broken;

bool __real_self_check_plan(const Plan *plan, const Counts *left, const Counts *right, GError **error);

/* The linker sends every call here. Two pieces with one salt would multiply rows. */
bool __wrap_self_check_plan(const Plan *plan, const Counts *left, const Counts *right, GError **error)
{
    if (planner_is_broken)
        plan->table.items[0].salts[1] = plan->table.items[0].salts[0];
    return __real_self_check_plan(plan, left, right, error);
}

static bool post(const Service *service, const char *counts, GError **error)
{
    g_autoptr(Source) source = source_from_memory(counts, strlen(counts));
    CountsNotes notes = {(const char *const[]){NULL}, -1};
    g_autoptr(HotKeyTable) table = hot_keys_post(service, "t.k", source, &notes, error);
    return table != NULL;
}

static void assert_versions(const Service *service, int64_t expected)
{
    g_autoptr(StoredPlan) stored = plans_load(service, "p", 0, NULL);
    g_autoptr(HotKeyTable) table = hot_keys_load(service, "t.k", 0, NULL);
    ck_assert_int_eq(stored->plan->version, expected);
    ck_assert_int_eq(table->snapshot.version, expected);
}

TEST(a_refreshed_plan_that_fails_its_check_leaves_the_previous_version)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "unskew.db", NULL);
    g_autoptr(GError) error = NULL;
    Service service = service_defaults();
    ck_assert(service_open_database(&service, path, NULL) && post(&service, "k,count\n1,900000\n2,5\n", NULL));
    g_autoptr(json_t) spec = json_pack("{s:s, s:i, s:[s], s:{s:s}}", "strategy", "salt", "partitions", 8, "keys", "k",
                                       "left", "hot_keys", "t.k");
    bool is_new;
    g_autoptr(StoredPlan) first = plans_put(&service, "p", spec, (FindingScope){0}, &is_new, &error);
    ck_assert_ptr_nonnull(first);

    planner_is_broken = true;
    ck_assert(!post(&service, "k,count\n2,900000\n1,5\n", &error));
    assert_contains(error->message, "nothing was stored");
    assert_versions(&service, 1);

    planner_is_broken = false;
    ck_assert(post(&service, "k,count\n2,900000\n1,5\n", NULL));
    assert_versions(&service, 2);
    service_close_database(&service);
    g_remove(path);
    g_rmdir(folder);
}
