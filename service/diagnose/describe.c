/* A finding's summary. */
#include <inttypes.h>

#include "base/units.h"
#include "service/diagnose/identity/identity.h"

const char *describe_side(const Site *site, Side side)
{
    const FindingSide *sides = site->finding.sides;
    bool tells_apart = sides[side].table && g_strcmp0(sides[SIDE_LEFT].table, sides[SIDE_RIGHT].table) != 0;
    return tells_apart ? sides[side].table : side_name(side);
}

const char *describe_join_type(const Site *site)
{
    const char *name = join_type_name(site->finding.join_type);
    return name ? g_strdelimit(say(site, "%s", name), "_", ' ') : "shuffled";
}

static const char *amount(const Site *site, int64_t bytes, int64_t rows)
{
    bool in_rows = site->finding.unit == UNIT_ROWS;
    return in_rows ? say(site, "%s rows", count_text(rows)) : say(site, "%s", bytes_text(bytes));
}

static void append_data(GString *out, const Site *site)
{
    const Finding *finding = &site->finding;
    const FindingSide *side = site_hot_side(site);
    const char *about = finding->estimated ? "about " : "";
    const char *hot = amount(site, finding->hot, finding->hot),
               *typical = amount(site, finding->typical, finding->typical);
    if (!site->skewed)
        g_string_append_printf(out, " Its largest task read %s against a typical %s.", hot, typical);
    else if (finding->cause == CAUSE_JOIN_EXPLOSION)
        g_string_append_printf(
            out, " One task turns %s input rows into %s; a typical task yields %s. A key repeats on both sides.",
            count_text(site->rows_taken_in), count_text(finding->hot), count_text(finding->typical));
    else if (site->packed)
        g_string_append_printf(
            out,
            " One partition%s holds about %s against a typical %s. This run is so small that AQE packed the others "
            "into tasks as large; at full size it will stand out.",
            finding->side == SIDE_NONE ? "" : say(site, " of the %s side", describe_side(site, finding->side)), hot,
            typical);
    else if (finding->side == SIDE_BOTH)
        g_string_append_printf(
            out, " One partition holds %s%s of the %s side and %s of the %s side; a typical task reads %s in all.",
            about, amount(site, finding->sides[0].hot_bytes, finding->sides[0].hot_rows),
            describe_side(site, SIDE_LEFT), amount(site, finding->sides[1].hot_bytes, finding->sides[1].hot_rows),
            describe_side(site, SIDE_RIGHT), typical);
    else if (finding->side != SIDE_NONE && side->hot_bytes)
        g_string_append_printf(
            out, " One task reads %s%s of the %s side against a typical %s: %.*f times a typical task's data in all.",
            about, amount(site, side->hot_bytes, side->hot_rows), describe_side(site, finding->side),
            amount(site, side->typical_bytes, side->typical_rows), finding->ratio < 10, finding->ratio);
    else
        g_string_append_printf(out, " One task reads %s%s against a typical %s.", about, hot, typical);
    if (site->skewed && finding->distribution->lower_median == 0 && !site->in_union && finding->distribution->nonzero)
        g_string_append_printf(out, " Only %s of %s tasks had any.", count_text(finding->distribution->nonzero),
                               count_text(site->stage->tasks));
    if (finding->null_keys)
        g_string_append_printf(out, " It is partition %" PRId64 " of %" PRId64 ", where NULL keys land.",
                               NULL_HASH % finding->partitions, finding->partitions);
    if (site->skewed && site->salt.flags & KEY_FROM_OTHER_KEYS)
        g_string_append_printf(
            out, " The salt column (%s) is computed from the key itself, so all of a key's rows get the same one.",
            site->salt.name);
}

static void append_time(GString *out, const Site *site)
{
    static const char *const failures[TASK_STATE_COUNT] = {[TASK_OUT_OF_MEMORY] = "ran out of memory",
                                                           [TASK_EXECUTOR_LOST] = "lost its executor",
                                                           [TASK_EXCEPTION] = "failed",
                                                           [TASK_FETCH_FAILED] = "could not fetch its data"};
    const Finding *finding = &site->finding;
    const Task *task = finding->task;
    if (!task)
        return;
    g_string_append_printf(out, " Task %" PRId64, task->index);
    if (task->failures && failures[task->failure])
        g_string_append_printf(out, " %s (%s failed %s) and", failures[task->failure], count_text(task->failures),
                               task->failures == 1 ? "attempt" : "attempts");
    const char *end = task->state == TASK_SUCCEEDED ? "took"
                      : task->state == TASK_RUNNING ? "was still running after"
                                                    : "never finished; it ran for";
    g_string_append_printf(out, " %s %s, against a typical %s", end, duration_text(finding->task_ms),
                           duration_text(finding->typical_task_ms));
    if (task->metrics[METRIC_DISK_SPILL])
        g_string_append_printf(out, ", and spilled %s to disk", bytes_text(task->metrics[METRIC_DISK_SPILL]));
    g_string_append_c(out, '.');
}

void describe_site(Site *site)
{
    Finding *finding = &site->finding;
    finding->title = identity_title(site);
    g_autoptr(GString) summary = g_string_new(NULL);
    bool is_slow = finding->cause == CAUSE_SLOW_TASK;
    g_string_printf(summary, "Stage %" PRId64 " %s %s.", site->stage->id, is_slow ? "has a" : "is the", finding->title);
    size_t first_sentence = summary->len;
    if (is_slow)
        g_string_append(summary, " The task's input does not explain it.");
    else
        append_data(summary, site);
    append_time(summary, site);
    if (is_slow)
        g_string_append_printf(summary, " %s", slow_task_explain(site));
    if (finding->occurrences > 1 && site->skewed)
        g_string_append_printf(summary, " This is the worst of %s such stages, which lost %s in all.",
                               count_text(finding->occurrences), duration_text(finding->total_lost_ms));
    finding->summary = say(site, "%s", summary->str);
    finding->evidence = finding->summary + first_sentence + 1;
}
