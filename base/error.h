/* The one error domain. A message says where the trouble is and what to do next, and never quotes a secret. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    ERROR_USAGE,     /* a malformed request or command line */
    ERROR_BAD_INPUT, /* a log, table or spec that cannot be used */
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_TOO_LARGE, /* past a limit */
    ERROR_BUSY,      /* worth retrying */
    ERROR_IO,        /* a file or connection failed */
    ERROR_DISK_FULL,
    ERROR_STORAGE,
    ERROR_INTERNAL,
} ErrorCode;

#define UNSKEW_ERROR (unskew_error_quark())
GQuark unskew_error_quark(void);

/* Sets *error, with its text made valid UTF-8. */
void error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For `return fail(...)`. Macros, so that analysers see the value. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_null(...) (error_set(__VA_ARGS__), NULL)
