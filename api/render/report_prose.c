/* The report for a person in a hurry: the worst finding in full, the next few in short, and a line for the rest. */
#include <inttypes.h>

#include "api/render/cures.h"
#include "api/render/prose.h"
#include "api/render/report.h"
#include "base/text.h"
#include "base/units.h"
#include "model/excerpt.h"
#include "model/outcome.h"

enum { WIDTH = 100, INDENT = 9, FINDINGS_TOLD = 3, FINDINGS_LISTED = 20, BAR_WIDTH = 30, BINS_EACH = 2, KEYS_TOLD = 3 };

static void append_wrapped(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    text_append_printable(printable, text);
    g_auto(GStrv) words = g_strsplit(printable->str, " ", -1);
    long column = INDENT;
    for (char **word = words; *word; word++) {
        long width = g_utf8_strlen(*word, -1);
        /* A number stays with the word after it, which is usually its unit. */
        long unit = g_ascii_isdigit((*word)[**word == '(']) && word[1] ? 1 + g_utf8_strlen(word[1], -1) : 0;
        if (word != words && column + 1 + width + unit > WIDTH) {
            g_string_append_printf(out, "\n%*s", INDENT, "");
            column = INDENT;
        } else if (word != words) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += width;
    }
    g_string_append_c(out, '\n');
}

G_GNUC_PRINTF(3, 4) static void tell(Prose *prose, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (prose->markdown) {
        g_string_append_printf(prose->out, *label ? "\n**%s.** " : "\n%s", label);
        text_append_markdown(prose->out, text);
        g_string_append_c(prose->out, '\n');
    } else {
        g_string_append_printf(prose->out, prose->colour ? "  \033[1m%-*s\033[0m" : "  %-*s", INDENT - 2, label);
        append_wrapped(prose->out, text);
    }
}

static void show_block(Prose *prose, const char *language, const char *text)
{
    if (prose->markdown) {
        prose_gap(prose);
        text_append_code_block(prose->out, language, text);
        return;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line && (line[1] || **line); line++) {
        g_string_append_printf(prose->out, "%*s", **line ? INDENT + 2 : 0, "");
        text_append_printable(prose->out, *line);
        g_string_append_c(prose->out, '\n');
    }
}

static UnitText format_amount(const Finding *finding, int64_t amount)
{
    return finding->unit == UNIT_BYTES ? format_bytes(amount)
           : finding->unit == UNIT_MS  ? format_duration(amount)
                                       : format_count(amount);
}

static void append_bar(GString *out, const char *label, int64_t tasks, int64_t most)
{
    g_string_append_printf(out, "%-24s ", label);
    for (int64_t i = 0; i < (tasks * BAR_WIDTH + most - 1) / most; i++)
        g_string_append(out, "█");
    g_string_append_printf(out, " %s\n", count_text(tasks));
}

/* Ranges without a task are left out. */
static void show_histogram(Prose *prose, const Finding *finding)
{
    enum { ROWS = HISTOGRAM_BINS / BINS_EACH };
    const Distribution *values = finding->distribution;
    int64_t tasks[ROWS] = {0}, most = 1;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        tasks[bin / BINS_EACH] += values->bins[bin];
        most = MAX(most, tasks[bin / BINS_EACH]);
    }
    g_autoptr(GString) bars = g_string_new(NULL);
    for (int row = 0; row < ROWS; row++) {
        double step = (double)values->max / ROWS;
        g_autofree char *range = g_strdup_printf("%s - %s", format_amount(finding, quantity_round(step * row)).text,
                                                 format_amount(finding, quantity_round(step * (row + 1))).text);
        if (tasks[row])
            append_bar(bars, range, tasks[row], most);
    }
    g_autofree char *unfinished = g_strdup_printf("%s, unfinished", format_amount(finding, finding->hot).text);
    if (finding->task->state != TASK_SUCCEEDED)
        append_bar(bars, unfinished, 1, most);
    tell(prose, "Tasks", "By %s:",
         finding->cause == CAUSE_SLOW_TASK  ? "run time"
         : finding->unit == UNIT_MS         ? "CPU time"
         : cause_multiplies(finding->cause) ? "rows produced"
         : finding->unit == UNIT_ROWS       ? "rows read"
                                            : "bytes read");
    show_block(prose, "text", bars->str);
}

static void tell_culprit(Prose *prose, const Culprit *culprit)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (uint32_t i = 0; i < MIN(culprit->key_count, KEYS_TOLD); i++)
        g_string_append_printf(keys, "%s%s (%s rows)", i ? ", " : " Hottest: ", culprit->keys[i].key_text,
                               count_text(culprit->keys[i].rows));
    if (culprit->summary)
        tell(prose, "Keys", "%s%s%s", culprit->summary, keys->str, keys->len ? "." : "");
    if (culprit->warning)
        tell(prose, culprit->summary ? "" : "Keys", "%s", culprit->warning);
}

