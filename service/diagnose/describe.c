/* A finding's summary. */
#include <inttypes.h>

#include "base/units.h"
#include "service/diagnose/identity/identity.h"
#include "service/diagnose/load.h"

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

static const char *tell_multiplying(const Site *site)
{
    const Finding *finding = &site->finding;
    if (finding->unit == UNIT_MS)
        return say(site,
                   "One task uses %s of CPU against a typical %s, which its %s input rows do not explain. That is the "
                   "mark of a key that repeats on both sides, with pairs that the join's condition drops.",
                   duration_text(finding->hot), duration_text(finding->typical), count_text(site->rows_taken_in));
    return say(site, "One task turns %s input rows into %s; a typical task yields %s.%s",
               count_text(site->rows_taken_in), count_text(finding->hot), count_text(finding->typical),
               finding->cause == CAUSE_JOIN_EXPLOSION ? " A key repeats on both sides." : "");
}

static const char *tell_few_tasks(const Site *site)
{
    const Finding *finding = &site->finding;
    const Stage *stage = site->stage;
    int64_t busy = MIN(site->bottleneck.tasks, stage->planned_tasks), rows = load_taken_in(site, finding->task).hot;
    const char *work =
        say(site, "reads %s%s", finding->estimated ? "about " : "", amount(site, finding->hot, finding->hot));
    if (site->rows_taken_in)
        work = say(site, "turns %s rows into %s", count_text(site->rows_taken_in), count_text(finding->hot));
    else if (finding->unit == UNIT_BYTES && !finding->estimated && rows)
        work = say(site, "%s in %s rows", work, count_text(rows));
    const char *cores = stage->peak_cores > busy
                            ? say(site, ", though the application had %s cores", count_text(stage->peak_cores))
                            : "";
    if (busy == 1)
        return say(site, "A single task %s%s. %s", work, cores, few_tasks_explain(site));
    return say(site, "Only %s tasks have data%s, and the largest %s. %s", count_text(busy), cores, work,
               few_tasks_explain(site));
}

static const char *tell_skew(const Site *site)
{
    const Finding *finding = &site->finding;
    const FindingSide *left = &finding->sides[SIDE_LEFT], *right = &finding->sides[SIDE_RIGHT],
                      *side = site_hot_side(site);
    const char *about = finding->estimated ? "about " : "";
    const char *hot = amount(site, finding->hot, finding->hot),
               *typical = amount(site, finding->typical, finding->typical);
    if (!site->skewed)
        return say(site, "Its largest task read %s against a typical %s.", hot, typical);
    if (site->packed)
        return say(
            site,
            "One partition%s holds about %s against a typical %s. This run is so small that AQE packed the others "
            "into tasks as large; at full size it will stand out.",
            finding->side == SIDE_NONE ? "" : say(site, " of the %s side", describe_side(site, finding->side)), hot,
            typical);
    if (finding->side == SIDE_BOTH)
        return say(site,
                   "One partition holds %s%s of the %s side and %s of the %s side; a typical task reads %s in all.",
                   about, amount(site, left->hot_bytes, left->hot_rows), describe_side(site, SIDE_LEFT),
                   amount(site, right->hot_bytes, right->hot_rows), describe_side(site, SIDE_RIGHT), typical);
    if (finding->side != SIDE_NONE && side->hot_bytes)
        return say(site,
                   "One task reads %s%s of the %s side against a typical %s: %.*f times a typical task's data in all.",
                   about, amount(site, side->hot_bytes, side->hot_rows), describe_side(site, finding->side),
                   amount(site, side->typical_bytes, side->typical_rows), finding->ratio < 10, finding->ratio);
    return say(site, "One task reads %s%s against a typical %s.", about, hot, typical);
}

static void append_data(GString *out, const Site *site)
{
    const Finding *finding = &site->finding;
    bool has_few_tasks = site->bottleneck.kind != BOTTLENECK_NONE;
    g_string_append_printf(out, " %s",
                           has_few_tasks                      ? tell_few_tasks(site)
                           : cause_multiplies(finding->cause) ? tell_multiplying(site)
                                                              : tell_skew(site));
    if (site->collision.groups)
        g_string_append_printf(out,
                               " No key is hot: the rows form about %s groups of one size, and hashing put %s of them "
                               "in this task and none in %s others.",
                               count_text(site->collision.groups), count_text(site->collision.in_hot_task),
                               count_text(site->stage->tasks - site_hot_input(site)->read->rows->nonzero));
    else if (site->skewed && !has_few_tasks && finding->distribution->lower_median == 0 && !site->in_union &&
             finding->distribution->nonzero)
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
    g_string_append_printf(out, " %s %s", end, duration_text(finding->task_ms));
    if (site->bottleneck.kind == BOTTLENECK_NONE)
        g_string_append_printf(out, ", against a typical %s", duration_text(finding->typical_task_ms));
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
