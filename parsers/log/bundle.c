#include "parsers/log/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/spool.h"
#include "parsers/codec/kind.h"

enum { BUFFER_BYTES = 128 * KIB, TAR_MAGIC_OFFSET = 257, MAX_FOLDER_DEPTH = 16 };

struct Bundle {
    const Limits *limits;
    Source *file; /* the one on loan */
    int64_t file_size, entries;

    char *folder;
    GPtrArray *names;

    struct archive *archive;
    Source *stream, *zip_copy, *spool;
    GError *stream_error;
    bool is_plain_tar_file;
    char *buffer, *damage;
};

static bool is_zip(const uint8_t *head, size_t length)
{
    return has_magic(head, length, "PK\3\4") || has_magic(head, length, "PK\5\6");
}

bool bundle_is_archive(const uint8_t *head, size_t length)
{
    bool is_tar = length >= ARCHIVE_HEAD_BYTES && has_magic(head + TAR_MAGIC_OFFSET, length, "ustar") &&
                  memchr(head, 0, TAR_MAGIC_OFFSET);
    return is_tar || is_zip(head, length);
}

static bool is_hidden(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (slash ? slash[1] : path[0]) == '.' || g_str_has_prefix(path, "__MACOSX/");
}

static bool list_folder(Bundle *bundle, const char *relative, int depth, GError **error)
{
    g_autofree char *path = g_build_filename(bundle->folder, relative, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return fail(error, ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (++bundle->entries > bundle->limits->archive_entries)
            return fail_limit(error, bundle->limits, archive_entries);
        g_autofree char *child = g_build_filename(relative, name, NULL), *full = g_build_filename(path, name, NULL);
        struct stat status;
        if (is_hidden(child) || stat(full, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode))
            g_ptr_array_add(bundle->names, g_steal_pointer(&child));
        else if (S_ISDIR(status.st_mode) && depth < MAX_FOLDER_DEPTH && !list_folder(bundle, child, depth + 1, error))
            return false;
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

Bundle *bundle_open_folder(const char *path, const Limits *limits, GError **error)
{
    g_autoptr(Bundle) bundle = g_new(Bundle, 1);
    *bundle = (Bundle){limits, .folder = g_strdup(path), .names = g_ptr_array_new_with_free_func(g_free)};
    if (!list_folder(bundle, "", 0, error))
        return NULL;
    g_ptr_array_sort(bundle->names, compare_names);
    bundle->entries = 0;
    return g_steal_pointer(&bundle);
}

Bundle *bundle_open_files(const char *folder, const char *const *names, const Limits *limits)
{
    Bundle *bundle = g_new(Bundle, 1);
    *bundle = (Bundle){limits, .folder = g_strdup(folder), .names = g_ptr_array_new_with_free_func(g_free)};
    for (; *names; names++)
        g_ptr_array_add(bundle->names, g_strdup(*names));
    return bundle;
}

static Source *open_in_folder(Bundle *bundle, int64_t number, GError **error)
{
    g_autofree char *path = g_build_filename(bundle->folder, bundle->names->pdata[number], NULL);
    bundle->file = source_open(path, error);
    struct stat status;
    bundle->file_size = bundle->file && fstat(bundle->file->fd, &status) == 0 ? status.st_size : 0;
    return bundle->file;
}

static la_ssize_t feed_archive(G_GNUC_UNUSED struct archive *archive, void *opaque, const void **bytes)
{
    Bundle *bundle = opaque;
    *bytes = bundle->buffer;
    return bundle->stream_error ? -1 : source_read(bundle->stream, bundle->buffer, BUFFER_BYTES, &bundle->stream_error);
}

/* A broken archive ends there, and what came before counts. A failure of the stream under it is an error. */
static bool note_trouble(Bundle *bundle, GError **error)
{
    if (bundle->stream_error) {
        g_propagate_error(error, g_error_copy(bundle->stream_error));
        return false;
    }
    const char *reason = bundle->stream->damage ? bundle->stream->damage : archive_error_string(bundle->archive);
    if (!bundle->damage)
        bundle->damage = g_strdup_printf("the archive is cut off or damaged (%s)", reason ? reason : "no reason given");
    return true;
}

static bool copy_to_spool(Bundle *bundle, Source *from, Source **spool, GError **error)
{
    if (!*spool && !(*spool = spool_new(error)))
        return false;
    g_autofree char *buffer = g_malloc(BUFFER_BYTES);
    gssize count;
    while ((count = source_read(from, buffer, BUFFER_BYTES, error)) > 0) {
        if (spool_length(*spool) + count > bundle->limits->body_bytes)
            return fail_limit(error, bundle->limits, body_bytes);
        if (!spool_append(*spool, buffer, count, error))
            return false;
    }
    return count == 0;
}

Bundle *bundle_open_archive(Source *source, const Limits *limits, GError **error)
{
    const uint8_t *head;
    gssize length = source_peek(source, ARCHIVE_HEAD_BYTES, &head, error);
    if (length < 0)
        return NULL;
    g_autoptr(Bundle) bundle = g_new(Bundle, 1);
    *bundle = (Bundle){limits, .archive = archive_read_new(), .stream = source};
    bool zip = is_zip(head, length);
    /* libarchive 3.6 cannot stream a Java zip's entry of over 4 GiB, so a zip is always read from a file. */
    if (zip && !source->is_file && !copy_to_spool(bundle, source, &bundle->zip_copy, error))
        return NULL;
    (zip ? archive_read_support_format_zip : archive_read_support_format_tar)(bundle->archive);
    int result;
    if (zip || source->is_file) {
        int fd = bundle->zip_copy ? bundle->zip_copy->fd : source->fd;
        lseek(fd, 0, SEEK_SET);
        bundle->is_plain_tar_file = !zip;
        result = archive_read_open_fd(bundle->archive, fd, BUFFER_BYTES);
    } else {
        bundle->buffer = g_malloc(BUFFER_BYTES);
        result = archive_read_open(bundle->archive, bundle, NULL, feed_archive, NULL);
    }
    return result == ARCHIVE_OK || note_trouble(bundle, error) ? g_steal_pointer(&bundle) : NULL;
}

const GPtrArray *bundle_names(const Bundle *bundle)
{
    return bundle->names;
}

void bundle_free(Bundle *bundle)
{
    source_free(bundle->file);
    if (bundle->archive)
        archive_read_free(bundle->archive);
    if (bundle->names)
        g_ptr_array_unref(bundle->names);
    source_free(bundle->zip_copy);
    source_free(bundle->spool);
    g_clear_error(&bundle->stream_error);
    g_free(bundle->folder);
    g_free(bundle->buffer);
    g_free(bundle->damage);
    g_free(bundle);
}

typedef struct {
    Source base;
    Bundle *bundle;
    const void *block; /* libarchive's, not yet handed on */
    size_t block_left;
    SetAside rest; /* of a file that is read by its place */
} Member;

/* By blocks, because archive_read_data drops what it has read when it then meets a fault. */
static gssize read_entry(Source *source, void *buffer, size_t capacity, GError **error)
{
    Member *member = (Member *)source;
    Bundle *bundle = member->bundle;
    while (!member->block_left && !bundle->damage) {
        la_int64_t offset;
        int result = archive_read_data_block(bundle->archive, &member->block, &member->block_left, &offset);
        if (result == ARCHIVE_EOF)
            return 0;
        if (result != ARCHIVE_OK) {
            member->block_left = 0;
            if (!note_trouble(bundle, error))
                return -1;
        }
    }
    size_t count = MIN(capacity, member->block_left);
    if (count) {
        memcpy(buffer, member->block, count);
        member->block = (const char *)member->block + count;
        member->block_left -= count;
    }
    return count;
}

static gssize read_by_place(Source *source, void *buffer, size_t capacity, GError **error)
{
    SetAside *rest = &((Member *)source)->rest;
    gssize count = pread(rest->fd, buffer, MIN((int64_t)capacity, rest->length), rest->offset);
    if (count < 0)
        error_set(error, ERROR_IO, "cannot read the archive: %s", g_strerror(errno));
    rest->offset += MAX(count, 0);
    rest->length -= MAX(count, 0);
    return count;
}

static Source *lend_member(Bundle *bundle, const SetAside *place)
{
    Member *member = g_new(Member, 1);
    *member = (Member){{.read = place ? read_by_place : read_entry}, bundle, .rest = place ? *place : (SetAside){0}};
    return bundle->file = &member->base;
}

/* Reads past the archive's end, to the checksum of a gzip stream around it. */
static bool finish_archive(Bundle *bundle, GError **error)
{
    const void *ignored;
    while (bundle->buffer && feed_archive(NULL, bundle, &ignored) > 0)
        ;
    return !(bundle->stream_error || bundle->stream->damage) || note_trouble(bundle, error);
}

static bool next_in_archive(Bundle *bundle, const char **name, GError **error)
{
    while (!bundle->damage) {
        struct archive_entry *entry;
        int result = archive_read_next_header(bundle->archive, &entry);
        if (result == ARCHIVE_EOF)
            return finish_archive(bundle, error);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return note_trouble(bundle, error);
        if (++bundle->entries > bundle->limits->archive_entries)
            return fail_limit(error, bundle->limits, archive_entries);
        *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : archive_entry_pathname_utf8(entry);
        *name = *name ? *name : "a file with an unreadable name";
        if (archive_entry_filetype(entry) != AE_IFREG || is_hidden(*name))
            continue;
        bundle->file_size = archive_entry_size(entry);
        SetAside place = {bundle->stream->fd, archive_filter_bytes(bundle->archive, 0), bundle->file_size};
        lend_member(bundle, bundle->is_plain_tar_file && !archive_entry_sparse_count(entry) ? &place : NULL);
        break;
    }
    return true;
}

bool bundle_next(Bundle *bundle, const char **name, Source **file, GError **error)
{
    g_clear_pointer(&bundle->file, source_free);
    bool fine = true;
    if (bundle->archive) {
        fine = next_in_archive(bundle, name, error);
    } else if (bundle->entries < bundle->names->len) {
        *name = bundle->names->pdata[bundle->entries];
        fine = open_in_folder(bundle, bundle->entries++, error) != NULL;
    }
    *file = bundle->file;
    return fine;
}

bool bundle_set_aside(Bundle *bundle, SetAside *place, GError **error)
{
    if (!bundle->archive) {
        *place = (SetAside){-1, bundle->entries - 1, bundle->file_size};
        return true;
    }
    if (bundle->file->read == read_by_place) {
        const SetAside *rest = &((Member *)bundle->file)->rest;
        *place = (SetAside){rest->fd, rest->offset - (bundle->file_size - rest->length), bundle->file_size};
        return true;
    }
    int64_t offset = bundle->spool ? spool_length(bundle->spool) : 0;
    if (!copy_to_spool(bundle, bundle->file, &bundle->spool, error))
        return false;
    *place = (SetAside){bundle->spool->fd, offset, spool_length(bundle->spool) - offset};
    return true;
}

Source *bundle_take_back(Bundle *bundle, const SetAside *place, GError **error)
{
    g_clear_pointer(&bundle->file, source_free);
    return bundle->archive ? lend_member(bundle, place) : open_in_folder(bundle, place->offset, error);
}

const char *bundle_damage(const Bundle *bundle)
{
    return bundle->damage;
}
