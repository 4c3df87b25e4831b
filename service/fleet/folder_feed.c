/* The logs under a folder. It is listed each time and not watched through the kernel, which does not hear of what other
 * machines write to a network disk. A listing goes by names, sizes and times, and opens no file. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#include "parsers/log/part.h"
#include "service/fleet/feed.h"
#include "storage/database.h"

#define IN_PROGRESS ".inprogress"

enum { MAX_DEPTH = 16 };

typedef struct {
    const char *root;
    const Service *service;
    GPtrArray *logs;
    GHashTable *folders_seen; /* since a link can lead back up */
} Walk;

/* The files of one folder that are parts of a log. */
typedef struct {
    GPtrArray *names;
    int64_t bytes, changed_ms;
    bool is_in_progress;
} Parts;

static int64_t changed_ms(const struct stat *status)
{
    return (int64_t)status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
}

/* Only growth counts while a log is unfinished. A finished one may also be replaced by another of its length. */
static FeedLog *add_log(const Walk *walk, const char *relative, int64_t bytes, int64_t time_ms, bool is_finished)
{
    FeedLog *log = g_new(FeedLog, 1);
    *log = (FeedLog){.name = g_strdup(*relative ? relative : "."),
                     .stamp = g_strdup_printf("%" PRId64 " %" PRId64, bytes, is_finished ? time_ms : 0),
                     .locator = g_build_filename(walk->root, relative, NULL),
                     .changed_ms = time_ms,
                     .is_finished = is_finished};
    g_ptr_array_add(walk->logs, log);
    return log;
}

static void add_file(const Walk *walk, const char *relative, const struct stat *status)
{
    bool is_finished = !g_str_has_suffix(relative, IN_PROGRESS);
    FeedLog *log = add_log(walk, relative, status->st_size, changed_ms(status), is_finished);
    log->may_be_other_file = !part_has_log_name(relative);
    if (is_finished)
        return;
    log->name[strlen(log->name) - strlen(IN_PROGRESS)] = '\0';
    /* A tool that copies from a bucket leaves the unfinished file beside the finished one. */
    g_autofree char *finished = g_build_filename(walk->root, log->name, NULL);
    if (g_file_test(finished, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_remove_index(walk->logs, walk->logs->len - 1);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_parts(const Walk *walk, const char *relative, const Parts *parts)
{
    g_ptr_array_sort(parts->names, compare_names);
    g_ptr_array_add(parts->names, NULL);
    FeedLog *log = add_log(walk, relative, parts->bytes, parts->changed_ms, !parts->is_in_progress);
    log->parts = g_strdupv((char **)parts->names->pdata);
}

static void walk_subfolder(const Walk *walk, const char *relative, const struct stat *status, int depth);

static void walk_folder(const Walk *walk, DIR *folder, const char *relative, int depth)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Parts parts = {names};
    bool has_finished_marker = false;
    for (const struct dirent *entry; limits_still_wanted(&walk->service->limits, NULL) && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat status;
        if (name[0] == '.' || fstatat(dirfd(folder), name, &status, 0) != 0)
            continue;
        g_autofree char *child = g_build_filename(relative, name, NULL);
        if (S_ISDIR(status.st_mode)) {
            walk_subfolder(walk, child, &status, depth + 1);
        } else if (!S_ISREG(status.st_mode)) {
            continue;
        } else if (g_str_has_prefix(name, "appstatus_")) {
            *(g_str_has_suffix(name, IN_PROGRESS) ? &parts.is_in_progress : &has_finished_marker) = true;
        } else if (part_has_part_name(name)) {
            g_ptr_array_add(names, g_strdup(name));
            parts.bytes += status.st_size;
            parts.changed_ms = MAX(parts.changed_ms, changed_ms(&status));
        } else {
            add_file(walk, child, &status);
        }
    }
    parts.is_in_progress &= !has_finished_marker;
    if (names->len)
        add_parts(walk, relative, &parts);
}

static bool is_first_visit(const Walk *walk, const struct stat *status)
{
    return g_hash_table_add(walk->folders_seen,
                            g_strdup_printf("%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino));
}

/* One that cannot be opened is listed as a log, so that reading it tells of the trouble. */
static void walk_subfolder(const Walk *walk, const char *relative, const struct stat *status, int depth)
{
    if (depth > MAX_DEPTH || g_str_equal(relative, "lost+found") || !is_first_visit(walk, status))
        return;
    g_autofree char *path = g_build_filename(walk->root, relative, NULL);
    DIR *folder = opendir(path);
    if (!folder) {
        add_log(walk, relative, -1, changed_ms(status), true);
        return;
    }
    walk_folder(walk, folder, relative, depth);
    closedir(folder);
}

static DIR *open_root(const char *path, GError **error)
{
    DIR *folder = opendir(path);
    return folder ? folder : fail_null(error, ERROR_IO, "cannot open the folder %s: %s", path, g_strerror(errno));
}

static bool list_logs(Feed *feed, const Service *service, GPtrArray *logs, bool *is_whole, GError **error)
{
    DIR *folder = open_root(feed->location, error);
    if (!folder)
        return false;
    g_autoptr(GHashTable) folders_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Walk walk = {feed->location, service, logs, folders_seen};
    struct stat status;
    if (fstat(dirfd(folder), &status) == 0)
        is_first_visit(&walk, &status);
    walk_folder(&walk, folder, "", 0);
    closedir(folder);
    *is_whole = true;
    return limits_still_wanted(&service->limits, error);
}

static bool read_log(G_GNUC_UNUSED Feed *feed, const Service *service, const FeedLog *log, const LogSink *sink,
                     GError **error)
{
    struct stat status;
    if (stat(log->locator, &status) != 0 && errno == ENOENT)
        return fail(error, ERROR_NOT_FOUND, "it has been renamed or deleted");
    if (log->parts)
        return event_log_read_parts(log->locator, (const char *const *)log->parts, &service->limits, sink, error);
    if (database_has_file(service->database, &status))
        return true;
    g_autoptr(Source) source = source_open(log->locator, error);
    return source && event_log_read_each(source, log->locator, &service->limits, sink, error);
}

/* A cleaner that goes by age takes a log's oldest parts first. */
static bool is_remnant(const FeedLog *log, const char *stamp)
{
    char *earlier_time, *time;
    int64_t earlier_bytes = g_ascii_strtoll(stamp, &earlier_time, 10), bytes = g_ascii_strtoll(log->stamp, &time, 10);
    return log->parts && bytes < earlier_bytes &&
           g_ascii_strtoll(time, NULL, 10) <= g_ascii_strtoll(earlier_time, NULL, 10);
}

Feed *folder_feed_new(const char *path, GError **error)
{
    const char *scheme = g_uri_peek_scheme(path);
    bool is_uri = scheme && path[strlen(scheme) + 1] == '/';
    g_autofree char *local = is_uri ? g_filename_from_uri(path, NULL, NULL) : g_strdup(path);
    if (!local)
        return fail_null(error, ERROR_USAGE, "it takes a folder of this machine; for logs on %s, use --history-server",
                         scheme);
    DIR *folder = open_root(local, error);
    if (!folder)
        return NULL;
    closedir(folder);
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){"folder", g_canonicalize_filename(local, NULL), list_logs, read_log, .is_remnant = is_remnant};
    return feed;
}
