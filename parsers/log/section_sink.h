/* Takes a long log's stages in sections, so that they need not all be held. Each log has a state of its own, and calls
 * come one at a time, on any thread. */
#pragma once

#include "base/error.h"
#include "model/run.h"

typedef struct SectionSink SectionSink;
struct SectionSink {
    void *(*open)(const SectionSink *sink); /* before the first section, if there is one */
    /* Takes `section` over. It has the header that the log has shown so far, and stages that no other section has. */
    bool (*take)(void *state, Run *section, GError **error);
    /* `last` has the whole log's header. Returns the run that stands for the log. */
    Run *(*finish)(void *state, const Run *last, GError **error);
    void (*close)(void *state);
    const void *context;
};
