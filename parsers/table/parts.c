#include "parsers/table/parts.h"

typedef struct {
    Source base;
    GPtrArray *paths; /* still to be read, the next one last */
    Source *current;
} PartsSource;

static gssize parts_read(Source *source, void *buffer, size_t capacity, GError **error)
{
    PartsSource *parts = (PartsSource *)source;
    for (;;) {
        gssize count = parts->current ? source_read(parts->current, buffer, capacity, error) : 0;
        if (count || !parts->paths->len)
            return count;
        g_autofree char *path = g_ptr_array_steal_index(parts->paths, parts->paths->len - 1);
        source_free(parts->current);
        parts->current = source_open(path, error);
        if (!parts->current)
            return -1;
    }
}

static void parts_close(Source *source)
{
    PartsSource *parts = (PartsSource *)source;
    source_free(parts->current);
    g_ptr_array_unref(parts->paths);
}

static int by_name_descending(const void *a, const void *b)
{
    return g_strcmp0(*(char *const *)b, *(char *const *)a);
}

Source *parts_open(const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_str_equal(path, "-") ? NULL : g_dir_open(path, 0, NULL);
    if (!folder)
        return source_open(path, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, "part-"))
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    if (!paths->len)
        return fail_null(error, ERROR_BAD_INPUT, "the folder %s has no part-* files: name the file to read", path);
    g_ptr_array_sort(paths, by_name_descending);
    PartsSource *parts = g_new(PartsSource, 1);
    *parts = (PartsSource){{.read = parts_read, .close = parts_close}, g_steal_pointer(&paths)};
    return &parts->base;
}
