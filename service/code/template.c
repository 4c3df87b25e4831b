#include "service/code/template.h"

#include <string.h>

#include "base/embedded.h"

typedef struct Scope Scope;
struct Scope {
    const json_t *value;
    const Scope *outer;
    size_t index, count; /* in a list; `count` is 0 elsewhere */
};

typedef struct {
    GString *out;
    Language language;
    const char *file; /* the whole text, to see where lines begin */
} Printer;

typedef struct {
    const char *start, *end; /* with its whole line, if it is a section's tag or a remark and stands alone */
    char kind;               /* one of "#^/!@>", or 0 for a value */
    char name[48], filter[16];
} Tag;

static void widen_to_line(const Printer *printer, Tag *tag)
{
    const char *start = tag->start;
    while (start > printer->file && start[-1] == ' ')
        start--;
    if ((start == printer->file || start[-1] == '\n') && *tag->end == '\n') {
        tag->start = start;
        tag->end++;
    }
}

static bool next_tag(const Printer *printer, const char *from, Tag *tag)
{
    const char *open = strstr(from, "{{");
    if (!open)
        return false;
    while (open[2] == '{')
        open++;
    const char *close = strstr(open, "}}"), *name = open + 2;
    if (!close)
        g_error("a template has a tag with no end");
    *tag = (Tag){open, close + 2};
    if (strchr("#^/!@>", *name)) {
        tag->kind = *name++;
        widen_to_line(printer, tag);
    }
    int length = (int)strcspn(name, "|}");
    g_snprintf(tag->name, sizeof tag->name, "%.*s", length, name);
    if (name[length] == '|')
        g_snprintf(tag->filter, sizeof tag->filter, "%.*s", (int)(close - name) - length - 1, name + length + 1);
    return true;
}

static const json_t *look_up(const Scope *scope, const char *name)
{
    if (g_str_equal(name, "."))
        return scope->value;
    for (; scope; scope = scope->outer) {
        const json_t *value = json_object_get(scope->value, name);
        if (value)
            return value;
        if (scope->count && g_str_equal(name, "first"))
            return json_boolean(scope->index == 0);
        if (scope->count && g_str_equal(name, "last"))
            return json_boolean(scope->index + 1 == scope->count);
    }
    g_error("a template uses the unknown name %s", name);
}

static void print_text(const Printer *printer, const char *filter, const json_t *value)
{
    const char *text = json_string_value(value);
    if (!*filter)
        g_string_append(printer->out, text);
    else if (g_str_equal(filter, "string"))
        quote_string(printer->out, printer->language, text, json_string_length(value));
    else if (g_str_equal(filter, "name"))
        quote_sql_name(printer->out, text);
    else if (g_str_equal(filter, "column"))
        quote_column(printer->out, printer->language, text);
    else if (g_str_equal(filter, "comment"))
        quote_comment(printer->out, text);
    else
        g_error("a template uses the unknown filter %s", filter);
}

static void print_value(const Printer *printer, const Tag *tag, const json_t *value)
{
    bool python = printer->language == LANGUAGE_PYSPARK;
    if (json_is_string(value)) {
        print_text(printer, tag->filter, value);
    } else if (json_is_integer(value)) {
        g_string_append_printf(printer->out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        g_string_append_printf(printer->out, "%.15g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        static const char *const words[2][2] = {{"false", "true"}, {"False", "True"}};
        g_string_append(printer->out, words[python][json_is_true(value)]);
    } else if (json_is_null(value)) {
        g_string_append(printer->out, python ? "None" : "null");
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(printer->out, i ? ", " : "");
            print_value(printer, tag, json_array_get(value, i));
        }
    } else {
        g_error("a template cannot print the object %s", tag->name);
    }
}

static size_t repetitions(const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value);
    if (json_is_string(value))
        return json_string_length(value) > 0;
    return value && !json_is_false(value) && !json_is_null(value);
}

static const char *print_block(const Printer *printer, const char *text, const Scope *scope, const Tag *opening);

/* Returns the text after the section's closing tag. */
static const char *print_section(const Printer *printer, const Tag *tag, const Scope *scope)
{
    const json_t *value = scope ? look_up(scope, tag->name) : NULL;
    size_t count = repetitions(value);
    if (tag->kind == '^' || count == 0)
        return print_block(printer, tag->end, tag->kind == '^' && count == 0 ? scope : NULL, tag);
    if (!json_is_array(value))
        return print_block(printer, tag->end, json_is_true(value) ? scope : &(Scope){value, scope}, tag);
    const char *after = tag->end;
    for (size_t i = 0; i < count; i++)
        after = print_block(printer, tag->end, &(Scope){json_array_get(value, i), scope, i, count}, tag);
    return after;
}

static const char *find_part(const Printer *printer, const char *part)
{
    g_autofree char *heading = g_strdup_printf("{{@%s}}\n", part);
    const char *text = strstr(printer->file, heading);
    if (!text)
        g_error("a template has no part %s", part);
    return text + strlen(heading);
}

static void print_part(const Printer *printer, const Tag *tag, const Scope *scope)
{
    GString *out = printer->out;
    const char *part = find_part(printer, tag->name);
    if (!scope)
        return;
    print_block(printer, part, scope, NULL);
    if (tag->end[-1] != '\n' && out->len && out->str[out->len - 1] == '\n')
        g_string_truncate(out, out->len - 1);
}

/* Prints up to the end of the section that `opening` began, or else of the part, and returns what follows. With no
 * scope it only finds that end. */
static const char *print_block(const Printer *printer, const char *text, const Scope *scope, const Tag *opening)
{
    Tag tag;
    bool has_tag;
    while ((has_tag = next_tag(printer, text, &tag)) && tag.kind != '@') {
        if (scope)
            g_string_append_len(printer->out, text, tag.start - text);
        if (tag.kind == '/') {
            if (!opening || !g_str_equal(opening->name, tag.name))
                g_error("a template closes %s, which is not the open section", tag.name);
            return tag.end;
        }
        if (!tag.kind && scope)
            print_value(printer, &tag, look_up(scope, tag.name));
        if (tag.kind == '>')
            print_part(printer, &tag, scope);
        text = tag.kind == '#' || tag.kind == '^' ? print_section(printer, &tag, scope) : tag.end;
    }
    if (opening)
        g_error("a template never closes the section %s", opening->name);
    const char *end = has_tag ? tag.start : text + strlen(text);
    if (scope)
        g_string_append_len(printer->out, text, end - text);
    return end;
}

void template_fill(GString *out, const char *text, const char *part, Language language, const json_t *values)
{
    const Printer printer = {out, language, text};
    print_block(&printer, part ? find_part(&printer, part) : text, &(Scope){values}, NULL);
}

void template_append(GString *out, const char *path, const char *part, Language language, const json_t *values)
{
    template_fill(out, embedded_text(path), part, language, values);
}

char *template_render(const char *path, const char *part, Language language, const json_t *values)
{
    GString *out = g_string_new(NULL);
    template_append(out, path, part, language, values);
    return g_string_free(out, false);
}
