/* Before SQLite 3.51.3, a write that races another connection's checkpoint can corrupt a WAL database. So one
 * connection does all writing and checkpointing, the others are read-only, and a file lock keeps a second service out.
 *
 * A connection needs room for the index of the WAL. If the disk has none at the start, there is no writer, and the
 * readers each keep that index in memory, until a write finds that there is room again. */
#include "storage/database.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "storage/schema.h"

enum { MAX_IDLE_READERS = 8, LOCK_TRIES = 40, LOCK_PAUSE_US = 50000 };
/* Waiting for readers to finish goes in short steps, for a second in all, so that it holds up nobody else. */
enum { READERS_TRIES = 200, READERS_PAUSE_US = 5000 };

static const char *const file_suffixes[] = {"", "-wal", "-shm"};

struct Database {
    char *path;
    int fd; /* holds the file lock. Closed last: closing any descriptor of a file drops SQLite's locks on it */
    pthread_mutex_t writer_lock;
    Connection *writer; /* NULL while the disk has no room to open it; changes under both locks */
    pthread_mutex_t readers_lock;
    GQueue idle_readers;
    int busy_readers;
    atomic_bool wal_holds_deleted;
};

/* SQLite gives its -wal and -shm files the permissions of this one. */
static bool open_file(Database *database, GError **error)
{
    database->fd = open(database->path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (database->fd < 0)
        return fail(error, ERROR_STORAGE, "cannot open the database for writing: %s", g_strerror(errno));
    /* A service that is being restarted may need a moment to go. */
    for (int tries = 1; flock(database->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == LOCK_TRIES)
            return fail(error, ERROR_CONFLICT, "another unskew serves this database; stop it, or use another --db");
        g_usleep(LOCK_PAUSE_US);
    }
    return true;
}

/* A restored or copied file may have come with wider permissions. */
static void keep_private(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file_suffixes); i++) {
        g_autofree char *file = g_strconcat(path, file_suffixes[i], NULL);
        struct stat status;
        if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & (S_IRWXG | S_IRWXO)))
            chmod(file, status.st_mode & S_IRWXU);
    }
}