static void tell_verdict(Prose *prose, const AqeVerdict *verdict)
{
    g_autoptr(GString) text = g_string_new(verdict->why);
    for (uint32_t i = 0; i < verdict->further_count; i++)
        g_string_append_printf(text, " %s%s", i ? "" : "Also in the way: ", verdict->further[i].why);
    tell(prose, "AQE", "%s", text->str);
}

static void show_settings(Prose *prose, const Advice *advice)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    for (const AdviceSetting *setting = advice->settings; setting < advice->settings + advice->setting_count; setting++)
        g_string_append_printf(flags, "--conf %s=%s%s\n", setting_name(setting->id), setting->value,
                               setting + 1 < advice->settings + advice->setting_count ? " \\" : "");
    if (flags->len)
        show_block(prose, "sh", flags->str);
    for (const AdviceSetting *setting = advice->settings; setting < advice->settings + advice->setting_count; setting++)
        if (setting_needs_restart(setting->id))
            tell(prose, "", "%s works only when set at start-up, not by spark.conf.set().", setting_name(setting->id));
}

static void show_snippet(Prose *prose, const Snippet *snippet)
{
    enum { LONGEST_SHOWN_BYTES = 4000 }; /* about a screen; a plan's code is a module of its own */
    if (strlen(snippet->pyspark) > LONGEST_SHOWN_BYTES)
        tell(prose, "", "The code is a PySpark module: the advice's `snippet` in the JSON report.");
    else
        show_block(prose, "python", snippet->pyspark);
    if (snippet->sql)
        show_block(prose, "sql", snippet->sql);
}

static void tell_fix(Prose *prose, const Finding *finding, bool in_full)
{
    const Advice *advice = finding->advice;
    if (advice->strategy == STRATEGY_NONE) {
        tell(prose, "Fix", "%s", advice->why);
        return;
    }
    bool has_forecast = finding->task->state == TASK_SUCCEEDED && advice->expected_task_ms < finding->task_ms;
    g_autofree char *forecast =
        g_strdup_printf(" The longest task should fall from %s to about %s.", duration_text(finding->task_ms),
                        duration_text(advice->expected_task_ms));
    tell(prose, "Fix", "%s: %s%s", strategy_name(advice->strategy), advice->why, has_forecast ? forecast : "");
    show_settings(prose, advice);
    if (advice->needs_counts)
        tell(prose, "", "For the code, count the keys (GET /v1/findings/%s/probe) and ask for a plan.", finding->id);
    if (!in_full)
        return;
    if (advice->snippet)
        show_snippet(prose, advice->snippet);
    tell(prose, "Cost", "%s", advice->cost);
    tell(prose, "Unless", "%s", advice->wrong_if);
}

static bool repeats_a_strategy(const Finding *finding, const Advice *advice)
{
    for (const Advice *earlier = finding->advice; earlier < advice; earlier++)
        if (earlier->strategy == advice->strategy)
            return true;
    return false;
}

static void tell_alternatives(Prose *prose, const Finding *finding)
{
    g_autoptr(GString) others = g_string_new(NULL);
    for (const Advice *advice = finding->advice + 1; advice < finding->advice + finding->advice_count; advice++) {
        if (repeats_a_strategy(finding, advice))
            continue;
        g_string_append_printf(others, "%s%s", others->len ? ", " : "", strategy_name(advice->strategy));
        if (finding->task->state == TASK_SUCCEEDED && !advice_lacks_code(advice))
            g_string_append_printf(others, " (%s)", duration_text(advice->expected_task_ms));
    }
    if (others->len)
        tell(prose, "Or", "%s. The JSON report has their details.", others->str);
    for (uint32_t i = 0; i < finding->dead_end_count; i++)
        tell(prose, i && !prose->markdown ? "" : "Futile", "%s. %s", finding->dead_ends[i].remedy,
             finding->dead_ends[i].why);
}

static void tell_finding(Prose *prose, const Finding *finding, bool in_full)
{
    static const Tone tones[] = {TONE_GOOD, TONE_PLAIN, TONE_DOUBTFUL, TONE_BAD};
    g_autofree char *ratio = g_strdup_printf("%.*fx the %s, ", finding->ratio < 10, finding->ratio,
                                             finding->unit == UNIT_MS ? "CPU" : "data");
    g_autofree char *cost =
        g_strdup_printf(" (%s%s%s lost)", finding->cause == CAUSE_SLOW_TASK ? "" : ratio,
                        finding->task->state == TASK_SUCCEEDED ? "" : "at least ", duration_text(finding->lost_ms));
    g_autofree char *severity = g_ascii_strup(severity_name(finding->severity), -1);
    prose_heading(prose, tones[finding->severity], "%s: stage %" PRId64 ", %s%s", severity, finding->stage->id,
                  finding->title, finding->severity == SEVERITY_INFO ? "" : cost);
    tell(prose, "Cause", "%s", finding->evidence);
    if (in_full)
        show_histogram(prose, finding);
    if (finding->culprit)
        tell_culprit(prose, finding->culprit);
    if (finding->outcome)
        tell(prose, "Plugin", "%s", finding->outcome->summary);
    if (finding->outcome && finding->outcome->status == TREATED && finding->severity == SEVERITY_INFO)
        return;
    tell_verdict(prose, &finding->aqe);
    tell_fix(prose, finding, in_full);
    if (in_full)
        tell_alternatives(prose, finding);
}

