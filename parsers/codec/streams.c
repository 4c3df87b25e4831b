/* The codecs whose libraries decode a stream: gzip (ISA-L, three times as fast as zlib) and zstd. */
#include <glib.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include "parsers/codec/kind.h"

static bool is_gzip(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "\x1f\x8b");
}

static void *gzip_new(void)
{
    struct inflate_state *state = g_new(struct inflate_state, 1);
    isal_inflate_init(state);
    state->block_state = ISAL_BLOCK_FINISH;
    return state;
}

/* A member's header is read in one go: isal_inflate keeps no header state between calls. */
static CodecStep gzip_start_member(struct inflate_state *state, CodecWindow *window)
{
    enum { LONGEST_HEADER = 128 * 1024 };
    if (window->in < window->in_end && *window->in == 0) { /* padding, as tape archivers write */
        window->in++;
        return STEP_BOUNDARY;
    }
    struct isal_gzip_header header;
    isal_gzip_header_init(&header);
    isal_inflate_reset(state);
    state->next_in = (uint8_t *)window->in;
    state->avail_in = window->in_end - window->in;
    int result = isal_read_gzip_header(state, &header);
    if (result == ISAL_DECOMP_OK) {
        window->in = state->next_in;
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        return STEP_INSIDE;
    }
    state->block_state = ISAL_BLOCK_FINISH;
    window->wanted = window->in_end - window->in + 1;
    return result == ISAL_END_INPUT && window->wanted < LONGEST_HEADER ? STEP_NEEDS_INPUT : STEP_CORRUPT;
}

static CodecStep gzip_step(void *opaque, CodecWindow *window)
{
    struct inflate_state *state = opaque;
    if (state->block_state == ISAL_BLOCK_FINISH)
        return gzip_start_member(state, window);
    state->next_in = (uint8_t *)window->in;
    state->avail_in = window->in_end - window->in;
    state->next_out = window->out;
    state->avail_out = MIN(window->out_end - window->out, G_MAXINT32);
    int result = isal_inflate(state);
    window->in = state->next_in;
    window->out = state->next_out;
    if (result != ISAL_DECOMP_OK)
        return STEP_CORRUPT;
    return state->block_state == ISAL_BLOCK_FINISH ? STEP_BOUNDARY : STEP_INSIDE;
}

const CodecKind codec_gzip = {"gzip", is_gzip, gzip_step, gzip_new, g_free};

static bool is_zstd(const uint8_t *head, size_t length)
{
    bool skippable = length >= 4 && (head[0] & 0xF0) == 0x50 && has_magic(head + 1, 3, "\x2a\x4d\x18");
    return skippable || has_magic(head, length, "\x28\xb5\x2f\xfd");
}

static void *zstd_new(void)
{
    return ZSTD_createDStream();
}

static void zstd_free(void *state)
{
    ZSTD_freeDStream(state);
}

static CodecStep zstd_step(void *state, CodecWindow *window)
{
    ZSTD_inBuffer in = {window->in, window->in_end - window->in};
    ZSTD_outBuffer out = {window->out, window->out_end - window->out};
    size_t hint = ZSTD_decompressStream(state, &out, &in);
    window->in += in.pos;
    window->out += out.pos;
    return ZSTD_isError(hint) ? STEP_CORRUPT : hint == 0 ? STEP_BOUNDARY : STEP_INSIDE;
}

const CodecKind codec_zstd = {"zstd", is_zstd, zstd_step, zstd_new, zstd_free, .has_large_state = true};
