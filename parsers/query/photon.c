#include "parsers/query/photon.h"

/* Between the two lie only query stages and AQE's reader. */
static bool passes_rows(const PlanNode *node)
{
    return (node->kind == NODE_WRAPPER || node->kind == NODE_AQE_READ) && node->size > 1;
}

void photon_link_reads(Query *query)
{
    int64_t read_id = 0;
    for (PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++) {
        if (node->kind == NODE_EXCHANGE && read_id)
            node->read_id = read_id;
        if (!passes_rows(node))
            read_id = 0;
        if (!(node->flags & NODE_VENDOR) || node->kind == NODE_EXCHANGE || !node->read_id)
            continue;
        read_id = passes_rows(node) ? node->read_id : 0;
        node->read_id = 0;
    }
}

static Series *find_read(Stage *stage, const PlanNode *reader)
{
    while (passes_rows(reader))
        reader++;
    for (Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->kind == SERIES_READ && series->node == reader && !series->rows->max)
            return series;
    return NULL;
}

void photon_add_rows_to_reads(Stage *stage)
{
    for (const Series *rows = stage->series; rows < stage->series + stage->series_count; rows++) {
        bool is_readers = rows->kind == SERIES_ROWS && rows->node && rows->node->flags & NODE_VENDOR &&
                          g_str_has_suffix(rows->node->name, "ShuffleExchangeSource");
        Series *read = is_readers ? find_read(stage, rows->node) : NULL;
        if (!read)
            continue;
        read->rows = rows->rows;
        for (Task *task = stage->notable; task < stage->notable + stage->notable_count; task++)
            task->shares[read - stage->series].rows = task->shares[rows - stage->series].rows;
    }
}
