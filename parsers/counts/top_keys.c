#include "parsers/counts/top_keys.h"

#include <string.h>

#include "model/counts.h"

enum { CAPACITY = 2 * COUNTS_HEAD_KEYS, PREFETCHED_KEYS = 16, PLACE_MASK = 0xffff, MAX_BYTES = 32 << 20 };
G_STATIC_ASSERT(CAPACITY < PLACE_MASK);

TopKeys *top_keys_new(void)
{
    TopKeys *top = g_new0(TopKeys, 1);
    top->keys = g_new(TopKey, CAPACITY);
    top->bytes = g_string_new(NULL);
    top->slots = g_new0(uint32_t, TOP_SLOTS);
    return top;
}

void top_keys_free(TopKeys *top)
{
    if (!top)
        return;
    g_free(top->keys);
    g_string_free(top->bytes, true);
    g_free(top->slots);
    g_free(top);
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)PLACE_MASK;
}

static void keep(TopKeys *top, TopKey key)
{
    size_t slot = key.hash % TOP_SLOTS;
    top->filter[top_filter_word(key.hash)] |= top_filter_bits(key.hash);
    while (top->slots[slot])
        slot = (slot + 1) % TOP_SLOTS;
    top->keys[top->count++] = key;
    top->slots[slot] = tag_of(key.hash) | top->count;
}

/* The rows of the key that has `rank` keys ahead of it, found a byte at a time from the top. */
static int64_t rows_at_rank(const TopKeys *top, size_t rank)
{
    uint64_t found = 0, any_bits = 0;
    for (size_t i = 0; i < top->count; i++)
        any_bits |= top->keys[i].rows;
    for (int shift = (63 - __builtin_clzll(any_bits | 1)) / 8 * 8; shift >= 0; shift -= 8) {
        uint32_t tally[256] = {0};
        for (size_t i = 0; i < top->count; i++) {
            uint64_t leading = (uint64_t)top->keys[i].rows >> shift;
            tally[leading & 0xff] += leading >> 8 == found;
        }
        int byte = 255;
        for (; rank >= tally[byte]; byte--)
            rank -= tally[byte];
        found = found << 8 | byte;
    }
    return (int64_t)found;
}

static void prune(TopKeys *top, size_t most)
{
    top->floor_rows = rows_at_rank(top, most);
    memset(top->slots, 0, TOP_SLOTS * sizeof *top->slots);
    memset(top->filter, 0, sizeof top->filter);
    size_t count = top->count, used = 0;
    top->count = 0;
    for (size_t i = 0; i < count; i++) {
        TopKey key = top->keys[i];
        __builtin_prefetch(&top->slots[top->keys[MIN(i + PREFETCHED_KEYS, count - 1)].hash % TOP_SLOTS]);
        if (key.rows <= top->floor_rows)
            continue;
        memmove(top->bytes->str + used, top->bytes->str + key.offset, key.length);
        key.offset = used;
        used += key.length;
        keep(top, key);
    }
    g_string_truncate(top->bytes, used);
}

int64_t top_keys_add(TopKeys *top, uint64_t hash, const void *key, size_t length, int64_t rows, int64_t line)
{
    for (size_t slot = hash % TOP_SLOTS; top_keys_may_hold(top, hash) && top->slots[slot];
         slot = (slot + 1) % TOP_SLOTS) {
        if ((top->slots[slot] & ~(uint32_t)PLACE_MASK) != tag_of(hash))
            continue;
        TopKey *kept = &top->keys[(top->slots[slot] & PLACE_MASK) - 1];
        if (kept->length == length && memcmp(top->bytes->str + kept->offset, key, length) == 0) {
            kept->rows += rows;
            return kept->line;
        }
    }
    if (rows <= top->floor_rows)
        return 0;
    keep(top, (TopKey){rows, line, hash, top->bytes->len, length});
    g_string_append_len(top->bytes, key, length);
    while (top->count == CAPACITY || top->bytes->len > MAX_BYTES)
        prune(top, top->count / 2);
    return 0;
}

void top_keys_finish(TopKeys *top)
{
    if (top->count > COUNTS_HEAD_KEYS)
        prune(top, COUNTS_HEAD_KEYS);
}
