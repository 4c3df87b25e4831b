/* The codecs' framings. The first byte sets the size of the reads. */
#include "parsers/codec/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (length == 0)
        return 0;
    Limits limits = default_limits;
    limits.decoded_bytes = MIB;
    size_t capacity = 16 + (size_t)bytes[0] * bytes[0];
    g_autofree char *buffer = g_malloc(capacity);
    g_autoptr(Source) raw = source_from_memory(bytes + 1, length - 1);
    g_autoptr(Source) decoded = codec_open(raw, &limits, NULL);
    while (decoded && source_read(decoded, buffer, capacity, NULL) > 0)
        ;
    return 0;
}
