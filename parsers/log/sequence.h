/* Hands out the parts of one application's log in their order, whatever order its folder or archive has them in.
 * A part that comes in its turn is read as it arrives; the others are set aside until the bundle ends.
 * So are all parts of further applications, which then take their turns. */
#pragma once

#include "parsers/log/bundle.h"
#include "parsers/log/part.h"
#include "parsers/log/run_builder.h"

typedef struct Sequence Sequence;

Sequence *sequence_new(Bundle *bundle, bool takes_several, const Limits *limits);
void sequence_free(Sequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sequence, sequence_free)

/* Lends the next part, still compressed, until the next call; *file is NULL after the last.
 * Fails if the bundle holds no log, or, without `takes_several`, those of several applications. */
bool sequence_next(Sequence *sequence, Source **file, const char **name, GError **error);
/* After the last part: tells the builder of missing, repeated and compacted ones. */
void sequence_report(const Sequence *sequence, RunBuilder *builder);

/* Goes to the bundle's end, if reading the first application stopped short of it. Fails as sequence_next does. */
bool sequence_skip_rest(Sequence *sequence, GError **error);

/* The rest is for after the bundle's end. */
bool sequence_has_several(const Sequence *sequence);
const char *sequence_path(const Sequence *sequence); /* the current application's file or folder in the bundle */
bool sequence_next_application(Sequence *sequence);  /* false after the last */
/* The files that are named as logs and are none, from index 0; NULL after the last. */
const Part *sequence_unreadable(const Sequence *sequence, size_t index);
