/* Which application a file of a folder or archive belongs to, and where in its log. */
#pragma once

#include "base/limits.h"
#include "model/distribution.h"
#include "parsers/log/sniff.h"

typedef enum {
    LAYOUT_NONE,       /* not a log */
    LAYOUT_SINGLE,     /* one file is the whole log */
    LAYOUT_ROLLING,    /* events_N_ID */
    LAYOUT_DATABRICKS, /* numbered by their first event */
    LAYOUT_DATED,      /* Databricks' names without that event: eventlog-DATE, and last `eventlog` */
} Layout;

typedef struct {
    Layout layout;
    char *name;
    char *application; /* the same for all its parts, and fit to show */
    int64_t number;    /* the order; consecutive if rolling or Databricks'; QUANTITY_MAX for the undated `eventlog` */
    bool compacted, in_progress;
    Sniff sniff;
} Part;

/* Only peeks at `file`. */
bool part_identify(Part *part, const char *name, Source *file, const Limits *limits, GError **error);
void part_clear(Part *part);

/* Whether Databricks gave the file a dated name, as it does on starting the next. */
bool part_is_rolled_over(const char *name);
/* Whether a file of this name is meant to be a log, whatever is in it. */
bool part_has_log_name(const char *name);
/* Whether it is named as Spark names a log, and nobody would name anything else. */
bool part_has_spark_name(const char *name);
/* Whether it is named as one of several parts of a log, by Spark or by Databricks. */
bool part_has_part_name(const char *name);
