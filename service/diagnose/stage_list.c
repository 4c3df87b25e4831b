#include "service/diagnose/stage_list.h"

void stage_list_add(StageList *list, ListedStage stage, Arena *arena)
{
    if (list->count && list->items[list->count - 1].id == stage.id) {
        list->items[list->count - 1].load = MAX(list->items[list->count - 1].load, stage.load);
        return;
    }
    if (!list->items)
        list->items = arena_array(arena, ListedStage, MAX_LISTED_STAGES);
    if (list->count == MAX_LISTED_STAGES) {
        ListedStage *least = list->items, *end = list->items + list->count;
        for (ListedStage *item = list->items; item < end; item++)
            least = item->load <= least->load ? item : least;
        if (least->load >= stage.load)
            return;
        memmove(least, least + 1, (end - least - 1) * sizeof *least);
        list->count--;
    }
    list->items[list->count++] = stage;
}

void stage_list_finish(const StageList *list, Finding *finding, Arena *arena)
{
    finding->stage_count = MAX(list->count, 1);
    finding->stages = arena_array(arena, int64_t, finding->stage_count);
    finding->stages[0] = finding->stage->id;
    for (uint32_t i = 0; i < list->count; i++)
        finding->stages[i] = list->items[i].id;
}
