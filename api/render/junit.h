/* Gates as JUnit XML: a suite for each run, with a case for each finding and one for the log being whole. */
#pragma once

#include "service/history/gate.h"

GString *junit_document(const Gate *gate);

/* For a document of several runs. */
void junit_append_suite(GString *suites, const Gate *gate);
void junit_append_unreadable(GString *suites, const char *path, const char *why);
/* Puts the document's root around the suites, and returns them. */
GString *junit_close(GString *suites);
