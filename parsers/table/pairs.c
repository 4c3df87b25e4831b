/* The chunk's first row is read in the ordinary way, and gives the pattern: the text before the key, between it and the
 * number, and after that. The other lines must fit it, and have no further quote, escape or separator. */
#include "parsers/table/pairs.h"

#include "parsers/table/format.h"

enum { PAUSE_ROWS = 2048 }; /* so that a table which never fits loses little by the tries */

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

enum { WORD = sizeof(uint64_t), VECTOR = sizeof(__m256i), BLOCK = 2 * VECTOR, USUAL_LINES_IN_BLOCK = 6 };

typedef struct {
    __m256i text;
    uint32_t length, mask;
} Literal;

typedef struct {
    Literal before, between, after;
    char separator;
    size_t marks; /* on a line */
} Pattern;

static bool is_mark(char byte, char separator)
{
    return byte == separator || byte == '"' || byte == '\\' || byte == '\r' || byte == UTF8_BOM[0];
}

static size_t count_marks(const char *start, const char *end, char separator)
{
    size_t marks = 0;
    for (; start < end; start++)
        marks += is_mark(*start, separator);
    return marks;
}

AVX2 static inline __m256i load(const char *text)
{
    return _mm256_loadu_si256((const __m256i *)text);
}

AVX2 static inline uint32_t find(__m256i bytes, char wanted)
{
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted)));
}

AVX2 static inline uint32_t find_marks(__m256i bytes, char separator)
{
    __m256i found = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(separator));
    found |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')) | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
    found |= _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')) | _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(UTF8_BOM[0]));
    return _mm256_movemask_epi8(found);
}

AVX2 static bool take_literal(const char *start, const char *end, Pattern *pattern, Literal *literal)
{
    if (end < start || end - start >= VECTOR)
        return false;
    *literal = (Literal){load(start), end - start, (1U << (end - start)) - 1};
    pattern->marks += count_marks(start, end, pattern->separator);
    return true;
}

/* Not zero unless the text starts with the literal. */
AVX2 static inline uint32_t differs(const char *text, const Literal *literal)
{
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(text), literal->text)) & literal->mask;
}

AVX2 static bool find_pattern(Table *table, size_t key_column, size_t number_column, Pattern *pattern, FieldKind *kind)
{
    Position start = table->at;
    table->fields = table->batch;
    RowStatus status = table->read_row(table, NULL);
    const char *row_end = table->at.next, *end = memchr(start.next, '\n', table->end - start.next);
    table->at = start;
    Field key = table->fields[key_column], number = table->fields[number_column];
    int64_t unused;
    if (status != ROW_READ || !end || table->has_unescaped || key.kind == FIELD_NULL || key.text > end ||
        !field_short_number(&number, &unused))
        return false;
    /* In JSON a second row may follow on the line. */
    if (row_end < end && strspn(row_end, ", \r") < (size_t)(end - row_end))
        return false;
    *kind = key.kind;
    *pattern = (Pattern){.separator = table->separator ?: '"'};
    return take_literal(start.next, key.text, pattern, &pattern->before) &&
           take_literal(key.text + key.length, number.text, pattern, &pattern->between) &&
           take_literal(number.text + number.length, end, pattern, &pattern->after);
}

/* Finds the line breaks in `length` bytes, and counts the marks before the last. */
AVX2 static size_t find_breaks(const char *chunk, size_t length, char separator, uint16_t *breaks, size_t *marks)
{
    size_t count = 0, found_marks = 0;
    for (size_t at = 0; at < length; at += BLOCK) {
        __m256i low = load(chunk + at), high = load(chunk + at + VECTOR);
        uint64_t bits = find(low, '\n') | (uint64_t)find(high, '\n') << VECTOR;
        found_marks +=
            __builtin_popcountll(find_marks(low, separator) | (uint64_t)find_marks(high, separator) << VECTOR);
        uint16_t *out = breaks + count;
        count += __builtin_popcountll(bits);
        /* Writing too many costs less than a branch on their number. */
        do {
#pragma GCC unroll 6
            for (int i = 0; i < USUAL_LINES_IN_BLOCK; i++, bits = _blsr_u64(bits))
                *out++ = at + _tzcnt_u64(bits);
        } while (bits);
    }
    *marks = found_marks - (count ? count_marks(chunk + breaks[count - 1], chunk + length, separator) : 0);
    return count;
}

