/* Delivers the queued notices, on a thread of its own, and looks out for plans that go stale. A notice leaves the queue
 * only once the receiver has taken it, so one that is in flight during a crash is sent again, with the same `id`. */
#pragma once

#include "service/service.h"

typedef struct Webhook Webhook;

/* Is told of each failure, on the webhook's thread. `is_final`: the notice is given up. */
typedef void WebhookFailure(const GError *error, bool is_final);

Webhook *webhook_start(const Service *service, WebhookFailure *on_failure); /* NULL if the service has no webhook */
void webhook_stop(Webhook *webhook);                                        /* waits for a call that is under way */
