/* Values to and from text; declared in value.h. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/calendar.h"
#include "model/value.h"

__extension__ typedef __int128 Wide;

/* A number as written: digits x 10^exponent. */
typedef struct {
    Wide digits;
    int exponent;
    bool negative;
    bool inexact; /* it has more digits than a decimal holds */
} Numeral;

enum { MAX_NUMERAL_BYTES = 400 };

static Wide power_of_ten(int exponent)
{
    Wide power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && g_ascii_strncasecmp(text, word, length) == 0;
}

/* The usual case, and so the hot one: at most 18 digits, perhaps after a minus. */
static inline bool parse_short_integer(const char *text, size_t length, int64_t *integer)
{
    size_t negative = length && *text == '-';
    if (length == negative || length - negative > DECIMAL_LONG_PRECISION)
        return false;
    int64_t number = 0;
    for (size_t i = negative; i < length; i++) {
        unsigned digit = (unsigned char)text[i] - '0';
        if (digit > 9)
            return false;
        number = number * 10 + digit;
    }
    *integer = negative ? -number : number;
    return true;
}

static bool parse_exponent(const char *text, const char *end, int *exponent)
{
    int64_t written;
    text += text < end && *text == '+';
    if (!parse_short_integer(text, end - text, &written) || ABS(written) > 9999)
        return false;
    *exponent += (int)written;
    return true;
}

static bool parse_numeral(const char *text, size_t length, Numeral *numeral)
{
    static const Wide full = (Wide)INT64_C(1000000000000000000) * INT64_C(1000000000000000000) * 10;
    const char *end = text + length;
    if (!length || length >= MAX_NUMERAL_BYTES)
        return false;
    Numeral read = {.negative = *text == '-'};
    text += *text == '-' || *text == '+';
    bool any = false, after_point = false;
    for (; text < end; text++) {
        unsigned digit = (unsigned char)*text - '0';
        if (digit > 9) {
            if (*text != '.' || after_point)
                break;
            after_point = true;
        } else if (read.digits < full) {
            read.digits = read.digits * 10 + digit;
            read.exponent -= after_point;
            any = true;
        } else {
            read.inexact |= digit != 0;
            read.exponent += !after_point;
        }
    }
    *numeral = read;
    return any && (text == end || (g_ascii_tolower(*text) == 'e' && parse_exponent(text + 1, end, &numeral->exponent)));
}

static bool unscale(Numeral numeral, int precision, int scale, Wide *unscaled)
{
    Wide digits = numeral.digits, bound = power_of_ten(precision - 1);
    int shift = digits ? numeral.exponent + scale : 0;
    for (; shift > 0 && digits < bound; shift--)
        digits *= 10;
    for (; shift < 0 && digits % 10 == 0; shift++)
        digits /= 10;
    *unscaled = numeral.negative ? -digits : digits;
    return !numeral.inexact && shift == 0 && digits < bound * 10;
}

static bool parse_integer(const char *text, size_t length, int bits, int64_t *integer)
{
    if (!parse_short_integer(text, length, integer)) {
        Numeral numeral;
        Wide wide;
        /* 1.23457E+11 is what a spreadsheet leaves of an id, not the id. */
        if (!parse_numeral(text, length, &numeral) || numeral.exponent > 0 ||
            !unscale(numeral, DECIMAL_LONG_PRECISION + 1, 0, &wide) || wide < INT64_MIN || wide > INT64_MAX)
            return false;
        *integer = (int64_t)wide;
    }
    return bits == 64 || (*integer >= -(INT64_C(1) << (bits - 1)) && *integer < INT64_C(1) << (bits - 1));
}

static bool parse_real_word(const char *text, size_t length, double *real)
{
    size_t signed_by = length && (*text == '-' || *text == '+');
    if (is_word(text + signed_by, length - signed_by, "infinity") ||
        is_word(text + signed_by, length - signed_by, "inf"))
        *real = *text == '-' ? -INFINITY : INFINITY;
    else if (is_word(text, length, "nan"))
        *real = NAN;
    else
        return false;
    return true;
}

static bool parse_real(Type type, const char *text, size_t length, double *real)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    Numeral numeral;
    if (!parse_numeral(text, length, &numeral))
        return parse_real_word(text, length, real);
    /* One division of two exact doubles is rounded correctly, and far quicker than strtod. */
    if (type.kind == TYPE_DOUBLE && numeral.digits < INT64_C(1) << DBL_MANT_DIG && numeral.exponent <= 0 &&
        -numeral.exponent < (int)G_N_ELEMENTS(powers)) {
        double magnitude = (double)(int64_t)numeral.digits / powers[-numeral.exponent];
        *real = numeral.negative ? -magnitude : magnitude;
        return true;
    }
    char terminated[MAX_NUMERAL_BYTES], *end;
    *(char *)mempcpy(terminated, text, length) = '\0';
    *real = type.kind == TYPE_FLOAT ? strtof(terminated, &end) : strtod(terminated, &end);
    return !*end && isfinite(*real);
}

