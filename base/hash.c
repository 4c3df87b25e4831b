#include "base/hash.h"

#include <glib.h>
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed)
{
    return XXH64(bytes, length, seed);
}

uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH64(text ? text : "", text ? strlen(text) : 0, seed);
}

uint64_t hash_folded(const char *text, size_t length, uint64_t seed)
{
    char folded[64];
    for (size_t done = 0; done < length; done += sizeof folded) {
        size_t count = MIN(length - done, sizeof folded);
        for (size_t i = 0; i < count; i++)
            folded[i] = g_ascii_tolower(text[done + i]);
        seed = XXH64(folded, count, seed);
    }
    return seed;
}

uint64_t hash_number(uint64_t number, uint64_t seed)
{
    uint64_t little_endian = GUINT64_TO_LE(number);
    return XXH64(&little_endian, sizeof little_endian, seed);
}
