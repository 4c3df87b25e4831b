/* Python's module is cut at its blank lines, so none may stand inside a function. */
#include "service/code/helpers.h"

#include "base/embedded.h"

enum { NO_OWNER = -1 };

typedef struct {
    const char *text;
    char *name; /* of the function, class or method that it defines; NULL for the imports and constants */
    int owner;  /* a method's class */
    bool is_used;
} Paragraph;

const char *helpers_module(Language language)
{
    return embedded_text(language == LANGUAGE_SCALA ? "service/code/helpers/UnskewHelpers.scala"
                                                    : "service/code/helpers/unskew_helpers.py");
}

static void clear_paragraph(void *paragraph)
{
    g_free(((Paragraph *)paragraph)->name);
}

static GArray *read_paragraphs(char *const *texts)
{
    g_autoptr(GRegex) definition = g_regex_new("^( *)(?:def|class) (\\w+)", G_REGEX_MULTILINE, 0, NULL);
    GArray *paragraphs = g_array_new(false, false, sizeof(Paragraph));
    g_array_set_clear_func(paragraphs, clear_paragraph);
    int last_outer = NO_OWNER;
    for (int i = 0; texts[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        Paragraph paragraph = {texts[i], .owner = NO_OWNER};
        if (g_regex_match(definition, texts[i], 0, &match)) {
            g_autofree char *indent = g_match_info_fetch(match, 1);
            paragraph.name = g_match_info_fetch(match, 2);
            if (*indent)
                paragraph.owner = last_outer;
            else
                last_outer = i;
        }
        g_array_append_val(paragraphs, paragraph);
    }
    return paragraphs;
}

static bool is_called(const GArray *paragraphs, const Paragraph *paragraph, const char *used_text)
{
    bool is_method = paragraph->owner != NO_OWNER;
    if (is_method && !g_array_index(paragraphs, Paragraph, paragraph->owner).is_used)
        return false;
    g_autofree char *call = g_strdup_printf(is_method ? "(self|steps)\\.%s\\b" : "\\b%s[(),]", paragraph->name);
    return g_str_equal(paragraph->name, "__init__") || g_regex_match_simple(call, used_text, G_REGEX_RAW, 0);
}

static void mark_used(GArray *paragraphs, GString *used_text)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (guint i = 0; i < paragraphs->len; i++) {
            Paragraph *paragraph = &g_array_index(paragraphs, Paragraph, i);
            if (paragraph->name && !paragraph->is_used && is_called(paragraphs, paragraph, used_text->str)) {
                paragraph->is_used = has_grown = true;
                g_string_append(used_text, paragraph->text);
            }
        }
    }
}

static void append_used_imports(GString *out, const char *paragraph, const char *used_text)
{
    g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);
    for (char **line = lines; *line; line++) {
        bool is_module = g_str_has_prefix(*line, "import ");
        g_autofree char *use = g_strconcat(*line + (is_module ? strlen("import ") : 0), ".", NULL);
        if (**line != '#' && (!is_module || strstr(used_text, use)))
            g_string_append_printf(out, "%s\n", *line);
    }
    g_string_append_c(out, '\n');
}

static EmbeddedHelpers python_helpers(const char *code)
{
    g_auto(GStrv) texts = g_strsplit(helpers_module(LANGUAGE_PYSPARK), "\n\n", -1);
    g_autoptr(GArray) paragraphs = read_paragraphs(texts);
    g_autoptr(GString) used_text = g_string_new(code);
    mark_used(paragraphs, used_text);
    GString *imports = g_string_new(NULL), *definitions = g_string_new(NULL);
    for (guint i = 0; i < paragraphs->len; i++) {
        const Paragraph *paragraph = &g_array_index(paragraphs, Paragraph, i);
        if (!paragraph->name)
            append_used_imports(imports, paragraph->text, used_text->str);
        else if (paragraph->is_used)
            g_string_append_printf(definitions, "%s\n\n", paragraph->text);
    }
    return (EmbeddedHelpers){g_strstrip(g_string_free(imports, false)), g_strstrip(g_string_free(definitions, false))};
}

/* All of it, as a member of the plan's own object. */
static EmbeddedHelpers scala_helpers(void)
{
    g_autoptr(GRegex) line_start = g_regex_new("^(?=.)", G_REGEX_MULTILINE, 0, NULL);
    char *indented = g_regex_replace_literal(line_start, helpers_module(LANGUAGE_SCALA), -1, 0, "  ", 0, NULL);
    return (EmbeddedHelpers){g_strdup(""), g_strchomp(indented)};
}

EmbeddedHelpers helpers_for(Language language, const char *code)
{
    return language == LANGUAGE_SCALA ? scala_helpers() : python_helpers(code);
}
