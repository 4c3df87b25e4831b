/* Specs as JSON. A field that is unknown, misspelt or of the wrong kind is an error that says what is expected. */
#pragma once

#include "model/spec.h"

Spec *spec_from_json(const json_t *json, GError **error);
/* The inverse. */
json_t *spec_to_json(const Spec *spec);
