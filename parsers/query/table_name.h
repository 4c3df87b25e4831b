/* What a table or folder is called. Dates, partition folders and file names are left out, so that it is the same every
 * day; and so is whatever may be a secret. */
#pragma once

#include "parsers/query/text.h"

typedef struct {
    const char *name; /* NULL if there is none fit to keep */
    uint64_t source;  /* see PlanNode.source */
    bool is_folder;
    bool is_partition;  /* the path goes on into a `column=value` folder that is no date or time */
    const char *former; /* see PlanNode.former_table */
} TableName;

TableName table_name_of_catalog(Slice catalog_name, Arena *arena); /* `db`.`t` or db.t */
TableName table_name_of_path(Slice path, Arena *arena);
