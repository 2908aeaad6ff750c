#include "tools/compat.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "config/host.h"

/* The release whose submit language xpool reads. Clients choose their features by it. */
#define HTCONDOR_RELEASE "25.7.2 2026-03-16"
#define COLLECTOR_PORT ":9618"

bool compat_is_caller(void)
{
    return g_str_has_prefix(program_invocation_short_name, "condor_");
}

char *compat_folder(struct xp_error *err)
{
    char *path = process_path_beside("../libexec/xpool/compat", err);
    char *folder = path ? realpath(path, NULL) : NULL;

    if (path && !folder)
        xp_fail_errno(err, "cannot find %s", path);
    free(path);
    return folder;
}

int compat_check_host(const char *name, struct xp_error *err)
{
    const char *host = g_get_host_name();
    g_autofree char *short_host = g_strndup(host, strcspn(host, "."));
    const char *known[] = { host, short_host, "localhost", "127.0.0.1" };
    g_autofree char *given = g_strdup(name);

    if (g_str_has_suffix(given, COLLECTOR_PORT))
        *strrchr(given, ':') = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_ascii_strcasecmp(given, known[i]) == 0)
            return 0;
    }
    return xp_fail(err, "there is no schedd or pool '%s', so nothing was done; this one is %s",
                   name, host);
}

void compat_print_version(void)
{
    printf("$CondorVersion: %s %s $\n", HTCONDOR_RELEASE, PACKAGE_STRING);
    printf("$CondorPlatform: %s-%s $\n", host_arch(), HOST_OPSYS);
}
