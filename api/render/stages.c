#include "api/render/stages.h"

#include <inttypes.h>

#include "api/render/prose.h"
#include "base/units.h"

enum { TABLE_ROWS = 10000 }; /* a table is held until its widths are known, so a longer list has several */

/* Not printf: a large run has millions of numbers. */
static void append_member(GString *out, const char *lead, int64_t quantity)
{
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = '0' + quantity % 10;
    while (quantity /= 10);
    g_string_append(out, lead);
    g_string_append_len(out, digits + start, sizeof digits - start);
}

static void append_quantiles(GString *out, Metric metric, const Distribution *values)
{
    g_string_append(out, ",\"");
    g_string_append(out, metric_name(metric));
    append_member(out, "\":{\"min\":", values->min);
    append_member(out, ",\"p25\":", values->p25);
    append_member(out, ",\"median\":", values->median);
    append_member(out, ",\"p75\":", values->p75);
    append_member(out, ",\"p95\":", values->p95);
    append_member(out, ",\"max\":", values->max);
    g_string_append_c(out, '}');
}

static void append_stage(GString *out, const Stage *stage)
{
    append_member(out, "{\"stage_id\":", stage->id);
    append_member(out, ",\"attempt\":", stage->attempt);
    g_autoptr(json_t) name = stage->name ? json_string(stage->name) : json_null();
    g_autofree char *name_text = json_dumps(name, JSON_ENCODE_ANY);
    g_string_append_printf(out, ",\"name\":%s,\"status\":\"%s\"", name_text ? name_text : "null",
                           stage_status_name(stage->status));
    append_member(out, ",\"submitted_ms\":", stage->submitted_ms);
    if (stage->completed_ms)
        append_member(out, ",\"completed_ms\":", stage->completed_ms);
    else
        g_string_append(out, ",\"completed_ms\":null");
    append_member(out, ",\"tasks\":", stage->tasks);
    append_member(out, ",\"planned_tasks\":", stage->planned_tasks);
    append_member(out, ",\"running_tasks\":", stage->running_tasks);
    append_member(out, ",\"failed_attempts\":", stage->failed_attempts);
    append_member(out, ",\"killed_attempts\":", stage->killed_attempts);
    append_member(out, ",\"speculative_attempts\":", stage->speculative_attempts);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        append_quantiles(out, metric, stage->metrics[metric]);
    g_string_append_c(out, '}');
}

static char *median_and_max(const Distribution *values, UnitText (*format)(int64_t))
{
    return values->max ? g_strdup_printf("%s / %s", format(values->median).text, format(values->max).text)
                       : g_strdup("-");
}

static void add_row(GPtrArray *cells, const Stage *stage)
{
    g_ptr_array_add(cells, stage->attempt ? g_strdup_printf("%" PRId64 ".%" PRId64, stage->id, stage->attempt)
                                          : g_strdup_printf("%" PRId64, stage->id));
    g_ptr_array_add(cells, g_strdup(count_text(stage->tasks)));
    g_ptr_array_add(cells, median_and_max(stage->metrics[METRIC_DURATION], format_duration));
    g_ptr_array_add(cells, median_and_max(stage->metrics[METRIC_SHUFFLE_BYTES], format_bytes));
    g_ptr_array_add(cells, median_and_max(stage->metrics[METRIC_INPUT_BYTES], format_bytes));
    g_ptr_array_add(cells, median_and_max(stage->metrics[METRIC_DISK_SPILL], format_bytes));
    g_ptr_array_add(cells, g_strdup(stage_status_name(stage->status)));
}

static void start_table(StageWriter *writer)
{
    static const char *const header[] = {"Stage", "Tasks", "Duration", "Shuffle read", "Input", "Disk spill", "Status"};
    g_ptr_array_set_size(writer->cells, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(header); i++)
        g_ptr_array_add(writer->cells, g_strdup(header[i]));
}

static void write_table(StageWriter *writer)
{
    g_autoptr(GString) table = g_string_new(NULL);
    Prose prose = {table, writer->format == OUTPUT_MARKDOWN};
    if (writer->count <= TABLE_ROWS)
        prose_heading(&prose, TONE_PLAIN, "Stages (median / maximum of their successful tasks)");
    else
        g_string_append_c(writer->out, '\n');
    prose_table(&prose, "rrrrrrl", writer->cells);
    g_string_append_len(writer->out, table->str, (gssize)table->len);
    start_table(writer);
}

StageWriter stage_writer_start(OutputFormat format)
{
    StageWriter writer = {format, g_string_new(format == OUTPUT_JSON ? "{\"stages\":[" : ""), 0,
                          g_ptr_array_new_with_free_func(g_free)};
    start_table(&writer);
    return writer;
}

void stage_writer_add(StageWriter *writer, const Stage *stage)
{
    if (writer->format == OUTPUT_JSON) {
        g_string_append(writer->out, writer->count ? ",\n" : "\n");
        append_stage(writer->out, stage);
    } else {
        if (writer->count && writer->count % TABLE_ROWS == 0)
            write_table(writer);
        add_row(writer->cells, stage);
    }
    writer->count++;
}

void stage_writer_finish(StageWriter *writer, json_t *more)
{
    if (writer->format != OUTPUT_JSON) {
        write_table(writer);
        return;
    }
    g_autofree char *members = more ? json_dumps(more, JSON_COMPACT | JSON_EMBED) : NULL;
    g_string_append_printf(writer->out, "\n]%s%s}\n", members ? "," : "", members ? members : "");
}

void stage_writer_clear(StageWriter *writer)
{
    if (writer->out)
        g_string_free(writer->out, TRUE);
    g_clear_pointer(&writer->cells, g_ptr_array_unref);
}