/* Not zero unless the text is 1 to 16 digits that start with no zero. */
AVX2 static inline uint32_t is_no_plain_number(const char *text, uint32_t length)
{
    __m128i digits = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)text), _mm_set1_epi8('0'));
    uint32_t are_digits = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(digits, _mm_set1_epi8(9)), digits));
    return _bzhi_u32(~are_digits, MIN(length, 32U)) | (*text == '0');
}

/* Each line is read from its end. A word is loaded before each number, so the first has a word of text before it. */
AVX2 static bool split_lines(const Pattern *pattern, const uint16_t *breaks, size_t count, Pairs *pairs)
{
    const char *chunk = pairs->chunk;
    const Literal before = pattern->before, between = pattern->between, after = pattern->after;
    const bool has_ends = before.length || after.length;
    uint32_t misfit = 0, other_keys = 0;
    int32_t line = 0;
    for (size_t i = 0; i < count; line = breaks[i++] + 1) {
        int32_t key = line + (int32_t)before.length, number_end = breaks[i] - (int32_t)after.length;
        if (number_end <= key)
            return false;
        uint64_t digits = load_digits(chunk + number_end - WORD);
        uint64_t others = ((digits & 0x7f7f7f7f7f7f7f7f) + 0x7676767676767676) | digits;
        others &= 0x8080808080808080;
        uint32_t digit_count = __builtin_clzll(others | 1) / 8;
        int32_t length = number_end - (int32_t)(digit_count + between.length) - key;
        if (!others || !digit_count || length <= 0)
            return false;
        misfit |= differs(chunk + key + length, &between);
        if (has_ends)
            misfit |= differs(chunk + line, &before) | differs(chunk + number_end, &after);
        if (!other_keys)
            other_keys = is_no_plain_number(chunk + key, length);
        pairs->items[i] = (Pair){key, length, digits_value(digits & ~UINT64_C(0) << 8 * (WORD - digit_count))};
    }
    pairs->has_plain_numbers = !other_keys;
    return !misfit;
}

static bool has_null_word(const Pairs *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (field_is_null_word(pairs_key(pairs, i)))
            return true;
    return false;
}

AVX2 static void read_pairs(Table *table, size_t key_column, size_t number_column, Pairs *pairs)
{
    if (table_is_json(table))
        table_skip_to_json_row(table);
    const char *chunk = pairs->chunk = table->at.next;
    size_t length = MIN(table->end - chunk, PAIRS_CHUNK_BYTES) / BLOCK * BLOCK, marks;
    if (length < 2 * (size_t)BLOCK || chunk < table->buffer + WORD) {
        pairs->pause = 1;
        return;
    }
    Pattern pattern;
    if (!find_pattern(table, key_column, number_column, &pattern, &pairs->kind))
        return;
    uint16_t breaks[PAIRS_CHUNK_BYTES + BLOCK + USUAL_LINES_IN_BLOCK];
    size_t count = find_breaks(chunk, length, pattern.separator, breaks, &marks);
    if (!count || count > PAIRS_MOST || marks != count * pattern.marks ||
        !split_lines(&pattern, breaks, count, pairs) || (pairs->kind == FIELD_JSON && !pairs->has_plain_numbers) ||
        (table->options.dialect == DIALECT_SPARK_SQL && has_null_word(pairs, count)))
        return;
    pairs->count = count;
    pairs->first_line = table->at.next_line;
    table->at.next += breaks[count - 1] + 1;
    table->at.next_line += (int64_t)count;
    table->at.line = table->at.next_line - 1;
}
#endif

void table_next_pairs(Table *table, size_t key_column, size_t number_column, Pairs *pairs)
{
    pairs->count = 0;
    pairs->pause = table->rows_ahead ?: PAUSE_ROWS;
    bool is_drawn = table->borders != NULL;
    if (table->rows_ahead || table->columns.count != 2 || table->padded || is_drawn)
        return;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        read_pairs(table, key_column, number_column, pairs);
#else
    (void)key_column;
    (void)number_column;
#endif
}
