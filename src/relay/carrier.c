#include "relay/carrier.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "config/pool_dir.h"
#include "relay/incoming.h"
#include "relay/roster.h"
#include "wire/handoff.h"

struct program {
    struct relay relay;
    struct conn *parent;
    GPtrArray *arriving;
    struct event *chute;
    int64_t taken;
    int64_t ended;   /* as the parent was last told */
    int64_t changes; /* of the roster */
};

static noreturn void fail(const struct xp_error *err)
{
    xp_log("a carrier cannot run: %s", err->text);
    _exit(EXIT_FAILURE);
}

static void on_chute(evutil_socket_t chute, short what XP_UNUSED, void *context)
{
    struct program *program = context;

    for (int i = 0; i < INCOMING_IN_A_TURN; i++) {
        int fd = handoff_receive(chute);

        if (fd < 0 && errno != EMFILE)
            break;
        program->taken++;
        if (fd >= 0)
            incoming_accept(program->relay.incoming, fd);
    }
    loop_stir(program->relay.daemon.loop);
}

static void report(const struct program *program)
{
    struct frame_buffer *out = conn_begin(program->parent, MSG_CARRIED);

    frame_put_int(out, program->ended);
    frame_put_int(out, program->changes);
}

static int on_roster(struct frame *in, void *context)
{
    struct program *program = context;

    if (in->type == MSG_ROSTER_END)
        event_add(program->chute, NULL);
    if (in->type == MSG_HOST_CHANGED) {
        program->changes++;
        report(program);
    }
    return roster_take(&program->relay, program->arriving, in);
}

static void on_parent_gone(void *context XP_UNUSED)
{
    _exit(EXIT_SUCCESS);
}

static void end_turn(void *context)
{
    struct program *program = context;
    const struct relay *relay = &program->relay;
    int64_t ended = program->taken - relay->lines.length - incoming_count(relay->incoming);

    if (ended != program->ended) {
        program->ended = ended;
        report(program);
    }
}

/* It reads no settings, which may have been spoilt since the relay read them. */
static void load_identity(struct relay *relay, const char *key)
{
    struct daemon *daemon = &relay->daemon;
    g_autofree char *path = g_build_filename(daemon->pool_dir, SPOOL_FOLDER, KEY_FILE, NULL);
    struct xp_error err;

    if (membership_load(&daemon->trust.membership, daemon->pool_dir, &err) < 0 ||
        !(relay->dialer.tls = keys_read(path, &err)))
        fail(&err);
    keys_own(relay->dialer.tls, relay->key);
    if (strcmp(relay->key, key) != 0) {
        xp_fail(&err, "%s has been replaced; restore it, or run 'xpool restart'", path);
        fail(&err);
    }
    relay->dialer.loop = daemon->loop;
    relay->members = members_open(NULL, ROSTER_DATABASE, fail);
}

int carrier_main(const char *key)
{
    static const struct conn_route routes[] = {
        { MSG_HOST, on_roster },
        { MSG_ROSTER_END, on_roster },
        { MSG_HOST_CHANGED, on_roster },
        { 0 },
    };
    static const struct conn_handler handler = { routes, on_parent_gone };
    static struct program program;
    struct relay *relay = &program.relay;
    struct loop *loop;

    if (fcntl(CONTROL_FD, F_GETFD) < 0)
        fail(&(struct xp_error){ "it is started by the relay, not by hand" });
    signal(SIGPIPE, SIG_IGN);
    loop = loop_new();
    relay->daemon = (struct daemon){ ROLE_RELAY, loop, .pool_dir = pool_dir_find() };
    relay->is_carrier = true;
    load_identity(relay, key);
    relay->incoming = incoming_new(relay);
    program.arriving = g_ptr_array_new_with_free_func(host_free);
    program.chute = event_new(loop_base(loop), LISTEN_FD, EV_READ | EV_PERSIST, on_chute, &program);
    program.parent = conn_new(loop, CONTROL_FD, ROLE_RELAY, &handler, &program);
    report(&program);
    loop_on_turn_end(loop, end_turn, &program);
    loop_run(loop);
    return EXIT_FAILURE;
}
