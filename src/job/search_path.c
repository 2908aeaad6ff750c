#include "job/search_path.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"

/* Where sh looks when there is no PATH. Debian's bash then goes on to the working directory. */
#define SHELLS_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

char *search_path_folder(void)
{
    char *folder = process_path_beside("job", NULL);

    if (folder && strchr(folder, ':'))
        free(g_steal_pointer(&folder));
    return folder;
}

char **search_path_extend(char **environment, const struct classad *job, const char *folder)
{
    const char *own = g_environ_getenv(environment, "PATH");
    g_autofree char *path = NULL;

    if (!folder)
        return environment;
    path = g_strconcat(own ? own : SHELLS_PATH, ":", folder,
                       classad_int_or(job, "WantIOProxy", false) ? "-with-chirp" : "",
                       own ? "" : ":.", NULL);
    return g_environ_setenv(environment, "PATH", path, TRUE);
}
