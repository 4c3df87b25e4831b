/* What a file is, by its first bytes after decompression. */
#pragma once

#include "base/source.h"

enum { SNIFF_BYTES = 16384 };

typedef struct {
    bool is_log;    /* some line of it begins an event */
    bool is_binary; /* so that reading on is pointless */
    bool is_archive;
    bool needs_reflow; /* its events are indented, in an array, or without line breaks */
    bool opens_log;    /* with Spark's first event */
    int64_t rollover;  /* Databricks' number for this part; -1 without one */
    char context[32];  /* Databricks' id for the application */
    const char *looks; /* what it would be if it proves to be no log: "a PNG picture" */
} Sniff;

Sniff sniff_head(const uint8_t *head, size_t length);

/* Refuses input that is no event log, saying what `subject` looks like and where event logs are found. */
void sniff_refuse(GError **error, const char *subject, const char *looks);
