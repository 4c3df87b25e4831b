#include "parsers/report/saved_report.h"

#include "base/json_document.h"
#include "base/limits.h"
#include "parsers/report/level.h"

static const size_t max_document_bytes = 256 * MIB;

static bool read_finding(json_t *finding, Reading *reading, Arena *arena, GError **error)
{
    reading->id = arena_strdup(arena, json_string_value(json_object_get(finding, "id")));
    if (!reading->id)
        return fail(error, ERROR_BAD_INPUT, "a finding is not as unskew writes it (it has no id)");
    return level_from_json(finding, reading, arena, error);
}

static bool read_even_operator(json_t *item, Reading *reading, Arena *arena, GError **error)
{
    const char *id;
    if (json_unpack(item, "{s:s, s:F}", "id", &id, "peak_ratio", &reading->peak_ratio))
        return fail(error, ERROR_BAD_INPUT, "an even operator is not as unskew writes it");
    reading->id = arena_strdup(arena, id);
    return true;
}

/* A report of release 0.1 says only whether its log was complete. */
static RunOutcome read_outcome(json_t *run, bool complete)
{
    const char *name = json_string_value(json_object_get(run, "outcome"));
    for (RunOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (g_strcmp0(name, outcome_name(outcome)) == 0)
            return outcome;
    return complete ? OUTCOME_WHOLE : OUTCOME_INCOMPLETE;
}

static bool read_report(json_t *report, RunReadings *readings, Arena *arena, GError **error)
{
    const char *id, *job;
    int complete;
    json_t *findings;
    if (json_unpack(report, "{s:{s:s, s:s, s:b}, s:o}", "run", "id", &id, "job", &job, "complete", &complete,
                    "findings", &findings) ||
        !json_is_array(findings))
        return fail(error, ERROR_BAD_INPUT, "this is not a report, which has `run` and `findings`");
    readings->run = (RunSummary){.id = arena_strdup(arena, id), .job = arena_strdup(arena, job), .complete = complete};
    json_t *run = json_object_get(report, "run"), *even = json_object_get(report, "even_operators");
    json_int_t input_rows = json_integer_value(json_object_get(run, "input_rows"));
    readings->run.start_ms = json_integer_value(json_object_get(run, "start_ms"));
    readings->run.input_rows = CLAMP(input_rows, 0, QUANTITY_MAX);
    readings->run.outcome = read_outcome(run, complete);
    readings->items = arena_array(arena, Reading, json_array_size(findings) + json_array_size(even));
    for (size_t i = 0; i < json_array_size(findings); i++) {
        Reading *reading = &readings->items[readings->count++];
        if (!read_finding(json_array_get(findings, i), reading, arena, error))
            return false;
        reading->input_rows = readings->run.input_rows;
    }
    for (size_t i = 0; i < json_array_size(even); i++)
        if (!read_even_operator(json_array_get(even, i), &readings->items[readings->count++], arena, error))
            return false;
    run_readings_sort(readings);
    return true;
}

const SavedReports *saved_reports_read(Source *source, Arena *arena, GError **error)
{
    g_autoptr(json_t) document = json_document_read(source, "the file", max_document_bytes, error);
    if (!document)
        return NULL;
    json_t *several = json_object_get(document, "reports");
    SavedReports *saved = arena_array(arena, SavedReports, 1);
    saved->count = json_is_array(several) ? json_array_size(several) : 1;
    saved->items = arena_array(arena, RunReadings, saved->count);
    for (uint32_t i = 0; i < saved->count; i++)
        if (!read_report(json_is_array(several) ? json_array_get(several, i) : document, &saved->items[i], arena,
                         error))
            return NULL;
    return saved;
}
