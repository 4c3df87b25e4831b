/* What a codec implements. To add one, write a CodecKind and list it in codec.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A step advances `in` and `out` past what it consumed and produced. */
typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
    size_t wanted; /* with STEP_NEEDS_INPUT or STEP_NEEDS_ROOM: how many bytes, in one piece */
} CodecWindow;

typedef enum {
    STEP_BOUNDARY, /* the stream may end here */
    STEP_INSIDE,   /* more must follow */
    STEP_NEEDS_INPUT,
    STEP_NEEDS_ROOM,
    STEP_CORRUPT,
} CodecStep;

typedef struct {
    const char *name;
    bool (*recognises)(const uint8_t *head, size_t length); /* from the first 8 bytes */
    CodecStep (*step)(void *state, CodecWindow *window);
    void *(*state_new)(void); /* NULL for a codec whose blocks stand alone */
    void (*state_free)(void *state);
    bool has_large_state;
} CodecKind;

extern const CodecKind codec_gzip, codec_zstd, codec_lz4, codec_snappy, codec_lzf;

#define has_magic(bytes, length, magic) ((length) >= sizeof(magic) - 1 && memcmp(bytes, magic, sizeof(magic) - 1) == 0)
