/* JSON as the program prints it. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* Ends with a newline. Every real number reads back exactly. */
GString *json_text(const json_t *value, bool indented);
