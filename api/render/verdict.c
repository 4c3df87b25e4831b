#include "api/render/verdict.h"

#include "base/text.h"
#include "base/units.h"

enum { MAX_SHOWN_ROW_CHARACTERS = 300 };

static void append_line(GString *out, const char *prefix, const char *text)
{
    g_string_append(out, prefix);
    text_append_printable(out, text);
    g_string_append_c(out, '\n');
}

static void append_figures(GString *out, const char *label, int64_t plain, int64_t planned)
{
    g_string_append_printf(out, "  %-28s %15s %15s\n", label, count_text(plain), count_text(planned));
}

static void append_workloads(GString *out, const Verdict *verdict)
{
    const Workload *plain = &verdict->plain, *planned = &verdict->planned;
    g_string_append_printf(out, "\n  %-28s %15s %15s\n", "Rows", "plain", "planned");
    append_figures(out, "in the result", plain->rows, planned->rows);
    append_figures(out, "out of the fullest partition", plain->fullest.written, planned->fullest.written);
    append_figures(out, "into the fullest partition", plain->fullest.read, planned->fullest.read);
    append_figures(out, "into the mean partition", plain->total.read / verdict->partitions,
                   planned->total.read / verdict->partitions);
    append_figures(out, "shuffled", plain->total.read, planned->total.read);
}

static void append_example(GString *out, const json_t *example)
{
    g_string_append_printf(out, "  Returned %s times, not %s:\n",
                           count_text(json_integer_value(json_object_get(example, "planned"))),
                           count_text(json_integer_value(json_object_get(example, "plain"))));
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const json_t *row = json_object_get(example, side_name(side));
        g_autofree char *text = json_is_null(row) ? g_strdup("(no row)") : json_dumps(row, 0);
        bool is_long = g_utf8_strlen(text, -1) > MAX_SHOWN_ROW_CHARACTERS;
        if (is_long)
            g_strlcpy(g_utf8_offset_to_pointer(text, MAX_SHOWN_ROW_CHARACTERS - 3), "...", sizeof "...");
        append_line(out, side == SIDE_LEFT ? "    left  " : "    right ", text);
    }
}

GString *render_verdict_text(const Verdict *verdict)
{
    GString *out = g_string_new(NULL);
    g_string_append_printf(out, "%s: %s\n", verdict_status_name(verdict_status(verdict)), verdict_summary(verdict));
    g_string_append_printf(out, "Strategy %s at %d partitions, on %s", strategy_name(verdict->strategy),
                           verdict->partitions, count_text(verdict->sample_rows[SIDE_LEFT]));
    if (verdict->sample_rows[SIDE_RIGHT] >= 0)
        g_string_append_printf(out, " left and %s right", count_text(verdict->sample_rows[SIDE_RIGHT]));
    g_string_append(out, " rows.\n");
    append_workloads(out, verdict);
    for (ProblemCode code = 0; code < PROBLEM_CODE_COUNT; code++) {
        const Problem *problem = &verdict->problems[code];
        if (!problem->detail)
            continue;
        g_string_append_printf(out, "\n%s", problem_code_name(code));
        append_line(out, ": ", problem->detail);
        for (size_t i = 0; i < json_array_size(problem->examples); i++)
            append_example(out, json_array_get(problem->examples, i));
    }
    for (size_t i = 0; i < verdict->assumptions.count; i++)
        append_line(out, i ? "Assumed: " : "\nAssumed: ", verdict->assumptions.items[i]);
    return out;
}
