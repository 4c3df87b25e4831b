/* The files of a folder, a tar or a zip, one after another. A file that comes too early can be set aside; for an
 * archive that means an unlinked temporary file. No name from an archive is ever used as a path. */
#pragma once

#include "base/limits.h"
#include "base/source.h"

typedef struct Bundle Bundle;

enum { ARCHIVE_HEAD_BYTES = 512 };

bool bundle_is_archive(const uint8_t *head, size_t length);

Bundle *bundle_open_archive(Source *source, const Limits *limits, GError **error); /* borrows `source` */
Bundle *bundle_open_folder(const char *path, const Limits *limits, GError **error);
Bundle *bundle_open_files(const char *folder, const char *const *names, const Limits *limits); /* only these */
/* Of a folder: the files that bundle_next will give. */
const GPtrArray *bundle_names(const Bundle *bundle);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* Lends the next file until the next call; *file is NULL after the last. Hidden files are passed over. */
bool bundle_next(Bundle *bundle, const char **name, Source **file, GError **error);

typedef struct {
    int fd; /* -1 for a file of a folder, where `offset` is its number */
    int64_t offset, length;
} SetAside;

/* The current file may have been peeked at, but not read. */
bool bundle_set_aside(Bundle *bundle, SetAside *place, GError **error);
/* Lends the file as bundle_next does. */
Source *bundle_take_back(Bundle *bundle, const SetAside *place, GError **error);

/* After the last file: why the archive ended early, or NULL. */
const char *bundle_damage(const Bundle *bundle);
