#include "storage/totals.h"

int64_t stored_total(Transaction *transaction, Listing listing, const char *name)
{
    static const char *const statements[] = {[LIST_JOBS] = "total_jobs",
                                             [LIST_SNAPSHOTS] = "total_snapshots",
                                             [LIST_PLANS] = "total_plans",
                                             [LIST_VALIDATIONS] = "total_validations"};
    Statement *query = query_start(transaction, statements[listing], SQL_TEXT(name));
    return query_next(query) ? query_int(query, 0) : 0;
}
