/* Bounds how many costly requests run at once, by the flags of their routes. */
#pragma once

#include "api/http/routes.h"

typedef struct Places Places;

Places *places_new(const Limits *limits);
void places_free(Places *places);

/* Waits a little for the places that the route needs, if any. */
bool places_take(Places *places, const Route *route, GError **error);
void places_release(Places *places, const Route *route);
