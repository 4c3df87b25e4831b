/* Drives a codec: feeds it whole blocks, decodes straight into the reader's buffer when that has room, and keeps
 * the limits. Memory: one compressed block and one decoded block. */
#include "parsers/codec/codec.h"

#include <inttypes.h>
#include <string.h>

#include "parsers/codec/kind.h"

enum { INPUT_BYTES = 128 * KIB, LONGEST_MAGIC = 8, RATIO_GRACE_BYTES = 256 * MIB, MAX_LAYERS = 2 };

static const CodecKind *const kinds[] = {&codec_gzip, &codec_zstd, &codec_lz4, &codec_snappy, &codec_lzf};

typedef struct {
    Source base;
    Source *raw;
    Source *outer_layer; /* `raw`, if it is ours to free */
    const Limits *limits;
    const CodecKind *kind;
    void *state;
    CodecWindow window;
    uint8_t *input;
    size_t input_capacity;
    GByteArray *spare; /* a block that did not fit in the reader's buffer */
    size_t spare_taken;
    int64_t raw_bytes, decoded_bytes;
    bool at_boundary, raw_ended, ended;
} Decoder;

/* Reads until `wanted` bytes wait in one piece, or the input ends. */
static bool fill(Decoder *decoder, size_t wanted, GError **error)
{
    CodecWindow *window = &decoder->window;
    size_t have = window->in_end - window->in;
    memmove(decoder->input, window->in, have);
    if (wanted > decoder->input_capacity) {
        decoder->input_capacity = wanted;
        decoder->input = g_realloc(decoder->input, wanted);
    }
    gssize count = 1;
    while (have < wanted && count > 0) {
        count = source_read(decoder->raw, decoder->input + have, decoder->input_capacity - have, error);
        have += MAX(count, 0);
        decoder->raw_bytes += MAX(count, 0);
    }
    decoder->raw_ended = count == 0;
    window->in = decoder->input;
    window->in_end = decoder->input + have;
    return count >= 0;
}

static void end_whole(Decoder *decoder)
{
    decoder->ended = true;
    decoder->base.damage = g_strdup(decoder->raw->damage);
}

static void end_damaged(Decoder *decoder, const char *trouble, int64_t offset)
{
    decoder->ended = true;
    decoder->base.damage = g_strdup_printf("the %s stream %s byte %" PRId64, decoder->kind->name, trouble, offset);
}

/* Decodes at least one byte into the window, unless the stream ends or asks for more room. */
static bool decode(Decoder *decoder, CodecStep *step, GError **error)
{
    CodecWindow *window = &decoder->window;
    const uint8_t *out = window->out;
    while (window->out == out && !decoder->ended) {
        const uint8_t *in = window->in;
        *step = decoder->kind->step(decoder->state, window);
        if (*step == STEP_NEEDS_ROOM)
            break;
        bool progressed = window->in != in || window->out != out;
        size_t waiting = window->in_end - window->in;
        if (*step == STEP_CORRUPT)
            end_damaged(decoder, "is corrupt near", decoder->raw_bytes - waiting);
        else if (progressed)
            decoder->at_boundary = *step == STEP_BOUNDARY;
        else if (decoder->raw_ended && decoder->at_boundary && !waiting)
            end_whole(decoder);
        else if (decoder->raw_ended)
            end_damaged(decoder, "is cut off at", decoder->raw_bytes);
        else if (!fill(decoder, *step == STEP_NEEDS_INPUT ? window->wanted : waiting + 1, error))
            return false;
    }
    decoder->decoded_bytes += window->out - out;
    if (decoder->decoded_bytes > decoder->limits->decoded_bytes)
        return fail_limit(error, decoder->limits, decoded_bytes);
    const Decoder *outermost = decoder->outer_layer ? (Decoder *)decoder->outer_layer : decoder;
    if (decoder->decoded_bytes > RATIO_GRACE_BYTES &&
        decoder->decoded_bytes / MAX(outermost->raw_bytes, 1) > decoder->limits->compression_ratio)
        return fail_limit(error, decoder->limits, compression_ratio);
    return true;
}

static gssize decode_into(Decoder *decoder, uint8_t *buffer, size_t capacity, CodecStep *step, GError **error)
{
    decoder->window.out = buffer;
    decoder->window.out_end = buffer + capacity;
    return decode(decoder, step, error) ? decoder->window.out - buffer : -1;
}

static gssize decoder_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    Decoder *decoder = (Decoder *)source;
    GByteArray *spare = decoder->spare;
    if (decoder->spare_taken == spare->len) {
        CodecStep step = STEP_INSIDE;
        gssize count = decode_into(decoder, buffer, capacity, &step, error);
        if (count != 0 || decoder->ended)
            return count;
        while (count == 0 && !decoder->ended) {
            g_byte_array_set_size(spare, decoder->window.wanted);
            count = decode_into(decoder, spare->data, spare->len, &step, error);
        }
        g_byte_array_set_size(spare, MAX(count, 0));
        decoder->spare_taken = 0;
        if (count <= 0)
            return count;
    }
    size_t count = MIN(capacity, spare->len - decoder->spare_taken);
    memcpy(buffer, spare->data + decoder->spare_taken, count);
    decoder->spare_taken += count;
    return count;
}

static void decoder_close(Source *source)
{
    Decoder *decoder = (Decoder *)source;
    if (decoder->state)
        decoder->kind->state_free(decoder->state);
    g_byte_array_unref(decoder->spare);
    g_free(decoder->input);
    source_free(decoder->outer_layer);
}

static gssize plain_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    Source *raw = ((Decoder *)source)->raw;
    gssize count = source_read(raw, buffer, capacity, error);
    if (count == 0 && !source->damage)
        source->damage = g_strdup(raw->damage);
    return count;
}

static const CodecKind *find_kind(const uint8_t *head, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i]->recognises(head, length))
            return kinds[i];
    return NULL;
}

static Source *decoder_new(const CodecKind *kind, Source *raw, Source *outer_layer, const Limits *limits)
{
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){{.read = plain_read, .is_file = raw->is_file, .fd = raw->fd}, raw, outer_layer, limits, kind};
    if (kind) {
        decoder->base =
            (Source){.read = decoder_read, .close = decoder_close, .has_large_state = kind->has_large_state};
        decoder->state = kind->state_new ? kind->state_new() : NULL;
        decoder->input_capacity = INPUT_BYTES;
        decoder->window.in = decoder->window.in_end = decoder->input = g_malloc(INPUT_BYTES);
        decoder->spare = g_byte_array_new();
    }
    return &decoder->base;
}

/* Two layers, because people gzip what Spark has compressed already. */
Source *codec_open(Source *raw, const Limits *limits, GError **error)
{
    Source *decoded = NULL;
    for (int layer = 0; layer < MAX_LAYERS; layer++) {
        Source *input = decoded ? decoded : raw;
        const uint8_t *head;
        gssize length = source_peek(input, LONGEST_MAGIC, &head, error);
        if (length < 0) {
            source_free(decoded);
            return NULL;
        }
        const CodecKind *kind = find_kind(head, length);
        if (!kind)
            return decoded ? decoded : decoder_new(NULL, raw, NULL, limits);
        decoded = decoder_new(kind, input, decoded, limits);
    }
    return decoded;
}
