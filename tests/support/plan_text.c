#include "tests/support/plan_text.h"

#include "parsers/query/operator.h"

static size_t depth_of(const char *line)
{
    return strspn(line, " ");
}

/* A scan's node is named "Scan parquet shop.orders". */
static Slice name_of(Slice line, Arena *arena)
{
    Slice head = slice_trim(slice_before(line, "["));
    if (slice_starts(head, "FileScan"))
        return slice_of(arena_strndup(arena, head.at + strlen("File"), head.length - strlen("File")));
    return head;
}

Query *query_from_text(const char *text, Arena *arena)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    Query *query = arena_array(arena, Query, 1);
    query->node_count = g_strv_length(lines);
    query->nodes = arena_array(arena, PlanNode, query->node_count);
    NodeText *texts = arena_array(arena, NodeText, query->node_count);
    for (uint32_t i = 0; i < query->node_count; i++) {
        Slice line = slice_of(lines[i] + depth_of(lines[i]));
        texts[i] = (NodeText){name_of(line, arena), line};
        uint32_t end = i + 1;
        while (end < query->node_count && (i == 0 || depth_of(lines[end]) > depth_of(lines[i])))
            end++;
        query->nodes[i].size = end - i;
    }
    if (!query->node_count || !query_link(query))
        return NULL;
    operators_read(query, texts, arena);
    return query;
}
