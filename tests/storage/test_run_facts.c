#include "api/json_text.h"
#include "api/render/report.h"
#include "api/render/stages.h"
#include "parsers/log/event_log.h"
#include "service/diagnose/diagnose.h"
#include "storage/facts/facts.h"
#include "tests/support/test.h"

static GString *describe(const Run *run)
{
    g_autoptr(Report) report = diagnose_run(run, 30000, 300000);
    g_autoptr(json_t) json = report_json(report);
    GString *text = json_text(json, false);
    g_auto(StageWriter) writer = stage_writer_start(OUTPUT_JSON);
    for (uint32_t i = 0; i < run->stage_count; i++)
        stage_writer_add(&writer, &run->stages[i]);
    g_string_append(text, writer.out->str);
    return text;
}

static void check_round_trip(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run = event_log_read_path(path, &default_limits, NULL, &error);
    assert_no_error(error);
    g_autoptr(GBytes) facts = run_facts_encode(run);
    const void *bytes = g_bytes_get_data(facts, NULL);
    g_autoptr(Run) stored = run_facts_decode(bytes, g_bytes_get_size(facts), &error);
    assert_no_error(error);
    g_autoptr(GString) before = describe(run);
    g_autoptr(GString) after = describe(stored);
    ck_assert_str_eq(after->str, before->str);

    ck_assert_ptr_null(run_facts_decode(bytes, g_bytes_get_size(facts) - 1, &error));
    assert_contains(error->message, "damaged");
}

TEST(a_stored_run_gives_the_same_stages_and_report)
{
    g_auto(GStrv) paths = event_log_list("tests/fixtures/lab", &default_limits, NULL);
    ck_assert_uint_eq(g_strv_length(paths), 30);
    for (char **path = paths; *path; path++)
        check_round_trip(*path);
    check_round_trip("tests/fixtures/containers/local-1798881354283.zstd.inprogress");
}
