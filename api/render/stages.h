/* A list of a run's stages, written piece by piece, since a run may have a million. */
#pragma once

#include "api/render/gate.h"

typedef struct {
    OutputFormat format; /* one of PROSE_FORMATS */
    GString *out;        /* grows as stages are added; the caller may empty it at any time */
    int64_t count;
    GPtrArray *cells; /* of the table that is not written yet */
} StageWriter;

StageWriter stage_writer_start(OutputFormat format);
void stage_writer_add(StageWriter *writer, const Stage *stage);
/* JSON is {"stages": [...]}, with the members of `more` if that is not NULL. */
void stage_writer_finish(StageWriter *writer, json_t *more);
void stage_writer_clear(StageWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StageWriter, stage_writer_clear)
