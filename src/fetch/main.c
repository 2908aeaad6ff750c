/* xpool-fetch: moves one file to or from a URL, for an agent; transfer/url.h says how they talk.
 * It is a program of its own because libcurl slows the start of whatever links it. */
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "config/config.h"
#include "config/pool_dir.h"
#include "fetch/request.h"

enum { FIRST_PAUSE_MS = 500, LONGEST_PAUSE_MS = 60 * 1000, EXIT_USAGE = 2 };

/* The pauses vary, so that jobs that a server turned away together do not come back together. */
static int persist(const struct request *request, int64_t most_tries, struct mishap *mishap)
{
    int pause_ms = FIRST_PAUSE_MS;

    for (int tries = 1; request_try(request, mishap) < 0; tries++) {
        if (!mishap_may_pass(mishap) || tries >= most_tries)
            return tries == 1 ? -1 : xp_wrap(&mishap->error, "on try %d", tries);
        g_usleep(g_random_int_range(pause_ms / 2, pause_ms) * 1000UL);
        pause_ms = MIN(4 * pause_ms, LONGEST_PAUSE_MS);
    }
    return 0;
}

static int move(struct request *request, struct mishap *mishap)
{
    g_autofree char *pool_dir = pool_dir_find();
    struct config *config = config_load(pool_dir, &mishap->error);
    int rc;

    if (!config)
        return -1;
    request->timeout_s = config_int(config, "URL_TIMEOUT");
    request->authorities = config_string(config, "URL_CA_FILE");
    rc = persist(request, config_int(config, "URL_TRIES"), mishap);
    config_free(config);
    return rc;
}

int main(int argc, char **argv)
{
    bool is_put = argc == 2 && strcmp(argv[1], "put") == 0;
    struct request request = { is_put ? URL_PUT : URL_GET, getenv(URL_VARIABLE),
                               .fd = is_put ? STDIN_FILENO : STDOUT_FILENO };
    struct mishap mishap = { 0 };

    if (argc != 2 || !request.url || (!is_put && strcmp(argv[1], "get") != 0)) {
        fputs("Usage: " URL_VARIABLE "=URL xpool-fetch get >FILE, or put <FILE\n", stderr);
        return EXIT_USAGE;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (move(&request, &mishap) == 0)
        return EXIT_SUCCESS;
    fprintf(stderr, "%d %s\n", mishap.code, mishap.error.text);
    return EXIT_FAILURE;
}