static void list_findings(Prose *prose, const Finding *first, const Finding *end)
{
    prose_heading(prose, TONE_PLAIN, "%s more", count_text(end - first));
    for (const Finding *finding = first; finding < MIN(end, first + FINDINGS_LISTED); finding++)
        prose_item(prose, "%s: stage %" PRId64 ", %s; %s lost; AQE %s; fix: %s", severity_name(finding->severity),
                   finding->stage->id, finding->title, duration_text(finding->lost_ms),
                   aqe_status_name(finding->aqe.status), strategy_name(finding->advice->strategy));
    if (end - first > FINDINGS_LISTED)
        prose_item(prose, "The JSON report has the rest.");
}

static void tell_run(Prose *prose, const Report *report)
{
    const Run *run = report->run;
    uint32_t problems = 0;
    for (uint32_t i = 0; i < report->finding_count; i++)
        problems += report->findings[i].severity > SEVERITY_INFO;
    g_autofree char *found = g_strdup_printf("%s %s", count_text(problems), problems == 1 ? "finding" : "findings");
    RunOutcome outcome = run_outcome(run);
    if (outcome != OUTCOME_WHOLE)
        prose_heading(prose, TONE_DOUBTFUL, "%s: %s%s %s", report->job, problems ? found : "could not tell",
                      problems ? ", and maybe more:" : ", since", outcome_clause(outcome));
    else if (problems)
        prose_heading(prose, TONE_PLAIN, "%s: %s", report->job, found);
    else if (report->unjudged_count)
        prose_heading(prose, TONE_DOUBTFUL, "%s: no skew seen, but %s %s could not be judged", report->job,
                      count_text(report->unjudged_total), report->unjudged_total == 1 ? "stage" : "stages");
    else
        prose_heading(prose, TONE_GOOD, "%s: no skew to fix", report->job);
    g_autofree char *split = g_strdup_printf(", and split %s %s", count_text(report->split_partitions),
                                             report->split_partitions == 1 ? "partition" : "partitions");
    tell(prose, "Run", "%s, Spark %s, %s %s in %s. AQE was %s%s.", run->app_id ? run->app_id : run->id,
         run->spark_version ? run->spark_version : "of unknown version", count_text(run_stage_total(run)),
         run_stage_total(run) == 1 ? "stage" : "stages", duration_text(run->end_ms - run->start_ms),
         !report->aqe_enabled        ? "off"
         : report->skew_join_enabled ? "on"
                                     : "on without its skew rule",
         report->split_partitions ? split : "");
    g_autofree char *cures = report_outcomes_describe(report);
    if (cures)
        tell(prose, "Plugin", "%s", cures);
    g_autoptr(Arena) arena = arena_new();
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_LOST_EVENTS)
        tell(prose, "Note", "%s", run_outcome_explain(run, arena));
    uint32_t failed = 0;
    for (uint32_t i = 0; i < run->stage_count; i++)
        failed += run->stages[i].status == STAGE_FAILED;
    if (failed && !problems)
        tell(prose, "Note", "%s stage %s failed, with no sign of skew in what the tasks reported.", count_text(failed),
             failed == 1 ? "attempt" : "attempts");
    for (uint32_t i = 0; i < report->warning_count; i++)
        tell(prose, "Note", "%s", report->warnings[i]);
}

/* Those that no finding above has told in full. */
static void list_outcomes(Prose *prose, const Report *report)
{
    uint32_t listed = 0;
    for (size_t place = 0; place < report->outcome_count; place++) {
        const Outcome *outcome = &report->outcomes[place];
        bool is_told = false;
        for (uint32_t i = 0; i < MIN(report->finding_count, FINDINGS_TOLD); i++)
            is_told |= report->findings[i].outcome == outcome;
        if (is_told)
            continue;
        if (listed == 0)
            prose_heading(prose, TONE_PLAIN, "More of what the plugin did");
        if (listed++ == FINDINGS_LISTED) {
            prose_item(prose, "The JSON report has the rest.");
            return;
        }
        prose_item(prose, "%s: %s", outcome->title, outcome->summary);
    }
}

static void tell_report(Prose *prose, const Report *report)
{
    tell_run(prose, report);
    const Finding *finding = report->findings, *end = finding + report->finding_count;
    for (; finding < end && finding < report->findings + FINDINGS_TOLD; finding++)
        tell_finding(prose, finding, finding == report->findings && finding->severity > SEVERITY_INFO);
    if (finding < end)
        list_findings(prose, finding, end);
    list_outcomes(prose, report);
}

void report_append_text(GString *out, const Report *report, bool colour)
{
    tell_report(&(Prose){out, .colour = colour}, report);
}

void report_append_markdown(GString *out, const Report *report)
{
    tell_report(&(Prose){out, .markdown = true}, report);
}
