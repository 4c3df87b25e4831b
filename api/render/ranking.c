#include "api/render/ranking.h"

#include "api/json_text.h"
#include "api/render/junit.h"
#include "base/units.h"

typedef struct {
    const char *path;
    const char *why_unreadable;
    RunSummary run;
    const char *gate_status; /* NULL without a gate */
    json_t *json;            /* the report in JSON, or */
    const char *text;        /* in another format */
} Entry;

struct Ranking {
    OutputFormat format;
    bool colour;
    Arena *arena;
    GArray *reports, *unreadable;
    bool is_gated;
    GateStatus status; /* the worst */
};

/* A zeroed entry follows the last. */
static GArray *new_entries(void)
{
    return g_array_new(TRUE, FALSE, sizeof(Entry));
}

static const Entry *first(const GArray *entries)
{
    return (const Entry *)entries->data;
}

Ranking *ranking_new(OutputFormat format, bool colour)
{
    Arena *arena = arena_new();
    Ranking *ranking = arena_array(arena, Ranking, 1);
    *ranking = (Ranking){format, colour, arena, new_entries(), new_entries()};
    return ranking;
}

void ranking_free(Ranking *ranking)
{
    for (const Entry *entry = first(ranking->reports); entry->path; entry++)
        json_decref(entry->json);
    g_array_unref(ranking->reports);
    g_array_unref(ranking->unreadable);
    arena_free(ranking->arena);
}

static const char *keep_path(Ranking *ranking, const char *path)
{
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    return arena_strdup(ranking->arena, valid);
}

static Prose prose_for(const Ranking *ranking, GString *out)
{
    return (Prose){out, ranking->format == OUTPUT_MARKDOWN, ranking->colour};
}

static const char *render_report(Ranking *ranking, const char *path, const Report *report, const Gate *gate)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Prose prose = prose_for(ranking, text);
    if (ranking->format == OUTPUT_JUNIT) {
        junit_append_suite(text, gate);
    } else {
        prose_heading(&prose, TONE_PLAIN, "Log %s", path);
        gated_report_append(&prose, report, gate);
    }
    return arena_strdup(ranking->arena, text->str);
}

void ranking_add(Ranking *ranking, const char *path, const Report *report, const Gate *gate)
{
    RunSummary run = run_summary_of(report);
    Entry entry = {keep_path(ranking, path), .run = {.job = arena_strdup(ranking->arena, run.job),
                                                     .complete = run.complete,
                                                     .findings = run.findings,
                                                     .lost_ms = run.lost_ms,
                                                     .severity = run.severity,
                                                     .max_ratio = run.max_ratio}};
    if (gate) {
        entry.gate_status = gate_status_name(gate->status);
        ranking->is_gated = true;
        ranking->status = MAX(ranking->status, gate->status);
    }
    if (ranking->format == OUTPUT_JSON) {
        entry.json = json_pack("{s:s, s:I}", "path", entry.path, "lost_ms", run.lost_ms);
        json_object_update_new(entry.json, gated_report_json(report, gate));
    } else {
        entry.text = render_report(ranking, entry.path, report, gate);
    }
    g_array_append_val(ranking->reports, entry);
}

void ranking_add_unreadable(Ranking *ranking, const char *path, const char *why)
{
    Entry entry = {keep_path(ranking, path), arena_strdup(ranking->arena, why)};
    g_array_append_val(ranking->unreadable, entry);
    ranking->status = MAX(ranking->status, GATE_INCONCLUSIVE);
}

/* A hot task that failed may have lost little time, and still matters most. */
static int compare_entries(const void *a, const void *b)
{
    const Entry *left = a, *right = b;
    if (left->run.severity != right->run.severity)
        return left->run.severity > right->run.severity ? -1 : 1;
    if (left->run.lost_ms != right->run.lost_ms)
        return left->run.lost_ms > right->run.lost_ms ? -1 : 1;
    return strcmp(left->path, right->path);
}

static GString *render_json(const Ranking *ranking)
{
    json_t *reports = json_array(), *errors = json_array();
    for (const Entry *entry = first(ranking->reports); entry->path; entry++)
        json_array_append(reports, entry->json);
    for (const Entry *entry = first(ranking->unreadable); entry->path; entry++)
        json_array_append_new(errors, json_pack("{s:s, s:s}", "path", entry->path, "detail", entry->why_unreadable));
    g_autoptr(json_t) document =
        json_pack("{s:s*, s:o, s:o}", "status", ranking->is_gated ? gate_status_name(ranking->status) : NULL, "reports",
                  reports, "errors", errors);
    return json_text(document, true);
}

static GString *render_junit(const Ranking *ranking)
{
    GString *suites = g_string_new(NULL);
    for (const Entry *entry = first(ranking->reports); entry->path; entry++)
        g_string_append(suites, entry->text);
    for (const Entry *entry = first(ranking->unreadable); entry->path; entry++)
        junit_append_unreadable(suites, entry->path, entry->why_unreadable);
    return junit_close(suites);
}

static void add_row(GPtrArray *cells, const Ranking *ranking, const char *const row[6])
{
    for (int column = ranking->is_gated ? 0 : 1; column < 6; column++)
        g_ptr_array_add(cells, g_strdup(row[column]));
}

static void append_table(Prose *prose, const Ranking *ranking)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    add_row(cells, ranking, (const char *[]){"Gate", "Severity", "Lost", "Ratio", "Job", "Log"});
    for (const Entry *entry = first(ranking->reports); entry->path; entry++) {
        const RunSummary *run = &entry->run;
        const char *ratio = run->findings ? arena_printf(ranking->arena, "%.1f", run->max_ratio) : "-";
        const char *log = arena_printf(ranking->arena, "%s%s", entry->path, run->complete ? "" : " (incomplete)");
        add_row(cells, ranking,
                (const char *[]){entry->gate_status, run->findings ? severity_name(run->severity) : "no skew",
                                 run->findings ? duration_text(run->lost_ms) : "-", ratio, run->job, log});
    }
    prose_table(prose, ranking->is_gated ? "llrrll" : "lrrll", cells);
}

static GString *render_prose(const Ranking *ranking)
{
    Prose prose = prose_for(ranking, g_string_new(NULL));
    prose_heading(&prose, TONE_PLAIN, "%u logs, worst first", ranking->reports->len + ranking->unreadable->len);
    append_table(&prose, ranking);
    if (ranking->unreadable->len)
        prose_gap(&prose);
    for (const Entry *entry = first(ranking->unreadable); entry->path; entry++)
        prose_item(&prose, "Not read: %s: %s", entry->path, entry->why_unreadable);
    for (const Entry *entry = first(ranking->reports); entry->path; entry++) {
        prose_gap(&prose);
        g_string_append(prose.out, entry->text);
    }
    return prose.out;
}

GString *ranking_render(Ranking *ranking)
{
    g_array_sort(ranking->reports, compare_entries);
    if (ranking->format == OUTPUT_JSON)
        return render_json(ranking);
    return ranking->format == OUTPUT_JUNIT ? render_junit(ranking) : render_prose(ranking);
}
