/* Schema versions: version N is reached by running every file of storage/schema/N/, in order of name. */
#pragma once

#include "storage/connection.h"

/* Fails, having written nothing, unless the database is empty, or ours and no newer than this program. */
bool schema_check(Connection *connection, GError **error);
bool schema_is_current(Connection *connection);
/* Brings a checked database to the newest version, within the caller's transaction. */
void schema_migrate(Transaction *transaction);
