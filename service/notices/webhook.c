#include "service/notices/webhook.h"

#include <semaphore.h>

#include "base/deadline.h"
#include "base/http_client.h"
#include "service/notices/notices.h"
#include "storage/notices.h"

enum {
    SECOND_MS = 1000,
    QUEUE_LOOK_MS = 250,            /* one look is one read of an index */
    PLANS_LOOK_MS = 60 * SECOND_MS, /* plans go stale by the hour */
    CALL_SECONDS = 15,              /* a receiver only has to take note */
    FIRST_RETRY_MS = SECOND_MS,     /* and twice as long each time, up to */
    LONGEST_RETRY_MS = 600 * SECOND_MS,
    GIVE_UP_MS = 3 * 24 * 3600 * SECOND_MS, /* outlasts a weekend's outage */
};

struct Webhook {
    const Service *service;
    WebhookFailure *on_failure;
    GThread *thread;
    sem_t wake; /* posted when the thread is to stop */
    atomic_bool stop;
};

static int64_t now_ms(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static int64_t retry_delay_ms(const Notice *notice, const HttpOutcome *outcome)
{
    int64_t delay_ms = FIRST_RETRY_MS;
    for (int64_t i = 0; i < notice->attempts && delay_ms < LONGEST_RETRY_MS; i++)
        delay_ms *= 2;
    int64_t asked_ms = MIN(outcome->retry_after_seconds, LONGEST_RETRY_MS / SECOND_MS) * SECOND_MS;
    return MAX(MIN(delay_ms, LONGEST_RETRY_MS), asked_ms);
}

/* `due_ms` is 0 for a notice that is done with. */
static bool settle(const Service *service, const Notice *notice, int64_t due_ms, GError **error)
{
    g_autoptr(Transaction) transaction = database_write(service->database, error);
    if (!transaction)
        return false;
    if (due_ms)
        notice_postpone(transaction, notice, due_ms);
    else
        notice_delete(transaction, notice);
    return transaction_commit(transaction, error);
}

/* Returns whether the webhook is to go on. */
static bool pause_for(Webhook *webhook, int64_t ms)
{
    struct timespec until = deadline_after(MAX(ms, 0));
    if (!webhook->stop && ms > 0)
        sem_timedwait(&webhook->wake, &until);
    return !webhook->stop;
}

/* Returns how long to wait before the next notice. */
static int64_t deliver(Webhook *webhook, const Notice *notice)
{
    /* A call is not cut short by a stop: the receiver may have taken the notice, and would get it twice. */
    HttpCall call = {webhook->service->settings.webhook_url, notice->body, .idle_seconds = CALL_SECONDS,
                     .max_seconds = CALL_SECONDS};
    HttpOutcome outcome = {0};
    g_autoptr(GError) error = NULL;
    int64_t due_ms = 0;
    if (!http_call(&call, &outcome, &error)) {
        bool is_final = now_ms() - notice->created_ms > GIVE_UP_MS;
        webhook->on_failure(error, is_final);
        due_ms = is_final ? 0 : now_ms() + retry_delay_ms(notice, &outcome);
    }
    /* While the disk is full the notice cannot be struck off, and going on would send it again and again. */
    g_autoptr(GError) unsettled = NULL;
    while (!settle(webhook->service, notice, due_ms, &unsettled)) {
        webhook->on_failure(unsettled, false);
        g_clear_error(&unsettled);
        if (!pause_for(webhook, PLANS_LOOK_MS))
            break;
    }
    /* A receiver that asks for a rest means all notices. */
    return outcome.retry_after_seconds > 0 && due_ms ? due_ms - now_ms() : 0;
}

static const Notice *next_due(const Service *service, Arena *arena, GError **error)
{
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const Notice *notice = transaction ? notice_next_due(transaction, now_ms(), arena) : NULL;
    return transaction && transaction_check(transaction, error) ? notice : NULL;
}

static void *run(void *context)
{
    Webhook *webhook = context;
    const Service *service = webhook->service;
    int64_t plans_due_ms = 0, wait_ms = 0;
    while (pause_for(webhook, wait_ms)) {
        g_autoptr(Arena) arena = arena_new();
        g_autoptr(GError) error = NULL;
        if (now_ms() >= plans_due_ms) {
            plans_due_ms = now_ms() + MIN(PLANS_LOOK_MS, service->settings.stale_after_ms);
            if (!notices_of_plans(service, &error))
                webhook->on_failure(error, false);
            g_clear_error(&error);
        }
        const Notice *notice = next_due(service, arena, &error);
        if (error)
            webhook->on_failure(error, false);
        if (notice)
            wait_ms = deliver(webhook, notice);
        else
            wait_ms = error ? PLANS_LOOK_MS : QUEUE_LOOK_MS;
    }
    return NULL;
}

Webhook *webhook_start(const Service *service, WebhookFailure *on_failure)
{
    if (!service->settings.webhook_url)
        return NULL;
    Webhook *webhook = g_new0(Webhook, 1);
    webhook->service = service;
    webhook->on_failure = on_failure;
    sem_init(&webhook->wake, 0, 0);
    webhook->thread = g_thread_new("webhook", run, webhook);
    return webhook;
}

void webhook_stop(Webhook *webhook)
{
    webhook->stop = true;
    sem_post(&webhook->wake);
    g_thread_join(webhook->thread);
    sem_destroy(&webhook->wake);
    g_free(webhook);
}
