/* A stream of bytes that its reader pulls: a file, an upload, an archive's entry, a decompressor.
 * A kind of source is a struct that begins with a Source. One thread uses a source at a time. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Source Source;
struct Source {
    /* Reads between 1 and `capacity` bytes, blocking for the first; 0 at the end, -1 with *error set. */
    gssize (*read)(Source *source, void *buffer, size_t capacity, GError **error);
    void (*close)(Source *source); /* releases what the kind holds, but not the struct; may be NULL */
    bool is_file;                  /* `fd` is a regular file, and the stream is all of it */
    int fd;
    char *damage;         /* set by a decompressor whose stream was cut short or corrupt; its output ended there */
    bool has_large_state; /* each read works in megabytes of memory, so reads are fastest on one core */
    GByteArray *peeked;
};

Source *source_open(const char *path, GError **error);        /* "-" is standard input */
Source *source_from_fd(int fd);                               /* takes it over */
Source *source_from_memory(const void *bytes, size_t length); /* borrows the bytes */
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

gssize source_read(Source *source, void *buffer, size_t capacity, GError **error);
/* As source_read, but returns less than `length` only at the end. */
gssize source_read_fully(Source *source, void *buffer, size_t length, GError **error);
/* Lends the next `length` bytes (fewer at the end) without consuming them, until the next call. */
gssize source_peek(Source *source, size_t length, const uint8_t **bytes, GError **error);
/* The rest of a small document; ERROR_TOO_LARGE past `max_bytes`. */
GString *source_read_all(Source *source, size_t max_bytes, GError **error);