static Connection *open_writer(Database *database, GError **error)
{
    g_autofree char *log_path = g_strconcat(database->path, "-wal", NULL);
    bool had_log = g_file_test(log_path, G_FILE_TEST_EXISTS);
    g_autoptr(Connection) writer = connection_open(database->path, SQLITE_OPEN_READWRITE, error);
    if (!writer)
        return NULL;
    writer->database = database;
    if (!schema_check(writer, error)) {
        /* Closing would fold the log into a file that is to stay untouched. */
        sqlite3_db_config(writer->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
        return NULL;
    }
    keep_private(database->path);
    connection_run_script(writer, embedded_text("storage/writer_settings.sql"));
    query_run(writer, "begin_write");
    schema_migrate(writer);
    return transaction_commit(writer, error) ? g_steal_pointer(&writer) : NULL;
}

static bool open_as_room_allows(Database *database, GError **error)
{
    g_autoptr(GError) cause = NULL;
    database->writer = open_writer(database, &cause);
    if (database->writer)
        return true;
    if (cause->code != ERROR_DISK_FULL)
        return fail(error, cause->code, "%s", cause->message);
    g_autoptr(Connection) reader = connection_open_without_room(database->path, error);
    if (!reader || !schema_check(reader, error))
        return false;
    return schema_is_current(reader) ||
           fail(error, ERROR_DISK_FULL, "the disk has no room to create or upgrade the database; free some space");
}

Database *database_open(const char *path, GError **error)
{
    g_autoptr(Database) database = g_new0(Database, 1);
    database->path = g_strdup(path);
    pthread_mutex_init(&database->writer_lock, NULL);
    pthread_mutex_init(&database->readers_lock, NULL);
    database->wal_holds_deleted = true; /* the last service may have been killed just after it deleted */
    if (open_file(database, error) && open_as_room_allows(database, error)) {
        database_finish_erasing(database);
        return g_steal_pointer(&database);
    }
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

void database_close(Database *database)
{
    g_queue_clear_full(&database->idle_readers, (GDestroyNotify)connection_close);
    g_clear_pointer(&database->writer, connection_close);
    if (database->fd >= 0)
        close(database->fd);
    pthread_mutex_destroy(&database->writer_lock);
    pthread_mutex_destroy(&database->readers_lock);
    g_free(database->path);
    g_free(database);
}

static Transaction *begin(Connection *connection, const char *statement, GError **error)
{
    query_run(connection, statement);
    if (transaction_check(connection, error))
        return connection;
    transaction_end(connection);
    return NULL;
}

static void release_reader(Database *database, Connection *reader)
{
    pthread_mutex_lock(&database->readers_lock);
    if (reader && database->idle_readers.length < MAX_IDLE_READERS)
        g_queue_push_head(&database->idle_readers, reader);
    else if (reader)
        connection_close(reader);
    database->busy_readers--;
    pthread_mutex_unlock(&database->readers_lock);
}

Transaction *database_read(Database *database, GError **error)
{
    pthread_mutex_lock(&database->readers_lock);
    Connection *reader = g_queue_pop_head(&database->idle_readers);
    bool has_room = database->writer != NULL;
    database->busy_readers++;
    pthread_mutex_unlock(&database->readers_lock);
    if (!reader)
        reader = has_room ? connection_open(database->path, SQLITE_OPEN_READONLY, error)
                          : connection_open_without_room(database->path, error);
    if (!reader) {
        release_reader(database, NULL);
        return NULL;
    }
    reader->database = database;
    return begin(reader, "begin_read", error);
}

/* SQLite would give the writer the read-only index of any reader in this process, so they all close first. */
static bool reopen_writer(Database *database, GError **error)
{
    for (int tries = 0; tries < READERS_TRIES; tries++) {
        pthread_mutex_lock(&database->readers_lock);
        bool is_unread = database->busy_readers == 0;
        if (is_unread) {
            g_queue_clear_full(&database->idle_readers, (GDestroyNotify)connection_close);
            database->writer = open_writer(database, error);
        }
        pthread_mutex_unlock(&database->readers_lock);
        if (is_unread)
            return database->writer != NULL;
        g_usleep(READERS_PAUSE_US);
    }
    return fail(error, ERROR_BUSY, "the database was opened on a full disk, and is busy with reads; retry");
}

Transaction *database_write(Database *database, GError **error)
{
    pthread_mutex_lock(&database->writer_lock);
    if (database->writer || reopen_writer(database, error))
        return begin(database->writer, "begin_write", error);
    pthread_mutex_unlock(&database->writer_lock);
    return NULL;
}

/* False if a reader still needs the WAL, or the disk has no room to fold it in. */
static bool empty_wal(Database *database)
{
    pthread_mutex_lock(&database->writer_lock);
    bool is_empty = database->writer && connection_empty_wal(database->writer);
    if (is_empty)
        database->wal_holds_deleted = false;
    pthread_mutex_unlock(&database->writer_lock);
    return is_empty;
}

void database_erase_deleted(Database *database)
{
    database->wal_holds_deleted = true;
    for (int tries = 1; !empty_wal(database) && tries < READERS_TRIES; tries++)
        g_usleep(READERS_PAUSE_US);
}

void database_finish_erasing(Database *database)
{
    if (database->wal_holds_deleted)
        empty_wal(database);
}

bool database_has_file(const Database *database, const struct stat *file)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file_suffixes); i++) {
        g_autofree char *path = g_strconcat(database->path, file_suffixes[i], NULL);
        struct stat own;
        if (stat(path, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino)
            return true;
    }
    return false;
}

bool transaction_commit(Transaction *transaction, GError **error)
{
    connection_reset_queries(transaction);
    query_run(transaction, "commit");
    return transaction_check(transaction, error);
}

void transaction_end(Transaction *transaction)
{
    connection_reset_queries(transaction);
    g_clear_error(&transaction->failure);
    if (!sqlite3_get_autocommit(transaction->sqlite))
        query_run(transaction, "rollback");
    Database *database = transaction->database;
    if (transaction == database->writer)
        pthread_mutex_unlock(&database->writer_lock);
    else
        release_reader(database, transaction);
}
