#include "api/render/prose.h"

#include "base/text.h"

static void append_text(Prose *prose, const char *text)
{
    (prose->markdown ? text_append_markdown : text_append_printable)(prose->out, text);
}

G_GNUC_PRINTF(3, 0)
static void append_line(Prose *prose, const char *const around[2], const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_string_append(prose->out, around[0]);
    append_text(prose, text);
    g_string_append_printf(prose->out, "%s\n", around[1]);
}

void prose_gap(Prose *prose)
{
    if (prose->out->len)
        g_string_append_c(prose->out, '\n');
}

void prose_heading(Prose *prose, Tone tone, const char *format, ...)
{
    static const char *const colours[] = {"\033[1m", "\033[1;32m", "\033[1;33m", "\033[1;31m"};
    const char *around[] = {prose->markdown ? "## "
                            : prose->colour ? colours[tone]
                                            : "",
                            prose->colour ? "\033[0m" : ""};
    prose_gap(prose);
    va_list arguments;
    va_start(arguments, format);
    append_line(prose, around, format, arguments);
    va_end(arguments);
}

void prose_paragraph(Prose *prose, const char *format, ...)
{
    prose_gap(prose);
    va_list arguments;
    va_start(arguments, format);
    append_line(prose, (const char *[]){"", ""}, format, arguments);
    va_end(arguments);
}

void prose_item(Prose *prose, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_line(prose, (const char *[]){"- ", ""}, format, arguments);
    va_end(arguments);
}

static void append_markdown_table(Prose *prose, const char *alignment, const GPtrArray *cells)
{
    size_t columns = strlen(alignment);
    for (size_t i = 0; i < cells->len; i++) {
        g_string_append(prose->out, "| ");
        append_text(prose, cells->pdata[i]);
        g_string_append(prose->out, (i + 1) % columns ? " " : " |\n");
        if (i + 1 != columns)
            continue;
        for (const char *side = alignment; *side; side++)
            g_string_append(prose->out, *side == 'r' ? "|--:" : "|---");
        g_string_append(prose->out, "|\n");
    }
}

static int width_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    int width = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        width += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    return width;
}

static void append_text_table(Prose *prose, const char *alignment, const GPtrArray *cells)
{
    size_t columns = strlen(alignment);
    g_autofree int *widths = g_new0(int, columns);
    for (size_t i = 0; i < cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(cells->pdata[i]));
    for (size_t i = 0; i < cells->len; i++) {
        size_t column = i % columns;
        int padding = widths[column] - width_of(cells->pdata[i]);
        int before = alignment[column] == 'r' ? padding : 0;
        g_string_append_printf(prose->out, "%*s", before, "");
        append_text(prose, cells->pdata[i]);
        if (column + 1 < columns)
            g_string_append_printf(prose->out, "%*s  ", padding - before, "");
        else
            g_string_append_c(prose->out, '\n');
    }
}

void prose_table(Prose *prose, const char *alignment, const GPtrArray *cells)
{
    prose_gap(prose);
    (prose->markdown ? append_markdown_table : append_text_table)(prose, alignment, cells);
}
