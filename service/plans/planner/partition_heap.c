#include "service/plans/planner/partition_heap.h"

#include <stdbool.h>

static bool emptier(Partition a, Partition b)
{
    return a.load != b.load ? a.load < b.load : a.number < b.number;
}

void partition_heap_push(PartitionHeap *heap, Partition partition)
{
    int32_t at = heap->count++;
    for (; at > 0 && emptier(partition, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = partition;
}

Partition partition_heap_pop(PartitionHeap *heap)
{
    Partition *items = heap->items, emptiest = items[0], last = items[--heap->count];
    int32_t at = 0;
    for (int32_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && emptier(items[child + 1], items[child]);
        if (!emptier(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return emptiest;
}
