/* Overlaps reading, scanning and folding a log. Each thread takes the next block of whole lines, scans it while it is
 * still in that core's cache, and folds whichever scanned blocks are next in the log's order. A log of one block
 * starts no thread. Memory: a few blocks, each grown to its longest line while it holds one. */
#pragma once

#include "base/limits.h"
#include "base/source.h"
#include "parsers/log/event.h"

typedef struct {
    EventBatch batch;
    size_t length;
    char *part; /* the name of the file that it comes from; NULL for a log of one stream */
    bool ends_part;
    bool unterminated; /* its last line had no newline */
    char *damage;      /* why the part ends early, or NULL */
} Block;

/* Calls to each function come one at a time and in order, on any thread. */
typedef struct {
    /* Lends the next part's decoded bytes and its name; *source is NULL after the last. */
    bool (*next_part)(void *context, Source **source, const char **name, GError **error);
    bool (*fold)(void *context, const Block *block, GError **error);
    void *context;
} PipelineEnds;

bool pipeline_run(const PipelineEnds *ends, const Limits *limits, GError **error);
