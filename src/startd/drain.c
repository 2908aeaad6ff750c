#include "startd/drain.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

static const char *const mode_names[] = {
    [DRAIN_CANCEL] = "no more", [DRAIN_GRACEFUL] = "graceful", [DRAIN_NOW] = "now"
};

static char *order_path(const struct startd *startd)
{
    return g_build_filename(startd->daemon.spool_dir, "drain", NULL);
}

void drain_resume(struct startd *startd)
{
    g_autofree char *path = order_path(startd);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    xp_log("this machine takes no jobs until 'xpool drain -cancel'");
    slots_drain(startd->slots,
                strcmp(text, mode_names[DRAIN_NOW]) == 0 ? DRAIN_NOW : DRAIN_GRACEFUL);
}

static int keep_order(const struct startd *startd, enum drain_mode mode, struct xp_error *err)
{
    g_autofree char *path = order_path(startd);
    g_autoptr(GError) error = NULL;

    if (mode == DRAIN_CANCEL)
        return unlink(path) == 0 || errno == ENOENT ? 0
                                                    : xp_fail_errno(err, "cannot delete %s", path);
    if (!g_file_set_contents_full(path, mode_names[mode], -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &error))
        return xp_fail(err, "%s", error->message);
    return 0;
}

/* A machine whose disk is full must be drained all the more, so the order holds in any case. */
static int obey(struct startd *startd, enum drain_mode mode, struct xp_error *err)
{
    if (mode == DRAIN_ASK)
        return 0;
    if (mode != slots_drain_mode(startd->slots))
        xp_log("draining: %s", mode_names[mode]);
    slots_drain(startd->slots, mode);
    if (keep_order(startd, mode, err) == 0)
        return 0;
    xp_wrap(err, "the order holds only until the startd restarts");
    xp_log("%s", err->text);
    return -1;
}

static enum drain_mode read_order(struct frame *in)
{
    frame_get_string(in);
    return frame_get_range(in, DRAIN_CANCEL, DRAIN_ASK);
}

int drain_on_order(struct frame *in, void *context)
{
    enum drain_mode mode = read_order(in);
    struct xp_error err;

    if (in->bad)
        return -1;
    obey(context, mode, &err);
    return 0;
}

int drain_serve(struct startd *startd, struct conn *conn, struct frame *in)
{
    struct frame_buffer *out;
    enum drain_mode mode = read_order(in);
    struct xp_error err;

    if (in->bad)
        return -1;
    if (obey(startd, mode, &err) < 0) {
        conn_send_error(conn, &err);
        return 0;
    }
    out = conn_begin(conn, MSG_DONE);
    frame_put_int(out, slots_drain_mode(startd->slots) != DRAIN_CANCEL);
    frame_put_int(out, slots_granted_claims(startd->slots));
    return 0;
}
