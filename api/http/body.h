/* Hands an upload from the connection's thread, which is given it in chunks, to a handler, which pulls it.
 * There is no buffer between them: whichever arrives second copies from the chunk to the reader's memory, and the
 * reader wakes only when that is full. A slow reader therefore slows the client down. */
#pragma once

#include "base/source.h"

typedef struct Body Body;

Body *body_new(void);
Source *body_source(Body *body); /* freeing this frees the body */

/* Returns once the reader has taken the bytes; false if it has stopped reading. */
bool body_give(Body *body, const char *bytes, size_t length);
/* Ends the stream: cleanly, or with an error that the body takes over. Only the first call counts. */
void body_end(Body *body, GError *failure);
void body_stop_reading(Body *body);
