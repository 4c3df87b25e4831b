#include "parsers/report/level.h"

#include <math.h>

static bool are_quantities(const json_int_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] < 0 || values[i] > QUANTITY_MAX)
            return false;
    return true;
}

static void read_bins(json_t *distribution, Reading *reading)
{
    json_t *bins = json_object_get(distribution, "histogram");
    if (json_integer_value(json_object_get(distribution, "max")) > reading->hot)
        return;
    for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
        json_int_t count = json_integer_value(json_array_get(bins, i));
        reading->bins[i] = CLAMP(count, 0, G_MAXINT32);
    }
}

bool level_from_json(json_t *level, Reading *reading, Arena *arena, GError **error)
{
    const char *cause, *severity, *unit, *status = NULL;
    json_int_t hot, total, hot_bytes, total_bytes, typical = 0, input_rows = 0;
    json_error_t problem;
    if (json_unpack_ex(level, &problem, 0, "{s:s, s:s, s:s, s:I, s:I, s:I, s:I, s?I, s?I, s?F, s?F, s?s}", "cause",
                       &cause, "severity", &severity, "unit", &unit, "hot", &hot, "total", &total, "hot_bytes",
                       &hot_bytes, "total_bytes", &total_bytes, "typical", &typical, "input_rows", &input_rows, "ratio",
                       &reading->ratio, "peak_ratio", &reading->peak_ratio, "stage_status", &status))
        return fail(error, ERROR_BAD_INPUT, "a finding is not as unskew writes it (%s)", problem.text);
    const json_int_t sizes[] = {hot, total, hot_bytes, total_bytes, typical, input_rows};
    if (!cause_parse(cause, &reading->cause) || !severity_parse(severity, &reading->severity) ||
        !are_quantities(sizes, G_N_ELEMENTS(sizes)))
        return fail(error, ERROR_BAD_INPUT, "a finding has a cause, severity or size that unskew does not write");
    reading->is_finding = true;
    reading->finished = g_strcmp0(status, stage_status_name(STAGE_SUCCEEDED)) == 0;
    reading->unit = arena_strdup(arena, unit);
    reading->hot = hot;
    reading->typical = typical;
    reading->total = total;
    reading->hot_bytes = hot_bytes;
    reading->total_bytes = total_bytes;
    reading->input_rows = input_rows;
    read_bins(json_object_get(level, "distribution"), reading);
    return true;
}

json_t *level_to_json(const Reading *reading)
{
    json_t *bins = json_array();
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        json_array_append_new(bins, json_integer(reading->bins[i]));
    return json_pack(
        "{s:s, s:s, s:f, s:f, s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:s, s:{s:o}}", "cause", cause_name(reading->cause),
        "severity", severity_name(reading->severity), "ratio", round(reading->ratio * 100) / 100, "peak_ratio",
        round(reading->peak_ratio * 100) / 100, "unit", reading->unit, "hot", reading->hot, "typical", reading->typical,
        "total", reading->total, "hot_bytes", reading->hot_bytes, "total_bytes", reading->total_bytes, "input_rows",
        reading->input_rows, "stage_status", stage_status_name(reading->finished ? STAGE_SUCCEEDED : STAGE_RUNNING),
        "distribution", "histogram", bins);
}
