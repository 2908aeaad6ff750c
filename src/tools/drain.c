#include "tools/drain.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "classad/classad.h"
#include "client/line.h"
#include "client/pool.h"

enum { PATIENCE_MS = 30 * 1000, LONGEST_PAUSE_US = 1000 * 1000 };

struct progress {
    bool is_closed;
    int64_t jobs;
};

/* Only this host's own startd answers with how many jobs it has. */
static int send_order(struct client *client, const char *machine, enum drain_mode mode,
                      struct progress *progress, struct xp_error *err)
{
    struct frame_buffer request = { 0 };
    struct answer answer = { 0 };
    enum line_result result;

    frame_begin(&request, MSG_DRAIN);
    frame_put_string(&request, machine);
    frame_put_int(&request, mode);
    result = line_ask(client, machine ? ROLE_MATCHMAKER : ROLE_STARTD, &request, &answer, err);
    if (result == LINE_OK && !machine) {
        struct frame done = answer_next(&answer);

        progress->is_closed = frame_get_int(&done);
        progress->jobs = frame_get_int(&done);
    }
    free(answer.bytes);
    if (result == LINE_DOWN)
        return line_fail_down(client, err);
    return result == LINE_OK ? 0 : -1;
}

static char *constraint_for(const char *machine)
{
    g_autoptr(GString) name = g_string_new(NULL);

    classad_string_print(name, machine);
    return g_strdup_printf("PoolHost == %s || Machine == %s", name->str, name->str);
}

static int look(struct client *client, const char *machine, struct progress *progress,
                struct xp_error *err)
{
    g_autofree char *constraint = machine ? constraint_for(machine) : NULL;
    g_autoptr(GPtrArray) slots = NULL;

    if (!machine)
        return send_order(client, NULL, DRAIN_ASK, progress, err);
    if (!(slots = client_list_slots(client, constraint, err)))
        return -1;
    if (slots->len == 0) /* its startd may be restarting */
        return 0;
    *progress = (struct progress){ 0 };
    for (guint i = 0; i < slots->len; i++) {
        progress->is_closed |= classad_int_or(slots->pdata[i], "Draining", false);
        progress->jobs += classad_lookup(slots->pdata[i], "RemoteOwner") != NULL;
    }
    return 0;
}

static void pause_ever_longer(gulong *pause_us)
{
    g_usleep(*pause_us);
    *pause_us = MIN(2 * *pause_us + 1000, LONGEST_PAUSE_US);
}

/* The matchmaker only passes the order on, so it has arrived when the machine's ad says so. */
static int await_effect(struct client *client, const char *machine, bool closes,
                        struct progress *progress, struct xp_error *err)
{
    int64_t deadline_ms = xp_boot_ms() + PATIENCE_MS;

    for (gulong pause_us = 0; progress->is_closed != closes; pause_ever_longer(&pause_us)) {
        if (xp_boot_ms() > deadline_ms)
            return xp_fail(err, "the machine does not answer; run 'xpool drain' on it");
        if (look(client, machine, progress, err) < 0)
            return -1;
    }
    return 0;
}

static int await_emptiness(struct client *client, const char *machine, struct progress *progress,
                           struct xp_error *err)
{
    for (gulong pause_us = 0; progress->jobs > 0 && progress->is_closed;) {
        pause_ever_longer(&pause_us);
        if (look(client, machine, progress, err) < 0)
            return -1;
    }
    return progress->is_closed ? 0 : xp_fail(err, "the drain was cancelled");
}

static void report(const char *machine, enum drain_mode mode, int64_t jobs)
{
    g_autofree char *name = xp_one_line(g_strdup(machine ? machine : "This machine"));

    if (mode == DRAIN_CANCEL)
        printf("%s takes jobs again.\n", name);
    else if (jobs == 0)
        printf("%s is empty, and takes no jobs until 'xpool drain -cancel'.\n", name);
    else
        printf("%s takes no more jobs, and %s the %d that it has.\n", name,
               mode == DRAIN_NOW ? "evicts" : "waits for", (int)jobs);
}

int drain_machine(struct client *client, const char *machine, enum drain_mode mode, bool waits,
                  struct xp_error *err)
{
    bool closes = mode != DRAIN_CANCEL;
    struct progress progress = { .is_closed = !closes };

    if (send_order(client, machine, mode, &progress, err) < 0 ||
        await_effect(client, machine, closes, &progress, err) < 0 ||
        (waits && closes && await_emptiness(client, machine, &progress, err) < 0))
        return -1;
    report(machine, mode, progress.jobs);
    return 0;
}
