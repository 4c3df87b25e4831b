/* Sizes a task that failed or was still running, and so reported no metrics. */
#include "service/diagnose/site.h"

/* What was written but not read lies with the tasks that did not finish. If that is far more than their number
 * explains, the surplus is the straggler's. */
static int64_t unread_share(int64_t written, int64_t read, int64_t finished, int64_t unfinished)
{
    double mean = (double)read / (double)MAX(finished, 1), expected = (double)unfinished * mean;
    double surplus = (double)(written - read) - expected;
    return finished > 0 && unfinished > 0 && surplus > UNREAD_SURPLUS * expected ? quantity_round(surplus + mean) : 0;
}

/* A task that threw at once may be innocent, with the hot one among those that never began. */
static bool is_straggler(const Stage *stage, const Task *task)
{
    return task->failure == TASK_OUT_OF_MEMORY || stage->planned_tasks - stage->tasks == 1 ||
           (double)task->metrics[METRIC_DURATION] > SKEW_RATIO * (double)stage->metrics[METRIC_DURATION]->median;
}

static int64_t unread_of(const Site *site, const Input *input)
{
    const Stage *stage = site->stage;
    const Distribution *read = input->read ? input->read->bytes : &all_zero;
    int64_t finished = site->in_union ? read->nonzero : stage->tasks;
    int64_t own_tasks = input->reader ? input->reader->read->tasks : input->exchange->partitions;
    int64_t unfinished = MIN(stage->planned_tasks - stage->tasks, site->in_union ? own_tasks - finished : QUANTITY_MAX);
    return unread_share(input->writer->written->total, read->total / (site->self_join ? 2 : 1), finished, unfinished);
}

static int64_t estimate_side(const Site *site, const Input *input, const Task *task, bool is_suspect)
{
    if (site->in_union ? site->stage->attempt > 0 : !site_reads_it_all(site, input))
        return 0;
    int64_t unread = input->writer ? unread_of(site, input) : 0;
    /* A union numbers its tasks across its branches, so AQE's index means nothing there. */
    const AqeRead *aqe = input->reader && !site->in_union ? input->reader->read : NULL;
    int64_t believed = aqe ? aqe->believed_bytes.max : 0;
    if (!believed || aqe->largest_task != task->index)
        return is_suspect && (double)believed <= BELIEVED_SHARE * (double)unread ? unread : 0;
    /* AQE's figure is a little high, or far too low past 2000 partitions; the unread bytes may hold other hot keys. */
    bool averaged = (double)input->exchange->partitions > site_setting(site, SETTING_HIGHLY_COMPRESS_PARTITIONS);
    return !unread ? believed : averaged ? unread : MIN(unread, believed);
}

/* Notable tasks list the most troubled first, so the first straggler among them is the suspect. */
const Task *unfinished_find_heaviest(const Site *site, int64_t *bytes, int64_t side_bytes[2])
{
    const Stage *stage = site->stage;
    const Task *heaviest = NULL, *suspect = NULL;
    *bytes = 0;
    EACH_NOTABLE (task, stage) {
        if (task->state == TASK_SUCCEEDED)
            continue;
        suspect = !suspect && is_straggler(stage, task) ? task : suspect;
        int64_t sides[2] = {0};
        for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
            if (site->inputs[side].exchange)
                sides[side] = estimate_side(site, &site->inputs[side], task, task == suspect);
        int64_t sum = sides[SIDE_LEFT] + sides[SIDE_RIGHT];
        if (!site->inputs[0].origin && task == suspect && stage->attempt == 0)
            sum = unread_share(stage->parent_written_bytes, stage->metrics[METRIC_SHUFFLE_BYTES]->total, stage->tasks,
                               stage->planned_tasks - stage->tasks);
        sum = MAX(sum, site->in_union ? 0 : task->metrics[METRIC_SHUFFLE_BYTES]);
        if (sum > *bytes) {
            heaviest = task;
            *bytes = sum;
            memcpy(side_bytes, sides, sizeof sides);
        }
    }
    return heaviest;
}

static void fold_retry(Task *task, const Task *retry)
{
    task->state = retry->state;
    task->host = retry->host;
    if (task_failed_itself(retry) || !task->failures)
        task->failure = retry->failure;
    task->failures = quantity_add(task->failures, retry->failures);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        task->metrics[metric] = MAX(task->metrics[metric], retry->metrics[metric]);
}

const Task *unfinished_follow(const Site *site, const Task *task)
{
    enum { ATTEMPTS_FOLLOWED = 16 };
    const Run *run = site->diagnosis->run;
    Task *whole = arena_copy(site->diagnosis->report->arena, task, 1, sizeof *task);
    const Stage *end = site->stage + MIN(run->stages + run->stage_count - site->stage, ATTEMPTS_FOLLOWED);
    for (const Stage *later = site->stage + 1; later < end && later->id == site->stage->id; later++)
        EACH_NOTABLE (retry, later) {
            /* Before Spark 3.3 a task does not name its partition, and only an attempt's sole task is surely ours. */
            bool is_same = task->partition >= 0 ? retry->partition == task->partition : later->planned_tasks == 1;
            if (is_same && whole->state != TASK_SUCCEEDED)
                fold_retry(whole, retry);
        }
    return whole;
}
