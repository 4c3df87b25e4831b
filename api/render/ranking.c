#include "api/render/ranking.h"

#include "api/json_text.h"
#include "api/render/junit.h"
#include "base/units.h"

typedef struct {
    const char *path;
    const char *why_unreadable;
    RunSummary run;          /* of its text, only `job` and `headline` are kept */
    const char *gate_status; /* NULL without a gate */
    const char *text;        /* the report, rendered: a tree of JSON would take five times the memory */
} Entry;

struct Ranking {
    OutputFormat format;
    bool colour, with_details;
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

Ranking *ranking_new(OutputFormat format, bool colour, bool with_details)
{
    Arena *arena = arena_new();
    Ranking *ranking = arena_array(arena, Ranking, 1);
    *ranking = (Ranking){format, colour, with_details, arena, new_entries(), new_entries()};
    return ranking;
}

void ranking_free(Ranking *ranking)
{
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
    } else if (ranking->with_details) {
        prose_heading(&prose, TONE_PLAIN, "Log %s", path);
        gated_report_append(&prose, report, gate);
    }
    return arena_strdup(ranking->arena, text->str);
}

/* Takes `value` over, and indents it as an item of one of the document's lists. */
static const char *keep_json_item(const Ranking *ranking, json_t *value)
{
    g_autoptr(GString) text = json_text(value, true);
    json_decref(value);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    g_autofree char *indented = g_strjoinv("\n    ", lines);
    return arena_strdup(ranking->arena, indented);
}

void ranking_add(Ranking *ranking, const char *path, const Report *report, const Gate *gate)
{
    RunSummary run = run_summary_of(report);
    Entry entry = {keep_path(ranking, path), .run = run};
    entry.run.job = arena_strdup(ranking->arena, run.job);
    entry.run.headline = arena_strdup(ranking->arena, run.headline);
    if (gate) {
        entry.gate_status = gate_status_name(gate->status);
        ranking->is_gated = true;
        ranking->status = MAX(ranking->status, gate->status);
    }
    if (ranking->format == OUTPUT_JSON) {
        json_t *json = json_pack("{s:s, s:I}", "path", entry.path, "lost_ms", run.lost_ms);
        json_object_update_new(json, gated_report_json(report, gate));
        entry.text = keep_json_item(ranking, json);
    } else {
        entry.text = render_report(ranking, entry.path, report, gate);
    }
    g_array_append_val(ranking->reports, entry);
}

void ranking_add_unreadable(Ranking *ranking, const char *path, const char *why)
{
    Entry entry = {keep_path(ranking, path), arena_strdup(ranking->arena, why)};
    if (ranking->format == OUTPUT_JSON)
        entry.text = keep_json_item(ranking, json_pack("{s:s, s:s}", "path", entry.path, "detail", why));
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
    RunVerdict verdicts[] = {run_summary_verdict(&left->run), run_summary_verdict(&right->run)};
    if (verdicts[0] != verdicts[1])
        return verdicts[0] < verdicts[1] ? -1 : 1;
    return strcmp(left->path, right->path);
}

static void append_json_list(GString *out, const char *name, const GArray *entries)
{
    g_string_append_printf(out, "\n  \"%s\": [", name);
    for (const Entry *entry = first(entries); entry->path; entry++) {
        g_string_append(out, entry == first(entries) ? "\n    " : ",\n    ");
        g_string_append(out, entry->text);
    }
    g_string_append(out, entries->len ? "\n  ]" : "]");
}

static GString *render_json(const Ranking *ranking)
{
    GString *out = g_string_new("{");
    if (ranking->is_gated)
        g_string_append_printf(out, "\n  \"status\": \"%s\",", gate_status_name(ranking->status));
    append_json_list(out, "reports", ranking->reports);
    g_string_append_c(out, ',');
    append_json_list(out, "errors", ranking->unreadable);
    return g_string_append(out, "\n}\n");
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

enum { COLUMNS = 7 };

static void add_row(GPtrArray *cells, const Ranking *ranking, const char *const row[COLUMNS])
{
    for (int column = ranking->is_gated ? 0 : 1; column < COLUMNS; column++)
        g_ptr_array_add(cells, g_strdup(row[column]));
}

static const char *severity_cell(const RunSummary *run)
{
    static const char *const words[] = {[RUN_UNKNOWN] = "unknown",
                                        [RUN_SLOW_TASK] = "slow task",
                                        [RUN_PARTLY_JUDGED] = "none seen",
                                        [RUN_EVEN] = "no skew"};
    return run->findings ? severity_name(run->severity) : words[run_summary_verdict(run)];
}

static const char *worst_cell(const RunSummary *run, Arena *arena)
{
    const char *doubt = outcome_clause(run->outcome);
    if (!run->headline)
        return doubt ? doubt : run->unjudged_stages ? "some stages could not be judged" : "-";
    const char *more = run->findings > 1 ? arena_printf(arena, ", and %s more", count_text(run->findings - 1)) : "";
    return arena_printf(arena, "%s%s%s%s", run->headline, more, doubt ? "; " : "", doubt ? doubt : "");
}

static void append_table(Prose *prose, const Ranking *ranking)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    add_row(cells, ranking, (const char *[]){"Gate", "Severity", "Lost", "Ratio", "Job", "Log", "Worst"});
    for (const Entry *entry = first(ranking->reports); entry->path; entry++) {
        const RunSummary *run = &entry->run;
        const char *ratio = run->findings ? arena_printf(ranking->arena, "%.1f", run->max_ratio) : "-";
        int64_t lost_ms = run->findings ? run->lost_ms : run->slow.lost_ms;
        add_row(cells, ranking,
                (const char *[]){entry->gate_status, severity_cell(run), run->headline ? duration_text(lost_ms) : "-",
                                 ratio, run->job, entry->path, worst_cell(run, ranking->arena)});
    }
    prose_table(prose, ranking->is_gated ? "llrrlll" : "lrrlll", cells);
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
    if (!ranking->with_details) {
        prose_paragraph(&prose, "For the cause and the fix, analyze one log, or add --details for all.");
        return prose.out;
    }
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
