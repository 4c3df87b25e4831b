/* The cursor's rare paths, and what slices need. */
#include "parsers/json/cursor.h"

typedef char Bytes __attribute__((vector_size(16)));

/* Looks for the first and the last byte at once, 16 places at a time. memmem spends longer on its table than this takes
 * over a line of a plan. */
const char *slice_find(Slice slice, const char *part)
{
    size_t last = strlen(part) - 1, places = slice.length > last ? slice.length - last : 0;
    for (size_t at = 0; at < places; at += sizeof(Bytes)) {
        size_t end = MIN(at + sizeof(Bytes), places);
        if (end >= sizeof(Bytes)) {
            Bytes firsts, lasts;
            memcpy(&firsts, slice.at + end - sizeof(Bytes), sizeof firsts);
            memcpy(&lasts, slice.at + end - sizeof(Bytes) + last, sizeof lasts);
            uint64_t hits[2];
            memcpy(hits, (Bytes[]){(firsts == part[0]) & (lasts == part[last])}, sizeof hits);
            if (!(hits[0] | hits[1]))
                continue;
        }
        for (const char *place = slice.at + at; place < slice.at + end; place++)
            if (*place == *part && place[last] == part[last] && memcmp(place, part, last) == 0)
                return place;
    }
    return NULL;
}

static const char *skip_digits(const char *at)
{
    while (json_is_digit(*at))
        at++;
    return at;
}

size_t json_scalar_length(const char *text)
{
    if (memcmp(text, "false", 5) == 0)
        return 5;
    if (memcmp(text, "true", 4) == 0 || memcmp(text, "null", 4) == 0)
        return 4;
    const char *at = text + (*text == '-');
    if (!json_is_digit(*at))
        return 0;
    at = skip_digits(at);
    if (*at == '.' && json_is_digit(at[1]))
        at = skip_digits(at + 1);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (json_is_digit(*exponent))
            at = skip_digits(exponent);
    }
    return at - text;
}

int64_t json_unusual_quantity(Slice value)
{
    if (slice_is(value, "null"))
        return 0;
    if (value.length >= 2 && value.at[0] == '"')
        value = (Slice){value.at + 1, value.length - 2};
    if (value.length == 0 || json_scalar_length(value.at) != value.length || g_ascii_isalpha(value.at[0]))
        return -1;
    if (value.at[0] == '-')
        return 0;
    if (skip_digits(value.at) != value.at + value.length)
        return quantity_round(g_ascii_strtod(value.at, NULL));
    guint64 whole = g_ascii_strtoull(value.at, NULL, 10);
    return MIN(whole, (guint64)QUANTITY_MAX);
}

/* The code unit of a \uXXXX at `at`; -1 if there is none. */
static int code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit << 4 | g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

static const char *append_escape(GString *out, const char *at, const char *end)
{
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    int unit = code_unit(at, end);
    if (unit < 0) {
        const char *letter = memchr(letters, at[1], sizeof letters - 1);
        g_string_append_c(out, letter ? controls[letter - letters] : at[1]);
        return at + 2;
    }
    int low = code_unit(at + 6, end);
    bool paired = (unit & 0xFC00) == 0xD800 && low >= 0 && (low & 0xFC00) == 0xDC00;
    gunichar character = paired ? 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)) : unit;
    g_string_append_unichar(out, character && g_unichar_validate(character) ? character : 0xFFFD);
    return at + (paired ? 12 : 6);
}

char *json_unescape(Slice string, size_t max_bytes)
{
    if (!string.at)
        return NULL;
    size_t length = MIN(string.length, max_bytes);
    if (!memchr(string.at, '\\', length))
        return g_utf8_make_valid(string.at, length);
    g_autoptr(GString) out = g_string_sized_new(length);
    for (const char *at = string.at, *end = at + length; at < end;)
        if (*at == '\\' && at + 1 < end)
            at = append_escape(out, at, end);
        else
            g_string_append_c(out, *at++);
    return g_utf8_make_valid(out->str, out->len);
}
