/* The sections of a long run (model/excerpt.h). They wait in a temporary file, the run's `shelf`, until the transaction
 * that stores the run. Memory: one section at a time. */
#pragma once

#include "model/run.h"
#include "storage/database.h"

typedef struct {
    int64_t key; /* in the database, or its place on the shelf */
    int64_t first_stage, last_stage, stages;
} SectionEntry;

/* A run's sections, by their first stages, in the database or else on a shelf. */
typedef struct {
    Transaction *transaction;
    const Source *shelf;
    SectionEntry *entries;
    uint32_t count;
} Sections;

/* Makes the shelf if it is NULL. A section without stages is left out. */
bool shelf_add(Source **shelf, const Run *section, GError **error);

bool sections_on_shelf(const Source *shelf, Arena *arena, Sections *sections, GError **error);
bool sections_stored(Transaction *transaction, int64_t run_key, Arena *arena, Sections *sections, GError **error);
Run *sections_open(const Sections *sections, const SectionEntry *entry, GError **error);

void stored_sections_clear(Transaction *transaction, int64_t run_key);
/* Adds those of the shelf, which may be NULL. */
bool stored_sections_add(Transaction *transaction, int64_t run_key, const Source *shelf, GError **error);
