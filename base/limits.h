/* Bounds on what input may cost. Each is a flag (--max-line-bytes) and a variable (UNSKEW_MAX_LINE_BYTES). */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define GIB (INT64_C(1) << 30)

/* X(field, default, what it counts) */
#define LIMITS(X) \
    X(body_bytes, 64 * GIB, "bytes in an upload") \
    X(decoded_bytes, 512 * GIB, "bytes after decompression") \
    X(compression_ratio, 1000, "decompressed bytes for each compressed byte") \
    X(line_bytes, 512 * MIB, "bytes in one line") \
    X(nesting, 50000, "levels of JSON nesting") \
    X(archive_entries, 100000, "files in an archive or folder") \
    X(stages, 1000000, "stages in a log") \
    X(held_stages, 2000, "stages of a log before the finished ones are set aside in sections") \
    X(tasks, 10000000, "tasks in unfinished stages") \
    X(plan_nodes, 5000000, "SQL plan nodes in a log") \
    X(count_rows, 1000000000, "rows in a table of key counts") \
    X(sample_rows, 50000000, "rows in a sample") \
    X(sample_bytes, 2 * GIB, "bytes that a sample takes in memory") \
    X(kernel_steps, 200000000, "comparisons under a condition, or copies of keys, in a validation") \
    X(connections, 256, "open connections") \
    X(heavy_requests, 8, "uploads and validations at once, and as many reads of reports") \
    X(idle_seconds, 60, "seconds of silence on a connection")

typedef struct {
#define X(field, value, meaning) int64_t field;
    LIMITS(X)
#undef X
    const atomic_bool *is_abandoned; /* set once nobody waits for the work any more; may be NULL */
} Limits;

extern const Limits default_limits;

/* Small enough that a page of stages is quick to find in one, and that its memory is still cached when it is used. */
static inline int64_t section_stages_under(const Limits *limits)
{
    return (limits->held_stages + 3) / 4;
}

/* Sets ERROR_TOO_LARGE, naming the limit and the flag that raises it. For `return fail_limit(...)`. */
#define fail_limit(error, limits, field) (limit_error_set(error, #field, (limits)->field), false)
void limit_error_set(GError **error, const char *field, int64_t value);

/* Long work asks this now and then, and gives up with ERROR_BUSY if it is false. */
static inline bool limits_still_wanted(const Limits *limits, GError **error)
{
    if (!limits->is_abandoned || !*limits->is_abandoned)
        return true;
    return fail(error, ERROR_BUSY, "the work was stopped, since its client has left or the service is stopping");
}
