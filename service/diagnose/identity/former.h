/* Ids and table names as release 0.1 gave them. Stored runs of format 1 have too little for any others, and saved
 * reports and stored plans hold them. So these hashes must never change. */
#pragma once

#include "service/diagnose/identity/sides.h"

/* The first of the types, by the hash that the joins of some tables and keys share. */
GHashTable *former_join_types(const Run *run);
/* Where that release misread a plan it took salts for keys, which `keeps_salts` repeats. */
uint64_t former_id(const Site *site, const Sides *sides, GHashTable *join_types, bool keeps_salts);
const char *former_table(const Sides *sides, Side side);
