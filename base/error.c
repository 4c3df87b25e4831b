#include "base/error.h"

GQuark unskew_error_quark(void)
{
    return g_quark_from_static_string("unskew_error");
}

void error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_set_error_literal(error, UNSKEW_ERROR, code, valid);
}
