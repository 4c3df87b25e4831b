/* The little that is remembered of the stages that have left in sections. Memory: 16 bytes for each. */
#pragma once

#include "model/run.h"

typedef struct {
    int64_t id, written_bytes;
} Departed;

/* `departed` is an array of them, in the order of their ids. */
void departed_add(GArray *departed, const Run *section);
const Departed *departed_find(const GArray *departed, int64_t id); /* NULL if it has not left */
