#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 65536, ALIGNMENT = 8 };

struct Arena {
    GPtrArray *blocks;
    GPtrArray *kept; /* other arenas; NULL while there are none */
    char *next;
    size_t left, block_bytes;
};

Arena *arena_new(void)
{
    Arena *arena = g_atomic_rc_box_new(Arena);
    *arena = (Arena){.blocks = g_ptr_array_new_with_free_func(g_free), .block_bytes = FIRST_BLOCK_BYTES};
    return arena;
}

static void arena_clear(void *opaque)
{
    Arena *arena = opaque;
    g_ptr_array_unref(arena->blocks);
    g_clear_pointer(&arena->kept, g_ptr_array_unref);
}

void arena_free(Arena *arena)
{
    if (arena)
        g_atomic_rc_box_release_full(arena, arena_clear);
}

Arena *arena_share(Arena *arena)
{
    return g_atomic_rc_box_acquire(arena);
}

void arena_keep(Arena *arena, Arena *other)
{
    if (!arena->kept)
        arena->kept = g_ptr_array_new_with_free_func((GDestroyNotify)arena_free);
    bool is_repeat = arena->kept->len && arena->kept->pdata[arena->kept->len - 1] == other;
    if (other != arena && !is_repeat)
        g_ptr_array_add(arena->kept, arena_share(other));
}

static void *add_block(Arena *arena, size_t bytes)
{
    void *block = g_malloc0(bytes);
    g_ptr_array_add(arena->blocks, block);
    return block;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (!g_size_checked_mul(&bytes, count, size))
        g_error("an allocation's size overflows");
    if (bytes > arena->block_bytes / 4)
        return add_block(arena, bytes);
    bytes = (MAX(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > arena->left) {
        arena->left = arena->block_bytes;
        arena->next = add_block(arena, arena->block_bytes);
        arena->block_bytes = MIN(arena->block_bytes * 2, LARGEST_BLOCK_BYTES);
    }
    arena->left -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(arena, text);
}
