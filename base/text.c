#include "base/text.h"

#include <stdbool.h>
#include <string.h>

static bool is_printable(gunichar character)
{
    bool sets_direction = (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
    return !g_unichar_iscntrl(character) && !sets_direction;
}

void text_append_printable(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, is_printable(character) ? character : 0xFFFD);
    }
}

void text_append_markdown(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    text_append_printable(printable, text);
    for (const char *at = printable->str; *at; at++) {
        bool inside_word = at > printable->str && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (*at == '<')
            g_string_append(out, "&lt;");
        else if (*at == '>')
            g_string_append(out, "&gt;");
        else if (*at == '&')
            g_string_append(out, "&amp;");
        else if (*at == '@') /* a backslash does not stop a mention; a word joiner does */
            g_string_append(out, "@&#8288;");
        else if (strchr("\\`*[]|~#$!", *at) || (*at == '_' && !inside_word) || g_str_has_prefix(at, "://"))
            g_string_append_printf(out, "\\%c", *at);
        else
            g_string_append_c(out, *at);
    }
}

void text_append_code_block(GString *out, const char *language, const char *code)
{
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(code, fence->str))
        g_string_append_c(fence, '`');
    const char *line_end = g_str_has_suffix(code, "\n") ? "" : "\n";
    g_string_append_printf(out, "%s%s\n%s%s%s\n", fence->str, language, code, line_end, fence->str);
}
