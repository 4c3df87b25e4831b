#include "parsers/json/index.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    uint64_t quotes, backslashes, brackets, newlines;
} ByteClasses;

/* The bytes that a backslash escapes. In a run of backslashes every other one escapes, counting from the first;
 * adding the run's first bit to it clears the run, which tells runs that start on even bits from the others. */
INLINE uint64_t find_escaped(uint64_t backslashes, uint64_t *carry)
{
    const uint64_t even = 0x5555555555555555;
    backslashes &= ~*carry;
    uint64_t even_starts = backslashes & ~(backslashes << 1) & even;
    uint64_t even_runs = backslashes & ~(backslashes + even_starts);
    uint64_t escaping = (even_runs & even) | (backslashes & ~even_runs & ~even);
    uint64_t escaped = escaping << 1 | *carry;
    *carry = escaping >> 63;
    return escaped;
}

/* Both functions are constants where this is inlined, so each instruction set gets its own loop. */
INLINE size_t index_line(const JsonIndex *index, const char *text, ByteClasses (*classify)(const char *),
                         uint64_t (*running_parity)(uint64_t))
{
    uint64_t escape_carry = 0, string_carry = 0;
    uint64_t *quotes = index->quotes, *brackets = index->brackets;
    for (size_t at = 0;; at += 64, quotes++, brackets++) {
        ByteClasses bytes = classify(text + at);
        if (bytes.backslashes | escape_carry)
            bytes.quotes &= ~find_escaped(bytes.backslashes, &escape_carry);
        uint64_t in_string = running_parity(bytes.quotes) ^ string_carry;
        string_carry = 0 - (in_string >> 63);
        *quotes = GUINT64_TO_LE(bytes.quotes);
        *brackets = GUINT64_TO_LE(bytes.brackets & ~in_string);
        if (G_UNLIKELY(bytes.newlines)) {
            /* From the newline on, every search finds something, so cursors need no bound in their loops. */
            uint64_t beyond = GUINT64_TO_LE(bytes.newlines | (0 - bytes.newlines));
            *quotes |= beyond;
            *brackets |= beyond;
            quotes[1] = brackets[1] = UINT64_MAX;
            return at + __builtin_ctzll(bytes.newlines);
        }
    }
}

INLINE JsonPlace leap(const char *text, const uint64_t *brackets, JsonPlace place, size_t end, int64_t max_depth,
                      uint64_t (*with_opening_bit)(const char *))
{
    uint64_t ahead = UINT64_MAX << place.at % 64;
    for (size_t word = place.at / 64; word < end / 64; word++, ahead = UINT64_MAX) {
        uint64_t marks = GUINT64_FROM_LE(brackets[word]) & ahead, openers = marks & with_opening_bit(text + word * 64);
        int opened = __builtin_popcountll(openers), closed = __builtin_popcountll(marks ^ openers);
        /* A word that closes as many as are open may still open others first. */
        int64_t lowest = place.depth - closed;
        if (lowest <= 0) {
            int64_t depth = lowest = place.depth;
            for (; marks; marks &= marks - 1) {
                depth += marks & (0 - marks) & openers ? 1 : -1;
                lowest = MIN(lowest, depth);
            }
        }
        if (lowest <= 0 || place.depth + opened > max_depth)
            break;
        place = (JsonPlace){(word + 1) * 64, place.depth + opened - closed};
    }
    return place;
}

/* Brackets differ from braces by this bit alone. */
enum { BRACE_BIT = 0x20 };

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

INLINE uint64_t equal_bytes(uint64_t word, uint8_t wanted)
{
    uint64_t difference = word ^ EACH_BYTE(wanted);
    uint64_t high_bits = ~(((difference & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | difference) & EACH_BYTE(0x80);
    return high_bits * UINT64_C(0x0002040810204081) >> 56;
}

INLINE ByteClasses classify_portable(const char *text)
{
    ByteClasses found = {0};
    for (int at = 0; at < 64; at += 8) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        word = GUINT64_FROM_LE(word);
        found.quotes |= equal_bytes(word, '"') << at;
        found.backslashes |= equal_bytes(word, '\\') << at;
        uint64_t braces = word | EACH_BYTE(BRACE_BIT);
        found.brackets |= (equal_bytes(braces, '{') | equal_bytes(braces, '}')) << at;
        found.newlines |= equal_bytes(word, '\n') << at;
    }
    return found;
}

INLINE uint64_t opening_bits_portable(const char *text)
{
    uint64_t found = 0;
    for (int at = 0; at < 64; at += 8) {
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        found |= equal_bytes(GUINT64_FROM_LE(word) & EACH_BYTE(JSON_OPENING_BIT), JSON_OPENING_BIT) << at;
    }
    return found;
}

INLINE uint64_t parity_portable(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

#ifdef __x86_64__

#define AVX2 __attribute__((target("avx2,bmi,pclmul,popcnt")))
#define AVX512 __attribute__((target("avx512bw,bmi,pclmul,popcnt")))

/* A carry-less product with all ones is the running XOR. */
__attribute__((target("pclmul"))) INLINE uint64_t parity_clmul(uint64_t bits)
{
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(bits), _mm_set1_epi8(-1), 0));
}

