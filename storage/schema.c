#include "storage/schema.h"

#include <inttypes.h>

#include "base/embedded.h"

#define SCHEMA_FOLDER "storage/schema/"

enum { APPLICATION_ID = 0x756e736b /* "unsk" */ };

/* 0 for a file that is not part of the schema. */
static int64_t version_of(const EmbeddedFile *file)
{
    if (!g_str_has_prefix(file->path, SCHEMA_FOLDER))
        return 0;
    return g_ascii_strtoll(file->path + strlen(SCHEMA_FOLDER), NULL, 10);
}

static int64_t newest_version(void)
{
    int64_t newest = 1;
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        newest = MAX(newest, version_of(file));
    return newest;
}

bool schema_check(Connection *connection, GError **error)
{
    int64_t application = connection_read_int(connection, "application_id");
    int64_t version = connection_read_int(connection, "schema_version");
    if (application == APPLICATION_ID && version > newest_version())
        return fail(error, ERROR_STORAGE,
                    "the database is from a newer unskew (schema version %" PRId64 "; this one knows %" PRId64
                    "); upgrade, or restore a backup",
                    version, newest_version());
    bool is_empty = !connection_read_int(connection, "count_schema_objects") && !application && !version;
    if (!transaction_check(connection, error))
        return false;
    if (application != APPLICATION_ID && !is_empty)
        return fail(error, ERROR_STORAGE, "the database belongs to another program; name another file with --db");
    return true;
}

bool schema_is_current(Connection *connection)
{
    return connection_read_int(connection, "schema_version") == newest_version();
}

void schema_migrate(Transaction *transaction)
{
    for (int64_t next = connection_read_int(transaction, "schema_version") + 1; next <= newest_version(); next++) {
        for (const EmbeddedFile *file = embedded_files; file->path; file++)
            if (version_of(file) == next)
                connection_run_script(transaction, file->text);
        /* A pragma takes no bound values. */
        g_autofree char *stamp =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %" PRId64, APPLICATION_ID, next);
        connection_run_script(transaction, stamp);
    }
}
