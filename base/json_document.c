#include "base/json_document.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

json_t *json_document_read(Source *source, const char *what, size_t max_bytes, GError **error)
{
    g_autoptr(GString) text = source_read_all(source, max_bytes, error);
    if (!text)
        return NULL;
    size_t start = g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    json_error_t cause;
    json_t *value = json_loadb(text->str + start, text->len - start, JSON_REJECT_DUPLICATES, &cause);
    if (!value)
        error_set(error, ERROR_BAD_INPUT, "%s is not JSON: line %d, column %d: %s", what, cause.line, cause.column,
                  cause.text);
    return value;
}
