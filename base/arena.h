/* Memory for a record and all its parts, zeroed when given and freed together. */
#pragma once

#include <glib.h>

typedef struct Arena Arena;

Arena *arena_new(void);
/* Frees it when its last owner does. Owners may be on different threads, but only one allocates. */
void arena_free(Arena *arena);
Arena *arena_share(Arena *arena); /* adds an owner */
/* Makes `other` last as long as `arena`, whose records point into it. */
void arena_keep(Arena *arena, Arena *other);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

void *arena_alloc(Arena *arena, size_t count, size_t size) G_GNUC_MALLOC __attribute__((returns_nonnull));
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_strdup(Arena *arena, const char *text); /* NULL for NULL */
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
