/* Plan text: each line is an operator, indented by its depth. The whole serves as a query's description too. */
#include "parsers/query/origin.h"
#include "tests/support/plan_text.h"

static void check_text(const char *text)
{
    g_assert(!text || g_utf8_validate(text, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup((const char *)bytes, length);
    g_autoptr(Arena) arena = arena_new();
    const Query *query = text ? query_from_text(text, arena) : NULL;
    if (!query)
        return 0;
    for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++) {
        check_text(node->table);
        for (uint32_t i = 0; i < node->keys[0].count; i++) {
            const PlanKey *key = &node->keys[0].items[i];
            check_text(key->name);
            check_text(key->expression);
        }
    }
    check_text(query->origin.where.writes);
    Where where = origin_read(slice_of(text), slice_of(text), arena).where;
    check_text(where.description);
    check_text(where.call_site);
    return 0;
}
