/* One SQLite connection and its prepared statements. Private to database.c, schema.c and backup.c. */
#pragma once

#include <sqlite3.h>

#include "storage/database.h"

/* A connection is lent as a transaction, to one thread at a time. */
struct Transaction {
    sqlite3 *sqlite;
    Database *database;
    GHashTable *queries; /* by name, prepared on first use */
    GError *failure;     /* the first since the transaction began */
};
typedef Transaction Connection;

Connection *connection_open(const char *path, int sqlite_flags, GError **error);
/* A reader that writes nothing, not even the WAL's index. Without a WAL, it takes the file to be unchanging. */
Connection *connection_open_without_room(const char *path, GError **error);
void connection_close(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)

void connection_run_script(Connection *connection, const char *sql);
int64_t connection_read_int(Connection *connection, const char *query_name);
bool connection_empty_wal(Connection *connection); /* waits for no reader */
void connection_reset_queries(Connection *connection);
