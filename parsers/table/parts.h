/* Spark saves a table as a folder of part files. */
#pragma once

#include "base/source.h"

/* As source_open; but a folder gives its part-* files one after another, in the order of their names. */
Source *parts_open(const char *path, GError **error);
