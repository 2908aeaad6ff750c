/* arena.h - the memory of a program, all of which is freed at once. */
#ifndef XP_FLOW_LANGUAGE_ARENA_H
#define XP_FLOW_LANGUAGE_ARENA_H

#include <glib.h>

struct flow_arena;

struct flow_arena *fl_arena_new(void);
void fl_arena_free(struct flow_arena *arena);
/* About how much memory it holds. */
size_t fl_arena_bytes(const struct flow_arena *arena);

/* Zeroed. */
void *fl_allocate(struct flow_arena *arena, size_t size) __attribute__((returns_nonnull));
#define FL_NEW(arena, type) ((type *)fl_allocate(arena, sizeof(type)))
const char *fl_copy_text(struct flow_arena *arena, const char *text, size_t length);
/* Calls release(resource) when the arena is freed. Returns resource. */
void *fl_keep(struct flow_arena *arena, void *resource, size_t bytes, GDestroyNotify release);

/* Most arrays in a tree stay empty, so all begin as the same one, and get memory of their own with
 * their first member. */
GPtrArray *fl_no_pointers(const struct flow_arena *arena);
void fl_add_pointer(struct flow_arena *arena, GPtrArray **array, void *pointer);
GArray *fl_no_values(const struct flow_arena *arena);
void fl_add_bytes(struct flow_arena *arena, GArray **array, const void *value, size_t size);
#define FL_ADD_VALUE(arena, array, value) fl_add_bytes(arena, array, &(value), sizeof(value))

#endif
