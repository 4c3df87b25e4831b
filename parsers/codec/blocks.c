/* The block framings of the Java libraries behind Spark's lz4, snappy and lzf codecs. None is the format that the
 * codec's own command-line tool writes. */
#include <glib.h>
#include <lz4.h>
#include <lzf.h>
#include <snappy-c.h>
#include <xxhash.h>

#include "parsers/codec/kind.h"

enum { LARGEST_BLOCK = 64 << 20 }; /* Spark writes 32 KiB unless told otherwise; lz4-java stops at 32 MiB */

static uint32_t little_endian(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint32_t big_endian(const uint8_t *bytes, size_t width)
{
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool has_input(CodecWindow *window, size_t length)
{
    window->wanted = length;
    return (size_t)(window->in_end - window->in) >= length;
}

static bool has_room(CodecWindow *window, size_t length)
{
    window->wanted = length;
    return (size_t)(window->out_end - window->out) >= length;
}

static CodecStep advance(CodecWindow *window, size_t consumed, size_t produced)
{
    window->in += consumed;
    window->out += produced;
    return STEP_BOUNDARY;
}

static bool is_lz4(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "LZ4Block");
}

static CodecStep lz4_step(G_GNUC_UNUSED void *state, CodecWindow *window)
{
    enum { HEADER = 21, RAW = 0x10, PACKED = 0x20, CHECKSUM_MASK = 0xFFFFFFF };
    static const uint32_t checksum_seed = 0x9747b28c;
    if (!has_input(window, HEADER))
        return STEP_NEEDS_INPUT;
    const uint8_t *block = window->in;
    int method = block[8] & 0xF0;
    size_t stored = little_endian(block + 9), original = little_endian(block + 13);
    if (!is_lz4(block, HEADER) || stored > LARGEST_BLOCK || original > (size_t)1024 << (block[8] & 0x0F) ||
        (method == RAW ? stored != original : method != PACKED))
        return STEP_CORRUPT;
    if (!has_input(window, HEADER + stored))
        return STEP_NEEDS_INPUT;
    if (!has_room(window, original))
        return STEP_NEEDS_ROOM;
    if (method == RAW)
        memcpy(window->out, block + HEADER, stored);
    else if (LZ4_decompress_safe((const char *)block + HEADER, (char *)window->out, stored, original) != (int)original)
        return STEP_CORRUPT;
    if (original && (XXH32(window->out, original, checksum_seed) & CHECKSUM_MASK) != little_endian(block + 17))
        return STEP_CORRUPT;
    return advance(window, HEADER + stored, original);
}

const CodecKind codec_lz4 = {"lz4", is_lz4, lz4_step};

static bool is_snappy(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "\x82SNAPPY\0");
}

static CodecStep snappy_step(G_GNUC_UNUSED void *state, CodecWindow *window)
{
    enum { STREAM_HEADER = 16, BLOCK_HEADER = 4 };
    if (!has_input(window, BLOCK_HEADER))
        return STEP_NEEDS_INPUT;
    if (has_magic(window->in, BLOCK_HEADER, "\x82SNA"))
        return has_input(window, STREAM_HEADER) ? advance(window, STREAM_HEADER, 0) : STEP_NEEDS_INPUT;
    size_t stored = big_endian(window->in, BLOCK_HEADER), original;
    if (stored > LARGEST_BLOCK)
        return STEP_CORRUPT;
    if (!has_input(window, BLOCK_HEADER + stored))
        return STEP_NEEDS_INPUT;
    const char *payload = (const char *)window->in + BLOCK_HEADER;
    if (snappy_uncompressed_length(payload, stored, &original) != SNAPPY_OK || original > LARGEST_BLOCK)
        return STEP_CORRUPT;
    if (!has_room(window, original))
        return STEP_NEEDS_ROOM;
    if (snappy_uncompress(payload, stored, (char *)window->out, &original) != SNAPPY_OK)
        return STEP_CORRUPT;
    return advance(window, BLOCK_HEADER + stored, original);
}

const CodecKind codec_snappy = {"snappy", is_snappy, snappy_step};

/* With the type byte, because a table's text may well begin with "ZV". */
static bool is_lzf(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "ZV\0") || has_magic(head, length, "ZV\1");
}

static CodecStep lzf_step(G_GNUC_UNUSED void *state, CodecWindow *window)
{
    enum { RAW_HEADER = 5, PACKED_HEADER = 7 };
    if (!has_input(window, RAW_HEADER))
        return STEP_NEEDS_INPUT;
    const uint8_t *block = window->in;
    if (!is_lzf(block, RAW_HEADER))
        return STEP_CORRUPT;
    bool packed = block[2];
    size_t header = packed ? PACKED_HEADER : RAW_HEADER, stored = big_endian(block + 3, 2);
    if (!has_input(window, header + stored))
        return STEP_NEEDS_INPUT;
    size_t original = packed ? big_endian(block + RAW_HEADER, 2) : stored;
    if (!has_room(window, original))
        return STEP_NEEDS_ROOM;
    if (!packed)
        memcpy(window->out, block + header, stored);
    else if (stored == 0 || lzf_decompress(block + header, stored, window->out, original) != original)
        return STEP_CORRUPT;
    return advance(window, header + stored, original);
}

const CodecKind codec_lzf = {"lzf", is_lzf, lzf_step};
