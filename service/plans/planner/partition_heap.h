/* Partitions by their load, the emptiest first. Ties go to the lowest number, so that plans repeat exactly. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    double load;
    int32_t number;
} Partition;

typedef struct {
    Partition *items; /* with room for all the partitions */
    int32_t count;
} PartitionHeap;

void partition_heap_push(PartitionHeap *heap, Partition partition);
Partition partition_heap_pop(PartitionHeap *heap);
