#include "base/arena.h"

#include <stdbool.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 4096, LARGEST_BLOCK_BYTES = 65536, ALIGNMENT = 8 };

typedef struct Block Block;
struct Block {
    Block *earlier;
    char bytes[];
};

typedef struct Kept Kept;
struct Kept {
    Kept *earlier;
    Arena *arena;
};

/* With its first block inside, since a long log makes an arena for each stage. Bytes are zeroed as they are given. */
struct Arena {
    gatomicrefcount owners;
    Block *blocks;
    Kept *kept;
    char *next;
    size_t left, block_bytes;
    char first_block[];
};

Arena *arena_new(void)
{
    Arena *arena = g_malloc(sizeof *arena + FIRST_BLOCK_BYTES);
    *arena = (Arena){.next = arena->first_block, .left = FIRST_BLOCK_BYTES, .block_bytes = FIRST_BLOCK_BYTES};
    g_atomic_ref_count_init(&arena->owners);
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena || !g_atomic_ref_count_dec(&arena->owners))
        return;
    for (const Kept *kept = arena->kept; kept; kept = kept->earlier)
        arena_free(kept->arena);
    while (arena->blocks) {
        Block *block = arena->blocks;
        arena->blocks = block->earlier;
        g_free(block);
    }
    g_free(arena);
}

Arena *arena_share(Arena *arena)
{
    g_atomic_ref_count_inc(&arena->owners);
    return arena;
}

void arena_keep(Arena *arena, Arena *other)
{
    if (other != arena)
        arena->kept = arena_copy(arena, &(Kept){arena->kept, arena_share(other)}, 1, sizeof(Kept));
}

static void *add_block(Arena *arena, Block *block)
{
    block->earlier = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (!g_size_checked_mul(&bytes, count, size) || bytes > G_MAXSSIZE)
        g_error("an allocation's size overflows");
    bytes = (MAX(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > arena->left) {
        if (bytes > arena->block_bytes / 4)
            return add_block(arena, g_malloc0(sizeof(Block) + bytes));
        arena->left = arena->block_bytes;
        arena->next = add_block(arena, g_malloc(sizeof(Block) + arena->block_bytes));
        arena->block_bytes = MIN(arena->block_bytes * 2, LARGEST_BLOCK_BYTES);
    }
    arena->left -= bytes;
    arena->next += bytes;
    return memset(arena->next - bytes, 0, bytes);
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
