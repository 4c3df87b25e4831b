#include "parsers/query/text.h"

enum {
    LONGEST_DESCRIPTION = 1 << 20,
    LONGEST_BRACKETED_LITERAL = 1000,
    LONGEST_WHOLE_NAME = 2000, /* a column can be named after a long expression */
};

static const char *end_of(Slice text)
{
    return text.at ? text.at + text.length : NULL;
}

bool slice_is_among(Slice text, const char *const *words)
{
    while (*words && !slice_equals(text, *words))
        words++;
    return *words != NULL;
}

Slice slice_trim(Slice text)
{
    while (text.length && text.at[0] == ' ')
        text = slice_from(text, text.at + 1);
    while (text.length && text.at[text.length - 1] == ' ')
        text.length--;
    return text;
}

Slice slice_after(Slice text, const char *mark)
{
    const char *found = slice_find(text, mark);
    return found ? slice_from(text, found + strlen(mark)) : (Slice){0};
}

Slice slice_after_last(Slice text, const char *mark)
{
    Slice last = {0};
    while ((text = slice_after(text, mark)).at)
        last = text;
    return last;
}

Slice slice_before(Slice text, const char *mark)
{
    Slice after = slice_after(text, mark);
    return after.at ? slice_between(text.at, after.at - strlen(mark)) : text;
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
    while (length < text.length && is_word_byte(text.at[length]))
        length++;
    return (Slice){text.at, length};
}

bool text_is_sensitive(Slice text)
{
    static const char *const words[] = {"secret",     "password",   "token",     "accesskey",
                                        "access_key", "access-key", "access.key"};
    g_autofree char *folded = g_ascii_strdown(text.at, text.length);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(folded, words[i]))
            return true;
    return false;
}

Slice slice_decode(Slice string, Arena *scratch)
{
    if (!string.at || (string.length <= LONGEST_DESCRIPTION && !memchr(string.at, '\\', string.length) &&
                       g_utf8_validate_len(string.at, string.length, NULL)))
        return string;
    g_autofree char *text = json_unescape(string, LONGEST_DESCRIPTION);
    return slice_of(arena_strdup(scratch, text));
}

static int bracket_step(char byte)
{
    return (byte == '(' || byte == '[') - (byte == ')' || byte == ']');
}

/* The first comma, if wanted, or closing bracket that no bracket in `text` encloses; else the end. */
static const char *find_outside(Slice text, bool stop_at_comma)
{
    int64_t depth = 0;
    for (size_t i = 0; i < text.length; i++) {
        depth += bracket_step(text.at[i]);
        if (depth < 0 || (depth == 0 && text.at[i] == ',' && stop_at_comma))
            return text.at + i;
    }
    return end_of(text);
}

bool plan_next_item(Slice *list, Slice *item)
{
    if (!list->length)
        return false;
    const char *stop = find_outside(*list, true);
    *item = slice_trim(slice_between(list->at, stop));
    *list = stop < end_of(*list) ? slice_from(*list, stop + 1) : (Slice){0};
    return true;
}

Slice plan_inside(Slice text, char open)
{
    Slice rest = slice_after(text, (char[]){open, 0});
    return rest.at ? slice_between(rest.at, find_outside(rest, false)) : rest;
}

bool plan_drop_cut_mark(Slice *list)
{
    Slice kept = *list;
    if (!slice_drop_suffix(&kept, " more fields") && !slice_drop_suffix(&kept, " more field"))
        return false;
    while (kept.length && json_is_digit(kept.at[kept.length - 1]))
        kept.length--;
    if (!slice_drop_suffix(&kept, "... "))
        return false;
    slice_drop_suffix(&kept, " ");
    slice_drop_suffix(&kept, ",");
    *list = kept;
    return true;
}

bool bracket_closes_before_column(Slice text)
{
    int depth = 0;
    for (size_t i = 0; i < MIN(text.length, LONGEST_BRACKETED_LITERAL) && text.at[i] != '#'; i++)
        if ((depth += bracket_step(text.at[i])) == 0)
            return true;
    return false;
}

bool is_whole_name(Slice name)
{
    if (!name.length || name.length > LONGEST_WHOLE_NAME)
        return false;
    int depth = 0;
    for (size_t i = 0; i < name.length; i++) {
        depth += bracket_step(name.at[i]);
        if (depth < 0 || (depth == 0 && name.at[i] == ','))
            return false;
    }
    bool is_open_case = slice_starts(name, "CASE WHEN ") && !slice_drop_suffix(&name, " END");
    return depth == 0 && !is_open_case && !slice_starts(name, "NOT ") && !slice_starts(name, "if (") &&
           !slice_starts(name, "-") && !slice_starts(name, "distinct ");
}

bool reference_at(const char *start, Slice text, Reference *reference)
{
    if (text.length < 2 || text.at[0] != '#' || !json_is_digit(text.at[1]))
        return false;
    const char *at = text.at + 1, *end = end_of(text);
    int64_t id = 0;
    for (; at < end && json_is_digit(*at) && id < QUANTITY_MAX / 10; at++)
        id = id * 10 + (*at - '0');
    bool is_bigint = at < end && *at == 'L';
    Slice after = slice_between(at + is_bigint, end);
    /* A stream's event-time column prints as `ts#12-T600000ms`. */
    if (slice_starts(after, "-T"))
        after = slice_from(after, end_of(slice_word(slice_from(after, after.at + 1))));
    *reference = (Reference){slice_between(start, text.at), id, is_bigint, after.at};
    return true;
}

bool reference_next(const char *start, Slice text, Reference *reference)
{
    for (const char *mark; text.length && (mark = memchr(text.at, '#', text.length)); text = slice_from(text, mark + 1))
        if (reference_at(start, slice_from(text, mark), reference))
            return true;
    return false;
}
