/* mpi_info.c - lists of hints. The library keeps them for the program, and takes none of them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mpirank/call.h"

struct hint {
    char key[MPI_MAX_INFO_KEY];
    char value[MPI_MAX_INFO_VAL];
};

/* MPI_INFO_ENV is all zeros, and so empty. */
struct ompi_info_t {
    int count;
    struct hint *hints;
};

static struct call begin(const char *name, MPI_Info info)
{
    struct call call = call_begin(name, MPI_COMM_WORLD);

    call_check(&call, info && info != MPI_INFO_NULL, MPI_ERR_INFO, "a null info");
    return call;
}

static bool fits(const char *text, size_t room)
{
    return text && *text && strlen(text) < room;
}

/* NULL if it is absent, or the call has failed. */
static struct hint *find(struct call *call, MPI_Info info, const char *key)
{
    if (!call_check(call, fits(key, MPI_MAX_INFO_KEY), MPI_ERR_INFO_KEY,
                    "a key that is empty or too long"))
        return NULL;
    for (int i = 0; i < info->count; i++) {
        if (strcmp(info->hints[i].key, key) == 0)
            return &info->hints[i];
    }
    return NULL;
}

static struct hint *append(MPI_Info info)
{
    info->hints = xp_realloc(info->hints, (info->count + 1) * sizeof *info->hints);
    return &info->hints[info->count++];
}

int MPI_Info_create(MPI_Info *info)
{
    *info = xp_alloc(sizeof **info);
    return MPI_SUCCESS;
}

int MPI_Info_dup(MPI_Info info, MPI_Info *newinfo)
{
    struct call call = begin(__func__, info);

    if (call_ok(&call)) {
        *newinfo = xp_alloc(sizeof **newinfo);
        for (int i = 0; i < info->count; i++)
            *append(*newinfo) = info->hints[i];
    }
    return call_end(&call);
}

int MPI_Info_free(MPI_Info *info)
{
    struct call call = begin(__func__, *info);

    if (*info && call_check(&call, *info != MPI_INFO_ENV, MPI_ERR_INFO, "a predefined info")) {
        free((*info)->hints);
        free(*info);
        *info = MPI_INFO_NULL;
    }
    return call_end(&call);
}

int MPI_Info_set(MPI_Info info, const char *key, const char *value)
{
    struct call call = begin(__func__, info);
    struct hint *hint = find(&call, info, key);

    if (call_check(&call, fits(value, MPI_MAX_INFO_VAL), MPI_ERR_INFO_VALUE,
                   "a value that is empty or too long")) {
        hint = hint ? hint : append(info);
        snprintf(hint->key, sizeof hint->key, "%s", key);
        snprintf(hint->value, sizeof hint->value, "%s", value);
    }
    return call_end(&call);
}

int MPI_Info_delete(MPI_Info info, const char *key)
{
    struct call call = begin(__func__, info);
    struct hint *hint = find(&call, info, key);

    if (call_check(&call, hint, MPI_ERR_INFO_NOKEY, "a key that is not set"))
        memmove(hint, hint + 1, (info->hints + --info->count - hint) * sizeof *hint);
    return call_end(&call);
}

int MPI_Info_get(MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    struct call call = begin(__func__, info);
    const struct hint *hint = find(&call, info, key);

    *flag = call_check(&call, valuelen >= 0, MPI_ERR_ARG, "a negative length") && hint;
    if (*flag)
        snprintf(value, (size_t)valuelen + 1, "%s", hint->value);
    return call_end(&call);
}

int MPI_Info_get_valuelen(MPI_Info info, const char *key, int *valuelen, int *flag)
{
    struct call call = begin(__func__, info);
    const struct hint *hint = find(&call, info, key);

    *flag = hint != NULL;
    if (hint)
        *valuelen = (int)strlen(hint->value);
    return call_end(&call);
}

int MPI_Info_get_nkeys(MPI_Info info, int *nkeys)
{
    struct call call = begin(__func__, info);

    if (call_ok(&call))
        *nkeys = info->count;
    return call_end(&call);
}

int MPI_Info_get_nthkey(MPI_Info info, int n, char *key)
{
    struct call call = begin(__func__, info);

    if (call_ok(&call) &&
        call_check(&call, n >= 0 && n < info->count, MPI_ERR_ARG, "a number that no key has"))
        snprintf(key, MPI_MAX_INFO_KEY, "%s", info->hints[n].key);
    return call_end(&call);
}
