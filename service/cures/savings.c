#include "service/cures/savings.h"

/* Less than this is one slow executor start or garbage collection, and not worth a skewed run to find out. */
enum { NOISE_MS = 10000 };
/* As shares of the query's time. Runs of one query on a shared cluster differ by up to the second. */
static const double SLIGHT_LOSS = 0.05, CLEAR_LOSS = 0.25;

static double growth(int64_t then, int64_t now)
{
    return then && now ? (double)now / (double)then : 1;
}

/* The uncured hot task grows with its key. */
static double expected_task_ms(const Trial *uncured, const Trial *cured)
{
    return (double)uncured->task_ms * growth(uncured->key_rows, cured->key_rows);
}

static double expected_query_ms(const Trial *uncured, const Trial *cured)
{
    double rest_ms = (double)MAX(uncured->query_ms - uncured->task_ms, 0);
    return rest_ms * growth(uncured->rows, cured->rows) + MAX(expected_task_ms(uncured, cured), (double)cured->task_ms);
}

int64_t savings_of(const Trial *uncured, const Trial *cured)
{
    bool key_is_gone = uncured->key_rows && !cured->key_rows;
    if (!uncured->finished || !cured->finished || key_is_gone)
        return 0;
    int64_t saved_ms = quantity_round(expected_task_ms(uncured, cured)) - cured->task_ms;
    /* Without a cure, a key that has shrunk would not have made the other tasks any shorter. */
    return cured->key_rows < uncured->key_rows / 2 ? MAX(saved_ms, 0) : saved_ms;
}

int64_t savings_add(int64_t total_ms, int64_t saved_ms)
{
    return CLAMP(total_ms + saved_ms, -QUANTITY_MAX, QUANTITY_MAX);
}

Loss savings_weigh_query(const Trial *uncured, const Trial *cured, int64_t *lost_ms)
{
    double expected_ms = expected_query_ms(uncured, cured);
    *lost_ms = quantity_round((double)cured->query_ms - expected_ms);
    /* A busy cluster makes a query wait, but a costly cure makes it work. */
    double expected_cpu_ms = (double)uncured->query_cpu_ms * growth(uncured->rows, cured->rows);
    bool works_more = (double)cured->query_cpu_ms > (1 + SLIGHT_LOSS) * expected_cpu_ms;
    if (!uncured->query_ms || !works_more || (double)*lost_ms < MAX(NOISE_MS, SLIGHT_LOSS * expected_ms))
        return LOSS_NONE;
    return (double)*lost_ms < CLEAR_LOSS * expected_ms ? LOSS_SLIGHT : LOSS_CLEAR;
}

bool savings_clearly_faster(const Trial *cured, const Trial *uncured)
{
    double gained_ms = expected_query_ms(uncured, cured) - (double)cured->query_ms;
    return uncured->query_ms && gained_ms >= MAX(NOISE_MS, SLIGHT_LOSS * (double)cured->query_ms);
}
