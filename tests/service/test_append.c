#include <glib/gstdio.h>

#include "api/render/report.h"
#include "model/excerpt.h"
#include "parsers/log/event_log.h"
#include "service/runs/runs.h"
#include "service/runs/stage_pages.h"
#include "tests/support/test.h"

static int64_t execution_of(const Stage *stage)
{
    return stage->query ? stage->query->execution_id : -1;
}

/* The last first, so that the stages come out of order. */
static void append_by_execution(const Service *service, const Run *whole)
{
    g_autofree bool *wanted = g_new(bool, whole->stage_count);
    for (int64_t execution = 100; execution >= -1; execution--) {
        for (uint32_t i = 0; i < whole->stage_count; i++)
            wanted[i] = execution_of(&whole->stages[i]) == execution;
        g_autoptr(Run) part = run_select(whole, wanted, NULL);
        if (part->stage_count == 0)
            continue;
        bool is_new;
        g_autoptr(GError) error = NULL;
        g_autoptr(Analysis) analysis = runs_append(service, g_steal_pointer(&part), &(Filing){0}, &is_new, &error);
        assert_no_error(error);
        ck_assert_str_eq(analysis->run->id, whole->id);
    }
}

static bool expect_stage(void *context, const Stage *stage, G_GNUC_UNUSED GError **error)
{
    const Stage **expected = context;
    ck_assert_int_eq(stage_compare(stage, (*expected)++), 0);
    return true;
}

TEST(a_run_stored_in_parts_is_the_whole_run)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(folder, "db", NULL);
    Service service = service_defaults();
    service.limits.held_stages = 8;
    ck_assert(service_open_database(&service, path, NULL));
    Run *run = event_log_read_path("tests/fixtures/cases/queries/dbt_project.zstd", &service.limits, NULL, NULL);
    g_autoptr(Analysis) whole = analysis_new(&service, run);
    append_by_execution(&service, run);

    g_autoptr(Analysis) stored = runs_load(&service, run->id, &error);
    assert_no_error(error);
    ck_assert_ptr_nonnull(stored->run->excerpt);
    g_autoptr(json_t) expected = report_json(whole->report), got = report_json(stored->report);
    ck_assert(whole->report->finding_count > 0 && json_equal(got, expected));

    const Stage *next = run->stages;
    int64_t total;
    ck_assert(
        stored_run_list_stages(&service, run->id, -1, &(StageRequest){0, 1000, expect_stage, &next}, &total, NULL));
    ck_assert(total == run->stage_count && next == run->stages + total);
    service_close_database(&service);
    g_remove(path);
    g_rmdir(folder);
}
