#include "parsers/report/saved_report.h"

#include "base/json_document.h"
#include "base/limits.h"

static const size_t max_document_bytes = 256 * MIB;

static bool is_quantity(json_int_t value)
{
    return value >= 0 && value <= QUANTITY_MAX;
}

static bool read_finding(json_t *finding, Reading *reading, Arena *arena, GError **error)
{
    const char *id, *cause, *severity, *unit;
    json_int_t hot, total, hot_bytes, total_bytes;
    json_error_t problem;
    if (json_unpack_ex(finding, &problem, 0, "{s:s, s:s, s:s, s:s, s:I, s:I, s:I, s:I}", "id", &id, "cause", &cause,
                       "severity", &severity, "unit", &unit, "hot", &hot, "total", &total, "hot_bytes", &hot_bytes,
                       "total_bytes", &total_bytes))
        return fail(error, ERROR_BAD_INPUT, "a finding is not as unskew writes it (%s)", problem.text);
    *reading = (Reading){arena_strdup(arena, id), .is_finding = true,     .unit = arena_strdup(arena, unit), .hot = hot,
                         .total = total,          .hot_bytes = hot_bytes, .total_bytes = total_bytes};
    const char *status = json_string_value(json_object_get(finding, "stage_status"));
    reading->finished = g_strcmp0(status, stage_status_name(STAGE_SUCCEEDED)) == 0;
    if (!cause_parse(cause, &reading->cause) || !severity_parse(severity, &reading->severity) || !is_quantity(hot) ||
        !is_quantity(total) || !is_quantity(hot_bytes) || !is_quantity(total_bytes))
        return fail(error, ERROR_BAD_INPUT,
                    "finding \"%.40s\" has a cause, severity or size that unskew does not write", id);
    return true;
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
    readings->run.start_ms = json_integer_value(json_object_get(json_object_get(report, "run"), "start_ms"));
    readings->count = json_array_size(findings);
    readings->items = arena_array(arena, Reading, readings->count);
    for (uint32_t i = 0; i < readings->count; i++)
        if (!read_finding(json_array_get(findings, i), &readings->items[i], arena, error))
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
