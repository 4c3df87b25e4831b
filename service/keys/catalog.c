#include "service/keys/catalog.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_BYTES = 1000 };

bool catalog_check_name(const char *kind, const char *name, GError **error)
{
    /* Clients drop "." and ".." from a path, so those could not be asked for. */
    if (strlen(name) <= MAX_NAME_BYTES && g_utf8_validate(name, -1, NULL) &&
        !g_regex_match_simple("^\\.{0,2}$|\\p{Cc}", name, 0, 0))
        return true;
    return fail(error, ERROR_USAGE,
                "the name of a %s must be 1 to %d bytes of text with no control character, and not . or ..", kind,
                MAX_NAME_BYTES);
}

bool catalog_fail_missing(Transaction *transaction, const char *kind, const char *name, int64_t version, GError **error)
{
    if (!transaction_check(transaction, error))
        return false;
    if (version)
        return fail(error, ERROR_NOT_FOUND,
                    "there is no version %" PRId64 " of the %s \"%.200s\": its history lists those that are kept",
                    version, kind, name);
    return fail(error, ERROR_NOT_FOUND, "there is no %s named \"%.200s\": check the name against the list of them",
                kind, name);
}

int64_t catalog_now_ms(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

Age catalog_age(const Service *service, int64_t time_ms)
{
    int64_t age_ms = catalog_now_ms() - time_ms;
    return (Age){time_ms, MAX(age_ms, 0), age_ms > service->settings.stale_after_ms};
}
