#include "api/render/junit.h"

#include "api/render/cures.h"
#include "base/text.h"

#define LOG_CASE "the event log is complete"

/* Good for both attributes and content. XML has no way to write control characters, U+FFFE or U+FFFF. */
static void append_escaped(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    text_append_printable(printable, text);
    g_string_replace(printable, "\xEF\xBF\xBE", "\xEF\xBF\xBD", 0);
    g_string_replace(printable, "\xEF\xBF\xBF", "\xEF\xBF\xBD", 0);
    g_autofree char *escaped = g_markup_escape_text(printable->str, printable->len);
    g_string_append(out, escaped);
}

static void append_line(GString *out, const char *text)
{
    append_escaped(out, text);
    g_string_append_c(out, '\n');
}

static void append_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    append_escaped(out, value);
    g_string_append_c(out, '"');
}

static void open_suite(GString *out, const char *name, uint32_t tests, uint32_t failures, uint32_t errors)
{
    g_string_append(out, "  <testsuite");
    append_attribute(out, "name", name);
    g_string_append_printf(out, " tests=\"%u\" failures=\"%u\" errors=\"%u\">\n", tests, failures, errors);
}

static void open_case(GString *out, const char *suite, const char *name)
{
    g_string_append(out, "    <testcase");
    append_attribute(out, "classname", suite);
    append_attribute(out, "name", name);
    g_string_append(out, ">\n");
}

static void append_error(GString *out, const char *type, const char *message)
{
    g_string_append_printf(out, "      <error type=\"%s\"", type);
    append_attribute(out, "message", message);
    g_string_append_c(out, '>');
    append_escaped(out, message);
    g_string_append(out, "</error>\n");
}

static void append_fix(GString *out, const Advice *advice)
{
    append_line(out, advice->why);
    for (uint32_t i = 0; i < advice->setting_count; i++) {
        g_string_append_printf(out, "%s=", setting_name(advice->settings[i].id));
        append_line(out, advice->settings[i].value);
    }
}

/* The name holds no stage id, so that a CI server follows the case from build to build. */
static void append_finding(GString *out, const char *job, const GateFinding *item)
{
    const Finding *finding = item->reading.finding;
    g_autofree char *name = g_strdup_printf("%s (%s)", finding->title, finding->id);
    open_case(out, job, name);
    if (item->broken) {
        g_string_append_printf(out, "      <failure type=\"%s\"", cause_name(finding->cause));
        append_attribute(out, "message", item->detail);
        g_string_append_c(out, '>');
    } else {
        g_string_append(out, "      <system-out>");
    }
    append_line(out, item->detail);
    if (finding->summary)
        append_line(out, finding->summary);
    if (finding->outcome)
        append_line(out, finding->outcome->summary);
    if (finding->advice_count)
        append_fix(out, finding->advice);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", item->broken ? "failure" : "system-out");
}

void junit_append_suite(GString *suites, const Gate *gate)
{
    const Report *report = gate->report;
    open_suite(suites, report->job, gate->finding_count + 1, gate->breach_count, gate->doubt != NULL);
    open_case(suites, report->job, LOG_CASE);
    if (gate->doubt)
        append_error(suites, gate->outcome == OUTCOME_FAILED ? "failed" : "incomplete", gate->doubt);
    g_string_append(suites, "    </testcase>\n");
    for (uint32_t i = 0; i < gate->finding_count; i++)
        append_finding(suites, report->job, &gate->findings[i]);
    g_string_append_printf(suites, "    <system-out>Skew gate %s. ", gate_status_name(gate->status));
    append_line(suites, gate->summary);
    g_autofree char *cures = report_outcomes_describe(report);
    if (cures)
        append_line(suites, cures);
    for (uint32_t i = 0; i < gate->note_count; i++)
        append_line(suites, gate->notes[i]);
    g_string_append(suites, "</system-out>\n  </testsuite>\n");
}

void junit_append_unreadable(GString *suites, const char *path, const char *why)
{
    open_suite(suites, path, 1, 0, 1);
    open_case(suites, path, LOG_CASE);
    append_error(suites, "unreadable", why);
    g_string_append(suites, "    </testcase>\n  </testsuite>\n");
}

GString *junit_close(GString *suites)
{
    g_string_prepend(suites, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"unskew\">\n");
    return g_string_append(suites, "</testsuites>\n");
}

GString *junit_document(const Gate *gate)
{
    GString *suites = g_string_new(NULL);
    junit_append_suite(suites, gate);
    return junit_close(suites);
}
