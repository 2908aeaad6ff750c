#include "mpirank/attributes.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"

enum { FIRST_OWN_KEY = 32 };

/* A key outlives MPI_Comm_free_keyval while attributes have it, so none is ever dropped. */
struct key {
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *delete;
    void *state;
};

/* The newest is first, which is the order in which MPI deletes them. */
struct attribute {
    int key;
    void *value;
    struct attribute *next;
};

static struct key *keys;
static int key_count;

static bool check_key(struct call *call, int key)
{
    return call_check(call, key >= FIRST_OWN_KEY && key < FIRST_OWN_KEY + key_count, MPI_ERR_KEYVAL,
                      "a key that the program did not create");
}

static struct attribute **find(MPI_Comm comm, int key)
{
    struct attribute **place = &comm->attributes;

    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

static void add(MPI_Comm comm, int key, void *value)
{
    struct attribute *attribute = xp_alloc(sizeof *attribute);

    *attribute = (struct attribute){ key, value, comm->attributes };
    comm->attributes = attribute;
}

static void check_callback(struct call *call, int error)
{
    call_check(call, error == MPI_SUCCESS, error, "an attribute whose callback failed");
}

static void drop(struct call *call, struct attribute **place)
{
    struct attribute *attribute = *place;
    struct key key;

    if (!attribute)
        return;
    *place = attribute->next;
    key = keys[attribute->key - FIRST_OWN_KEY];
    check_callback(call, key.delete(call->comm, attribute->key, attribute->value, key.state));
    free(attribute);
}

void attributes_copy(struct call *call, MPI_Comm to)
{
    for (const struct attribute *from = call->comm->attributes; from; from = from->next) {
        struct key key = keys[from->key - FIRST_OWN_KEY];
        void *value = NULL;
        int is_copied = 0;

        check_callback(call,
                       key.copy(call->comm, from->key, key.state, from->value, &value, &is_copied));
        if (is_copied)
            add(to, from->key, value);
    }
}

void attributes_delete(struct call *call)
{
    while (call->comm->attributes)
        drop(call, &call->comm->attributes);
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                           MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *keyval,
                           void *extra_state)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (call_check(&call, comm_copy_attr_fn && comm_delete_attr_fn, MPI_ERR_ARG,
                   "a null callback")) {
        keys = xp_realloc(keys, (key_count + 1) * sizeof *keys);
        keys[key_count] = (struct key){ comm_copy_attr_fn, comm_delete_attr_fn, extra_state };
        *keyval = FIRST_OWN_KEY + key_count++;
    }
    return call_end(&call);
}

int MPI_Comm_free_keyval(int *keyval)
{
    struct call call = call_begin(__func__, MPI_COMM_WORLD);

    if (check_key(&call, *keyval))
        *keyval = MPI_KEYVAL_INVALID;
    return call_end(&call);
}

int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *attribute_val)
{
    struct call call = call_begin(__func__, comm);

    if (check_key(&call, keyval)) {
        drop(&call, find(comm, keyval));
        add(comm, keyval, attribute_val);
    }
    return call_end(&call);
}

int MPI_Comm_delete_attr(MPI_Comm comm, int keyval)
{
    struct call call = call_begin(__func__, comm);

    if (check_key(&call, keyval))
        drop(&call, find(comm, keyval));
    return call_end(&call);
}

static const int *predefined_value(int key)
{
    static const int values[] = {
        [MPI_TAG_UB] = INT_MAX,    [MPI_HOST] = MPI_PROC_NULL,
        [MPI_IO] = MPI_ANY_SOURCE, [MPI_WTIME_IS_GLOBAL] = 0,
        [MPI_APPNUM] = 0,          [MPI_LASTUSEDCODE] = MPI_ERR_LASTCODE,
    };

    if (key == MPI_UNIVERSE_SIZE)
        return &MPI_COMM_WORLD->size;
    return key >= 0 && key < (int)(sizeof values / sizeof *values) ? &values[key] : NULL;
}

static int get(const char *name, MPI_Comm comm, int key, const void **value, int *flag)
{
    struct call call = call_begin(name, comm);
    const struct attribute *attribute = *find(call.comm, key);

    *flag = attribute || predefined_value(key);
    if (*flag)
        *value = attribute ? attribute->value : predefined_value(key);
    else
        check_key(&call, key);
    return call_end(&call);
}

int MPI_Comm_get_attr(MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return get(__func__, comm, keyval, attribute_val, flag);
}

int MPI_Attr_get(MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return get(__func__, comm, keyval, attribute_val, flag);
}

int MPI_COMM_NULL_COPY_FN(XP_UNUSED MPI_Comm comm, XP_UNUSED int keyval,
                          XP_UNUSED void *extra_state, XP_UNUSED void *attribute_val_in,
                          XP_UNUSED void *attribute_val_out, int *flag)
{
    *flag = 0;
    return MPI_SUCCESS;
}

int MPI_COMM_DUP_FN(XP_UNUSED MPI_Comm comm, XP_UNUSED int keyval, XP_UNUSED void *extra_state,
                    void *attribute_val_in, void *attribute_val_out, int *flag)
{
    *(void **)attribute_val_out = attribute_val_in;
    *flag = 1;
    return MPI_SUCCESS;
}

int MPI_COMM_NULL_DELETE_FN(XP_UNUSED MPI_Comm comm, XP_UNUSED int keyval,
                            XP_UNUSED void *attribute_val_out, XP_UNUSED void *extra_state)
{
    return MPI_SUCCESS;
}
