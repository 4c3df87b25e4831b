#include "api/render/gate.h"

#include "api/render/history.h"
#include "api/render/report.h"

static json_t *acceptance_json(const GateFinding *item)
{
    if (!item->acceptance)
        return NULL;
    return json_pack("{s:s, s:s, s:s}", "state", acceptance_state_name(item->acceptance_state), "reason",
                     item->acceptance->reason, "until", item->acceptance->until);
}

static json_t *finding_json(const GateFinding *item)
{
    json_t *rules = json_array();
    for (unsigned rule = RULE_FAIL_ON; rule <= RULE_BASELINE; rule <<= 1)
        if (item->broken & rule)
            json_array_append_new(rules, json_string(gate_rule_name(rule)));
    const Reading *reading = &item->reading;
    double shown_ratio = item->broken & RULE_MAX_RATIO ? reading_ratio(reading) : reading->ratio;
    return json_pack("{s:s, s:s, s:s, s:I, s:I, s:s, s:o, s:I, s:s*, s:o, s:o*, s:s}", "id", reading->id, "title",
                     reading->title, "cause", cause_name(reading->cause), "stage_id", reading->stage_id, "attempt",
                     reading->attempt, "severity", severity_name(reading->severity), "ratio", ratio_json(shown_ratio),
                     "lost_ms", reading->lost_ms, "trend", trend_name(item->trend), "rules", rules, "acceptance",
                     acceptance_json(item), "detail", item->detail);
}

static json_t *rules_json(const Gate *gate)
{
    const GateRules *rules = &gate->rules;
    /* On the command line it is a file's name, which may be any bytes. */
    g_autofree char *baseline = rules->baseline ? g_utf8_make_valid(rules->baseline, -1) : NULL;
    return json_pack("{s:s*, s:o*, s:s*, s:s*}", "fail_on",
                     rules->given & RULE_FAIL_ON ? severity_name(rules->fail_on) : NULL, "max_ratio",
                     rules->given & RULE_MAX_RATIO ? json_real(rules->max_ratio) : NULL, "baseline", baseline,
                     "baseline_run", gate->baseline_run);
}

json_t *gate_json(const Gate *gate)
{
    json_t *breaches = json_array(), *tolerated = json_array(), *notes = json_array();
    for (uint32_t i = 0; i < gate->finding_count; i++)
        json_array_append_new(gate->findings[i].broken ? breaches : tolerated, finding_json(&gate->findings[i]));
    for (uint32_t i = 0; i < gate->note_count; i++)
        json_array_append_new(notes, json_string(gate->notes[i]));
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "status", gate_status_name(gate->status), "summary",
                     gate->summary, "breaches", breaches, "tolerated", tolerated, "notes", notes, "rules",
                     rules_json(gate));
}

static void append_finding(Prose *prose, const GateFinding *item)
{
    const char *excuse = item->acceptance_state == ACCEPTANCE_HOLDS ? "Accepted" : "Tolerated";
    prose_item(prose, "%s: stage %" G_GINT64_FORMAT ", %s (%s). %s", item->broken ? "Breach" : excuse,
               item->reading.stage_id, item->reading.title, item->reading.id, item->detail);
}

static void append_findings(Prose *prose, const Gate *gate, bool breaches)
{
    for (const GateFinding *item = gate->findings; item < gate->findings + gate->finding_count; item++)
        if ((item->broken != 0) == breaches)
            append_finding(prose, item);
}

void gate_append(Prose *prose, const Gate *gate)
{
    static const Tone tones[] = {
        [GATE_PASSED] = TONE_GOOD, [GATE_INCONCLUSIVE] = TONE_DOUBTFUL, [GATE_FAILED] = TONE_BAD};
    prose_heading(prose, tones[gate->status], "Skew gate %s: %s", gate_status_name(gate->status), gate->report->job);
    if (gate->baseline_run)
        prose_paragraph(prose, "%s The baseline is run %s.", gate->summary, gate->baseline_run);
    else
        prose_paragraph(prose, "%s", gate->summary);
    if (gate->finding_count)
        prose_gap(prose);
    append_findings(prose, gate, true);
    append_findings(prose, gate, false);
    for (uint32_t i = 0; i < gate->note_count; i++)
        prose_paragraph(prose, "%s", gate->notes[i]);
}

json_t *gated_report_json(const Report *report, const Gate *gate)
{
    if (!gate)
        return report_json(report);
    json_t *value = gate_json(gate);
    json_object_update_new(value, report_json(report));
    return value;
}

/* A pull request's comment is read from the top, and a build's log from the bottom. */
void gated_report_append(Prose *prose, const Report *report, const Gate *gate)
{
    if (gate && prose->markdown)
        gate_append(prose, gate);
    if (prose->markdown)
        report_append_markdown(prose->out, report);
    else
        report_append_text(prose->out, report, prose->colour);
    if (gate && !prose->markdown)
        gate_append(prose, gate);
}
