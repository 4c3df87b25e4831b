#include "parsers/spec/condition.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    const Term *term = condition_parse(arena_strndup(arena, (const char *)data, size), arena, &error);
    g_assert(!term != !error);
    return 0;
}
