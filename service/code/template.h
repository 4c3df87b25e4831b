/* Fills in the embedded template files from JSON.
 *
 *   {{name}}                 a string as it is, a number or a boolean; a list's items, joined by ", "
 *   {{name|filter}}          the same, each string through a filter. Users' text always needs one:
 *                              string   a string literal of the language
 *                              name     a column name in backticks, as SQL text
 *                              column   a string literal that holds the name in backticks, for col()
 *                              comment  text that cannot end a one-line comment
 *   {{#name}} ... {{/name}}  once for each item of a list, or once for any other value but false, null and "".
 *                            Inside, {{.}} is the item; names are sought in it, then outwards; and in a list
 *                            `first` and `last` are booleans
 *   {{^name}} ... {{/name}}  if the section above would print nothing
 *   {{>part}}                another part of the file; within a line, without its last line break
 *   {{! remark }}
 *
 * A line that holds only one section tag or remark prints nothing. A file may hold several templates, each after a
 * line "{{@part}}". An unknown name, even a section's, and a tag without its partner are our own mistakes, and abort.
 */
#pragma once

#include "base/json.h"
#include "service/code/quote.h"

/* `part` is NULL for a text that is one template. */
void template_fill(GString *out, const char *text, const char *part, Language language, const json_t *values);
/* The same for an embedded file; `path` is from the project's root. */
void template_append(GString *out, const char *path, const char *part, Language language, const json_t *values);
char *template_render(const char *path, const char *part, Language language, const json_t *values);
