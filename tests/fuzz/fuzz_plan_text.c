/* Plan text: each line is an operator's description, lowest first, and serves as its name and metadata too. */
#include "parsers/query/operator.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup((const char *)bytes, length);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Lineage) lineage = lineage_new(arena);
    for (char **line = lines; *line; line++) {
        Slice description = slice_of(*line);
        PlanNode node = {0};
        operator_read(&node, &(NodeText){{*line, strcspn(*line, "[")}, description}, lineage, arena, arena);
        for (uint32_t i = 0; i < node.keys[0].count; i++)
            g_assert(g_utf8_validate(node.keys[0].items[i].name, -1, NULL));
    }
    return 0;
}
