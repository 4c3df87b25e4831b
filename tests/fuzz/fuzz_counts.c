/* Whatever is accepted as counts adds up, and reads back from its full form with the same keys. */
#include <string.h>

#include "parsers/counts/counts.h"

static Counts *read_bytes(const void *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_from_memory(bytes, length);
    Counts *counts = counts_read(source, &default_limits, &error);
    g_assert_true(!counts != !error);
    return counts;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(Counts) counts = read_bytes(bytes, length);
    if (!counts)
        return 0;
    g_assert_true(counts->tail_rows >= 0 && counts->null_rows <= counts->rows);
    g_autoptr(json_t) json = counts_to_json(counts, SIZE_MAX);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    g_autoptr(Counts) again = read_bytes(text, strlen(text));
    g_assert_true(again && again->rows == counts->rows && again->head_count == counts->head_count);
    for (size_t i = 0; i < counts->head_count; i++)
        g_assert_true(key_equal(counts->keys, counts->head[i].key, again->head[i].key));
    return 0;
}
