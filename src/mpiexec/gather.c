#include "mpiexec/gather.h"

#include <string.h>

void gathering_put(struct frame_buffer *out, const struct gathering *gathering)
{
    frame_put_bytes(out, gathering->members, gathering->member_count);
    frame_put_int(out, gathering->tag);
    frame_put_bytes(out, gathering->data, gathering->size);
}

struct gathering gathering_get(struct frame *in)
{
    struct gathering gathering;

    gathering.members = frame_get_bytes(in, &gathering.member_count);
    gathering.tag = frame_get_int(in);
    gathering.data = frame_get_bytes(in, &gathering.size);
    return gathering;
}

bool gathering_is_like(const struct gathering *a, const struct gathering *b)
{
    return a->tag == b->tag && a->member_count == b->member_count &&
           memcmp(a->members, b->members, a->member_count) == 0;
}

/* A multiple of the rank would give ranks 0 and 3 the sum of ranks 1 and 2. */
uint32_t gathering_tag_of(uint32_t rank)
{
    uint64_t mixed = rank + UINT64_C(1);

    for (int round = 0; round < 3; round++)
        mixed = (mixed ^ mixed >> 29) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(mixed >> 32);
}

int gathering_count(const struct gathering *gathering, struct member_span span)
{
    int count = 0;

    for (int i = span.first; i < span.end && (size_t)i < gathering->member_count; i++)
        count += gathering->members[i] != 0;
    return count;
}

struct gather {
    GPtrArray *open; /* the oldest first */
};

struct collection {
    struct gathering kind; /* it owns the members */
    GHashTable *givers;
    int missing;
    GByteArray *data;
};

static void collection_free(void *data)
{
    struct collection *collection = data;

    g_free((void *)collection->kind.members);
    g_hash_table_unref(collection->givers);
    g_byte_array_unref(collection->data);
    g_free(collection);
}

static struct collection *collection_for(struct gather *gather, const struct gathering *part,
                                         struct member_span child, struct member_span all)
{
    struct collection *collection;

    for (guint i = 0; i < gather->open->len; i++) {
        collection = gather->open->pdata[i];
        if (gathering_is_like(&collection->kind, part) &&
            !g_hash_table_contains(collection->givers, GINT_TO_POINTER(child.first)))
            return collection;
    }
    collection = g_new(struct collection, 1);
    *collection = (struct collection){
        .kind = { g_memdup2(part->members, part->member_count), part->member_count,
                  .tag = part->tag },
        .givers = g_hash_table_new(NULL, NULL),
        .missing = gathering_count(part, all),
        .data = g_byte_array_new(),
    };
    g_ptr_array_add(gather->open, collection);
    return collection;
}

GByteArray *gather_add(struct gather *gather, const struct gathering *part,
                       struct member_span child, struct member_span all)
{
    struct collection *collection = collection_for(gather, part, child, all);
    GByteArray *data;

    g_hash_table_add(collection->givers, GINT_TO_POINTER(child.first));
    g_byte_array_append(collection->data, part->data, part->size);
    if ((collection->missing -= gathering_count(part, child)) > 0)
        return NULL;
    data = g_byte_array_ref(collection->data);
    g_ptr_array_remove(gather->open, collection);
    return data;
}

struct gather *gather_new(void)
{
    return g_memdup2(&(struct gather){ g_ptr_array_new_with_free_func(collection_free) },
                     sizeof(struct gather));
}

void gather_free(struct gather *gather)
{
    g_ptr_array_unref(gather->open);
    g_free(gather);
}
