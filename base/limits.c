#include "base/limits.h"

#include <inttypes.h>

const Limits default_limits = {
#define X(field, value, meaning) .field = (value),
    LIMITS(X)
#undef X
};

static const struct {
    const char *field, *meaning;
} meanings[] = {
#define X(field, value, meaning) {#field, meaning},
    LIMITS(X)
#undef X
};

void limit_error_set(GError **error, const char *field, int64_t value)
{
    g_autofree char *flag = g_strdelimit(g_strdup(field), "_", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(meanings[i].field, field))
            error_set(error, ERROR_TOO_LARGE, "more than %" PRId64 " %s; --max-%s raises this limit", value,
                      meanings[i].meaning, flag);
}
