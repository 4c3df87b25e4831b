/* The bytes of a run's facts (docs/stored-format.md). One walk over a run both writes and reads them, so the two
 * cannot drift apart. Writing stores nothing in the run, so it may be encoded while other threads read it. */
#pragma once

#include "model/run.h"

/* Raise it with any change to the walk, and transfer a new field only `if (tape->format >= N)`. */
enum { FACTS_FORMAT = 2 };

typedef struct {
    Run *run;
    int64_t format;
    size_t metric_count; /* as many as the writer knew */
    GString *out;        /* NULL when reading */
    const uint8_t *at, *end;
    bool broken;
} Tape;

/* The values of an enum, each at the position that stands for it on a tape. */
typedef struct {
    const int *values;
    size_t count;
} Codes;

/* Each writes `value` and returns it, or reads and returns the next. */
uint64_t transfer_bits(Tape *tape, uint64_t value);
uint64_t transfer_up_to(Tape *tape, uint64_t value, uint64_t most);
double transfer_real(Tape *tape, double value);
int transfer_code(Tape *tape, int value, Codes codes);
const char *transfer_text(Tape *tape, const char *text);
const Distribution *transfer_distribution(Tape *tape, const Distribution *distribution);
void transfer_spread(Tape *tape, Distribution *spread);

void transfer_query(Tape *tape, Query *query); /* query.c */
void transfer_excerpt(Tape *tape, Run *run);   /* excerpt.c */

#define SET(field, value) \
    do { \
        __typeof__(field) transferred = (value); \
        if (!tape->out) \
            (field) = transferred; \
    } while (0)
#define BOUNDED(field, most) SET(field, transfer_up_to(tape, field, most))
#define NUMBER(field) BOUNDED(field, QUANTITY_MAX)
#define CODE(field, codes) SET(field, transfer_code(tape, field, codes))
#define TEXT(field) SET(field, transfer_text(tape, field))
/* Each item takes at least a byte, which bounds what a damaged value can allocate. */
#define EACH(item, items, count) \
    BOUNDED(count, MIN(tape->end - tape->at, G_MAXUINT32)); \
    SET(items, tape->out ? NULL : arena_alloc(tape->run->arena, count, sizeof *(items))); \
    for (__typeof__(items) item = (items); (count) && item < (items) + (count); item++)
