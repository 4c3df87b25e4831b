/* Keeps the keys with the most rows out of any number, each as the bytes that it was given in.
 * Memory: twice COUNTS_HEAD_KEYS entries, and at most 32 MiB of their bytes plus one key. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { TOP_FILTER_BITS = 1 << 20, TOP_SLOTS = 1 << 17 };

typedef struct {
    int64_t rows, line;
    uint64_t hash;
    uint32_t offset, length; /* in `bytes` */
} TopKey;

typedef struct {
    TopKey *keys;
    size_t count;
    GString *bytes;
    int64_t floor_rows; /* no key that was let go had more; 0 if none was */
    uint32_t *slots;    /* a hash table: part of a key's hash, and its place in `keys` counted from 1 */
    uint64_t filter[TOP_FILTER_BITS / 64]; /* two bits of one word for each kept key, by its hash */
} TopKeys;

TopKeys *top_keys_new(void);
void top_keys_free(TopKeys *top);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TopKeys, top_keys_free)

static inline size_t top_filter_word(uint64_t hash)
{
    return (hash >> 32) % (TOP_FILTER_BITS / 64);
}

static inline uint64_t top_filter_bits(uint64_t hash)
{
    return UINT64_C(1) << (hash >> 20) % 64 | UINT64_C(1) << (hash >> 26) % 64;
}

static inline bool top_keys_may_hold(const TopKeys *top, uint64_t hash)
{
    return !(~top->filter[top_filter_word(hash)] & top_filter_bits(hash));
}

/* False for nearly all of a long list, whose keys then need not be put together. */
static inline bool top_keys_wants(const TopKeys *top, uint64_t hash, int64_t rows)
{
    return rows > top->floor_rows || top_keys_may_hold(top, hash);
}

/* Says that the key is about to be added, so that any repeat of it is wanted already. */
static inline void top_keys_expect(TopKeys *top, uint64_t hash)
{
    top->filter[top_filter_word(hash)] |= top_filter_bits(hash);
    __builtin_prefetch(&top->slots[hash % TOP_SLOTS]);
}

/* Adds to the key's rows. If it was already kept, returns the line on which it first came; otherwise 0. */
int64_t top_keys_add(TopKeys *top, uint64_t hash, const void *key, size_t length, int64_t rows, int64_t line);
/* Leaves at most COUNTS_HEAD_KEYS. Keys that tie at the cut all go, so that their order plays no part. */
void top_keys_finish(TopKeys *top);
