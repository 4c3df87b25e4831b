/* An expression over a table's columns. A secret goes in as a literal wherever the input has `$`, and must not come
 * out. */
#include "tests/support/plan_text.h"

#define SECRET "hunter2"

/* A literal stands after an opening bracket or a separator, and before a closing one or a separator. */
static void add_with_secrets(GString *out, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '$')
            g_string_append(out, ", " SECRET ", ");
        else if (bytes[i] && bytes[i] != '\n' && bytes[i] != '\\')
            g_string_append_c(out, (char)bytes[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (memmem(bytes, length, "hunter", strlen("hunter")))
        return 0;
    g_autoptr(GString) expression = g_string_new(NULL);
    add_with_secrets(expression, bytes, length);
    g_autofree char *plan = g_strdup_printf(
        "Exchange hashpartitioning(%s, k#9, 8), ENSURE_REQUIREMENTS\n Project [a#1, b c#2L, s#3, %s AS k#9]\n  Filter "
        "%s\n"
        "   FileScan parquet t[a#1,b c#2L,s#3] Batched: true, ReadSchema: struct<a:string,b c:bigint,s:struct<x:int>>",
        expression->str, expression->str, expression->str);
    g_autoptr(Arena) arena = arena_new();
    PlanKeys keys = query_from_text(plan, arena)->nodes->keys[0];
    for (const PlanKey *key = keys.items; key < keys.items + keys.count; key++) {
        g_assert(!strstr(key->name, SECRET));
        g_assert(!key->expression || (g_utf8_validate(key->expression, -1, NULL) && !strstr(key->expression, SECRET)));
    }
    return 0;
}
