#include "api/http/places.h"

#include <semaphore.h>

#include "base/deadline.h"

static const struct {
    unsigned flag;
    int share;   /* it has 1 in so many of --max-heavy-requests */
    int wait_ms; /* an upload can last minutes, so its client should know soon; a read's turn comes quickly */
    const char *what;
} kinds[] = {
    {ROUTE_COMPUTES, 2, 1000, "validations"},
    {ROUTE_HEAVY, 1, 1000, "uploads and validations"},
    {ROUTE_HEAVY_READ, 1, 2000, "reads of reports"},
};
enum { KINDS = G_N_ELEMENTS(kinds) };

struct Places {
    sem_t vacant[KINDS];
    int counts[KINDS];
};

Places *places_new(const Limits *limits)
{
    Places *places = g_new(Places, 1);
    for (int i = 0; i < KINDS; i++) {
        places->counts[i] = CLAMP(limits->heavy_requests / kinds[i].share, 1, INT32_MAX);
        sem_init(&places->vacant[i], 0, places->counts[i]);
    }
    return places;
}

void places_free(Places *places)
{
    for (int i = 0; i < KINDS; i++)
        sem_destroy(&places->vacant[i]);
    g_free(places);
}

static void release_kinds(Places *places, const Route *route, int end)
{
    for (int i = 0; i < end; i++)
        if (route->flags & kinds[i].flag)
            sem_post(&places->vacant[i]);
}

bool places_take(Places *places, const Route *route, GError **error)
{
    for (int i = 0; i < KINDS; i++) {
        struct timespec deadline = deadline_after(kinds[i].wait_ms);
        if (!(route->flags & kinds[i].flag) || sem_timedwait(&places->vacant[i], &deadline) == 0)
            continue;
        release_kinds(places, route, i);
        return fail(error, ERROR_BUSY, "%d %s are under way; retry, or raise --max-heavy-requests", places->counts[i],
                    kinds[i].what);
    }
    return true;
}

void places_release(Places *places, const Route *route)
{
    release_kinds(places, route, KINDS);
}
