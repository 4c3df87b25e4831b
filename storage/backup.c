/* A backup is written beside its destination and takes that name once it is whole and on disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "storage/schema.h"

static bool sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

static bool write_copy(Connection *connection, const char *destination, GError **error)
{
    g_autofree char *folder = g_get_current_dir(); /* SQLite could take a relative name for a URI */
    g_autofree char *partial = g_path_is_absolute(destination) ? g_strconcat(destination, ".XXXXXX", NULL)
                                                               : g_strconcat(folder, "/", destination, ".XXXXXX", NULL);
    int fd = g_mkstemp(partial);
    if (fd < 0)
        return fail(error, ERROR_IO, "cannot create %s: %s", destination, g_strerror(errno));
    query_run(connection, "copy_database", SQL_TEXT(partial));
    bool done = transaction_check(connection, error);
    if (done && (fsync(fd) != 0 || rename(partial, destination) != 0 || !sync_folder_of(destination)))
        done = fail(error, ERROR_IO, "cannot write %s: %s", destination, g_strerror(errno));
    close(fd);
    if (!done)
        unlink(partial);
    return done;
}

static bool is_unchanged(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

/* Such a reader may hold no lock, so a service that finds room meanwhile could change the file under it. */
static bool copy_from_full_disk(const char *path, const char *destination, GError **error)
{
    struct stat before = {0};
    stat(path, &before);
    g_autoptr(Connection) connection = connection_open_without_room(path, error);
    if (!connection || !schema_check(connection, error) || !write_copy(connection, destination, error))
        return false;
    if (is_unchanged(path, &before))
        return true;
    unlink(destination);
    return fail(error, ERROR_BUSY, "the database changed while it was copied from its full disk; try again");
}

bool database_backup(const char *path, const char *destination, GError **error)
{
    if (access(path, R_OK) != 0)
        return fail(error, ERROR_IO, "cannot read the database %s: %s; name it with --db", path, g_strerror(errno));
    if (g_file_test(destination, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_CONFLICT, "%s exists, and a backup overwrites nothing; name a new file", destination);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Connection) connection = connection_open(path, SQLITE_OPEN_READONLY, &cause);
    if (connection && schema_check(connection, &cause))
        return write_copy(connection, destination, error);
    if (cause->code != ERROR_DISK_FULL)
        return fail(error, cause->code, "%s", cause->message);
    g_clear_pointer(&connection, connection_close);
    return copy_from_full_disk(path, destination, error);
}
