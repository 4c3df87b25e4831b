#include "storage/connection.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/embedded.h"

#define NAME_MARK "-- name: "

enum { BUSY_TIMEOUT_MS = 10000 };

struct Statement {
    Connection *connection;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    bool finished;
};

static GHashTable *statement_texts; /* by name; each runs on to the end of its file */

static void index_statements(void)
{
    statement_texts = g_hash_table_new(g_str_hash, g_str_equal);
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!g_str_has_prefix(file->path, "storage/") || !g_str_has_suffix(file->path, ".sql"))
            continue;
        for (const char *at = file->text; (at = strstr(at, NAME_MARK));) {
            at += strlen(NAME_MARK);
            size_t length = strcspn(at, " \n");
            if (!g_hash_table_insert(statement_texts, g_strndup(at, length), (char *)at + strcspn(at, "\n")))
                g_error("%s: the statement name %.*s is taken", file->path, (int)length, at);
        }
    }
}

static void set_up(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* counting would put every allocation under one lock */
    index_statements();
}

/* SQLite opens a file that it cannot create a second time, to read it, which loses the first errno. */
static bool has_no_free_inode(const Connection *connection)
{
    const char *path = sqlite3_db_filename(connection->sqlite, "main");
    struct statvfs disk;
    return path && statvfs(path, &disk) == 0 && disk.f_files && !disk.f_favail;
}

static void record_failure(Connection *connection)
{
    if (connection->failure)
        return;
    GError **error = &connection->failure;
    int cause = errno; /* sqlite3_system_errno is 0 after a failed commit */
    int code = sqlite3_errcode(connection->sqlite);
    const char *message = sqlite3_errmsg(connection->sqlite);
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)) ||
        (code == SQLITE_CANTOPEN && has_no_free_inode(connection)))
        error_set(error, ERROR_DISK_FULL, "the database's disk is full, so nothing was stored; free space and retry");
    else if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        error_set(error, ERROR_BUSY, "another program has locked the database; retry when it is done");
    else if (code == SQLITE_READONLY)
        error_set(error, ERROR_STORAGE, "the database is read-only; make the file and its folder writable");
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_set(error, ERROR_STORAGE, "the database is damaged (%s); restore a backup", message);
    else if (code == SQLITE_TOOBIG)
        error_set(error, ERROR_TOO_LARGE, "the record is larger than SQLite can store");
    else if (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        error_set(error, ERROR_STORAGE, "the database failed: %s (%s)", message, g_strerror(cause));
    else
        error_set(error, ERROR_STORAGE, "the database failed: %s", message);
}

static void query_free(void *data)
{
    Statement *query = data;
    sqlite3_finalize(query->statement);
    g_free(query);
}

