#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void *or_abort(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

void *xp_alloc(size_t size)
{
    return or_abort(calloc(1, size ? size : 1));
}

void *xp_realloc(void *memory, size_t size)
{
    return or_abort(realloc(memory, size ? size : 1));
}

char *xp_strdup(const char *text)
{
    return or_abort(strdup(text));
}
