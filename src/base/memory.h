/* memory.h - allocation for code that links libc alone. Out of memory aborts, as in GLib. */
#ifndef XP_BASE_MEMORY_H
#define XP_BASE_MEMORY_H

#include <stddef.h>

/* Zeroed. Release all of these with free(). */
void *xp_alloc(size_t size) __attribute__((returns_nonnull));
void *xp_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
char *xp_strdup(const char *text) __attribute__((returns_nonnull));

#endif
