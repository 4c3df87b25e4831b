/* Counts the cores of the executors that are up. Memory: an entry for each of them. */
#pragma once

#include "parsers/log/event.h"

typedef struct {
    GHashTable *executors; /* their cores, by a hash of their ids */
    int64_t cores, peak_cores;
} Cluster;

void cluster_fold(Cluster *cluster, const Event *event);
void cluster_clear(Cluster *cluster);
