#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gssize file_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    gssize count;
    do
        count = read(source->fd, buffer, capacity);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        error_set(error, ERROR_IO, "cannot read the input: %s", g_strerror(errno));
    return count;
}

static void file_close(Source *source)
{
    close(source->fd);
}

Source *source_open(const char *path, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_null(error, ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));
    return source_from_fd(fd);
}

Source *source_from_fd(int fd)
{
    struct stat status;
    Source *source = g_new(Source, 1);
    *source = (Source){.read = file_read, .close = file_close, .fd = fd};
    source->is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
    return source;
}

typedef struct {
    Source base;
    const char *next;
    size_t left;
} MemorySource;

static gssize memory_read(Source *source, void *buffer, size_t capacity, G_GNUC_UNUSED GError **error)
{
    MemorySource *memory = (MemorySource *)source;
    size_t count = MIN(capacity, memory->left);
    if (count) {
        memcpy(buffer, memory->next, count);
        memory->next += count;
        memory->left -= count;
    }
    return count;
}

Source *source_from_memory(const void *bytes, size_t length)
{
    MemorySource *memory = g_new(MemorySource, 1);
    *memory = (MemorySource){{.read = memory_read}, bytes, length};
    return &memory->base;
}

void source_free(Source *source)
{
    if (!source)
        return;
    if (source->close)
        source->close(source);
    if (source->peeked)
        g_byte_array_unref(source->peeked);
    g_free(source->damage);
    g_free(source);
}

gssize source_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    if (!source->peeked || !source->peeked->len)
        return source->read(source, buffer, capacity, error);
    size_t count = MIN(capacity, source->peeked->len);
    memcpy(buffer, source->peeked->data, count);
    g_byte_array_remove_range(source->peeked, 0, count);
    return count;
}

gssize source_read_fully(Source *source, void *buffer, size_t length, GError **error)
{
    size_t filled = 0;
    while (filled < length) {
        gssize count = source_read(source, (char *)buffer + filled, length - filled, error);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        filled += count;
    }
    return filled;
}

gssize source_peek(Source *source, size_t length, const uint8_t **bytes, GError **error)
{
    if (!source->peeked)
        source->peeked = g_byte_array_sized_new(length);
    GByteArray *peeked = source->peeked;
    for (gssize count = 1; count > 0 && peeked->len < length;) {
        size_t had = peeked->len;
        g_byte_array_set_size(peeked, length);
        count = source->read(source, peeked->data + had, length - had, error);
        g_byte_array_set_size(peeked, had + MAX(count, 0));
        if (count < 0)
            return -1;
    }
    *bytes = peeked->data;
    return MIN(length, peeked->len);
}

GString *source_read_all(Source *source, size_t max_bytes, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char block[16384];
    gssize count;
    while ((count = source_read(source, block, sizeof block, error)) > 0) {
        if (text->len + count > max_bytes)
            return fail_null(error, ERROR_TOO_LARGE, "the document is longer than %zu bytes", max_bytes);
        g_string_append_len(text, block, count);
    }
    return count < 0 ? NULL : g_steal_pointer(&text);
}
