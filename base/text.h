/* Users' text, made safe for where it is going. */
#pragma once

#include <glib.h>

/* For a terminal: control and direction characters become U+FFFD. */
void text_append_printable(GString *out, const char *text);
/* For a Markdown paragraph, heading or table cell: printable, with markup, HTML, mentions and links inert. */
void text_append_markdown(GString *out, const char *text);
/* A fenced block that nothing in `code` can close. */
void text_append_code_block(GString *out, const char *language, const char *code);
