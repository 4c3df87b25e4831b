/* Does many independent pieces of work on all cores. */
#pragma once

#include <stddef.h>

typedef struct {
    void *(*make)(void *context, size_t index); /* on any thread, several at once */
    /* Is given each result, in the order of the indexes, on any thread, one call at a time. */
    void (*take)(void *context, size_t index, void *result);
    void *context;
} ParallelWork;

/* Returns when all are taken. No more than a few results for each core wait at a time. */
void parallel_in_order(const ParallelWork *work, size_t count);
