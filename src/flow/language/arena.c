#include "flow/language/arena.h"

#include <string.h>

enum { BLOCK_SIZE = 4096, ALIGNMENT = 8, EMPTY_ARRAY_BYTES = 64 };

struct kept {
    void *resource;
    GDestroyNotify release;
};

struct flow_arena {
    GArray *kept;
    size_t bytes;
    char *room;
    size_t room_size;
    GPtrArray *no_pointers;
    GArray *no_values;
};

static GPtrArray *new_pointers(struct flow_arena *arena)
{
    return fl_keep(arena, g_ptr_array_new(), EMPTY_ARRAY_BYTES, (GDestroyNotify)g_ptr_array_unref);
}

static GArray *new_values(struct flow_arena *arena, size_t size)
{
    return fl_keep(arena, g_array_new(FALSE, FALSE, size), EMPTY_ARRAY_BYTES,
                   (GDestroyNotify)g_array_unref);
}

struct flow_arena *fl_arena_new(void)
{
    struct flow_arena *arena = g_new0(struct flow_arena, 1);

    arena->kept = g_array_new(FALSE, FALSE, sizeof(struct kept));
    arena->no_pointers = new_pointers(arena);
    arena->no_values = new_values(arena, 1);
    return arena;
}

void fl_arena_free(struct flow_arena *arena)
{
    for (guint i = 0; i < arena->kept->len; i++) {
        const struct kept *kept = &g_array_index(arena->kept, struct kept, i);

        kept->release(kept->resource);
    }
    g_array_unref(arena->kept);
    g_free(arena);
}

size_t fl_arena_bytes(const struct flow_arena *arena)
{
    return arena->bytes;
}

/* An array may have room for as many again. */
static void count_member(struct flow_arena *arena, size_t size)
{
    arena->bytes += 2 * size;
}

void *fl_keep(struct flow_arena *arena, void *resource, size_t bytes, GDestroyNotify release)
{
    struct kept kept = { resource, release };

    g_array_append_val(arena->kept, kept);
    count_member(arena, sizeof kept);
    arena->bytes += bytes;
    return resource;
}

void *fl_allocate(struct flow_arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > BLOCK_SIZE / 4)
        return fl_keep(arena, g_malloc0(size), size, g_free);
    if (size > arena->room_size) {
        arena->room = fl_keep(arena, g_malloc0(BLOCK_SIZE), BLOCK_SIZE, g_free);
        arena->room_size = BLOCK_SIZE;
    }
    arena->room_size -= size;
    return arena->room + arena->room_size;
}

const char *fl_copy_text(struct flow_arena *arena, const char *text, size_t length)
{
    return memcpy(fl_allocate(arena, length + 1), text, length);
}

GPtrArray *fl_no_pointers(const struct flow_arena *arena)
{
    return arena->no_pointers;
}

void fl_add_pointer(struct flow_arena *arena, GPtrArray **array, void *pointer)
{
    if (*array == arena->no_pointers)
        *array = new_pointers(arena);
    g_ptr_array_add(*array, pointer);
    count_member(arena, sizeof pointer);
}

GArray *fl_no_values(const struct flow_arena *arena)
{
    return arena->no_values;
}

void fl_add_bytes(struct flow_arena *arena, GArray **array, const void *value, size_t size)
{
    if (*array == arena->no_values)
        *array = new_values(arena, size);
    g_array_append_vals(*array, value, 1);
    count_member(arena, size);
}
