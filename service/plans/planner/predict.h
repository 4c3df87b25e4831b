/* What each partition would read and make, by Spark's own hash of every counted key and every piece. */
#pragma once

#include "service/plans/planner/demand.h"

/* Work is the rows read or, where output is weighed and is more, the rows made. */
typedef struct {
    Load load;
    Profile profile;
    double peak_work, mean_work;
    bool balanced; /* the peak is near the mean, or as near as pieces of target_rows allow */
} Prediction;

/* Rows of one key, or of one piece of it. */
typedef struct {
    double read, made;
} Share;

bool layout_salts(Layout layout);

/* One cell of a key that is cut into so many pieces on each side. */
Share predict_cell(const Demand *demand, Layout layout, const KeyDemand *key, const int32_t pieces[2]);
/* One partition's part of the keys that are not counted. */
Share predict_tail(const Demand *demand);
double predict_work(const Demand *demand, Layout layout, Share share);
double predict_copies(const Demand *demand, Layout layout, const KeyDemand *key, const int32_t pieces[2]);
int32_t predict_cold_partition(const Demand *demand, Layout layout, const KeyDemand *key);

Prediction predict(const Demand *demand, Layout layout, SaltTable table);
/* Every key of `side` salted with 0 .. salts - 1. */
Prediction predict_blanket(const Demand *demand, Side side, int32_t salts);
