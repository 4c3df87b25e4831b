#include "parsers/log/departed.h"

#include <stdlib.h>

/* Merges from the end, where nearly all belong. */
void departed_add(GArray *departed, const Run *section)
{
    size_t old = departed->len, new = section->stage_count;
    g_array_set_size(departed, old + new);
    Departed *all = (Departed *)departed->data;
    for (size_t place = old + new; new > 0;) {
        const Stage *stage = &section->stages[new - 1];
        if (old > 0 && all[old - 1].id > stage->id) {
            all[--place] = all[--old];
        } else {
            all[--place] = (Departed){stage->id, stage->metrics[METRIC_WRITE_BYTES]->total};
            new --;
        }
    }
}

static int compare_id(const void *id, const void *departed)
{
    int64_t left = *(const int64_t *)id, right = ((const Departed *)departed)->id;
    return (left > right) - (left < right);
}

const Departed *departed_find(const GArray *departed, int64_t id)
{
    if (departed->len == 0 || id > g_array_index(departed, Departed, departed->len - 1).id)
        return NULL;
    return bsearch(&id, departed->data, departed->len, sizeof(Departed), compare_id);
}
