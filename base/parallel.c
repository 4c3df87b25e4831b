#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>

/* With some room for results to wait in, a piece that takes longer than the others idles no core. */
enum { MAX_THREADS = 8, WAITING_FOR_EACH_THREAD = 4 };

typedef struct {
    void *value;
    bool is_made;
} Result;

typedef struct {
    const ParallelWork *work;
    size_t count, room;
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    size_t begun, taken;
    bool taking;
    Result results[MAX_THREADS * WAITING_FOR_EACH_THREAD];
} Shared;

/* Called with the lock held. */
static void take_ready(Shared *shared)
{
    for (Result *next; !shared->taking && (next = &shared->results[shared->taken % shared->room])->is_made;) {
        shared->taking = true;
        pthread_mutex_unlock(&shared->lock);
        shared->work->take(shared->work->context, shared->taken, next->value);
        pthread_mutex_lock(&shared->lock);
        next->is_made = shared->taking = false;
        shared->taken++;
        pthread_cond_broadcast(&shared->has_room);
    }
}

static void *keep_working(void *opaque)
{
    Shared *shared = opaque;
    pthread_mutex_lock(&shared->lock);
    while (shared->begun < shared->count) {
        if (shared->begun == shared->taken + shared->room) {
            pthread_cond_wait(&shared->has_room, &shared->lock);
            continue;
        }
        size_t index = shared->begun++;
        pthread_mutex_unlock(&shared->lock);
        void *value = shared->work->make(shared->work->context, index);
        pthread_mutex_lock(&shared->lock);
        shared->results[index % shared->room] = (Result){value, true};
        take_ready(shared);
    }
    pthread_mutex_unlock(&shared->lock);
    return NULL;
}

/* A thread that cannot be started only costs speed. */
void parallel_in_order(const ParallelWork *work, size_t count)
{
    size_t wanted = MIN(MIN(g_get_num_processors(), MAX_THREADS), count), started = 0;
    Shared shared = {work, count, wanted * WAITING_FOR_EACH_THREAD, PTHREAD_MUTEX_INITIALIZER,
                     PTHREAD_COND_INITIALIZER};
    pthread_t threads[MAX_THREADS];
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, keep_working, &shared) == 0)
        started++;
    keep_working(&shared);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_cond_destroy(&shared.has_room);
    pthread_mutex_destroy(&shared.lock);
}