static bool parse_decimal(Type type, const char *text, size_t length, Arena *arena, Value *value)
{
    Numeral numeral;
    Wide unscaled;
    if (!parse_numeral(text, length, &numeral) || !unscale(numeral, type.precision, type.scale, &unscaled))
        return false;
    if (!type_holds_bytes(type)) {
        value->integer = (int64_t)unscaled;
        return true;
    }
    value->length = 1;
    for (Wide rest = unscaled >> 7; rest != 0 && rest != -1; rest >>= 8)
        value->length++;
    char *bytes = arena_alloc(arena, value->length, 1);
    for (size_t i = value->length; i--; unscaled >>= 8)
        bytes[i] = (char)(unscaled & 0xff);
    value->bytes = bytes;
    return true;
}

static bool parse_bracketed_hex(const char *text, size_t length, char *bytes, uint32_t *count)
{
    if (text[length - 1] != ']' || (length != 2 && length % 3 != 1))
        return false;
    for (size_t i = 1; i + 2 < length; i += 3) {
        if (!g_ascii_isxdigit(text[i]) || !g_ascii_isxdigit(text[i + 1]) || (i + 3 < length && text[i + 2] != ' '))
            return false;
        bytes[(*count)++] = (char)(g_ascii_xdigit_value(text[i]) << 4 | g_ascii_xdigit_value(text[i + 1]));
    }
    return true;
}

static bool parse_binary(const char *text, size_t length, Arena *arena, Value *value)
{
    char *bytes = arena_alloc(arena, length / 4 * 3 + 3, 1);
    value->bytes = bytes;
    if (length > 1 && *text == '[')
        return parse_bracketed_hex(text, length, bytes, &value->length);
    int state = 0;
    guint saved = 0;
    value->length = length ? g_base64_decode_step(text, length, (guchar *)bytes, &state, &saved) : 0;
    /* GLib skips what is not base64, so only encoding the result again shows that all was. */
    g_autofree char *again = g_base64_encode((guchar *)bytes, value->length);
    return strlen(again) == length && (!length || memcmp(again, text, length) == 0);
}

static bool parse_moment(Type type, const char *text, size_t length, int64_t *integer)
{
    Moment moment;
    if (!calendar_parse(text, length, &moment))
        return false;
    *integer = moment.local_microseconds - moment.offset_microseconds;
    if (type.kind == TYPE_TIMESTAMP)
        return true;
    if (moment.offset_microseconds || (type.kind == TYPE_DATE && *integer % DAY_MICROSECONDS))
        return false;
    if (type.kind == TYPE_DATE)
        *integer /= DAY_MICROSECONDS;
    return true;
}

bool value_parse(Type type, const char *text, size_t length, Arena *arena, Value *value)
{
    *value = (Value){0};
    switch ((TypeKind)type.kind) {
    case TYPE_STRING:
    case TYPE_OTHER:
        *value = (Value){.bytes = text, .length = length};
        return length <= UINT32_MAX;
    case TYPE_BOOLEAN:
        value->integer = is_word(text, length, "true");
        return value->integer || is_word(text, length, "false");
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return parse_integer(text, length, 8 << (type.kind - TYPE_TINYINT), &value->integer);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return parse_real(type, text, length, &value->real);
    case TYPE_DECIMAL:
        return parse_decimal(type, text, length, arena, value);
    case TYPE_BINARY:
        return parse_binary(text, length, arena, value);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        return parse_moment(type, text, length, &value->integer);
    }
    return false;
}

/* The fewest digits that read back as the same number. */
static void append_real(GString *out, Type type, double real)
{
    if (!isfinite(real)) {
        g_string_append(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = type.kind == TYPE_FLOAT ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        double again;
        int length = g_snprintf(text, sizeof text, "%.*g", digits, real);
        if (parse_real(type, text, length, &again) && again == real)
            break;
    }
    g_string_append(out, text);
    if (!strpbrk(text, ".e"))
        g_string_append(out, ".0");
}

static void append_decimal(GString *out, Type type, Value value)
{
    Wide unscaled = type_holds_bytes(type) ? (signed char)value.bytes[0] : value.integer;
    for (size_t i = 1; i < value.length; i++)
        unscaled = unscaled * 256 + (unsigned char)value.bytes[i];
    if (unscaled < 0) {
        g_string_append_c(out, '-');
        unscaled = -unscaled;
    }
    size_t start = out->len;
    for (int place = 0; unscaled || place <= type.scale; place++, unscaled /= 10) {
        if (place && place == type.scale)
            g_string_insert_c(out, start, '.');
        g_string_insert_c(out, start, (char)('0' + unscaled % 10));
    }
}

void value_append_text(GString *out, Type type, Value value)
{
    if (type.kind == TYPE_BOOLEAN) {
        g_string_append(out, value.integer ? "true" : "false");
    } else if (type_is_integer(type)) {
        g_string_append_printf(out, "%" PRId64, value.integer);
    } else if (type_holds_real(type)) {
        append_real(out, type, value.real);
    } else if (type.kind == TYPE_DECIMAL) {
        append_decimal(out, type, value);
    } else if (type.kind == TYPE_BINARY) {
        g_autofree char *encoded = g_base64_encode((const guchar *)value.bytes, value.length);
        g_string_append(out, encoded);
    } else if (type_holds_bytes(type)) {
        g_string_append_len(out, value.bytes, value.length);
    } else if (type.kind == TYPE_DATE) {
        calendar_append_date(out, value.integer);
    } else {
        calendar_append_time(out, value.integer);
        g_string_append(out, type.kind == TYPE_TIMESTAMP ? "Z" : "");
    }
}
