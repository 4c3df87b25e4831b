/* The hot task against the others, in one measure. */
#pragma once

#include "service/diagnose/site.h"

typedef struct {
    Unit unit;
    const Distribution *distribution;
    const Task *task; /* NULL if none succeeded */
    int64_t hot, typical, total;
    bool estimated;
} Load;

Load load_of_metric(const Stage *stage, Metric metric, Unit unit);
/* The sum of up to two series. */
Load load_of_series(const Site *site, const Series *first, const Series *second, Unit unit);
/* The rows that this task read, from shuffles, files and caches; it has no distribution and no total. */
Load load_taken_in(const Site *site, const Task *task);
int64_t load_typical(const Site *site, const Distribution *of_series);

double load_ratio(const Load *load);
bool load_stands_out(const Load *load, int64_t floor);
/* Makes it the measure of the site's finding. */
void load_adopt(Site *site, const Load *load, bool skewed);
/* Counts it towards the finding's `peak_ratio`, if it reaches the floor. */
void load_note_peak(Site *site, const Load *load, int64_t floor);
