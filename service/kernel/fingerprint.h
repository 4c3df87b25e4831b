/* Fingerprints of rows and of multisets of rows, as numbers modulo the prime 2^61 - 1.
 *
 * A row's fingerprint is a seeded hash of its values, a joined row's is the product of its halves', and a multiset's is
 * the sum of its rows'. So a key's whole cross product costs one multiplication, of two sums. The seed is random, and
 * two different multisets have the same fingerprint about once in 2^60 times. */
#pragma once

#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

#include "model/value.h"

typedef uint64_t Fingerprint;

#define FINGERPRINT_PRIME ((UINT64_C(1) << 61) - 1)

static inline Fingerprint fingerprint_add(Fingerprint a, Fingerprint b)
{
    return a + b >= FINGERPRINT_PRIME ? a + b - FINGERPRINT_PRIME : a + b;
}

static inline Fingerprint fingerprint_multiply(Fingerprint a, Fingerprint b)
{
    __uint128_t product = (__uint128_t)a * b;
    return fingerprint_add((uint64_t)product & FINGERPRINT_PRIME, (uint64_t)(product >> 61));
}

static inline Fingerprint fingerprint_of_hash(uint64_t hash)
{
    return hash % FINGERPRINT_PRIME;
}

/* One to one in `word`, for a given seed. */
static inline uint64_t hash_word(uint64_t word, uint64_t seed)
{
    uint64_t hash = word ^ seed;
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return (hash ^ hash >> 31) + seed;
}

/* Equal for values that value_equal holds equal. Unlike Spark's hashes, it tells (NULL, 1) from (1, NULL). */
static inline uint64_t hash_value(Type type, Value value, uint64_t seed)
{
    if (value.is_null)
        return hash_word(seed, UINT64_C(0x9e3779b97f4a7c15));
    if (type_holds_bytes(type))
        return XXH3_64bits_withSeed(value.bytes, value.length, seed);
    if (type_holds_real(type))
        value.real = isnan(value.real) ? NAN : value.real + 0.0; /* which turns -0.0 into 0.0 */
    return hash_word(value.integer, seed);
}
