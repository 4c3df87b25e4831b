/* Before SQLite 3.51.3, a write that races another connection's checkpoint can corrupt a WAL database. So one
 * connection does all writing and checkpointing, the others are read-only, and a file lock keeps a second service out.
 */
#include "storage/database.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "storage/schema.h"

enum { MAX_IDLE_READERS = 8, LOCK_TRIES = 40, LOCK_PAUSE_US = 50000 };

struct Database {
    char *path;
    int fd; /* holds the file lock. Closed last: closing any descriptor of a file drops SQLite's locks on it */
    pthread_mutex_t writer_lock;
    Connection *writer;
    pthread_mutex_t readers_lock;
    GQueue idle_readers;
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
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *file = g_strconcat(path, suffixes[i], NULL);
        struct stat status;
        if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && (status.st_mode & (S_IRWXG | S_IRWXO)))
            chmod(file, status.st_mode & S_IRWXU);
    }
}

static bool open_writer(Database *database, GError **error)
{
    g_autofree char *log_path = g_strconcat(database->path, "-wal", NULL);
    bool had_log = g_file_test(log_path, G_FILE_TEST_EXISTS);
    Connection *writer = database->writer = connection_open(database->path, SQLITE_OPEN_READWRITE, error);
    if (!writer)
        return false;
    writer->database = database;
    if (!schema_check(writer, error)) {
        /* Closing would fold the log into a file that is to stay untouched. */
        sqlite3_db_config(writer->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, had_log, NULL);
        return false;
    }
    keep_private(database->path);
    connection_run_script(writer, embedded_text("storage/writer_settings.sql"));
    g_autoptr(Transaction) transaction = database_write(database, error);
    if (!transaction)
        return false;
    schema_migrate(transaction);
    return transaction_commit(transaction, error);
}

Database *database_open(const char *path, GError **error)
{
    g_autoptr(Database) database = g_new0(Database, 1);
    database->path = g_strdup(path);
    pthread_mutex_init(&database->writer_lock, NULL);
    pthread_mutex_init(&database->readers_lock, NULL);
    if (open_file(database, error) && open_writer(database, error))
        return g_steal_pointer(&database);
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

Transaction *database_read(Database *database, GError **error)
{
    pthread_mutex_lock(&database->readers_lock);
    Connection *reader = g_queue_pop_head(&database->idle_readers);
    pthread_mutex_unlock(&database->readers_lock);
    if (!reader && !(reader = connection_open(database->path, SQLITE_OPEN_READONLY, error)))
        return NULL;
    reader->database = database;
    return begin(reader, "begin_read", error);
}

Transaction *database_write(Database *database, GError **error)
{
    pthread_mutex_lock(&database->writer_lock);
    return begin(database->writer, "begin_write", error);
}

bool transaction_commit(Transaction *transaction, GError **error)
{
    connection_reset_queries(transaction);
    query_run(transaction, "commit");
    return transaction_check(transaction, error);
}

static void release_reader(Database *database, Connection *reader)
{
    pthread_mutex_lock(&database->readers_lock);
    bool is_kept = database->idle_readers.length < MAX_IDLE_READERS;
    if (is_kept)
        g_queue_push_head(&database->idle_readers, reader);
    pthread_mutex_unlock(&database->readers_lock);
    if (!is_kept)
        connection_close(reader);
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
