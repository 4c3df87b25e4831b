/* The SQLite database: one writer at a time, any number of readers, each in a transaction that sees one state.
 *
 *     g_autoptr(Transaction) transaction = database_write(database, error);
 *     if (!transaction)
 *         return false;
 *     query_run(transaction, "delete_run", SQL_TEXT(id));
 *     return transaction_commit(transaction, error);
 *
 * A statement is named by a line `-- name: delete_run` in any .sql file under storage/ (but for schema/), and runs to
 * the next such line. Version N of the schema is every file of storage/schema/N/, applied in order of name.
 *
 * Failure is sticky: once a query fails, the later ones do nothing and find no rows, and transaction_check and
 * transaction_commit report the first failure. So call one of them before trusting what was read, or its absence. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

typedef struct Database Database;
typedef struct Transaction Transaction;
typedef struct Statement Statement;

/* Creates or migrates the file. One from a newer version or another program is refused untouched.
 * On a full disk it opens all the same, and writes fail until there is room. */
Database *database_open(const char *path, GError **error);
void database_close(Database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_close)

/* Copies the database at `path`, which may be in use, to a new file. */
bool database_backup(const char *path, const char *destination, GError **error);

/* For after a deletion, outside any transaction: empties the WAL, which holds earlier states of the rows. If a long
 * read or a full disk is in the way, database_finish_erasing does it later, and is cheap to call often. */
void database_erase_deleted(Database *database);
void database_finish_erasing(Database *database);

/* Whether the file is one of the database's, which nothing else in this process may open: see Database.fd. */
bool database_has_file(const Database *database, const struct stat *file);

Transaction *database_read(Database *database, GError **error);
/* Waits for the writer before it, so do slow work (reading an upload) first. A thread holds one at most. */
Transaction *database_write(Database *database, GError **error);
bool transaction_check(Transaction *transaction, GError **error);
bool transaction_commit(Transaction *transaction, GError **error); /* durable on return */
void transaction_end(Transaction *transaction);                    /* always due; undoes what was not committed */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_end)

typedef struct {
    enum { BIND_END, BIND_NULL, BIND_INT, BIND_REAL, BIND_TEXT, BIND_BLOB } kind;
    int64_t integer;
    double real;
    const void *bytes; /* copied when bound */
    size_t length;
} Bind;

#define SQL_NULL ((Bind){BIND_NULL})
#define SQL_INT(value) ((Bind){BIND_INT, .integer = (value)})
#define SQL_REAL(value) ((Bind){BIND_REAL, .real = (value)})
#define SQL_TEXT(text) ((Bind){BIND_TEXT, .bytes = (text)}) /* NULL binds NULL */
#define SQL_BLOB(data, size) ((Bind){BIND_BLOB, .bytes = (data), .length = (size)})

/* Starts the named statement with ?1, ?2... bound. The transaction owns the query; starting it again restarts it. */
#define query_start(transaction, name, ...) \
    query_bind(transaction, name, (const Bind[]){{BIND_END}, ##__VA_ARGS__, {BIND_END}} + 1)
Statement *query_bind(Transaction *transaction, const char *name, const Bind *binds);
bool query_next(Statement *query); /* false after the last row, and on failure */

/* Runs a statement to its end, and returns the number of rows that it changed. */
#define query_run(...) query_finish(query_start(__VA_ARGS__))
int64_t query_finish(Statement *query);

/* Columns count from 0. Text and blobs are lent until the next row. */
int64_t query_int(Statement *query, int column);
double query_real(Statement *query, int column);
const char *query_text(Statement *query, int column); /* NULL for NULL */
const void *query_blob(Statement *query, int column, size_t *length);
