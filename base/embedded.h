/* Files built into the program: openapi.yaml, and all but C in the source folders (SQL, templates, the page). */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* from the project's root */
    const char *text; /* ends with a NUL that `length` leaves out */
    size_t length;
} EmbeddedFile;

/* Sorted within each folder; ends with a NULL path. */
extern const EmbeddedFile embedded_files[];

const EmbeddedFile *embedded_find(const char *path); /* NULL if there is none */
const char *embedded_text(const char *path);         /* the file must exist */
