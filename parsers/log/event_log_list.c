/* Finds the applications in a folder of logs. */
#include "base/parallel.h"
#include "parsers/log/bundle.h"
#include "parsers/log/event_log.h"
#include "parsers/log/part.h"

typedef struct {
    const char *folder;
    const GPtrArray *names;
    const Limits *limits;
    GHashTable *files;   /* the paths of logs that are one file */
    GHashTable *folders; /* those of folders that hold a log's parts */
} Found;

static bool has_finished_twin(const char *path)
{
    if (!g_str_has_suffix(path, ".inprogress"))
        return false;
    g_autofree char *finished = g_strndup(path, strlen(path) - strlen(".inprogress"));
    return g_file_test(finished, G_FILE_TEST_IS_REGULAR);
}

typedef enum { FILE_IS_OTHER, FILE_IS_LOG, FILE_IS_PART } FileRole;

/* A file that cannot be read, or only has a log's name, is listed too, so that its trouble is told. */
static FileRole find_role(const Found *found, const char *name)
{
    g_autoptr(Bundle) bundle = bundle_open_files(found->folder, (const char *[]){name, NULL}, found->limits);
    Source *file = NULL;
    Part part = {0};
    bool readable = bundle_next(bundle, &(const char *){NULL}, &file, NULL) && file &&
                    part_identify(&part, name, file, found->limits, NULL);
    bool undated = part.layout == LAYOUT_DATED && part.number == QUANTITY_MAX;
    bool is_part = part.layout > LAYOUT_SINGLE && !undated;
    bool is_log = !readable || part.layout || part.sniff.is_archive || part_has_log_name(name);
    part_clear(&part);
    return is_part ? FILE_IS_PART : is_log ? FILE_IS_LOG : FILE_IS_OTHER;
}

static void *look_at_file(void *context, size_t index)
{
    const Found *found = context;
    return GINT_TO_POINTER(find_role(found, found->names->pdata[index]));
}

static void note_file(void *context, size_t index, void *role)
{
    Found *found = context;
    g_autofree char *path = g_build_filename(found->folder, found->names->pdata[index], NULL);
    if (GPOINTER_TO_INT(role) == FILE_IS_PART)
        g_hash_table_add(found->folders, g_path_get_dirname(path));
    else if (GPOINTER_TO_INT(role) == FILE_IS_LOG && !has_finished_twin(path))
        g_hash_table_add(found->files, g_steal_pointer(&path));
}

static GStrv list_paths(const Found *found, const char *fallback)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(found->folders);
    g_autoptr(GList) files = g_hash_table_get_keys(found->files);
    for (const GList *file = files; file; file = file->next) {
        g_autofree char *folder = g_path_get_dirname(file->data);
        if (!g_hash_table_contains(found->folders, folder))
            paths = g_list_prepend(paths, file->data);
    }
    paths = paths ? g_list_sort(paths, (GCompareFunc)strcmp) : g_list_prepend(NULL, (char *)fallback);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (const GList *path = paths; path; path = path->next)
        g_strv_builder_add(list, path->data);
    return g_strv_builder_end(list);
}

GStrv event_log_list(const char *path, const Limits *limits, GError **error)
{
    g_autoptr(Bundle) bundle = NULL;
    bool is_folder = !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_folder && !(bundle = bundle_open_folder(path, limits, error)))
        return NULL;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Found found = {path, bundle ? bundle_names(bundle) : NULL, limits, files, folders};
    if (bundle)
        parallel_in_order(&(ParallelWork){look_at_file, note_file, &found}, found.names->len);
    return list_paths(&found, path);
}
