#include "base/embedded.h"

#include <glib.h>

const EmbeddedFile *embedded_find(const char *path)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (g_str_equal(file->path, path))
            return file;
    return NULL;
}

const char *embedded_text(const char *path)
{
    const EmbeddedFile *file = embedded_find(path);
    g_assert(file);
    return file->text;
}
