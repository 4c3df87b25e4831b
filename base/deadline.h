/* For the timed waits of threads and semaphores, which take a time of day. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline struct timespec deadline_after(int64_t milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + milliseconds % 1000 * 1000000;
    return (struct timespec){now.tv_sec + milliseconds / 1000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
