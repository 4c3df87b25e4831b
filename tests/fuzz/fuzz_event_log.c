/* Containers, parts and events, then all that is done with a run: storing, diagnosis and reports. */
#include "api/render/report.h"
#include "api/render/stages.h"
#include "model/excerpt.h"
#include "parsers/log/event_log.h"
#include "service/diagnose/diagnose.h"
#include "storage/facts/facts.h"

/* A report from an excerpt must have the same findings. */
static void check_excerpt(const Run *run, const json_t *expected)
{
    g_autoptr(Run) excerpt = diagnose_excerpt(run, 30000, 300000);
    excerpt->excerpt->rules = "";
    g_autoptr(Run) stored = run_facts_copy(excerpt);
    g_autoptr(Report) report = diagnose_run(stored, 30000, 300000);
    g_autoptr(json_t) json = report_json(report);
    g_assert(json_equal(json_object_get(json, "findings"), json_object_get(expected, "findings")));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Limits limits = default_limits;
    limits.decoded_bytes = limits.body_bytes = 4 * MIB;
    g_autoptr(Source) source = source_from_memory(bytes, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(Run) run = event_log_read(source, &limits, NULL, &error);
    g_assert((run == NULL) == (error != NULL));
    if (!run)
        return 0;
    g_autoptr(GBytes) facts = run_facts_encode(run);
    g_autoptr(Run) stored = run_facts_decode(g_bytes_get_data(facts, NULL), g_bytes_get_size(facts), NULL);
    g_assert(stored);
    g_autoptr(Report) report = diagnose_run(stored, 30000, 300000);
    g_autoptr(json_t) json = report_json(report);
    g_assert(json_array_size(json_object_get(json, "findings")) == report->finding_count && json);
    check_excerpt(stored, json);
    g_autoptr(GString) text = g_string_new(NULL);
    report_append_text(text, report, false);
    g_auto(StageWriter) writer = stage_writer_start(OUTPUT_JSON);
    for (uint32_t i = 0; i < stored->stage_count; i++)
        stage_writer_add(&writer, &stored->stages[i]);
    g_assert(g_utf8_validate(text->str, text->len, NULL));
    return 0;
}
