/* The code that comes with an advice. Each is NULL where the log does not show what it would need, as when the keys are
 * not plain columns. */
#pragma once

#include "service/diagnose/site.h"

const Snippet *snippet_broadcast(const Site *site, Side side);
const Snippet *snippet_deal_out(const Site *site);
const Snippet *snippet_more_partitions(const Site *site, int64_t tasks); /* by the same keys */
const Snippet *snippet_rebalance(const Site *site);
const Snippet *snippet_ranges(const Site *site, int64_t tasks); /* of the keys, cutting the hot ones */
const Snippet *snippet_fix_salt(const Site *site, int64_t pieces);
const Snippet *snippet_join(const Site *site, Strategy strategy); /* one that needs no counts */
const Snippet *snippet_window(const Site *site);
