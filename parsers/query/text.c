#include "parsers/query/text.h"

#include <xxhash.h>

enum { LONGEST_TABLE_NAME = 128, DIGITS_OF_A_DATE = 4 };

static Slice between(const char *from, const char *to)
{
    return (Slice){from, to - from};
}

static const char *end_of(Slice text)
{
    return text.at ? text.at + text.length : NULL;
}

Slice slice_trim(Slice text)
{
    while (text.length && text.at[0] == ' ')
        text = between(text.at + 1, end_of(text));
    while (text.length && text.at[text.length - 1] == ' ')
        text.length--;
    return text;
}

Slice slice_after(Slice text, const char *mark)
{
    const char *found = text.at ? memmem(text.at, text.length, mark, strlen(mark)) : NULL;
    return found ? between(found + strlen(mark), end_of(text)) : (Slice){0};
}

bool slice_drop_suffix(Slice *text, const char *suffix)
{
    size_t length = strlen(suffix);
    bool found = text->at && text->length >= length && memcmp(end_of(*text) - length, suffix, length) == 0;
    text->length -= found ? length : 0;
    return found;
}

Slice slice_word(Slice text)
{
    size_t length = 0;
    while (length < text.length && (g_ascii_isalnum(text.at[length]) || text.at[length] == '_'))
        length++;
    return (Slice){text.at, length};
}

/* The first comma, if wanted, or closing bracket that no bracket in `text` encloses; else the end. */
static const char *find_outside(Slice text, bool stop_at_comma)
{
    int64_t depth = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.at[i];
        depth += (byte == '(' || byte == '[') - (byte == ')' || byte == ']');
        if (depth < 0 || (depth == 0 && byte == ',' && stop_at_comma))
            return text.at + i;
    }
    return end_of(text);
}

bool plan_next_item(Slice *list, Slice *item)
{
    if (!list->length)
        return false;
    const char *stop = find_outside(*list, true);
    *item = slice_trim(between(list->at, stop));
    *list = stop < end_of(*list) ? between(stop + 1, end_of(*list)) : (Slice){0};
    return true;
}

Slice plan_inside(Slice text, char open)
{
    Slice rest = slice_after(text, (char[]){open, 0});
    return rest.at ? between(rest.at, find_outside(rest, false)) : rest;
}

Slice plan_arguments(Slice text, const char *function)
{
    size_t length = strlen(function);
    if (text.length < length + 2 || memcmp(text.at, function, length) != 0 || text.at[length] != '(')
        return (Slice){0};
    Slice inside = plan_inside(text, '(');
    return inside.length == text.length - length - 2 ? inside : (Slice){0};
}

bool plan_next_attribute(Slice *text, Attribute *attribute)
{
    for (Slice rest = *text; (rest = slice_after(rest, "#")).length;) {
        const char *at = rest.at, *end = end_of(rest);
        int64_t id = 0;
        for (; at < end && json_is_digit(*at) && id < QUANTITY_MAX / 10; at++)
            id = id * 10 + (*at - '0');
        if (at == rest.at)
            continue;
        *attribute = (Attribute){between(text->at, rest.at - 1), id, at < end && *at == 'L'};
        *text = between(at + attribute->is_bigint, end);
        return true;
    }
    return false;
}

bool plan_is_attribute(Slice text, Attribute *attribute)
{
    /* A stream's event-time column prints as `ts#12-T600000ms`. */
    return plan_next_attribute(&text, attribute) &&
           (!text.length || (slice_starts(text, "-T") && slice_word(slice_after(text, "-")).length + 1 == text.length));
}

/* Drops the dates and run numbers from `orders_2027-01-02` or `20270102_orders`. */
static char *without_dates(Slice name)
{
    GString *kept = g_string_new(NULL);
    for (size_t i = 0; i < name.length;) {
        size_t end = i, digits = 0;
        for (; end < name.length &&
               (json_is_digit(name.at[end]) || strchr("-_", name.at[end]) || (name.at[end] == 'T' && digits >= 8));
             end++)
            digits += json_is_digit(name.at[end]);
        end = MAX(end, i + 1);
        if (digits < DIGITS_OF_A_DATE)
            g_string_append_len(kept, name.at + i, end - i);
        else if (kept->len && end < name.length && name.at[end] != '.')
            g_string_append_c(kept, '_');
        i = end;
    }
    return g_string_free(kept, FALSE);
}

/* Letters of any script, digits, and `punctuation`. */
static bool is_plain_name(Slice name, const char *punctuation)
{
    for (size_t i = 0; i < name.length; i++)
        if (!g_ascii_isalnum(name.at[i]) && (unsigned char)name.at[i] < 0x80 && !strchr(punctuation, name.at[i]))
            return false;
    return name.length > 0 && name.length <= LONGEST_TABLE_NAME;
}

/* Numbers, hashes and UUIDs name a run or a version, not a table. */
static bool is_serial(Slice name)
{
    size_t digits = 0, hex = 0;
    for (size_t i = 0; i < name.length; i++) {
        digits += json_is_digit(name.at[i]);
        hex += g_ascii_isxdigit(name.at[i]) || strchr("-_Tv:% ", name.at[i]);
    }
    return digits > 0 && hex == name.length && (name.length >= 8 || digits * 2 >= name.length + (name.at[0] != 'v'));
}

static Slice table_folder(Slice location)
{
    Slice list = plan_inside(location, '['), path = {0}, best = {0};
    plan_next_item(&list, &path);
    if (slice_has(path, "://")) /* the authority may hold a password */
        path = slice_after(slice_after(path, "://"), "/");
    if (slice_has(path, "?"))
        path = between(path.at, slice_after(path, "?").at - 1);
    while (path.length) {
        Slice rest = slice_after(path, "/"), part = rest.at ? between(path.at, rest.at - 1) : path;
        if (slice_has(part, "=") || slice_has(part, "...") || slice_starts(part, "part-"))
            break;
        if (slice_has(part, "."))
            part = between(part.at, slice_after(part, ".").at - 1);
        if (part.length && part.at[part.length - 1] != ':' && !is_serial(part))
            best = part;
        path = rest;
    }
    return best;
}

char *plan_table_name(Slice catalog_name, Slice location)
{
    if (slice_starts(catalog_name, "spark_catalog."))
        catalog_name = slice_after(catalog_name, ".");
    if (slice_starts(catalog_name, "default."))
        catalog_name = slice_after(catalog_name, ".");
    bool from_path = !is_plain_name(catalog_name, "_-.");
    g_autofree char *name = without_dates(from_path ? table_folder(location) : catalog_name);
    if (!*name)
        return NULL;
    /* A folder with odd characters, or one that Spark's own redaction would hide, keeps only its identity. */
    g_autofree char *folded = g_ascii_strdown(name, -1);
    static const char *const sensitive[] = {"secret", "password", "token", "accesskey", "access_key", "access-key"};
    bool hidden = !is_plain_name(slice_of(name), "_-. ");
    for (size_t i = 0; from_path && i < G_N_ELEMENTS(sensitive); i++)
        hidden |= strstr(folded, sensitive[i]) != NULL;
    return hidden ? g_strdup_printf("table_%04x", XXH32(name, strlen(name), 0) & 0xFFFF) : g_steal_pointer(&name);
}
