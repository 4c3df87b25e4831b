/* Ties what the plugin says of an operator to what Spark's events show of it. The tie is exact: both name the same
 * accumulators. */
#pragma once

#include "model/cure.h"
#include "model/plugin_report.h"

/* One operator in one execution. */
typedef struct {
    const ReportedOperator *reported;
    const Stage *stage;     /* that ran it; NULL if no task of that has finished */
    const Finding *finding; /* among the findings or the even operators; NULL unless this is its worst repeat */
    bool is_skewed;
    bool is_packed;   /* only the counts show the skew, since AQE packed the cold partitions into tasks as large */
    bool has_hot_key; /* in its input, whatever a cure or AQE made of it */
    Trial trial;
} Observation;

/* The observations of one fingerprint. */
typedef struct {
    const Observation *items;
    size_t count;
} Observations;

/* An array of Observations, which lie in the plugin report's arena. `diagnosis` is of that report's run. */
GArray *observations_find(const PluginReport *report, const Report *diagnosis);

/* The shuffle with the hottest key; NULL if none was counted. */
const CountedShuffle *observation_hot_input(const Observation *observation);
