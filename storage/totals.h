/* The lengths of paged lists, other than those of runs. Failure stays on the transaction. */
#pragma once

#include "model/history.h"
#include "storage/database.h"

int64_t stored_total(Transaction *transaction, Listing listing, const char *name);
