/* usage: decode FILE. Decompresses it on one thread and throws the bytes away: the floor under reading a log. */
#include "parsers/codec/codec.h"

int main(int argc, char **argv)
{
    static char buffer[256 * KIB];
    g_autoptr(Source) file = argc == 2 ? source_open(argv[1], NULL) : NULL;
    g_autoptr(Source) decoded = file ? codec_open(file, &default_limits, NULL) : NULL;
    gssize count = decoded ? 1 : -1;
    while (count > 0)
        count = source_read(decoded, buffer, sizeof buffer, NULL);
    return count < 0;
}
