/* Folds scanned blocks, in order, into a run. */
#pragma once

#include "parsers/log/pipeline.h"
#include "parsers/log/section_sink.h"

typedef struct RunBuilder RunBuilder;

/* Without `sink` it holds all the stages, however many. */
RunBuilder *run_builder_new(const Limits *limits, const SectionSink *sink);
void run_builder_free(RunBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunBuilder, run_builder_free)

bool run_builder_fold(RunBuilder *builder, const Block *block, GError **error);
/* Notes what is wrong with the log's container. A gap makes the run incomplete. */
void run_builder_warn(RunBuilder *builder, const char *warning, bool is_gap);
/* Call it after the last block. Only its name tells whether a Databricks file is the end of its log. */
void run_builder_note_last_file(RunBuilder *builder, const char *name);
/* Whether any line so far was an event that only Spark writes. */
bool run_builder_has_events(const RunBuilder *builder);
Run *run_builder_finish(RunBuilder *builder, GError **error); /* the caller owns the run */
