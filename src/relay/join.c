#include "relay/join.h"

#include <signal.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <unistd.h>

#include "base/channel.h"
#include "config/membership.h"
#include "config/pool_dir.h"
#include "relay/dialer.h"
#include "relay/members.h"
#include "relay/token.h"
#include "wire/messages.h"

/* It becomes the host's key only when the head has taken it, and until then serves each try. */
#define NEW_KEY_FILE "joining.key"

struct join {
    struct channel asker;
    struct dialer dialer;
    struct token token;
    const char *name;
    char **address; /* the one being tried */
    GString *failures;
};

static noreturn void fail(const struct xp_error *err)
{
    struct channel asker = { .fd = STDIN_FILENO };

    frame_begin(&asker.out, MSG_ERROR);
    frame_put_string(&asker.out, err->text);
    channel_flush(&asker);
    _exit(EXIT_FAILURE);
}

static int on_welcome(struct frame *in, void *context)
{
    struct join *join = context;
    struct frame_buffer *out = &join->asker.out;
    struct xp_error err;

    frame_begin(out, MSG_DONE);
    frame_put_string(out, frame_get_string(in));
    frame_put_int(out, frame_get_range(in, 1, HOST_ALL_ROLES));
    frame_put_string(out, frame_get_string(in));
    frame_put_string(out, *join->address);
    frame_put_int(out, join->token.port);
    frame_put_string(out, join->token.key);
    if (in->bad || in->type != MSG_DONE)
        return -1;
    if (rename(NEW_KEY_FILE, KEY_FILE) < 0) {
        xp_fail_errno(&err, "cannot store this host's key");
        fail(&err);
    }
    members_replace(members_open(".", ROSTER_DATABASE, fail), g_ptr_array_new());
    channel_flush(&join->asker);
    _exit(EXIT_SUCCESS);
}

static void on_refused(const char *why, void *context XP_UNUSED)
{
    struct xp_error err;

    xp_fail(&err, "%s; get a new one from 'xpool invite' on the pool's head",
            why ? why : "the head would not take the token");
    fail(&err);
}

static void try_address(struct join *join);

static void on_dialed(struct stream *stream, const char *why, void *context)
{
    static const struct stream_handler handler = { NULL, on_welcome, on_refused };
    struct join *join = context;
    struct frame_buffer *out;

    if (!stream) {
        g_string_append_printf(join->failures, "%s%s: %s", join->failures->len ? "; " : "",
                               *join->address++, why);
        try_address(join);
        return;
    }
    stream_hand_over(stream, &handler, join);
    out = stream_begin(stream, MSG_JOIN);
    frame_put_string(out, join->token.secret);
    frame_put_string(out, join->name);
}

static void try_address(struct join *join)
{
    struct destination head = { *join->address, join->token.port, join->token.key };
    struct xp_error err;

    if (!head.address) {
        xp_fail(&err,
                "the pool's head cannot be reached on port %d (%s); check that it runs and "
                "that no firewall blocks the port, or give 'xpool invite' an -address",
                head.port, join->failures->str);
        fail(&err);
    }
    dialer_dial(&join->dialer, &head, on_dialed, join);
}

/* Its members would never find the new key. */
static int check_is_no_head(struct xp_error *err)
{
    struct members *members;
    bool has_members;

    if (!g_file_test(MEMBERS_DATABASE, G_FILE_TEST_EXISTS))
        return 0;
    members = members_open(".", MEMBERS_DATABASE, fail);
    has_members = members_expects_calls(members, INT64_MAX);
    members_close(members);
    return has_members ? xp_fail(err, "this host is the head of a pool; revoke its members first, "
                                      "or name another directory in XPOOL_DIR")
                       : 0;
}

static int prepare(struct join *join, struct xp_error *err)
{
    g_autofree char *pool_dir = pool_dir_find();
    struct frame in;
    int found;

    while ((found = channel_next(&join->asker, &in, err)) == 0 && channel_fill(&join->asker) >= 0) {
    }
    if (found <= 0)
        return xp_fail(err, "the relay is started by xpool, not by hand");
    if (token_parse(&join->token, frame_get_string(&in), err) < 0)
        return -1;
    join->name = frame_get_string(&in);
    if (chdir(pool_dir) < 0 || chdir(SPOOL_FOLDER) < 0)
        return xp_fail_errno(err, "cannot enter %s/" SPOOL_FOLDER, pool_dir);
    if (check_is_no_head(err) < 0 || !(join->dialer.tls = keys_load(NEW_KEY_FILE, err)))
        return -1;
    return 0;
}

int join_main(void)
{
    static struct join join = { .asker.fd = STDIN_FILENO };
    struct xp_error err;

    signal(SIGPIPE, SIG_IGN);
    if (prepare(&join, &err) < 0)
        fail(&err);
    join.dialer.loop = loop_new();
    join.dialer.resolvers = workers_new(join.dialer.loop, 1);
    join.address = join.token.addresses;
    join.failures = g_string_new(NULL);
    try_address(&join);
    loop_run(join.dialer.loop);
    return EXIT_FAILURE;
}