static Connection *open_uri(const char *path, const char *query, int sqlite_flags, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);

    g_autoptr(Connection) connection = g_new0(Connection, 1);
    connection->queries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, query_free);
    /* An absolute path cannot be taken for ":memory:". */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *absolute = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
    g_autofree char *escaped = g_uri_escape_string(absolute, "/", FALSE);
    g_autofree char *uri = g_strconcat("file://", escaped, query, NULL);
    if (sqlite3_open_v2(uri, &connection->sqlite, sqlite_flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        record_failure(connection);
    else
        sqlite3_busy_timeout(connection->sqlite, BUSY_TIMEOUT_MS);
    return transaction_check(connection, error) ? g_steal_pointer(&connection) : NULL;
}

Connection *connection_open(const char *path, int sqlite_flags, GError **error)
{
    return open_uri(path, "", sqlite_flags, error);
}

Connection *connection_open_without_room(const char *path, GError **error)
{
    g_autofree char *wal_path = g_strconcat(path, "-wal", NULL);
    struct stat wal;
    bool has_wal = stat(wal_path, &wal) == 0 && wal.st_size > 0;
    return open_uri(path, has_wal ? "?readonly_shm=1" : "?immutable=1", SQLITE_OPEN_READONLY, error);
}

void connection_close(Connection *connection)
{
    g_hash_table_unref(connection->queries);
    sqlite3_close(connection->sqlite);
    g_clear_error(&connection->failure);
    g_free(connection);
}

void connection_run_script(Connection *connection, const char *sql)
{
    if (!connection->failure && sqlite3_exec(connection->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        record_failure(connection);
}

int64_t connection_read_int(Connection *connection, const char *query_name)
{
    Statement *query = query_start(connection, query_name);
    int64_t value = query_next(query) ? query_int(query, 0) : 0;
    query_finish(query);
    return value;
}

bool connection_empty_wal(Connection *connection)
{
    sqlite3_busy_timeout(connection->sqlite, 0);
    int result = sqlite3_wal_checkpoint_v2(connection->sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(connection->sqlite, BUSY_TIMEOUT_MS);
    return result == SQLITE_OK;
}

void connection_reset_queries(Connection *connection)
{
    sqlite3_stmt *statement = NULL;
    while ((statement = sqlite3_next_stmt(connection->sqlite, statement))) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
}

bool transaction_check(Transaction *transaction, GError **error)
{
    if (transaction->failure)
        g_propagate_error(error, g_error_copy(transaction->failure));
    return !transaction->failure;
}

static void prepare(Statement *query, const char *name)
{
    const char *sql = g_hash_table_lookup(statement_texts, name);
    if (!sql)
        g_error("no statement is named %s", name);
    const char *end = strstr(sql, NAME_MARK);
    if (sqlite3_prepare_v3(query->connection->sqlite, sql, end ? (int)(end - sql) : -1, SQLITE_PREPARE_PERSISTENT,
                           &query->statement, NULL) != SQLITE_OK)
        record_failure(query->connection);
}

static int bind_value(sqlite3_stmt *statement, int place, const Bind *bind)
{
    switch (bind->kind) {
    case BIND_INT:
        return sqlite3_bind_int64(statement, place, bind->integer);
    case BIND_REAL:
        return sqlite3_bind_double(statement, place, bind->real);
    case BIND_TEXT:
        return sqlite3_bind_text(statement, place, bind->bytes, -1, SQLITE_TRANSIENT);
    case BIND_BLOB:
        return sqlite3_bind_blob64(statement, place, bind->bytes ? bind->bytes : "", bind->length, SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, place);
    }
}

Statement *query_bind(Transaction *transaction, const char *name, const Bind *binds)
{
    Statement *query = g_hash_table_lookup(transaction->queries, name);
    if (!query) {
        query = g_new0(Statement, 1);
        query->connection = transaction;
        g_hash_table_insert(transaction->queries, g_strdup(name), query);
    }
    if (!query->statement && !transaction->failure)
        prepare(query, name);
    if (transaction->failure)
        return query;
    sqlite3_reset(query->statement);
    query->finished = false;
    int count = 0;
    for (; binds[count].kind != BIND_END; count++)
        if (bind_value(query->statement, count + 1, &binds[count]) != SQLITE_OK)
            record_failure(transaction);
    if (count != sqlite3_bind_parameter_count(query->statement))
        g_error("the statement %s does not take %d values", name, count);
    return query;
}

bool query_next(Statement *query)
{
    if (query->connection->failure || query->finished)
        return false;
    int result = sqlite3_step(query->statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        record_failure(query->connection);
    query->finished = result != SQLITE_ROW;
    return !query->finished;
}

int64_t query_finish(Statement *query)
{
    while (query_next(query))
        continue;
    return query->connection->failure ? 0 : sqlite3_changes64(query->connection->sqlite);
}

int64_t query_int(Statement *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

double query_real(Statement *query, int column)
{
    return sqlite3_column_double(query->statement, column);
}

const char *query_text(Statement *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

const void *query_blob(Statement *query, int column, size_t *length)
{
    const void *bytes = sqlite3_column_blob(query->statement, column);
    *length = sqlite3_column_bytes(query->statement, column);
    return bytes;
}
