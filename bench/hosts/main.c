/* Simulates execute hosts, which join the running pool in XPOOL_DIR and call it over TLS.
 * It must listen on 127.0.0.1.
 *
 *     simulate-hosts FIRST COUNT UPDATE_INTERVAL AD
 *
 * The hosts are numbered from FIRST, take 7 descriptors each, and are variants of a real machine's
 * ad. Each letter on standard input is an order, which is answered with the tally as a line of
 * JSON; the end of the input ends the program.
 *
 *     e  end the running jobs     b  let new jobs end at once     l  let them last, as at first */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "client/hosts.h"
#include "crowd.h"
#include "wire/daemon.h"

enum { JOINING_AT_ONCE = 4, TOKEN_SECONDS = 600 };

struct program {
    struct crowd crowd;
    struct client *client;
    GPtrArray *hosts;
    int next;
    int end;
};

static noreturn void fail(const char *why)
{
    xp_log("%s", why);
    exit(EXIT_FAILURE);
}

static void add_host(void *context)
{
    static const struct client_invitation invitation = { HOST_EXECUTES, .seconds = TOKEN_SECONDS };
    struct program *program = context;
    g_autofree char *token = NULL;
    struct xp_error err;

    if (program->next == program->end)
        return;
    if (!(token = client_invite(program->client, &invitation, &err)))
        fail(err.text);
    g_ptr_array_add(program->hosts,
                    host_new(&program->crowd, program->next++, token, add_host, program));
}

static void print_tally(const struct tally *tally)
{
    printf("{\"followed\": %" PRId64 ", \"advertised\": %" PRId64 ", \"reported\": %" PRId64
           ", \"started\": %" PRId64 ", \"recorded\": %" PRId64 ", \"renewals\": %" PRId64
           ", \"expired\": %" PRId64 "}\n",
           tally->followed, tally->advertised, tally->reported, tally->started, tally->recorded,
           tally->renewals, tally->expired);
    fflush(stdout);
}

static void on_order(evutil_socket_t fd, short what XP_UNUSED, void *context)
{
    struct program *program = context;
    char order;

    if (read(fd, &order, 1) != 1)
        _exit(EXIT_SUCCESS);
    if (order == 'b' || order == 'l')
        program->crowd.jobs_are_brief = order == 'b';
    for (guint i = 0; order == 'e' && i < program->hosts->len; i++)
        host_end_jobs(program->hosts->pdata[i]);
    print_tally(&program->crowd.tally);
}

static int number(const char *text)
{
    guint64 value;

    if (!g_ascii_string_to_unsigned(text, 10, 1, 1000000, &value, NULL))
        fail("expected a number from 1 to 1000000");
    return (int)value;
}

int main(int argc, char **argv)
{
    static struct program program;
    struct crowd *crowd = &program.crowd;
    struct xp_error err;

    if (argc != 5)
        fail("usage: simulate-hosts FIRST COUNT UPDATE_INTERVAL AD");
    program.next = number(argv[1]);
    program.end = program.next + number(argv[2]);
    crowd->update_ms = number(argv[3]) * INT64_C(1000);
    if (!(crowd->model = classad_parse(argv[4], CLASSAD_OLD, &err)))
        fail(err.text);
    signal(SIGPIPE, SIG_IGN);
    daemon_allow_many_files();
    crowd->loop = loop_new();
    program.client = client_new(CLIENT_START_NEVER);
    program.hosts = g_ptr_array_new();
    event_add(
        event_new(loop_base(crowd->loop), STDIN_FILENO, EV_READ | EV_PERSIST, on_order, &program),
        NULL);
    for (int i = 0; i < JOINING_AT_ONCE; i++)
        add_host(&program);
    loop_run(crowd->loop);
    return EXIT_FAILURE;
}