AVX2 INLINE uint64_t equal_avx2(__m256i low, __m256i high, char wanted)
{
    __m256i pattern = _mm256_set1_epi8(wanted);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, pattern)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, pattern)) << 32;
}

AVX2 INLINE ByteClasses classify_avx2(const char *text)
{
    __m256i low = _mm256_loadu_si256((const void *)text), high = _mm256_loadu_si256((const void *)(text + 32));
    __m256i bit = _mm256_set1_epi8(BRACE_BIT);
    __m256i low_braces = _mm256_or_si256(low, bit), high_braces = _mm256_or_si256(high, bit);
    return (ByteClasses){equal_avx2(low, high, '"'), equal_avx2(low, high, '\\'),
                         equal_avx2(low_braces, high_braces, '{') | equal_avx2(low_braces, high_braces, '}'),
                         equal_avx2(low, high, '\n')};
}

AVX2 static size_t index_avx2(const JsonIndex *index, const char *text)
{
    return index_line(index, text, classify_avx2, parity_clmul);
}

AVX2 INLINE uint64_t opening_bits_avx2(const char *text)
{
    __m256i bit = _mm256_set1_epi8(JSON_OPENING_BIT);
    __m256i low = _mm256_loadu_si256((const void *)text), high = _mm256_loadu_si256((const void *)(text + 32));
    return equal_avx2(_mm256_and_si256(low, bit), _mm256_and_si256(high, bit), JSON_OPENING_BIT);
}

AVX2 static JsonPlace leap_avx2(const char *text, const uint64_t *brackets, JsonPlace from, size_t end,
                                int64_t max_depth)
{
    return leap(text, brackets, from, end, max_depth, opening_bits_avx2);
}

AVX512 INLINE uint64_t equal_avx512(__m512i bytes, char wanted)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(wanted));
}

AVX512 INLINE ByteClasses classify_avx512(const char *text)
{
    __m512i bytes = _mm512_loadu_si512(text), braces = _mm512_or_si512(bytes, _mm512_set1_epi8(BRACE_BIT));
    return (ByteClasses){equal_avx512(bytes, '"'), equal_avx512(bytes, '\\'),
                         equal_avx512(braces, '{') | equal_avx512(braces, '}'), equal_avx512(bytes, '\n')};
}

AVX512 static size_t index_avx512(const JsonIndex *index, const char *text)
{
    return index_line(index, text, classify_avx512, parity_clmul);
}

AVX512 INLINE uint64_t opening_bits_avx512(const char *text)
{
    return _mm512_test_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(JSON_OPENING_BIT));
}

AVX512 static JsonPlace leap_avx512(const char *text, const uint64_t *brackets, JsonPlace from, size_t end,
                                    int64_t max_depth)
{
    return leap(text, brackets, from, end, max_depth, opening_bits_avx512);
}

#endif

JsonIndex json_index_new(void)
{
    JsonIndex index = {JSON_PORTABLE};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("pclmul"))
        index.instructions = __builtin_cpu_supports("avx512bw") ? JSON_AVX512 : JSON_AVX2;
#endif
    return index;
}

void json_index_clear(JsonIndex *index)
{
    g_clear_pointer(&index->quotes, g_free);
    index->capacity = 0;
}

size_t json_index_line(JsonIndex *index, const char *text, size_t available)
{
    size_t needed = available / 64 + 2;
    if (needed > index->capacity) {
        g_free(index->quotes);
        index->quotes = g_new(uint64_t, 2 * needed);
        index->brackets = index->quotes + needed;
        index->capacity = needed;
    }
#ifdef __x86_64__
    if (index->instructions == JSON_AVX512)
        return index_avx512(index, text);
    if (index->instructions == JSON_AVX2)
        return index_avx2(index, text);
#endif
    return index_line(index, text, classify_portable, parity_portable);
}

JsonPlace json_index_leap(JsonInstructions instructions, const char *text, const uint64_t *brackets, JsonPlace from,
                          size_t end, int64_t max_depth)
{
#ifdef __x86_64__
    if (instructions == JSON_AVX512)
        return leap_avx512(text, brackets, from, end, max_depth);
    if (instructions == JSON_AVX2)
        return leap_avx2(text, brackets, from, end, max_depth);
#endif
    return leap(text, brackets, from, end, max_depth, opening_bits_portable);
}
