/* A straggler whose data is no larger than the others'. */
#include "base/units.h"
#include "service/diagnose/site.h"

/* Run time leaves out the wait for an executor and for the task's code; an unfinished task has only its age. */
static int64_t time_of(const Task *task)
{
    return task->metrics[task->state == TASK_SUCCEEDED ? METRIC_RUN_TIME : METRIC_DURATION];
}

static const Task *find_slowest(const Stage *stage, const Task *besides)
{
    const Task *slowest = NULL;
    for (uint32_t i = 0; i < stage->notable_count; i++) {
        const Task *task = &stage->notable[i];
        bool counts = !task_state_is_lost(task->state) || task_failed_itself(task);
        if (task != besides && counts && (!slowest || time_of(task) > time_of(slowest)))
            slowest = task;
    }
    return slowest;
}

/* Lists of metrics, each ending with METRIC_COUNT. */
static const Metric of_reading[] = {METRIC_SHUFFLE_BYTES, METRIC_SHUFFLE_RECORDS, METRIC_INPUT_BYTES,
                                    METRIC_INPUT_RECORDS, METRIC_COUNT};
static const Metric of_writing[] = {METRIC_OUTPUT_BYTES, METRIC_OUTPUT_RECORDS, METRIC_WRITE_BYTES,
                                    METRIC_WRITE_RECORDS, METRIC_COUNT};

/* The task's highest ratio to the median among these metrics. */
static double excess_in(const Stage *stage, const Task *task, const Metric *metrics)
{
    double most = 1;
    for (const Metric *metric = metrics; *metric != METRIC_COUNT; metric++)
        most = MAX(most, (double)task->metrics[*metric] / (double)MAX(stage->metrics[*metric]->median, 1));
    return most;
}

/* The first tasks on a JVM load classes and compile code, and all of them do. */
static bool is_warm_up(const Stage *stage, const Task *slowest)
{
    const Task *second = find_slowest(stage, slowest);
    return second && (double)time_of(second) > EXPLAINING_SHARE * (double)time_of(slowest) &&
           ABS(second->launch_ms - slowest->launch_ms) < FIRST_WAVE_MS;
}

static SlowReason find_reason(const Stage *stage, const Task *task, int64_t excess_ms)
{
    const SlowestHost *host = &stage->slowest_host;
    int64_t explaining_ms = quantity_round(EXPLAINING_SHARE * (double)excess_ms);
    if (task->metrics[METRIC_GC_TIME] - stage->metrics[METRIC_GC_TIME]->median > explaining_ms)
        return SLOW_GC;
    if (task->metrics[METRIC_FETCH_WAIT] - stage->metrics[METRIC_FETCH_WAIT]->median > explaining_ms)
        return SLOW_FETCH_WAIT;
    if (host->tasks >= SLOW_HOST_FEWEST_TASKS && g_strcmp0(host->name, task->host) == 0 &&
        (double)host->median_ms > SLOW_HOST_RATIO * (double)host->others_median_ms)
        return SLOW_HOST;
    return excess_in(stage, task, of_writing) >= SLOW_RATIO ? SLOW_OUTPUT : SLOW_UNEXPLAINED;
}

bool slow_task_lags(const Stage *stage, const Task *task)
{
    int64_t typical_ms = stage->metrics[METRIC_RUN_TIME]->median;
    return time_of(task) - typical_ms >= SLOW_FLOOR_MS && (double)time_of(task) >= SLOW_RATIO * (double)typical_ms;
}

const Task *slow_task_find(const Site *site)
{
    const Stage *stage = site->stage;
    const Task *task = find_slowest(stage, NULL);
    const Distribution *times = stage->metrics[METRIC_RUN_TIME];
    /* A union's branches may differ in time, so there only a task that never finished stands out. */
    if (!task || stage->tasks < SLOW_FEWEST_TASKS || (site->in_union && task->state == TASK_SUCCEEDED))
        return NULL;
    int64_t time = time_of(task), excess_ms = time - times->median;
    if (!slow_task_lags(stage, task) || (site->in_union && (double)time < SLOW_RATIO * (double)times->max))
        return NULL;
    /* Against tasks with nothing to do, any task looks slow. */
    double more_data = excess_in(stage, task, of_reading);
    if (more_data >= EXPLAINING_SHARE * (double)time / (double)MAX(times->median, 1))
        return NULL;
    SlowReason reason = find_reason(stage, task, excess_ms);
    if (excess_ms < SLOW_BEYOND_DOUBT_MS && reason == SLOW_UNEXPLAINED && is_warm_up(stage, task))
        return NULL;
    return task;
}

