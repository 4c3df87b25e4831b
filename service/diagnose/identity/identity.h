/* Which operator of which query a site is, and what to call it (docs/findings.md). */
#pragma once

#include "service/diagnose/site.h"

Identities *identities_new(const Run *run);
void identities_free(Identities *identities);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Identities, identities_free)

/* Sets the finding's ids, where it is, and its sides' inputs and keys. */
void identity_assign(Site *site);
/* From what identity_assign has set. */
const char *identity_title(const Site *site);
