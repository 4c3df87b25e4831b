/* Real logs with lines dropped, numbers made absurd and operators swapped: a report must still make sense. */
#include <math.h>

#include "api/render/report.h"
#include "parsers/codec/codec.h"
#include "parsers/log/event_log.h"
#include "service/diagnose/diagnose.h"
#include "storage/facts/facts.h"
#include "tests/support/test.h"

static const char *const operators[] = {"SortMergeJoin",
                                        "ShuffledHashJoin",
                                        "BroadcastHashJoin",
                                        "HashAggregate",
                                        "Window",
                                        "Union",
                                        "Exchange",
                                        "AQEShuffleRead",
                                        "InMemoryTableScan",
                                        "Scan csv",
                                        "GpuMystery",
                                        "WriteFiles",
                                        "MapGroups",
                                        "Subquery",
                                        "Coalesce",
                                        "Generate",
                                        "GlobalLimit",
                                        "StateStoreSave",
                                        "PhotonShuffleExchangeSource"};
static const char *const numbers[] = {"0", "1", "42", "5000000000", "999999999999999999", "99999999999999999999", "-1"};

static void append_mutated(GString *out, const char *line, GRand *random, double rate)
{
    for (const char *at = line; *at;) {
        bool is_operator = at[0] == '"' && g_str_has_prefix(at, "\"nodeName\":\"");
        bool is_number = at[0] == ':' && g_ascii_isdigit(at[1 + (at[1] == '"')]);
        if (is_operator && g_rand_double(random) < 0.05) {
            g_string_append_printf(out, "\"nodeName\":\"%s",
                                   operators[g_rand_int_range(random, 0, G_N_ELEMENTS(operators))]);
            at = strchr(at + strlen("\"nodeName\":\""), '"');
        } else if (is_number && g_rand_double(random) < rate) {
            g_string_append_printf(out, ":%s%s", at[1] == '"' ? "\"" : "",
                                   numbers[g_rand_int_range(random, 0, G_N_ELEMENTS(numbers))]);
            at += 1 + (at[1] == '"');
            at += strspn(at, "0123456789");
        } else {
            g_string_append_c(out, *at++);
        }
    }
    g_string_append_c(out, '\n');
}

static GStrv read_lines(const char *path)
{
    g_autoptr(Source) file = source_open(path, NULL);
    g_autoptr(Source) decoded = codec_open(file, &default_limits, NULL);
    g_autoptr(GString) text = source_read_all(decoded, 16 * MIB, NULL);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char *rest = text->str, *line; (line = strsep(&rest, "\n"));)
        g_strv_builder_add(lines, line);
    return g_strv_builder_end(lines);
}

static void check_finding(const Finding *finding, const Finding *before)
{
    ck_assert(isfinite(finding->ratio) && finding->ratio >= 0 && finding->lost_ms >= 0);
    ck_assert(finding->advice_count > 0 && finding->aqe.why && finding->summary);
    ck_assert(!before || before->severity >= finding->severity);
    ck_assert((finding->severity == SEVERITY_INFO) == (finding->aqe.status == AQE_HANDLED));
    for (const Advice *advice = finding->advice; advice < finding->advice + finding->advice_count; advice++)
        ck_assert(advice->why && advice->cost && advice->wrong_if && advice->expected_task_ms <= finding->task_ms);
}

static uint32_t count_sound_findings(const GString *log)
{
    g_autoptr(Source) source = source_from_memory(log->str, log->len);
    g_autoptr(Run) read = event_log_read(source, &default_limits, NULL, NULL);
    ck_assert_ptr_nonnull(read);
    g_autoptr(GBytes) facts = run_facts_encode(read);
    g_autoptr(Run) run = run_facts_decode(g_bytes_get_data(facts, NULL), g_bytes_get_size(facts), NULL);
    ck_assert_ptr_nonnull(run);
    g_autoptr(Report) report = diagnose_run(run, 30000, 300000);
    for (uint32_t i = 0; i < report->finding_count; i++)
        check_finding(&report->findings[i], i ? &report->findings[i - 1] : NULL);
    g_autoptr(json_t) json = report_json(report);
    ck_assert_uint_eq(json_array_size(json_object_get(json, "findings")), report->finding_count);
    g_autoptr(GString) text = g_string_new(NULL);
    report_append_text(text, report, false);
    ck_assert_msg(!strstr(text->str, "(null)") && !strstr(text->str, " nan"), "%s", text->str);
    return report->finding_count;
}

static void check_mangled(const char *folder, int rounds_each)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(GStrv) paths = event_log_list(folder, &default_limits, NULL);
    uint32_t findings = 0;
    for (char **path = paths; *path; path++) {
        if (strstr(*path, "warehouse")) /* too long to mangle quickly */
            continue;
        g_auto(GStrv) lines = read_lines(*path);
        for (int round = 0; round < rounds_each; round++) {
            double rate = pow(10, -g_rand_double_range(random, 1, 4)), loss = g_rand_boolean(random) ? 0.05 : 0;
            g_autoptr(GString) log = g_string_new(NULL);
            for (char **line = lines; *line; line++)
                if (g_rand_double(random) >= loss)
                    append_mutated(log, *line, random, rate);
            findings += count_sound_findings(log);
        }
    }
    ck_assert_uint_gt(findings, g_strv_length(paths) * rounds_each / 3);
}

TEST(a_mangled_log_still_gives_a_sound_report)
{
    check_mangled("tests/fixtures/lab", 8);
    check_mangled("tests/fixtures/kinds", 3);
}