bool slow_task_check(Site *site)
{
    const Task *task = slow_task_find(site);
    if (!task)
        return false;
    const Stage *stage = site->stage;
    const Distribution *times = stage->metrics[METRIC_RUN_TIME];
    int64_t time = time_of(task), excess_ms = time - times->median;
    SlowReason reason = find_reason(stage, task, excess_ms);
    Finding *finding = &site->finding;
    const Distribution *read = stage->metrics[METRIC_SHUFFLE_BYTES]->max ? stage->metrics[METRIC_SHUFFLE_BYTES]
                                                                         : stage->metrics[METRIC_INPUT_BYTES];
    site->skewed = true;
    site->operation = CAUSE_SLOW_TASK;
    *finding =
        (Finding){.stage = stage, .task = task, .cause = CAUSE_SLOW_TASK, .node = site->node, .slow_reason = reason};
    finding->unit = UNIT_MS;
    finding->distribution = times;
    finding->hot = time;
    finding->typical = times->median;
    finding->total = times->total;
    finding->hot_bytes = task->metrics[METRIC_SHUFFLE_BYTES] + task->metrics[METRIC_INPUT_BYTES];
    finding->total_bytes = read->total;
    finding->ratio = read->median ? (double)read->max / (double)read->median : 1;
    finding->task_ms = task->metrics[METRIC_DURATION];
    finding->typical_task_ms = stage->metrics[METRIC_DURATION]->median;
    finding->lost_ms = excess_ms;
    finding->join_type = JOIN_UNKNOWN;
    finding->side = SIDE_NONE;
    finding->partition = -1;
    return true;
}

/* On a busy machine every task spends much of its time waiting for a core, so CPU is held against the peers' CPU. */
bool slow_task_computes(const Site *site)
{
    const Finding *finding = &site->finding;
    double cpu = finding->task->metrics[METRIC_CPU_TIME], typical_cpu = site->stage->metrics[METRIC_CPU_TIME]->median;
    double time_ratio = (double)finding->hot / (double)MAX(finding->typical, 1);
    return cpu >= EXPLAINING_SHARE * (double)finding->hot ||
           (cpu - typical_cpu >= (double)PAIRS_FLOOR_MS && cpu >= EXPLAINING_SHARE * time_ratio * typical_cpu);
}

static const char *explain_cpu(const Site *site)
{
    const Distribution *cpu = site->stage->metrics[METRIC_CPU_TIME];
    int64_t own_ms = site->finding.task->metrics[METRIC_CPU_TIME];
    if (!cpu->max)
        return "";
    const char *used =
        say(site, " It used %s of CPU against a typical %s", duration_text(own_ms), duration_text(cpu->median));
    if (slow_task_computes(site))
        return say(site, "%s, so it was computing: look for a costly row.", used);
    if (own_ms - cpu->median >= PAIRS_FLOOR_MS)
        return say(site, "%s, which explains only a part of its time.", used);
    return say(site, "%s, so its JVM thread waited for the rest: look at Python UDFs and calls to other systems.",
               used);
}

const char *slow_task_explain(const Site *site)
{
    const Finding *finding = &site->finding;
    const Task *task = finding->task;
    const SlowestHost *host = &site->stage->slowest_host;
    if (finding->slow_reason == SLOW_GC)
        return say(site, "It spent %s in garbage collection.", duration_text(task->metrics[METRIC_GC_TIME]));
    if (finding->slow_reason == SLOW_FETCH_WAIT)
        return say(site, "It waited %s for shuffle blocks.", duration_text(task->metrics[METRIC_FETCH_WAIT]));
    if (finding->slow_reason == SLOW_HOST)
        return say(site, "Its host, %s, is slow: a median of %s over %s tasks, against %s elsewhere.", host->name,
                   duration_text(host->median_ms), count_text(host->tasks), duration_text(host->others_median_ms));
    if (finding->slow_reason == SLOW_OUTPUT)
        return say(site,
                   "It wrote %.0f times as much as a typical task, so some of its rows multiply, as under explode().",
                   excess_in(site->stage, task, of_writing));
    if (task_state_is_lost(task->state))
        return "The log shows no sign that it read much more than the others: look for rows that multiply or are very "
               "large.";
    if (task->state == TASK_RUNNING)
        return "It has reported no metrics yet, and the log shows no sign that it holds more data than the others.";
    return say(site, "Nothing visible explains it: not garbage collection, fetch waits or its host.%s",
               explain_cpu(site));
}
